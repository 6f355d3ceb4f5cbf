package rows

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"unsafe"
)

const (
	// pieceSize is how much is read or written at once: enough to make the
	// calls cheap, and little enough to stay in a core's cache.
	pieceSize = 256 << 10
	// maxRowSize is the longest line or statement that a server can load. It
	// keeps a lost quote or newline from pulling a whole table into memory.
	maxRowSize = 1 << 30
)

// A rowReader takes the rows out of a table's text.
type rowReader interface {
	// read handles the whole rows that text starts with, and returns their
	// length. The text ends in a newline, unless it is the last, and has a
	// stride of spare capacity.
	read(text []byte, last bool) (used int, err error)
	// rows counts the rows that were read.
	rows() int64
}

// An input gathers text, which comes in pieces of any size, for a rowReader.
type input struct {
	reader  rowReader
	pending []byte
	// offset is the place of pending in the table's text.
	offset int64
	// retryAt is the length of pending at which to look at it again. It
	// grows by half while a row is unfinished, so a long one costs linear time.
	retryAt int
}

// readFrom adds a piece of src.
func (in *input) readFrom(src io.ReaderAt) error {
	held := len(in.pending)
	in.reserve(pieceSize)
	n, err := src.ReadAt(in.pending[held:held+pieceSize], in.offset+int64(held))
	in.pending = in.pending[:held+n]
	return err
}

// reserve makes room for n more bytes and a spare stride.
func (in *input) reserve(n int) {
	if n += stride; cap(in.pending)-len(in.pending) < n {
		in.pending = slices.Grow(in.pending, max(n, len(in.pending)))
	}
}

// advance passes the whole lines on, if that is worth another try.
func (in *input) advance() error {
	if len(in.pending) < in.retryAt {
		return nil
	}
	if err := in.passLines(); err != nil {
		return err
	}
	if len(in.pending) >= maxRowSize {
		return rowError(in.reader.rows(), fmt.Errorf("no end within %d bytes", maxRowSize))
	}
	in.retryAt = min(len(in.pending)+len(in.pending)/2, maxRowSize)
	return nil
}

func (in *input) passLines() error {
	lines := in.pending[:bytes.LastIndexByte(in.pending, '\n')+1]
	used, err := in.reader.read(lines, false)
	if used > 0 {
		in.offset += int64(used)
		in.pending = in.pending[:copy(in.pending, in.pending[used:])]
	}
	return err
}

// finish passes on all that is left.
func (in *input) finish() error {
	if err := in.passLines(); err != nil {
		return err
	}
	_, err := in.reader.read(in.pending, true)
	in.pending = nil
	return err
}

// view returns b as a string without copying it. Whatever is kept beyond the
// next change to b must be cloned.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
