#include "textflag.h"

// SPREAD fills a register with copies of a byte.
#define SPREAD(c, reg) \
	MOVQ       $(c*0x0101010101010101), AX; \
	MOVQ       AX, reg;                     \
	PUNPCKLQDQ reg, reg

// func markBlocks(marks, text []byte)
TEXT ·markBlocks(SB), NOSPLIT, $0-48
	MOVQ marks_base+0(FP), DI
	MOVQ text_base+24(FP), SI
	MOVQ text_len+32(FP), CX
	SHRQ $4, CX
	JZ   done
	SPREAD(0x1F, X4) // the last control byte
	SPREAD(0x22, X5) // quote
	SPREAD(0x2C, X6) // comma
	SPREAD(0x5C, X7) // backslash

block:
	MOVOU    (SI), X0
	MOVO     X0, X1
	MOVO     X0, X2
	MOVO     X0, X3
	PMAXUB   X4, X0
	PCMPEQB  X4, X0
	PCMPEQB  X5, X1
	PCMPEQB  X6, X2
	PCMPEQB  X7, X3
	POR      X1, X0
	POR      X3, X2
	POR      X2, X0
	PMOVMSKB X0, AX
	MOVW     AX, (DI)
	ADDQ     $16, SI
	ADDQ     $2, DI
	DECQ     CX
	JNZ      block

done:
	RET
