// This is tableSymbols for cells of WIDTH bytes, with one change: an entry
// that has no match goes on to copy no bytes from a made-up offset. In rows, a
// branch between the two is guessed wrong every few symbols.
//
// BX   buffer    R11  z      R13  outLimit
// R10  count     R12  out    R14  inLimit
// SI   next      DI   end    R15  the index of the next entry

	MOVQ z+0(FP), R11
	LEAQ inflater_out(R11), R12
	MOVQ end+24(FP), DI
	ADDQ R12, DI
	MOVQ inflater_outLimit(R11), R13
	ADDQ R12, R13
	MOVQ in+8(FP), SI
	MOVQ inflater_inLimit(R11), R14
	ADDQ SI, R14

	MOVQ  bit+16(FP), CX
	MOVQ  CX, AX
	SHRQ  $3, AX
	ANDL  $7, CX
	SHRXQ CX, (SI)(AX*1), BX
	LEAQ  7(SI)(AX*1), SI
	MOVL  $56, R10
	SUBL  CX, R10
	MOVL  BX, R15
	ANDL  $(1<<const_literalBits-1), R15

	PCALIGN $64

loop:
	// Each look-up waits for the one before, so they come first.
	MOVBLZX LITERALS+1(R11)(R15*8), R9
	MOVL    LITERALS(R11)(R15*8), AX
	SHLXQ   R10, (SI), R8
	ORQ     R8, BX
	ADDQ    R11, R9
	BEXTRQ  AX, BX, CX
	MOVL    OFFSETS(R9)(CX*8), DX   // the bits that the offset uses up
	MOVWLZX OFFSETS+2(R9)(CX*8), R8 // where its extra bits are
	MOVL    OFFSETS+4(R9)(CX*8), R9 // its least value
	SHRXQ   AX, BX, BX

	MOVL  $56, CX
	ANDNL CX, R10, CX
	SHRL  $3, CX
	ADDQ  CX, SI
	ORL   $56, R10
	SUBL  AX, R10

#ifdef WIDE
	VPMOVZXBW LITERALS+4(R11)(R15*8), X1
	VMOVD     X1, (DI)
#else
	MOVL LITERALS+4(R11)(R15*8), AX
	MOVW AX, (DI)
#endif
	MOVBLZX LITERALS+2(R11)(R15*8), AX
	MOVBLZX LITERALS+3(R11)(R15*8), CX // the length
	LEAQ    (DI)(AX*WIDTH), DI

	BEXTRQ DX, BX, R15
	BEXTRQ R8, BX, R8
	SHRXQ  DX, BX, BX
	SUBL   DX, R10
	ADDL   R9, R8      // the offset
#ifdef WIDE
	ADDL R8, R8
#endif

	MOVQ  DI, R9
	SUBQ  R8, R9
	CMPQ  R9, R12
	JB    rare
	CMPL  CX, $32
	JA    long
	CMPL  R8, $32
	JB    long

	VMOVDQU (R9), Y0
	VMOVDQU Y0, (DI)
#ifdef WIDE
	VMOVDQU 32(R9), Y0
	VMOVDQU Y0, 32(DI)
#endif
	LEAQ  (DI)(CX*WIDTH), DI

next:
	CMPQ DI, R13
	JAE  atLimit
	CMPQ SI, R14
	JB   loop

atLimit:
	XORL CX, CX
	JMP  done

long:
	CMPL CX, $const_slowLength
	JEQ  rare
	LEAQ (DI)(CX*WIDTH), CX

copyWord:
	// While the match overlaps itself within a word, each copy doubles the distance.
	VMOVDQU (R9), Y0
	VMOVDQU Y0, (DI)
	CMPL    R8, $32
	JB      double
	ADDQ    $32, R9
	ADDQ    $32, DI
	JMP     copied

double:
	ADDQ R8, DI
	ADDL R8, R8

copied:
	CMPQ DI, CX
	JB   copyWord
	MOVQ CX, DI
	JMP  next

rare:
	ADDL DX, R10 // gives the offset's bits back

done:
	VZEROUPPER
	SUBQ in+8(FP), SI
	SHLQ $3, SI
	ANDL $63, R10
	SUBQ R10, SI
	MOVQ SI, newBit+32(FP)
	SUBQ R12, DI
	MOVQ DI, newEnd+40(FP)
	MOVQ CX, length+48(FP)
	RET
