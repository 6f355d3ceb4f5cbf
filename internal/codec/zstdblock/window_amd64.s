#include "go_asm.h"
#include "textflag.h"
#include "sequences_amd64.h"

#define COPY(from, to) MOVOU from, X0; MOVOU X0, to

// func appendCommonSSE2(w *Window, sequences []sequence, literals []byte, limit int) (done, used int)
TEXT ·appendCommonSSE2(SB), NOSPLIT, $16-80
	MOVQ  w+0(FP), AX
	MOVQ  Window_ring(AX), R8
	MOVQ  Window_end(AX), DI
	MOVQ  Window_lap(AX), R9
	MOVQ  Window_size(AX), R10
	SUBQ  $16, R10
	MOVQ  limit+56(FP), R11
	MOVQ  literals_base+32(FP), SI
	MOVQ  literals_len+40(FP), R12
	ADDQ  SI, R12
	MOVQ  R12, literalsEnd-16(SP)
	MOVQ  sequences_base+8(FP), BX
	MOVQ  sequences_len+16(FP), AX
	LEAQ  (AX)(AX*2), AX
	LEAQ  (BX)(AX*4), AX
	MOVQ  AX, end-8(SP)
	TESTQ R10, R10
	JS    done
	JMP   check

	PCALIGN $32

loop:
	// Nothing is changed until the sequence is known to be a common one.
	MOVL sequence_literals(BX), CX
	MOVL sequence_match(BX), DX
	MOVL sequence_offset(BX), AX
	LEAQ (SI)(CX*1), R12           // the next literals
	LEAQ (DI)(CX*1), R13           // where the match goes
	LEAQ (R13)(DX*1), R14          // and where it ends
	CMPQ R12, literalsEnd-16(SP)
	JA   done
	CMPQ R14, R11
	JA   done
	LEAQ -16(AX), R15
	CMPQ R15, R10
	JA   near

far:
	// A match may lie in this lap or in the last, but not in both.
	MOVQ    R13, R15
	SUBQ    AX, R15
	LEAQ    (R15)(DX*1), AX
	XORQ    R15, AX
	JS      done
	LEAQ    (R15)(R9*1), AX
	TESTQ   R15, R15
	CMOVQPL R15, AX
	TESTQ   AX, AX
	JS      done

	COPY((SI), (R8)(DI*1))
	CMPL CX, $16
	JA   moreLiterals

match:
	COPY((R8)(AX*1), (R8)(R13*1))
	CMPL DX, $16
	JA   moreMatch

next:
	MOVQ R12, SI
	MOVQ R14, DI
	ADDQ $sequence__size, BX

check:
	CMPQ BX, end-8(SP)
	JB   loop

done:
	MOVQ w+0(FP), AX
	MOVQ DI, Window_end(AX)
	SUBQ literals_base+32(FP), SI
	MOVQ SI, used+72(FP)
	COUNT_SEQUENCES(sequences_base+8(FP), BX)
	MOVQ AX, done+64(FP)
	RET

near:
	// Within 16 bytes, a match must not overlap itself.
	CMPQ AX, $16
	JAE  done
	CMPQ DX, AX
	JBE  far
	JMP  done

moreLiterals:
	// Longer steps from here on, since each turn is a branch guessed wrong.
	COPY(16(SI), 16(R8)(DI*1))
	COPY(32(SI), 32(R8)(DI*1))
	ADDQ $32, SI
	ADDQ $32, DI
	SUBL $32, CX
	CMPL CX, $16
	JG   moreLiterals
	JMP  match

moreMatch:
	COPY(16(R8)(AX*1), 16(R8)(R13*1))
	COPY(32(R8)(AX*1), 32(R8)(R13*1))
	COPY(48(R8)(AX*1), 48(R8)(R13*1))
	ADDQ $48, AX
	ADDQ $48, R13
	SUBL $48, DX
	CMPL DX, $16
	JG   moreMatch
	JMP  next
