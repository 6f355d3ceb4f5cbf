// COUNT_SEQUENCES leaves in AX how many sequences lie between base and the
// register end. It changes CX and DX.
#define COUNT_SEQUENCES(base, end) \
	MOVQ end, AX             \
	SUBQ base, AX            \
	XORL DX, DX              \
	MOVL $sequence__size, CX \
	DIVL CX
