#include "textflag.h"

// Each byte's distance from the end of its 32.
DATA weights<>+0(SB)/8, $0x191a1b1c1d1e1f20
DATA weights<>+8(SB)/8, $0x1112131415161718
DATA weights<>+16(SB)/8, $0x090a0b0c0d0e0f10
DATA weights<>+24(SB)/8, $0x0102030405060708
GLOBL weights<>(SB), RODATA|NOPTR, $32

// SUM adds up the four 64-bit lanes of a register.
#define SUM(y, x, result) \
	VEXTRACTI128 $1, y, X0 \
	VPADDQ       X0, x, x  \
	VPSRLDQ      $8, x, X0 \
	VPADDQ       X0, x, x  \
	VMOVQ        x, result

// func sumBatchAVX2(p []byte) (plain, weighted uint64)
TEXT ·sumBatchAVX2(SB), NOSPLIT, $0-40
	MOVQ     p_base+0(FP), SI
	MOVQ     p_len+8(FP), CX
	VPXOR    Y1, Y1, Y1        // the plain sum
	VPXOR    Y2, Y2, Y2        // the plain sums before each 32 bytes, added up
	VPXOR    Y3, Y3, Y3        // the weighted sums within each 32 bytes
	VPXOR    Y4, Y4, Y4
	VMOVDQU  weights<>(SB), Y5
	VPCMPEQW Y6, Y6, Y6
	VPSRLW   $15, Y6, Y6       // 16-bit ones

loop:
	VMOVDQU    (SI), Y0
	VPADDQ     Y1, Y2, Y2
	VPSADBW    Y4, Y0, Y7
	VPADDQ     Y7, Y1, Y1
	VPMADDUBSW Y5, Y0, Y0
	VPMADDWD   Y6, Y0, Y0
	VPADDD     Y0, Y3, Y3
	ADDQ       $32, SI
	SUBQ       $32, CX
	JA         loop

	VPSLLQ     $5, Y2, Y2
	VPUNPCKLDQ Y4, Y3, Y0
	VPUNPCKHDQ Y4, Y3, Y3
	VPADDQ     Y0, Y2, Y2
	VPADDQ     Y3, Y2, Y2
	SUM(Y1, X1, plain+24(FP))
	SUM(Y2, X2, weighted+32(FP))
	VZEROUPPER
	RET
