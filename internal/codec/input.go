package codec

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"pgarchfs/internal/stream"
)

var le = binary.LittleEndian

// A Position is a place in stored bytes: Skip bytes after the place that
// Anchor names. Two parts let a codec point into framed input, where only the
// framing knows how bytes map to file offsets.
type Position struct{ Anchor, Skip int64 }

// MinRead is the least room that a Reader is given, for framing to read into.
const MinRead = 64

// A Reader yields stored bytes, and io.EOF at their proper end.
type Reader interface {
	io.Reader
	// Position gives the place of the byte that Read would yield next.
	Position() Position
}

// An Opener returns a Reader at a position. The zero Position is the start.
// One stream may have several Readers at work at once.
type Opener func(Position) Reader

// Whole returns an Opener for stored bytes that have no framing.
func Whole(r io.ReaderAt) Opener {
	return func(p Position) Reader { return &wholeReader{r, p.Anchor + p.Skip} }
}

type wholeReader struct {
	r      io.ReaderAt
	offset int64
}

func (w *wholeReader) Position() Position { return Position{Anchor: w.offset} }

func (w *wholeReader) Read(p []byte) (int, error) {
	n, err := w.r.ReadAt(p, w.offset)
	w.offset += int64(n)
	return n, err
}

const positionLen = 16

var errBadCheckpoint = errors.New("the checkpoint was not made by this stream")

// prefix returns p followed by parts, in a new slice.
func (p Position) prefix(parts ...[]byte) []byte {
	size := positionLen
	for _, part := range parts {
		size += len(part)
	}
	state := le.AppendUint64(le.AppendUint64(make([]byte, 0, size), uint64(p.Anchor)), uint64(p.Skip))
	for _, part := range parts {
		state = append(state, part...)
	}
	return state
}

func cutPosition(state []byte) (Position, []byte, error) {
	if len(state) < positionLen {
		return Position{}, nil, errBadCheckpoint
	}
	return Position{int64(le.Uint64(state)), int64(le.Uint64(state[8:]))}, state[positionLen:], nil
}

const (
	// inputSize keeps a read's bytes in the CPU's cache until they are decoded.
	inputSize = 1 << 17
	// inputSlack lets the inflater load whole words at the end of the input.
	inputSlack = 1 << 10
)

// An input buffers a Reader and keeps track of where its bytes came from.
type input struct {
	src   Reader
	buf   []byte // buf[pos:] is not consumed yet
	pos   int
	base  int64      // the offset of buf[0]
	reads []pastRead // those whose bytes may still be in buf, oldest first
	err   error      // what the Reader ended with

	own []byte // the buffer, unless that lies in a piece
	// mayPrefetch allows a prefetcher to take over src.
	mayPrefetch bool
	prefetcher  *prefetcher
}

type pastRead struct {
	index int // in buf, of the read's first byte; negative once that is dropped
	from  Position
}

var inputs = sync.Pool{New: func() any {
	return &input{own: make([]byte, 0, inputSize+inputSlack)}
}}

func newInput(src Reader, offset int64) *input {
	in := inputs.Get().(*input)
	in.reset(src, offset)
	return in
}

// reset makes the input go on with src, whose first byte has the given offset.
func (in *input) reset(src Reader, offset int64) {
	*in = input{src: src, base: offset, buf: in.own[:0], own: in.own, reads: in.reads[:0]}
}

// offset counts the bytes that the job has consumed.
func (in *input) offset() int64 { return in.base + int64(in.pos) }

func (in *input) release() {
	if in.prefetcher != nil {
		close(in.prefetcher.done)
	}
	in.reset(nil, 0)
	inputs.Put(in)
}

func (in *input) buffered() []byte { return in.buf[in.pos:] }

// fill reports whether n bytes are buffered, after reading if need be.
func (in *input) fill(n int) bool {
	for len(in.buf)-in.pos < n && in.err == nil {
		if in.mayPrefetch && in.prefetcher == nil && in.offset() >= prefetchAfter {
			in.prefetcher = startPrefetcher(in.src)
		}
		if in.prefetcher != nil {
			in.takePiece()
			continue
		}
		size := max(n+MinRead, inputSize)
		in.compact(size)
		in.reads = append(in.reads, pastRead{len(in.buf), in.src.Position()})
		var got int
		got, in.err = in.src.Read(in.buf[len(in.buf):size])
		in.buf = in.buf[:len(in.buf)+got]
	}
	return len(in.buf)-in.pos >= n
}

// compact drops the consumed bytes and makes room for size bytes in all.
func (in *input) compact(size int) {
	rest := in.buffered()
	if cap(in.own) < size+inputSlack {
		in.own = make([]byte, 0, size+size/8+inputSlack)
	}
	in.forgetConsumed()
	in.buf = in.own[:len(rest)]
	copy(in.buf, rest)
}

// forgetConsumed prepares for a buffer that starts with the unconsumed bytes.
func (in *input) forgetConsumed() {
	in.reads = append(in.reads[:0], in.reads[in.currentRead():]...)
	for i := range in.reads {
		in.reads[i].index -= in.pos
	}
	in.base, in.pos = in.offset(), 0
}

func (in *input) currentRead() int {
	i := 0
	for i+1 < len(in.reads) && in.reads[i+1].index <= in.pos {
		i++
	}
	return i
}

// position gives the place of the first byte that is not consumed.
func (in *input) position() Position {
	if len(in.reads) == 0 {
		return in.src.Position()
	}
	read := in.reads[in.currentRead()]
	return Position{read.from.Anchor, read.from.Skip + int64(in.pos-read.index)}
}

// peek returns the next n bytes, which stay valid until the next fill.
func (in *input) peek(n int) ([]byte, error) {
	if !in.fill(n) {
		return nil, in.shortage()
	}
	return in.buf[in.pos : in.pos+n], nil
}

// take is peek, and consumes the bytes.
func (in *input) take(n int) ([]byte, error) {
	p, err := in.peek(n)
	in.pos += len(p)
	return p, err
}

func (in *input) skip(n int64) error {
	for n > 0 {
		p, err := in.take(int(min(n, inputSize)))
		if err != nil {
			return err
		}
		n -= int64(len(p))
	}
	return nil
}

// failure is the Reader's error, or nil if it ended properly.
func (in *input) failure() error {
	if in.err == io.EOF {
		return nil
	}
	return in.err
}

// shortage explains why bytes that the codec needs are not there.
func (in *input) shortage() error {
	if err := in.failure(); err != nil {
		return err
	}
	return stream.Cutf("the compressed data stops before its end mark: %w", io.ErrUnexpectedEOF)
}

// padding consumes the rest of the input after a codec's last frame. Only
// zeros may be there, as on a tape: other bytes may be a frame that was hurt.
func (in *input) padding(c Codec) error {
	for in.fill(1) {
		for _, b := range in.buffered() {
			if b != 0 {
				return stream.Cutf("the %s data is followed by bytes that are not %[1]s", c)
			}
		}
		in.pos = len(in.buf)
	}
	return in.failure()
}
