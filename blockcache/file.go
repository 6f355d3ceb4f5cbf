package blockcache

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"pgarchfs/internal/index"
)

// A Source says where a File's bytes come from: from Stream, or else from At.
type Source struct {
	// Name stands for the file in Stats.
	Name string

	// Stream yields the bytes in order.
	Stream Stream
	// Progress, if not nil, tells how much of its input Stream has used.
	// It must not block.
	Progress func() (done, total int64)

	// At has Size bytes, and needs no pass to reach any of them.
	At   io.ReaderAt
	Size int64
	// Slow is true if each read of At costs a round trip. Reads are then
	// large, and many run at once.
	Slow bool

	// Index, if not nil, stores what passes find, under ID. The ID must
	// change whenever the bytes may have.
	Index *Index
	ID    string
	// Secret, if not nil, adds to the Index's secret for this file's checkpoints.
	Secret func() ([]byte, error)
}

// A File is a Source's bytes with random access.
type File struct {
	cache *Cache
	src   Source

	// The cache's lock guards the rest.
	blocks   map[int64]*block
	decoders []*decoder
	pass     *decoder // the one of them that makes the first pass, or nil
	parts    []span   // that MarkPart was told of, in order
	hashes   []uint64 // of the blocks that the first pass has reached
	summary  Summary  // of those blocks
	sized    bool     // summary.Size is final
	counted  bool     // summary.Lines is final
	damage   error    // what the first pass ended with

	points    []*checkpoint
	record    *index.Record // takes the states of new points
	packing   packQueue
	remarking bool          // checkpoints were lost, and are being made again
	disputes  map[int64]int // how often each block has failed its hash
}

// A Summary is what a pass finds out about a whole file.
type Summary struct {
	Size  int64
	Lines int64 // the number of newlines
}

// Open returns a File for s. It reads the index, but not the source.
func (c *Cache) Open(s Source) *File {
	f := &File{cache: c, src: s}
	if s.Stream == nil {
		f.summary.Size, f.sized = s.Size, true
	}
	f.load()
	return f
}

// Size returns the file's size, and waits for the first pass if need be. The
// pass goes on if ctx ends first. With an error that matches ErrCut, the size
// is that of the bytes that can be read.
func (f *File) Size(ctx context.Context) (int64, error) {
	// Whoever asks for a size tends to read next.
	s, err := f.finishPass(ctx, f.cache.headBlocks())
	return s.Size, err
}

// Known reports what Size would, if it would not have to wait.
func (f *File) Known() (size int64, known bool, err error) {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	return f.summary.Size, f.sized, f.damage
}

// Summarize is like Size, but also counts lines, and keeps no blocks.
func (f *File) Summarize(ctx context.Context) (Summary, error) {
	s, err := f.finishPass(ctx, 0)
	f.cache.mu.Lock()
	counted := f.counted
	f.cache.mu.Unlock()
	if counted || err != nil {
		return s, err
	}
	var lines lineCounter
	if _, err := f.Copy(ctx, &lines); err != nil {
		return s, err
	}
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	f.summary.Lines, f.counted = int64(lines), true
	f.save()
	return f.summary, nil
}

type lineCounter int64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}

// Progress tells how much of its input the first pass has used.
func (f *File) Progress() (done, total int64) {
	if f.src.Progress == nil {
		return 0, 0
	}
	return f.src.Progress()
}

func (f *File) finishPass(ctx context.Context, keep int64) (Summary, error) {
	c := f.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	for !f.sized {
		if c.closed {
			return Summary{}, ErrClosed
		}
		pass := f.extendPass(math.MaxInt64, span{0, keep})
		c.mu.Unlock()
		var err error
		select {
		case <-pass.ended:
			err = pass.failure
		case <-ctx.Done():
			err = ctx.Err()
		}
		c.mu.Lock()
		if err != nil {
			return Summary{}, err
		}
	}
	return f.summary, f.damage
}

// blockCount is the number of blocks, or a huge one while it is unknown.
func (f *File) blockCount() int64 {
	if !f.sized {
		return math.MaxInt64
	}
	return (f.summary.Size + BlockSize - 1) / BlockSize
}

// endError is the error of a read at the end of the bytes.
func (f *File) endError() error {
	if f.damage != nil {
		return f.damage
	}
	return io.EOF
}

// refusal tells why block i cannot be had, or is nil.
func (f *File) refusal(i int64) error {
	switch {
	case f.cache.closed:
		return ErrClosed
	case i >= f.blockCount(), errors.Is(f.damage, ErrCorrupt):
		return f.endError()
	}
	return nil
}

// expect enters block i as pending.
func (f *File) expect(i int64) *block {
	if f.blocks == nil {
		f.blocks = map[int64]*block{}
	}
	b := &block{file: f, index: i, ready: make(chan struct{})}
	f.blocks[i] = b
	return b
}

func (f *File) forget(b *block) {
	if delete(f.blocks, b.index); len(f.blocks) == 0 {
		f.blocks = nil
	}
}

// acquire returns block i, pinned, for a read that ends in block last.
func (f *File) acquire(ctx context.Context, i, last int64, whole bool) (*block, error) {
	c := f.cache
	c.mu.Lock()
	if err := f.refusal(i); err != nil {
		c.mu.Unlock()
		return nil, err
	}
	b := f.blocks[i]
	switch {
	case b != nil:
	case f.src.Stream == nil:
		f.fetch(i, last+1)
		b = f.blocks[i]
	default:
		b = f.expect(i)
		f.decode(i, true)
	}
	b.pins++
	f.readAhead(i, whole, time.Now())
	if !b.pending() {
		c.stats.Hits++
		c.mu.Unlock()
		return b, nil
	}
	c.stats.Misses++
	c.mu.Unlock()

	select {
	case <-b.ready:
		return b, b.err
	case <-ctx.Done():
		c.release(b, 0)
		return nil, ctx.Err()
	}
}

func (c *Cache) release(b *block, served int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unpin(b, served)
}
