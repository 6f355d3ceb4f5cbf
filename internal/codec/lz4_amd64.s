#include "textflag.h"

// The loop picks between a short and a long form of each length without a
// branch, which is what it gains over the library. Copies go up to 47 bytes too far.

// func lz4SequencesAVX2(out []byte, end int, block []byte) (newEnd, used int)
TEXT ·lz4SequencesAVX2(SB), NOSPLIT, $0-72
	MOVQ out_base+0(FP), R12
	MOVQ out_len+8(FP), R13
	ADDQ R12, R13
	MOVQ end+24(FP), DI
	ADDQ R12, DI
	MOVQ block_base+32(FP), SI
	MOVQ block_len+40(FP), R14
	ADDQ SI, R14

	PCALIGN $32

loop:
	// SI and DI move only once the sequence is known to be valid.
	MOVBLZX (SI), AX
	MOVBLZX 1(SI), DX
	MOVL    AX, CX
	SHRL    $4, CX
	ADDL    $16, DX
	LEAQ    2(SI), R8
	CMPL    AX, $0xf0
	CMOVLCS CX, DX       // the bytes between the token and the offset
	SBBQ    $0, R8       // the literals
	CMPL    DX, $16
	JA      longLiterals
	VMOVDQU (R8), X0
	VMOVDQU X0, (DI)

literalsDone:
	LEAQ    1(SI)(DX*1), R9 // the offset
	MOVWLZX (R9), BX
	MOVBLZX 2(R9), CX
	ADDL    $15, CX
	ANDL    $15, AX
	LEAQ    4(SI), R11
	CMPL    AX, $15
	CMOVLCS AX, CX          // the length of the match, less 4
	SBBQ    $0, R11
	ADDQ    DX, R11         // the next token
	SUBQ    R8, R9
	ADDQ    DI, R9          // where the match goes
	MOVQ    R9, R8
	SUBQ    BX, R8          // and where it comes from
	CMPQ    R8, R12
	JB      done
	CMPL    CX, $(32-4)
	JA      longMatch
	CMPL    BX, $32
	JB      near

far:
	VMOVDQU (R8), Y0
	VMOVDQU Y0, (R9)

matchDone:
	LEAQ 4(R9)(CX*1), R9
	CMPQ R9, R13
	JA   done
	CMPQ R11, R14
	JAE  done
	MOVQ R11, SI
	MOVQ R9, DI
	JMP  loop

longLiterals:
	CMPL DX, $(16+255)
	JB   copyLiterals

moreLiterals:
	CMPQ    R8, R14
	JAE     done
	MOVBLZX (R8), CX
	INCQ    R8
	LEAQ    1(DX)(CX*1), DX
	CMPL    CX, $255
	JEQ     moreLiterals

copyLiterals:
	LEAQ 1(SI)(DX*1), CX
	CMPQ CX, R14
	JAE  done
	SUBQ R8, CX
	LEAQ (DI)(CX*1), BX
	CMPQ BX, R13
	JA   done
	XORL BX, BX

literalWords:
	VMOVDQU (R8)(BX*1), Y0
	VMOVDQU Y0, (DI)(BX*1)
	ADDQ    $32, BX
	CMPQ    BX, CX
	JB      literalWords
	JMP     literalsDone

near:
	LEAL 4(CX), AX
	CMPL AX, BX
	JBE  far

longMatch:
	CMPL CX, $(15+255)
	JB   copyMatch

moreMatch:
	CMPQ    R11, R14
	JAE     done
	MOVBLZX (R11), AX
	INCQ    R11
	ADDQ    AX, CX
	CMPL    AX, $255
	JEQ     moreMatch

copyMatch:
	LEAQ  4(R9)(CX*1), DX
	CMPQ  DX, R13
	JA    done
	TESTL BX, BX
	JZ    done
	MOVQ  R9, AX

matchWords:
	// While the match overlaps itself within a word, each copy doubles the distance.
	VMOVDQU (R8), Y0
	VMOVDQU Y0, (AX)
	CMPL    BX, $32
	JB      double
	ADDQ    $32, R8
	ADDQ    $32, AX
	CMPQ    AX, DX
	JB      matchWords
	JMP     matchDone

double:
	ADDQ BX, AX
	ADDL BX, BX
	CMPQ AX, DX
	JB   matchWords
	JMP  matchDone

done:
	VZEROUPPER
	SUBQ R12, DI
	MOVQ DI, newEnd+56(FP)
	SUBQ block_base+32(FP), SI
	MOVQ SI, used+64(FP)
	RET
