#include "go_asm.h"
#include "textflag.h"

#define LITERALS inflater_codes+codeTables_literals
// An entry's second byte, which is 0 or 8, leads from here to the right table.
#define OFFSETS inflater_codes+codeTables_noOffset

// func byteSymbolsAVX2(z *inflater, in *inflateInput, bit, end int) (newBit, newEnd, length int)
TEXT ·byteSymbolsAVX2(SB), NOSPLIT, $0-56
#define WIDTH 1
#include "inflate_amd64.h"
#undef WIDTH

// func cellSymbolsAVX2(z *inflater, in *inflateInput, bit, end int) (newBit, newEnd, length int)
TEXT ·cellSymbolsAVX2(SB), NOSPLIT, $0-56
#define WIDTH 2
#define WIDE
#include "inflate_amd64.h"
