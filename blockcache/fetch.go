package blockcache

import (
	"fmt"
	"io"
	"sync"

	"pgarchfs/internal/stream"
)

const (
	// slowRun is the most blocks that one read of a slow source takes.
	slowRun = 8
	// slowFetches is the most reads of slow sources that run ahead of readers.
	slowFetches = 16
)

var runBuffers = sync.Pool{New: func() any { return new([slowRun * BlockSize]byte) }}

// fetch starts to load absent blocks of a Source's At, from block i on and
// before block until, with a single read. It returns the block after them.
func (f *File) fetch(i, until int64) int64 {
	run := []*block{f.expect(i)}
	until = min(until, i+slowRun, f.blockCount())
	for i++; f.src.Slow && i < until && f.blocks[i] == nil; i++ {
		run = append(run, f.expect(i))
	}
	buffers := make([][]byte, len(run))
	for n, b := range run {
		buffers[n] = f.cache.buffer()[:min(BlockSize, f.src.Size-b.index*BlockSize)]
	}
	f.cache.fetches++
	go func() {
		err := stream.Guard(func() error { return f.readRun(buffers, run[0].index*BlockSize) })
		c := f.cache
		c.mu.Lock()
		defer c.mu.Unlock()
		c.fetches--
		for n, b := range run {
			if err != nil {
				b.fail(err)
			} else {
				c.fill(b, buffers[n])
			}
		}
	}()
	return i
}

func (f *File) readRun(buffers [][]byte, off int64) error {
	if len(buffers) == 1 {
		return f.readFull(buffers[0], off)
	}
	whole := runBuffers.Get().(*[slowRun * BlockSize]byte)
	defer runBuffers.Put(whole)
	last := len(buffers) - 1
	if err := f.readFull(whole[:last*BlockSize+len(buffers[last])], off); err != nil {
		return err
	}
	for n, buf := range buffers {
		copy(buf, whole[n*BlockSize:])
	}
	return nil
}

func (f *File) readFull(p []byte, off int64) error {
	n, err := f.src.At.ReadAt(p, off)
	switch {
	case n == len(p):
		return nil
	case err == io.EOF:
		return fmt.Errorf("%s ends at byte %d of %d", f.src.Name, off+int64(n), f.src.Size)
	}
	return err
}
