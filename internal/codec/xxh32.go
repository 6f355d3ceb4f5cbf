package codec

import "math/bits"

// xxh32 is the checksum of lz4 frames, with seed 0 (xxhash_spec.md, "XXH32
// Algorithm Description"). The lz4 library has one but does not export it.
type xxh32 struct {
	lanes   [4]uint32
	pending [16]byte
	length  uint64
}

const (
	prime1 = 0x9e3779b1
	prime2 = 0x85ebca77
	prime3 = 0xc2b2ae3d
	prime4 = 0x27d4eb2f
	prime5 = 0x165667b1
)

func sumXXH32(p []byte) uint32 {
	var x xxh32
	x.write(p)
	return x.sum()
}

func (x *xxh32) write(p []byte) {
	if x.length == 0 {
		x.lanes = [4]uint32{(prime1 + prime2) % (1 << 32), prime2, 0, 1<<32 - prime1}
	}
	held := int(x.length % 16)
	x.length += uint64(len(p))
	if held > 0 {
		n := copy(x.pending[held:], p)
		if held+n < 16 {
			return
		}
		x.stripes(x.pending[:])
		p = p[n:]
	}
	copy(x.pending[:], x.stripes(p))
}

// stripes consumes p in 16-byte stripes and returns what is left.
func (x *xxh32) stripes(p []byte) []byte {
	round := func(lane, word uint32) uint32 { return bits.RotateLeft32(lane+word*prime2, 13) * prime1 }
	a, b, c, d := x.lanes[0], x.lanes[1], x.lanes[2], x.lanes[3]
	for ; len(p) >= 16; p = p[16:] {
		a, b = round(a, le.Uint32(p)), round(b, le.Uint32(p[4:]))
		c, d = round(c, le.Uint32(p[8:])), round(d, le.Uint32(p[12:]))
	}
	x.lanes = [4]uint32{a, b, c, d}
	return p
}

func (x *xxh32) sum() uint32 {
	h := uint32(prime5)
	if x.length >= 16 {
		h = 0
		for i, turn := range [...]int{1, 7, 12, 18} {
			h += bits.RotateLeft32(x.lanes[i], turn)
		}
	}
	h += uint32(x.length)
	rest := x.pending[:x.length%16]
	for ; len(rest) >= 4; rest = rest[4:] {
		h = bits.RotateLeft32(h+le.Uint32(rest)*prime3, 17) * prime4
	}
	for _, c := range rest {
		h = bits.RotateLeft32(h+uint32(c)*prime5, 11) * prime1
	}
	h = (h ^ h>>15) * prime2
	h = (h ^ h>>13) * prime3
	return h ^ h>>16
}
