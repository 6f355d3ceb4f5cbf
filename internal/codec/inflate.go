package codec

import (
	"sync"

	"pgarchfs/internal/stream"
)

const (
	deflateWindow = 32 << 10
	// maxStep is more cells than one turn of the symbol loop can write.
	maxStep = 320
	// maxBlockHeader is more than the longest header of a dynamic block.
	maxBlockHeader = 600
	// outputSize, in cells, keeps the output in the CPU's cache.
	outputSize = 1 << 17
)

// An inflater decodes DEFLATE (RFC 1951). It exists because the libraries'
// inflaters are under half as fast, and gzip is pg_dump's default.
type inflater struct {
	// out[:end] is history, in cells of width bytes. Only a scout's are wider than 1.
	out        [2 * (outputSize + maxStep)]byte
	end, width int
	codes      codeTables
	// The limits of the symbol loop, which has no registers left for them.
	inLimit, outLimit int
	in                *input
	block             deflateBlock
}

// A deflateBlock is the state of the block being decoded. With a position in
// the input and the window, it is all that it takes to go on.
type deflateBlock struct {
	bit     uint8 // how many bits of the next input byte are used up
	phase   blockPhase
	final   bool
	stored  uint16 // bytes left in a stored block
	lengths codeLengths
}

type blockPhase uint8

const (
	atHeader blockPhase = iota
	inStored
	inSymbols
)

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

func newInflater(in *input, width int) *inflater {
	z := inflaters.Get().(*inflater)
	z.in, z.width, z.end, z.block = in, width, 0, deflateBlock{}
	return z
}

func (z *inflater) release() {
	z.in = nil
	inflaters.Put(z)
}

// enter makes b the present block, and reports whether it is valid.
func (z *inflater) enter(b deflateBlock) bool {
	z.block = b
	return b.phase != inSymbols || z.codes.build(&z.block.lengths)
}

func (z *inflater) finished() bool { return z.block.phase == atHeader && z.block.final }

// full is as far as end may be asked to go.
func (z *inflater) full() int { return z.width * (outputSize - maxStep) }

// step decodes a block's header or some of its content, up to about limit.
func (z *inflater) step(limit int) error {
	switch z.block.phase {
	case atHeader:
		return z.readBlockHeader()
	case inStored:
		return z.copyStoredBlock(limit)
	}
	return z.decodeSymbols(limit)
}

// slide drops all history but the window.
func (z *inflater) slide() {
	if excess := z.end - z.width*deflateWindow; excess > 0 {
		z.end = copy(z.out[:], z.out[excess:z.end])
	}
}

// bitPos is the number of the next bit in the input's buffer.
func (z *inflater) bitPos() int { return z.in.pos*8 + int(z.block.bit) }

// bitOffset counts all bits before the next one.
func (z *inflater) bitOffset() int64 { return z.in.offset()*8 + int64(z.block.bit) }

// seekBit moves to a bit, and reports whether the input reaches that far.
// The decoders run into the buffer's slack rather than test each bit.
func (z *inflater) seekBit(bit int) bool {
	if bit > len(z.in.buf)*8 {
		return false
	}
	z.in.pos, z.block.bit = bit/8, uint8(bit%8)
	return true
}

func (z *inflater) readBlockHeader() error {
	z.in.fill(maxBlockHeader)
	bits := bitReader{z.in.buf[:cap(z.in.buf)], z.bitPos()}
	b := &z.block
	final, kind := bits.read(1) == 1, bits.read(2)
	valid := false
	switch kind {
	case 0:
		bits.pos += -bits.pos & 7
		b.phase, b.stored = inStored, uint16(bits.read(16))
		valid = b.stored == ^uint16(bits.read(16))
	case 1:
		b.phase, b.lengths = inSymbols, fixedLengths
		valid = z.codes.build(&b.lengths)
	case 2:
		b.phase = inSymbols
		valid = b.lengths.read(&bits) && z.codes.build(&b.lengths)
	}
	b.final = final
	switch {
	case !z.seekBit(bits.pos):
		return z.in.shortage()
	case !valid:
		return stream.Corruptf("the gzip data has a block header that is not valid")
	}
	return nil
}

func (z *inflater) copyStoredBlock(limit int) error {
	b := &z.block
	if b.stored == 0 {
		b.phase = atHeader
		return nil
	}
	if !z.in.fill(1) {
		return z.in.shortage()
	}
	stored := z.in.buffered()
	stored = stored[:min(len(stored), int(b.stored), (limit-z.end)/z.width)]
	if z.width == 1 {
		copy(z.out[z.end:], stored)
	} else {
		for i, c := range stored {
			le.PutUint16(z.out[z.end+2*i:], uint16(c))
		}
	}
	z.in.pos += len(stored)
	z.end += z.width * len(stored)
	b.stored -= uint16(len(stored))
	return nil
}

// decodeSymbols decodes some of a compressed block.
func (z *inflater) decodeSymbols(limit int) error {
	// The loop's position runs ahead of the bits it used, so it stays within
	// real input while it is a margin short of the end. In that margin symbols
	// go one by one, so that a cut always yields the same bytes.
	const margin = 32
	z.in.fill(2 * margin)
	in := (*inflateInput)(z.in.buf[:len(inflateInput{})])
	var bit, end int
	var stop stopReason
	if len(z.in.buffered()) > margin {
		bit, end, stop = z.runSymbols(in, z.bitPos(), len(z.in.buf)-margin, limit)
	} else {
		bit, end, stop = z.rareSymbol(in, z.bitPos(), z.end, slowLength)
	}
	if !z.seekBit(bit) {
		return z.in.shortage()
	}
	z.end = end
	switch stop {
	case endOfBlock:
		z.block.phase = atHeader
	case badSymbol:
		return stream.Corruptf("the gzip data has a code that is not valid")
	case badOffset:
		return stream.Corruptf("the gzip data refers to bytes before its start")
	}
	return nil
}

type bitReader struct {
	buf []byte
	pos int
}

func (r *bitReader) peek() uint32 { return le.Uint32(r.buf[r.pos/8:]) >> (r.pos % 8) }

func (r *bitReader) read(n int) int {
	v := r.peek() & (1<<n - 1)
	r.pos += n
	return int(v)
}
