#include "go_asm.h"
#include "textflag.h"

// Each stream has a register of bits and one for its output. The bits are at
// the top, and below them is a 1 that shows how many are used up. The address
// that they were loaded from is on the stack.
#define STREAM(i) huffmanDecoder_streams+i*huffmanStream__size
#define BYTES(i) STREAM(i)+huffmanStream_bits+backwardReader_data(SI)
#define LEFT(i) STREAM(i)+huffmanStream_bits+backwardReader_left(SI)
#define OUT(i, word) STREAM(i)+huffmanStream_out+word*8(SI)

// LOAD takes the word at the address in CX, of which AX bits are used up.
#define LOAD(i, bits) \
	MOVQ  CX, (i*8)(SP)  \
	MOVQ  (CX), bits     \
	ORQ   $1, bits       \
	SHLXQ AX, bits, bits

#define START(i, bits, out) \
	MOVQ OUT(i, 0), out \
	MOVQ LEFT(i), AX    \
	LEAQ -57(AX), CX    \
	SHRQ $3, CX         \
	ADDQ BYTES(i), CX   \
	NEGQ AX             \
	ANDL $7, AX         \
	LOAD(i, bits)

#define REFILL(i, bits) \
	TZCNTQ bits, AX      \
	MOVL   AX, DX        \
	SHRL   $3, DX        \
	ANDL   $7, AX        \
	MOVQ   (i*8)(SP), CX \
	SUBQ   DX, CX        \
	LOAD(i, bits)

#define FINISH(i, bits, out) \
	MOVQ   (i*8)(SP), CX    \
	SUBQ   BYTES(i), CX     \
	TZCNTQ bits, AX         \
	NEGQ   AX               \
	LEAQ   64(AX)(CX*8), AX \
	MOVQ   AX, LEFT(i)      \
	SUBQ   OUT(i, 0), out   \
	ADDQ   out, OUT(i, 0)   \
	SUBQ   out, OUT(i, 1)   \
	SUBQ   out, OUT(i, 2)

#define DECODE(bits, out) \
	SHRXQ   DI, bits, AX                         \
	MOVBLZX huffmanDecoder_table+2(SI)(AX*4), CX \
	MOVWLZX huffmanDecoder_table(SI)(AX*4), DX   \
	MOVBLZX huffmanDecoder_table+3(SI)(AX*4), AX \
	SHLXQ   CX, bits, bits                       \
	MOVW    DX, (out)                            \
	ADDQ    AX, out

#define DECODE_EACH \
	DECODE(R8, R12)  \
	DECODE(R9, R13)  \
	DECODE(R10, R14) \
	DECODE(R11, R15)

// func decodeRoundsBMI2(d *huffmanDecoder, rounds int)
TEXT ·decodeRoundsBMI2(SB), NOSPLIT, $32-16
	MOVQ d+0(FP), SI
	MOVQ rounds+8(FP), BX
	MOVL $(64-const_maxCodeLen), DI
	START(0, R8, R12)
	START(1, R9, R13)
	START(2, R10, R14)
	START(3, R11, R15)

round:
	DECODE_EACH
	DECODE_EACH
	DECODE_EACH
	DECODE_EACH
	DECODE_EACH
	REFILL(0, R8)
	REFILL(1, R9)
	REFILL(2, R10)
	REFILL(3, R11)
	DECQ BX
	JNZ  round

	FINISH(0, R8, R12)
	FINISH(1, R9, R13)
	FINISH(2, R10, R14)
	FINISH(3, R11, R15)
	RET
