package zstdblock

import "math/bits"

// A backwardReader reads a bitstream from its end to its start (section 4.1).
type backwardReader struct {
	data []byte // followed by slack
	left int    // bits; negative once more were read than there are
}

// newBackwardReader skips the padding, and reports whether that is valid.
func newBackwardReader(p []byte) (backwardReader, bool) {
	if len(p) == 0 || p[len(p)-1] == 0 {
		return backwardReader{}, false
	}
	return backwardReader{p[:len(p)+8], 8*(len(p)-1) + bits.Len8(p[len(p)-1]) - 1}, true
}

// read takes up to 56 bits. Those before the start are zeros.
func (r *backwardReader) read(n uint8) uint64 {
	r.left -= int(n)
	if r.left < 0 {
		return le.Uint64(r.data) << -r.left & (1<<(n&63) - 1)
	}
	return le.Uint64(r.data[r.left>>3:]) >> (r.left & 7) & (1<<(n&63) - 1)
}
