#include "go_asm.h"
#include "textflag.h"

#define LITERALS sequenceDecoder_tables+const_literalsField*4096
#define OFFSET sequenceDecoder_tables+const_offsetField*4096
#define MATCH sequenceDecoder_tables+const_matchField*4096

// VALUE leaves in DX a field's value, whose extra bits are the lowest CX of R15.
#define VALUE(table, index) \
	MOVBLZX table+state_allBits(R11)(index*8), CX   \
	SUBB    table+state_stateBits(R11)(index*8), CX \
	BZHIL   CX, R15, DX                             \
	ADDL    table+state_base(R11)(index*8), DX

// STEP moves a field to its next state, whose bits are the lowest CX of AX.
#define STEP(table, index) \
	MOVBLZX table+state_stateBits(R11)(index*8), CX \
	MOVWLZX table+state_next(R11)(index*8), index   \
	BZHIL   CX, AX, R15                             \
	ADDL    R15, index

// func decodeCommonBMI2(d *sequenceDecoder, out []sequence) int
TEXT ·decodeCommonBMI2(SB), NOSPLIT, $8-40
	MOVQ d+0(FP), R11
	MOVQ out_base+8(FP), DI
	MOVQ out_len+16(FP), AX
	LEAQ (AX)(AX*2), AX
	LEAQ (DI)(AX*4), AX
	MOVQ AX, end-8(SP)
	MOVQ sequenceDecoder_bits+backwardReader_data(R11), SI
	MOVQ sequenceDecoder_bits+backwardReader_left(R11), BX
	MOVL sequenceDecoder_states+const_literalsField*4(R11), R8
	MOVL sequenceDecoder_states+const_offsetField*4(R11), R9
	MOVL sequenceDecoder_states+const_matchField*4(R11), R10
	MOVL sequenceDecoder_repeats+0(R11), R12
	MOVL sequenceDecoder_repeats+4(R11), R13
	MOVL sequenceDecoder_repeats+8(R11), R14
	JMP  check

	PCALIGN $32

loop:
	// Load the word with the next 56 to 63 bits.
	MOVQ BX, AX
	SUBQ $56, AX
	JS   done
	SHRQ $3, AX
	MOVQ (SI)(AX*1), AX
	MOVL BX, R15
	ANDL $7, R15
	ORL  $56, R15

	// Add up all bits in DL, and the state bits in DH.
	MOVWLZX LITERALS+state_allBits(R11)(R8*8), DX
	ADDW    OFFSET+state_allBits(R11)(R9*8), DX
	ADDW    MATCH+state_allBits(R11)(R10*8), DX
	SUBB    DL, R15
	JS      done
	SHRXQ   R15, AX, AX
	MOVBLZX DL, CX
	SUBQ    CX, BX
	SHRL    $8, DX
	SHRXQ   DX, AX, R15

	VALUE(LITERALS, R8)
	MOVL  DX, sequence_literals(DI)
	SHRXQ CX, R15, R15
	VALUE(MATCH, R10)
	MOVL  DX, sequence_match(DI)
	SHRXQ CX, R15, R15
	VALUE(OFFSET, R9)

	STEP(OFFSET, R9)
	SHRXQ CX, AX, AX
	STEP(MATCH, R10)
	SHRXQ CX, AX, AX
	STEP(LITERALS, R8)

	SUBL $3, DX
	JLE  repeat
	MOVL R13, R14
	MOVL R12, R13
	MOVL DX, R12

next:
	MOVL R12, sequence_offset(DI)
	ADDQ $sequence__size, DI

check:
	CMPQ DI, end-8(SP)
	JB   loop

done:
	MOVQ BX, sequenceDecoder_bits+backwardReader_left(R11)
	MOVL R8, sequenceDecoder_states+const_literalsField*4(R11)
	MOVL R9, sequenceDecoder_states+const_offsetField*4(R11)
	MOVL R10, sequenceDecoder_states+const_matchField*4(R11)
	MOVL R12, sequenceDecoder_repeats+0(R11)
	MOVL R13, sequenceDecoder_repeats+4(R11)
	MOVL R14, sequenceDecoder_repeats+8(R11)
	SUBQ out_base+8(FP), DI
	MOVQ DI, AX
	XORL DX, DX
	MOVL $sequence__size, CX
	DIVL CX
	MOVQ AX, ret+32(FP)
	RET

repeat:
	// DX becomes the choice of repeats.use, and AX the offset.
	CMPL    sequence_literals(DI), $1
	ADCL    $2, DX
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
	JMP     next
