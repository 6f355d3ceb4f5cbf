package blockcache

import (
	"context"
	"errors"
	"io"
	"math"
)

var (
	_ io.ReaderAt = (*File)(nil)
	_ io.WriterTo = (*File)(nil)
)

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, off int64) (int, error) { return reader{f, false}.ReadAt(p, off) }

// Once returns a reader for a caller that reads each byte once. The blocks that
// it has read are the first to go.
func (f *File) Once() io.ReaderAt { return reader{f, true} }

type reader struct {
	file *File
	once bool
}

func (r reader) ReadAt(p []byte, off int64) (n int, err error) {
	err = r.file.visit(context.Background(), off, int64(len(p)), func(b *block, piece []byte) error {
		served := copy(p[n:], piece)
		if n += served; !r.once {
			served = 0
		}
		r.file.cache.release(b, served)
		return nil
	})
	return n, err
}

// WriteTo writes the whole file to w.
func (f *File) WriteTo(w io.Writer) (int64, error) { return f.Copy(context.Background(), w) }

// Copy is WriteTo until ctx ends. It decodes ahead of w from the start, and
// lets each block go once it is written.
func (f *File) Copy(ctx context.Context, w io.Writer) (written int64, err error) {
	var writeErr error
	err = f.visit(ctx, 0, math.MaxInt64, func(b *block, piece []byte) error {
		defer f.cache.release(b, len(piece))
		var n int
		n, writeErr = contextWriter{ctx, w}.Write(piece)
		written += int64(n)
		return writeErr
	})
	if err == io.EOF && writeErr == nil {
		err = nil
	}
	return written, err
}

// CopyOnce is Copy for a caller that will not read the file again. If there is
// no index to use or to fill, it leaves out the cache and runs the stream
// itself, so w also gets the last bytes before an ErrCorrupt.
func (f *File) CopyOnce(ctx context.Context, w io.Writer) error {
	if f.src.Index != nil || f.src.Stream == nil {
		_, err := f.Copy(ctx, w)
		return err
	}
	return f.src.Stream(Checkpoint{}, contextWriter{ctx, w}, nil)
}

type contextWriter struct {
	ctx context.Context
	w   io.Writer
}

func (c contextWriter) Write(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(p)
}

// A Loan is bytes of a file, in the cache's own buffers.
type Loan struct {
	// Pieces must not be changed, nor used after Return.
	Pieces [][]byte
	// Len is the number of bytes in Pieces.
	Len    int
	blocks []*block
}

// Borrow is ReadAt without the copy, for a caller that keeps the bytes in a
// cache of its own: blocks that were borrowed whole are the first to go.
// The loan must be returned, even with an error.
func (f *File) Borrow(ctx context.Context, off int64, n int) (loan Loan, err error) {
	err = f.visit(ctx, off, int64(n), func(b *block, piece []byte) error {
		loan.Pieces, loan.blocks = append(loan.Pieces, piece), append(loan.blocks, b)
		loan.Len += len(piece)
		return nil
	})
	return loan, err
}

// Return gives the bytes back.
func (l Loan) Return() {
	for i, b := range l.blocks {
		b.file.cache.release(b, len(l.Pieces[i]))
	}
}

var errNegativeOffset = errors.New("blockcache: negative offset")

// visit calls use for each block's share of a range. use must release the block.
func (f *File) visit(ctx context.Context, off, n int64, use func(b *block, piece []byte) error) error {
	if off < 0 {
		return errNegativeOffset
	}
	whole := n == math.MaxInt64
	for last := (off + min(n, math.MaxInt64-off) - 1) / BlockSize; n > 0; {
		b, err := f.acquire(ctx, off/BlockSize, last, whole)
		if err != nil {
			return err
		}
		start := min(off%BlockSize, int64(len(b.data)))
		piece := b.data[start : start+min(n, int64(len(b.data))-start)]
		isLast := len(b.data) < BlockSize
		if len(piece) == 0 {
			f.cache.release(b, 0)
		} else if err := use(b, piece); err != nil {
			return err
		}
		off, n = off+int64(len(piece)), n-int64(len(piece))
		if isLast && n > 0 {
			f.cache.mu.Lock()
			defer f.cache.mu.Unlock()
			return f.endError()
		}
	}
	return nil
}
