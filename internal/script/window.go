package script

import (
	"errors"
	"fmt"
	"io"
	"unsafe"

	"pgarchfs/internal/stream"
)

const (
	// windowSize is small enough for the text to stay in the CPU's cache
	// between being read and being searched.
	windowSize = 256 << 10
	// maxStatement is twice the longest statement that a server accepts.
	maxStatement = 2 << 30
)

// A window slides over a text that is read once, in order.
type window struct {
	src io.ReaderAt
	buf []byte
	// base is the offset of buf in src, and pos the first unread byte of buf.
	base int64
	pos  int
	// eof is true once buf holds the last byte. If the source was cut short,
	// cut says how.
	eof bool
	cut error
}

func newWindow(src io.ReaderAt, offset int64, size int) window {
	return window{src: src, base: offset, buf: make([]byte, 0, size)}
}

// unread returns the bytes in view. They are valid until the next fill.
func (w *window) unread() []byte { return w.buf[w.pos:] }

// text is unread as a string. Whatever is kept of it must be cloned.
func (w *window) text() string {
	rest := w.unread()
	return unsafe.String(unsafe.SliceData(rest), len(rest))
}

func (w *window) offset() int64 { return w.base + int64(w.pos) }

// fill brings more text into view. At least half of the buffer is new each
// time, so scanning an unfinished statement again takes linear time in all.
func (w *window) fill() error {
	rest, buf := w.unread(), w.buf[:cap(w.buf)]
	switch {
	case len(rest) >= maxStatement:
		return fmt.Errorf("the statement at byte %d is longer than %d GiB", w.offset(), maxStatement>>30)
	case len(rest) > len(buf)/2 && len(buf) < maxStatement:
		buf = make([]byte, 2*len(buf))
	}
	kept := copy(buf, rest)
	w.base, w.pos = w.offset(), 0
	n, err := w.src.ReadAt(buf[kept:], w.base+int64(kept))
	w.buf = buf[:kept+n]
	switch {
	case errors.Is(err, stream.ErrCut):
		w.eof, w.cut = true, err
	case errors.Is(err, io.EOF):
		w.eof = true
	case err != nil:
		return err
	case n == 0:
		return io.ErrNoProgress
	}
	return nil
}

// line consumes the rest of the current line and returns it with its newline,
// which is missing only at the end of the text.
func (w *window) line() (string, error) {
	for {
		text := w.text()
		if n := lineLength(text); w.eof || n > 0 && text[n-1] == '\n' {
			w.pos += n
			return text[:n], nil
		}
		if err := w.fill(); err != nil {
			return "", err
		}
	}
}
