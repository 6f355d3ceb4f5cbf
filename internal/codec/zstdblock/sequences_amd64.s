#include "go_asm.h"
#include "textflag.h"
#include "sequences_amd64.h"

#define TABLE(field) sequenceDecoder_tables+field*(state__size<<const_maxStateBits)
#define LITERALS TABLE(const_literalsField)
#define OFFSET TABLE(const_offsetField)
#define MATCH TABLE(const_matchField)
#define THIRD_REPEAT sequenceDecoder_repeats+8(R11)

// STEP cuts a field's state bits off R15, and gives its next state.
#define STEP(table, this, after) \
	MOVBLZX table+state_stateBits(R11)(this*8), CX \
	BZHIL   CX, R15, after                         \
	SHRXQ   CX, R15, R15                           \
	ADDW    table+state_next(R11)(this*8), after

// VALUE leaves in DX a field's value, whose extra bits are the lowest CX of R15.
#define VALUE(table, this) \
	MOVBLZX table+state_allBits(R11)(this*8), CX   \
	SUBB    table+state_stateBits(R11)(this*8), CX \
	BZHIL   CX, R15, DX                            \
	ADDL    table+state_base(R11)(this*8), DX

// R8, R9 and R10 are the states, and R12 and R13 the first two repeats. BX is
// the address, in bits, that lies 56 below the input's last unread one.

// func decodeCommonBMI2(d *sequenceDecoder, out []sequence) int
TEXT ·decodeCommonBMI2(SB), NOSPLIT, $16-40
	MOVQ d+0(FP), R11
	MOVQ out_base+8(FP), DI
	MOVQ out_len+16(FP), AX
	LEAQ (AX)(AX*2), AX
	LEAQ (DI)(AX*4), AX
	MOVQ AX, end-8(SP)
	MOVQ sequenceDecoder_bits+backwardReader_data(R11), BX
	SHLQ $3, BX
	MOVQ BX, start-16(SP)
	ADDQ sequenceDecoder_bits+backwardReader_left(R11), BX
	SUBQ $56, BX
	MOVL sequenceDecoder_states+const_literalsField*4(R11), R8
	MOVL sequenceDecoder_states+const_offsetField*4(R11), R9
	MOVL sequenceDecoder_states+const_matchField*4(R11), R10
	MOVL sequenceDecoder_repeats+0(R11), R12
	MOVL sequenceDecoder_repeats+4(R11), R13
	JMP  check

	PCALIGN $64

loop:
	// Load the word with the next 56 to 63 bits, and drop those past this sequence.
	CMPQ    BX, start-16(SP)
	JL      done
	MOVBLZX LITERALS+state_allBits(R11)(R8*8), DX
	ADDB    OFFSET+state_allBits(R11)(R9*8), DX
	ADDB    MATCH+state_allBits(R11)(R10*8), DX
	MOVQ    BX, AX
	SHRQ    $3, AX
	MOVL    BX, CX
	ORL     $56, CX
	SUBL    DX, CX
	SHRXQ   CX, (AX), R15
	CMPL    DX, $56
	JA      done
	SUBQ    DX, BX

	// The next sequence waits for the states, so they come first.
	STEP(OFFSET, R9, SI)
	STEP(MATCH, R10, R14)
	STEP(LITERALS, R8, AX)

	VALUE(LITERALS, R8)
	MOVL  DX, sequence_literals(DI)
	SHRXQ CX, R15, R15
	VALUE(MATCH, R10)
	MOVL  DX, sequence_match(DI)
	SHRXQ CX, R15, R15
	VALUE(OFFSET, R9)
	MOVL  AX, R8
	MOVL  SI, R9
	MOVL  R14, R10

	SUBL $3, DX
	JLE  repeat
	MOVL R13, THIRD_REPEAT
	MOVL R12, R13
	MOVL DX, R12

next:
	MOVL R12, sequence_offset(DI)
	ADDQ $sequence__size, DI

check:
	CMPQ DI, end-8(SP)
	JB   loop

done:
	SUBQ start-16(SP), BX
	ADDQ $56, BX
	MOVQ BX, sequenceDecoder_bits+backwardReader_left(R11)
	MOVL R8, sequenceDecoder_states+const_literalsField*4(R11)
	MOVL R9, sequenceDecoder_states+const_offsetField*4(R11)
	MOVL R10, sequenceDecoder_states+const_matchField*4(R11)
	MOVL R12, sequenceDecoder_repeats+0(R11)
	MOVL R13, sequenceDecoder_repeats+4(R11)
	COUNT_SEQUENCES(out_base+8(FP), DI)
	MOVQ AX, ret+32(FP)
	RET

repeat:
	// DX becomes the choice of repeats.useAgain, and AX the offset.
	CMPL    sequence_literals(DI), $1
	ADCL    $2, DX
	MOVL    THIRD_REPEAT, R14
	MOVL    R12, AX
	SUBL    $1, AX
	ADCL    $0, AX
	CMPL    DX, $2
	CMOVLEQ R14, AX
	CMOVLCS R13, AX
	CMOVLCC R13, R14
	TESTL   DX, DX
	CMOVLEQ R12, AX
	CMOVLNE R12, R13
	MOVL    AX, R12
	MOVL    R14, THIRD_REPEAT
	JMP     next
