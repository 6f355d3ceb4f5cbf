package rows

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	"pgarchfs/internal/stream"
)

// checkpointSpacing can be small, since a checkpoint's state is a few bytes.
const checkpointSpacing = 1 << 20

// Convert returns the stream of a table's rows as CSV or JSONL, in UTF-8.
// src holds COPY text without its \. line, or INSERT statements.
//
// A row that cannot be converted exactly ends the stream, after the rows
// before it, with an error that names it and matches stream.ErrCut. An error
// of src other than io.EOF likewise comes after the whole rows before it.
func Convert(src io.ReaderAt, t Table, f Format) stream.Stream {
	return func(from stream.Checkpoint, w io.Writer, mark func(stream.Checkpoint)) error {
		if f == TSV {
			return errors.New("rows convert only to csv and jsonl")
		}
		start, err := decodePosition(from.State)
		if err != nil {
			return err
		}
		held := bufferPool.Get().(*buffers)
		defer bufferPool.Put(held)
		c := &conversion{
			table:    t,
			format:   f,
			in:       input{pending: held.in[:0], offset: start.offset},
			out:      held.out[:0],
			w:        w,
			written:  from.Offset,
			mark:     mark,
			lastMark: from.Offset,
			record:   record{charset: t.Charset},
		}
		if t.Inserts {
			c.in.reader, err = newInsertReader(c, start)
		} else {
			c.in.reader, err = newCopyReader(c, start)
		}
		if err != nil {
			return err
		}
		err = c.run(src)
		return cmp.Or(c.flush(), err)
	}
}

// buffers have room for a piece and the start of a row, and for a piece and the
// most that another can grow to. A longer row moves to buffers of its own.
type buffers struct {
	in  [2 * pieceSize]byte
	out [4 * pieceSize]byte
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// A conversion is one run of the stream.
type conversion struct {
	table   Table
	format  Format
	in      input
	record  record
	encoder encoder // nil until the columns are known

	out      []byte // whole rows that are not yet written
	w        io.Writer
	written  int64
	mark     func(stream.Checkpoint)
	lastMark int64
}

func (c *conversion) run(src io.ReaderAt) error {
	for {
		switch readErr := c.in.readFrom(src); {
		case readErr == io.EOF:
			return c.in.finish()
		case readErr != nil:
			// Corruption outranks a bad row, as it puts the good ones in doubt.
			if err := c.in.passLines(); err != nil && !errors.Is(readErr, stream.ErrCorrupt) {
				return err
			}
			return fmt.Errorf("row %d: %w", c.in.reader.rows()+1, readErr)
		}
		if err := c.in.advance(); err != nil {
			return err
		}
	}
}

// begin settles the columns, and writes the header unless the run is resumed.
func (c *conversion) begin(columns []Column) error {
	names, err := namesOf(columns, c.table.Charset)
	if err != nil {
		return err
	}
	c.encoder = c.format.newEncoder(names)
	if c.written == 0 {
		c.out = c.encoder.appendHeader(c.out)
	}
	return nil
}

func (c *conversion) full() bool { return len(c.out) >= pieceSize }

func (c *conversion) flush() error {
	if len(c.out) == 0 {
		return nil
	}
	_, err := c.w.Write(c.out)
	c.written += int64(len(c.out))
	c.out = c.out[:0]
	return err
}

// flushAt writes the rows before next, and reports that place as a checkpoint
// if one is due.
func (c *conversion) flushAt(next position) error {
	if err := c.flush(); err != nil {
		return err
	}
	if c.mark != nil && c.written-c.lastMark >= checkpointSpacing {
		c.mark(stream.Checkpoint{Offset: c.written, State: next.encode()})
		c.lastMark = c.written
	}
	return nil
}
