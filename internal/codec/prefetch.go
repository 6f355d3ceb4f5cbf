package codec

import (
	"sync"

	"pgarchfs/internal/stream"
)

const (
	// prefetchAfter spares short streams, and readers who want only the start.
	prefetchAfter = 2 << 20
	prefetchDepth = 6
	pieceSize     = 256 << 10
	// headroom takes the unconsumed end of the piece before, if that is no more
	// than one of pg_dump's lz4 blocks.
	headroom = 65 << 10
)

// A prefetcher reads on a goroutine of its own, for the codecs that are so
// fast that reading is a large share of their time.
type prefetcher struct {
	pieces chan *piece
	done   chan struct{}
	held   *piece // the one that the input's buffer may lie in
}

// A piece is the result of one read, which starts at buf[headroom].
type piece struct {
	buf  [headroom + pieceSize + inputSlack]byte
	size int
	from Position
	err  error
}

var pieces = sync.Pool{New: func() any { return new(piece) }}

// startPrefetcher takes over src.
func startPrefetcher(src Reader) *prefetcher {
	p := &prefetcher{pieces: make(chan *piece, prefetchDepth), done: make(chan struct{})}
	go func() {
		for err := error(nil); err == nil; {
			next := pieces.Get().(*piece)
			next.from, next.size = src.Position(), 0
			err = stream.Guard(func() (err error) {
				next.size, err = src.Read(next.buf[headroom:][:pieceSize])
				return err
			})
			next.err = err
			select {
			case p.pieces <- next:
			case <-p.done:
				return
			}
		}
	}()
	return p
}

// takePiece adds the prefetcher's next piece to the buffered bytes.
func (in *input) takePiece() {
	p := in.prefetcher
	next, rest := <-p.pieces, in.buffered()
	in.err = next.err
	if len(rest) > headroom {
		in.compact(len(rest) + next.size)
		in.reads = append(in.reads, pastRead{len(rest), next.from})
		in.buf = append(in.buf, next.buf[headroom:][:next.size]...)
		pieces.Put(next)
		return
	}
	in.forgetConsumed()
	in.reads = append(in.reads, pastRead{len(rest), next.from})
	in.buf = next.buf[headroom-len(rest) : headroom+next.size]
	copy(in.buf, rest)
	if p.held != nil {
		pieces.Put(p.held)
	}
	p.held = next
}
