package rows

import (
	"encoding/binary"
	"math/bits"
)

// The transcribers copy text a word at a time, and find the bytes in it that
// need a closer look by arithmetic on the whole word. Copying too much does no
// harm, since the next word overwrites it.

const (
	wordSize = 8
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// A word is eight bytes of text, the first in the lowest bits.
type word uint64

// copyWord copies a word from src[from] to dst[to] and returns it. It may reach
// into the spare capacity of both.
func copyWord(dst []byte, to int, src []byte, from int) word {
	w := binary.LittleEndian.Uint64(src[from : from+wordSize])
	binary.LittleEndian.PutUint64(dst[to:to+wordSize], w)
	return word(w)
}

// below and equal set the high bit of each ASCII byte that matches. A match
// borrows from the byte after it, so only the first one can be trusted.
func (w word) below(c word) word { return w - c*eachByte }
func (w word) equal(c word) word { return (w ^ c*eachByte) - eachByte }

// ascii keeps only the high bits of the matches that are ASCII bytes of w.
func (w word) ascii(matches word) word { return matches &^ w & highBits }

// first gives the position of the first match.
func first(matches word) int { return bits.TrailingZeros64(uint64(matches)) / 8 }

// endsField reports whether c is a tab or a newline.
func endsField(c byte) bool { return c-'\t' < 2 }

// isNull reports whether the field at text[i] is \N.
func isNull(text []byte, i int) bool {
	return text[i] == '\\' && text[i+1] == 'N' && endsField(text[i+2])
}
