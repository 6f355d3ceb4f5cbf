package codec

import (
	"pgarchfs/internal/codec/zstdblock"
	"pgarchfs/internal/stream"
)

// maxZstdAhead is how many blocks are read ahead. It covers the time that a
// helper takes to start, and keeps their buffers in the CPU's cache.
const maxZstdAhead = 16

// A zstdQueue reads a frame's blocks ahead, so that spare cores can undo their
// entropy coding, which is most of the work. Whoever is free takes the
// next block, the job's own goroutine included, so a helper is never waited
// for longer than one block takes.
type zstdQueue struct {
	tables zstdblock.Tables // as the last block read has left them
	read   []*zstdBlock     // in order; the first is the one that next returned
	spare  []*zstdBlock
	// undecoded holds those of read that nobody has taken yet.
	undecoded chan *zstdBlock
}

type zstdBlock struct {
	zstdblock.Block
	start, end Position
	endOffset  int64
	last       bool  // of the frame, or of what can be read
	readErr    error // of the input
	err        error // of the block's own bytes
	decoded    chan struct{}
}

// next returns the next block, decoded, after reading so many blocks ahead.
func (q *zstdQueue) next(in *input, depth int) *zstdBlock {
	if q.undecoded == nil {
		q.undecoded = make(chan *zstdBlock, maxZstdAhead)
	}
	if len(q.read) > 0 {
		q.spare, q.read = append(q.spare, q.read[0]), append(q.read[:0], q.read[1:]...)
	}
	for n := len(q.read); n < min(depth, maxZstdAhead) && (n == 0 || !q.read[n-1].last); n++ {
		b := q.readBlock(in)
		q.read = append(q.read, b)
		q.undecoded <- b
	}
	if len(q.undecoded) >= maxZstdAhead/2 {
		select {
		case spareCores <- struct{}{}:
			go helpZstd(q.undecoded, spareCores)
		default:
		}
	}
	q.await(q.read[0])
	return q.read[0]
}

func (q *zstdQueue) readBlock(in *input) *zstdBlock {
	b := &zstdBlock{}
	if n := len(q.spare); n > 0 {
		b, q.spare = q.spare[n-1], q.spare[:n-1]
	}
	b.start, b.err, b.decoded = in.position(), nil, make(chan struct{})
	var h zstdblock.Header
	var p []byte
	if p, b.readErr = in.take(zstdblock.HeaderLen); b.sound() {
		h, b.err = zstdblock.ParseHeader(p)
	}
	if b.sound() {
		p, b.readErr = in.take(h.ContentLen())
	}
	if b.sound() {
		b.err = b.Parse(h, p, &q.tables)
	}
	b.end, b.endOffset, b.last = in.position(), in.offset(), h.Last || !b.sound()
	return b
}

func (b *zstdBlock) sound() bool { return b.readErr == nil && b.err == nil }

func (b *zstdBlock) decode() {
	defer close(b.decoded)
	if b.sound() {
		b.err = stream.Guard(b.Decode)
	}
}

// await decodes blocks until b is decoded.
func (q *zstdQueue) await(b *zstdBlock) {
	for {
		select {
		case <-b.decoded:
			return
		default:
		}
		select {
		case <-b.decoded:
		case other := <-q.undecoded:
			other.decode()
		}
	}
}

// helpZstd holds a core until no block is waiting.
func helpZstd(undecoded <-chan *zstdBlock, cores <-chan struct{}) {
	for {
		select {
		case b := <-undecoded:
			b.decode()
		default:
			<-cores
			return
		}
	}
}

// clear drops all blocks, once no helper has any.
func (q *zstdQueue) clear() {
	for _, b := range q.read {
		q.await(b)
	}
	q.spare, q.read = append(q.spare, q.read...), q.read[:0]
}
