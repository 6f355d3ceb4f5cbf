package codec

import (
	"sync"

	"pgarchfs/internal/stream"
)

const (
	deflateWindow = 32 << 10
	// deflateSpacing keeps packed checkpoints under 5% of the stored bytes.
	deflateSpacing = 32 * deflateWindow
	// maxStep is more than one turn of the symbol loop can write.
	maxStep = 320
	// maxBlockHeader is more than the longest header of a dynamic block.
	maxBlockHeader = 600
	outputSize     = 1 << 17
)

// An inflater decodes DEFLATE (RFC 1951). It exists because the libraries'
// inflaters are under half as fast, and gzip is pg_dump's default.
type inflater struct {
	codes codeTables
	// out[:end] is history, of which out[written:end] is yet to be written.
	out          [outputSize + maxStep]byte
	written, end int
	// The limits of the symbol loop, which has no registers left for them.
	inLimit, outLimit int
	*job
	block deflateBlock
	sum   func([]byte) // sees all output, if not nil
}

// A deflateBlock is the state of the block being decoded. With the window, it
// is all that a checkpoint needs.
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

func newInflater(j *job) *inflater {
	z := inflaters.Get().(*inflater)
	z.job = j
	return z
}

func (z *inflater) release() {
	z.job, z.sum = nil, nil
	inflaters.Put(z)
}

// inflate decodes a DEFLATE stream from its start, and shows the output to sum.
func (z *inflater) inflate(sum func([]byte)) error {
	z.block, z.written, z.end, z.sum = deflateBlock{}, 0, 0, sum
	return z.run()
}

// finishResumed decodes the rest of the DEFLATE stream that the job's
// checkpoint lies in, and skips the trailer, which cannot be checked.
func (z *inflater) finishResumed(trailerLen int64) error {
	const fixed = 5 + len(codeLengths{})
	s := z.resume
	if len(s) < fixed || len(s) > fixed+deflateWindow {
		return errBadCheckpoint
	}
	z.block = deflateBlock{s[0], blockPhase(s[1]), s[2] != 0, le.Uint16(s[3:]), codeLengths(s[5:])}
	z.end = copy(z.out[:], s[fixed:])
	z.written = z.end
	if z.block.phase == inSymbols && !z.codes.build(&z.block.lengths) {
		return errBadCheckpoint
	}
	if err := z.run(); err != nil {
		return err
	}
	return z.in.skip(trailerLen)
}

func (z *inflater) saveCheckpoint() {
	b := &z.block
	head := []byte{b.bit, byte(b.phase), 0, byte(b.stored), byte(b.stored >> 8)}
	if b.final {
		head[2] = 1
	}
	z.checkpoint(head, b.lengths[:], z.out[max(0, z.end-deflateWindow):z.end])
}

func (z *inflater) run() error {
	for {
		// Stopping just short of a round offset wastes the least, since a
		// cache resumes at round offsets.
		untilMark := deflateSpacing - int((z.offset+maxStep)%deflateSpacing)
		limit := min(outputSize-maxStep, z.end+untilMark)
		err := z.decodeUntil(limit)
		reachedMark := z.end-z.written >= untilMark
		if werr := z.flush(); werr != nil {
			return werr
		}
		switch {
		case err != nil:
			return err
		case z.finished():
			z.alignToByte()
			return nil
		case reachedMark && z.mark != nil:
			z.saveCheckpoint()
		}
	}
}

func (z *inflater) finished() bool { return z.block.phase == atHeader && z.block.final }

func (z *inflater) decodeUntil(limit int) (err error) {
	for z.end < limit && !z.finished() && err == nil {
		switch z.block.phase {
		case atHeader:
			err = z.readBlockHeader()
		case inStored:
			err = z.copyStoredBlock(limit)
		default:
			err = z.decodeSymbols(limit)
		}
	}
	return err
}

// flush writes the new output and keeps only the window.
func (z *inflater) flush() error {
	fresh := z.out[z.written:z.end]
	if z.sum != nil {
		z.sum(fresh)
	}
	err := z.write(fresh)
	if z.end > deflateWindow {
		z.end = copy(z.out[:], z.out[z.end-deflateWindow:z.end])
	}
	z.written = z.end
	return err
}

func (z *inflater) alignToByte() {
	if z.block.bit > 0 {
		z.in.pos++
		z.block.bit = 0
	}
}

// bitPos is the number of the next bit in the input's buffer.
func (z *inflater) bitPos() int { return z.in.pos*8 + int(z.block.bit) }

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
	n := copy(z.out[z.end:min(limit, z.end+int(b.stored))], z.in.buffered())
	z.in.pos += n
	z.end += n
	b.stored -= uint16(n)
	return nil
}

// decodeSymbols decodes some of a compressed block.
func (z *inflater) decodeSymbols(limit int) error {
	// The loop's position runs ahead of the bits it used, so it stays within
	// real input while it is a margin short of the end. In that margin it
	// takes single steps, each of which can be taken back.
	const margin = 32
	z.in.fill(2 * margin)
	in := (*inflateInput)(z.in.buf[:len(inflateInput{})])
	bit, end, stop := z.runSymbols(in, z.bitPos(), len(z.in.buf)-margin, limit)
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
