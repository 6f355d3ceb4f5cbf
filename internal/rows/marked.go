package rows

import (
	"encoding/binary"
	"slices"
)

const (
	// stride is how much text a transcriber copies at once, before it looks at
	// what it copied. Too much does no harm: the next copy overwrites it.
	stride = 32
	// blockSize is how much text is marked at once.
	blockSize = 16
)

// A markedText is COPY rows in valid UTF-8, with a bit set for each byte that
// an encoder may have to act on: control bytes, quotes, commas and backslashes.
//
// A transcriber copies a stride and then visits its marks. If one changes the
// length of the text, it copies again from there or starts a new stride. Unlike
// a search for the next such byte, no step has to wait for the one before.
type markedText struct {
	// text ends in a newline, and has a stride of spare capacity.
	text  []byte
	marks []byte
}

func (t *markedText) reset(text []byte) {
	blocks := (len(text) + blockSize - 1) / blockSize
	size := blocks*blockSize/8 + 8 // marksAt reads eight bytes of marks
	t.text, t.marks = text, slices.Grow(t.marks[:0], size)[:size]
	markBlocks(t.marks, text[:blocks*blockSize])
}

// markWords is markBlocks for any processor. It tests eight bytes at a time.
func markWords(marks, text []byte) {
	const (
		each = 0x0101010101010101
		// gather moves the high bit of each byte into the top byte.
		gather = 0x0002040810204081
	)
	for i := range len(text) / 8 {
		word := binary.LittleEndian.Uint64(text[8*i:])
		// Each sum carries into the high bit of the bytes that pass its test.
		low := word & (0x7F * each)
		plain := (low + (0x80-' ')*each) & (low ^ '"'*each + 0x7F*each) &
			(low ^ ','*each + 0x7F*each) & (low ^ '\\'*each + 0x7F*each)
		marks[i] = byte(^(plain | word) & (0x80 * each) * gather >> 56)
	}
}

// marksAt returns the marks of the stride that starts at text[i].
func (t *markedText) marksAt(i int) uint32 {
	return uint32(binary.LittleEndian.Uint64(t.marks[i>>3:i>>3+8]) >> (i & 7))
}

// copyStride copies from text[i] to out[o], by blocks: the compiler moves a
// block with two instructions, but a stride with a call.
func copyStride(out []byte, o int, text []byte, i int) {
	to, from := (*[stride]byte)(out[o:o+stride]), (*[stride]byte)(text[i:i+stride])
	*(*[blockSize]byte)(to[:]) = [blockSize]byte(from[:])
	*(*[blockSize]byte)(to[blockSize:]) = [blockSize]byte(from[blockSize:])
}

// endsField reports whether c is a tab or a newline.
func endsField(c byte) bool { return c-'\t' < 2 }

// isNull reports whether the field at text[i] is \N.
func isNull(text []byte, i int) bool {
	return text[i] == '\\' && text[i+1] == 'N' && endsField(text[i+2])
}
