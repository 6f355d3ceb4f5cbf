package archive

import (
	"encoding/binary"
	"math"
)

// numbers holds the widths that an archive's header gives. An Int is a sign
// byte and then intSize bytes of magnitude, little-endian.
type numbers struct{ intSize, offsetSize int }

func (n numbers) valid() bool {
	return n.intSize >= 1 && n.intSize <= 8 && n.offsetSize >= 1 && n.offsetSize <= 8
}

func (n numbers) intLen() int { return 1 + n.intSize }

// int decodes the Int that p starts with. It fails on what pg_dump, whose
// Ints are C ints, would not write.
func (n numbers) int(p []byte) (value int, ok bool) {
	magnitude := uint64(0)
	if n.intSize == 4 {
		magnitude = uint64(binary.LittleEndian.Uint32(p[1:]))
	} else {
		magnitude = littleEndian(p[1:n.intLen()])
	}
	if p[0] == 1 {
		return -int(magnitude), magnitude <= -math.MinInt32
	}
	return int(magnitude), p[0] == 0 && magnitude <= math.MaxInt32
}

func littleEndian(p []byte) uint64 {
	var word [8]byte
	copy(word[:], p)
	return binary.LittleEndian.Uint64(word[:])
}
