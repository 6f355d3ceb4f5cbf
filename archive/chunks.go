package archive

import (
	"io"

	"pgarchfs/internal/codec"
	"pgarchfs/internal/stream"
)

// A chunkReader joins the payloads of a custom archive's chunks:
//
//	{ Int n, n bytes }...  Int 0
type chunkReader struct {
	r       io.ReaderAt
	numbers numbers
	end     int64 // where the chunks probably end, if that is past offset

	offset int64 // of the next byte to read from r
	header int64 // of the present chunk
	length int64 // of its payload
	left   int64 // of its payload
	skip   int64 // payload to drop before any is yielded
	step   int64 // the most that the next read takes if end is no help
	err    error
}

func newChunkReader(s stored, p codec.Position) *chunkReader {
	c := &chunkReader{r: s.file, numbers: *s.framing, offset: max(s.start, p.Anchor), skip: p.Skip, step: 4 << 10}
	if s.exact {
		c.end = s.start + s.length
	}
	return c
}

// Position anchors at a chunk's header.
func (c *chunkReader) Position() codec.Position {
	if c.left == 0 {
		return codec.Position{Anchor: c.offset, Skip: c.skip}
	}
	return codec.Position{Anchor: c.header, Skip: c.length - c.left + c.skip}
}

// Read reads framed bytes into p and closes the gaps in place. It needs room
// for a header, and may return 0 if there was nothing else.
func (c *chunkReader) Read(p []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	within := min(c.skip, c.left)
	c.offset, c.left, c.skip = c.offset+within, c.left-within, c.skip-within

	limit := c.end - c.offset
	if limit < int64(c.numbers.intLen()) {
		limit, c.step = c.step, min(4*c.step, 1<<20)
	}
	got, err := readFull(c.r, p[:min(int64(len(p)), limit)], c.offset)
	n := c.join(p[:got])
	if c.err == nil && err != nil {
		if c.err = err; isEnd(err) {
			c.err = errEndsEarly(c.offset + int64(got-n))
		}
	}
	dropped := int(min(c.skip, int64(n)))
	if c.skip -= int64(dropped); dropped > 0 {
		n = copy(p, p[dropped:n])
	}
	return n, c.err
}

// join moves the payloads in p to its front and returns their length.
// Uncompressed tables have a chunk per row, so this loop is hot.
func (c *chunkReader) join(p []byte) int {
	headerLen := c.numbers.intLen()
	from := int(min(c.left, int64(len(p))))
	to, left := from, int(c.left)-from
	for from+headerLen <= len(p) {
		length, ok := c.numbers.int(p[from:])
		if !ok || length <= 0 {
			if c.err = io.EOF; !ok || length < 0 {
				c.err = errBadChunk(c.offset + int64(from))
			}
			break
		}
		from += headerLen
		n := copy(p[to:], p[from:min(from+length, len(p))])
		if left = length - n; left > 0 {
			c.header, c.length = c.offset+int64(from-headerLen), int64(length)
		}
		from, to = from+n, to+n
	}
	c.offset, c.left = c.offset+int64(from), int64(left)
	return to
}

func errBadChunk(offset int64) error {
	return stream.Corruptf("the chunk length at byte %d is not valid", offset)
}

// A window reads a file for a walk over its headers: in large reads while
// they are dense, and in small ones where the walk skips far.
type window struct {
	r      io.ReaderAt
	offset int64 // of buf[0]
	buf    []byte
}

const (
	minWindow = 4 << 10
	maxWindow = 256 << 10
	// farSkip is about where a system call gets cheaper than copying.
	farSkip = 16 << 10
)

func newWindow(r io.ReaderAt) *window { return &window{r: r} }

// at returns n bytes or more from offset on.
func (w *window) at(offset int64, n int) ([]byte, error) {
	beyond := offset - w.offset - int64(len(w.buf))
	if offset < w.offset || beyond+int64(n) > 0 {
		size := min(max(2*len(w.buf), minWindow), maxWindow)
		if beyond > farSkip {
			size = minWindow
		}
		if cap(w.buf) < size {
			w.buf = make([]byte, size)
		}
		got, err := w.r.ReadAt(w.buf[:size], offset)
		if w.offset, w.buf = offset, w.buf[:got]; got < n {
			if isEnd(err) {
				err = errEndsEarly(offset + int64(got))
			}
			return nil, err
		}
	}
	return w.buf[offset-w.offset:], nil
}

// skipChunks returns the offset after the chunks that start at offset.
func skipChunks(w *window, numbers numbers, offset int64) (int64, error) {
	headerLen := numbers.intLen()
	for {
		p, err := w.at(offset, headerLen)
		if err != nil {
			return 0, err
		}
		i := 0
		for i+headerLen <= len(p) {
			length, ok := numbers.int(p[i:])
			if !ok || length < 0 {
				return 0, errBadChunk(offset + int64(i))
			}
			if i += headerLen + length; length == 0 {
				return offset + int64(i), nil
			}
		}
		offset += int64(i)
	}
}
