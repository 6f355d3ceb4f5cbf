package archive

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"pgarchfs/blockcache"
	"pgarchfs/internal/codec"
	"pgarchfs/internal/stream"
)

// A Content is the rows of a table or the bytes of a large object.
type Content struct {
	*blockcache.File
	archive *Archive
	name    string
	stored  stored
	reached atomic.Int64 // how far into the stored bytes any decoder has read
}

// stored says where a Content's bytes are and how to decode them.
type stored struct {
	file file
	// start is where they begin in file, and length about how many they are.
	start, length int64
	exact         bool // length is not a guess
	codec         codec.Codec
	// framing is set if they are a custom archive's chunks.
	framing *numbers
	// decode, if not nil, stands in for framing and codec.
	decode stream.Stream
	ending ending
	// checkSequel, if not nil, looks at what follows bytes that have no end mark of their own.
	checkSequel func() error
	// rows is their number, if a scan has counted them.
	rows    int64
	counted bool
}

// newContent makes a Content of located bytes, or of the damage that kept
// them from being found.
func (a *Archive) newContent(name string, s stored, err error) (*Content, error) {
	c := &Content{archive: a, name: name, stored: s}
	size, direct := int64(0), false
	if err == nil {
		size, direct, err = s.directSize()
	}
	switch {
	case stream.IsDamage(err):
		damage := err
		c.stored = stored{decode: func(stream.Checkpoint, io.Writer, func(stream.Checkpoint)) error { return damage }}
	case err != nil:
		return nil, c.explain(err)
	}
	if cached := s.file.cached; cached != nil && s.exact {
		cached.MarkPart(s.file.cachedAt+s.start, s.length)
	}
	src := blockcache.Source{Name: name, ID: c.id(), Secret: s.file.secret, Progress: c.progress}
	if direct {
		src.At, src.Size = readerAtFunc(c.readStored), size
	} else {
		src.Stream = c.stream(false)
	}
	c.File = a.cache.Open(a.indexed(src))
	return c, nil
}

// id holds the name, since hard links can give two tables one file.
func (c *Content) id() string {
	return c.stored.file.childID(fmt.Sprintf("%s at %d", c.name, c.stored.start))
}

// directSize reports whether the content is simply a prefix of a whole file,
// so that it needs no pass, and gives its size.
func (s stored) directSize() (size int64, ok bool, err error) {
	if s.codec != codec.None || s.framing != nil || s.decode != nil {
		return 0, false, nil
	}
	if size, err = s.file.size(); errors.Is(err, ErrCut) {
		return 0, false, nil
	} else if err != nil || s.ending == anyEnding {
		return size, err == nil, err
	}
	tail := make([]byte, min(size, endingLen))
	if _, err := readFull(s.file, tail, size-int64(len(tail))); err != nil {
		return 0, false, err
	}
	trailer, ok := s.ending.trailerOf(tail, size <= endingLen)
	return size - int64(trailer), ok, nil
}

func (c *Content) readStored(p []byte, off int64) (int, error) {
	n, err := readFull(c.stored.file, p, off)
	c.reach(off + int64(n))
	if err != nil {
		err = c.explain(err)
	}
	return n, err
}

func (c *Content) stream(strict bool) stream.Stream {
	return func(from stream.Checkpoint, w io.Writer, mark func(stream.Checkpoint)) error {
		s := c.stored
		decode := s.decode
		if decode == nil {
			decode = s.codec.Stream(func(p codec.Position) codec.Reader { return &trackedReader{s.open(p), c} })
		}
		out := &watchedWriter{Writer: w}
		err := s.ending.checked(decode, strict && s.framing == nil && s.codec == codec.None)(from, out, mark)
		if err == nil && s.checkSequel != nil {
			err = s.checkSequel()
		}
		switch {
		case err == nil || out.failed:
			return err
		case s.framing != nil && errors.Is(err, io.ErrUnexpectedEOF):
			// The last chunk is there, so nothing was cut off: the decoder went astray.
			err = stream.Corruptf("%s", err.Error())
		}
		return c.explain(err)
	}
}

func (s stored) open(p codec.Position) codec.Reader {
	if s.framing != nil {
		return newChunkReader(s, p)
	}
	return codec.Whole(s.file)(p)
}

type trackedReader struct {
	codec.Reader
	c *Content
}

func (r *trackedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.c.reach(r.Position().Anchor - r.c.stored.start)
	return n, err
}

// A watchedWriter tells the caller's errors from the dump's.
type watchedWriter struct {
	io.Writer
	failed bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.failed = err != nil
	return n, err
}

// reach may lose a race, which only delays the figure until the next read.
func (c *Content) reach(offset int64) {
	if offset > c.reached.Load() {
		c.reached.Store(offset)
	}
}

func (c *Content) progress() (done, total int64) {
	return min(c.reached.Load(), c.stored.length), c.stored.length
}

func (c *Content) explain(err error) error {
	if name := c.stored.file.name; name != "" {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Errorf("%s: %s: %w", c.archive.Name, c.name, err)
}

// Verify decodes the content to w afresh, past the cache and the index, and
// returns any damage. It is stricter than reading: it also minds the loss of
// the newlines after the last row's trailer.
func (c *Content) Verify(w io.Writer) error { return c.stream(true)(stream.Checkpoint{}, w, nil) }

// HasChecksum reports whether changed bytes in the content would be noticed.
func (c *Content) HasChecksum() (bool, error) {
	s := c.stored
	if c.archive.checksummed || s.codec == codec.None || s.decode != nil {
		return c.archive.checksummed, nil
	}
	const flagsLen = 5
	head := make([]byte, flagsLen+codec.MinRead)
	n, err := io.ReadAtLeast(s.open(codec.Position{}), head, flagsLen)
	if n > 0 || isEnd(err) {
		err = nil
	}
	return s.codec.HasChecksum(head[:n]), err
}

// StoredSize returns the number of bytes that the content takes up in the
// dump, not counting any wrapper's compression.
func (c *Content) StoredSize() (int64, error) {
	s := c.stored
	if s.framing == nil || s.exact {
		return s.length, nil
	}
	end, err := skipChunks(newWindow(s.file), *s.framing, s.start)
	if stream.IsDamage(err) {
		return s.length, nil
	}
	return end - s.start, err
}

// KnownRows returns the number of a table's rows, if opening the dump has
// counted them already.
func (c *Content) KnownRows() (count int64, known bool) { return c.stored.rows, c.stored.counted }

// Derive returns a file that a stream makes of the content, such as its rows
// in another format. It shares the content's cache and, by name, its index.
func (c *Content) Derive(name string, s blockcache.Stream) *blockcache.File {
	src := blockcache.Source{Name: c.name + " as " + name, Stream: s, Secret: c.stored.file.secret, Progress: c.progress}
	if id := c.id(); id != "" {
		src.ID = id + "/" + name
	}
	return c.archive.cache.Open(c.archive.indexed(src))
}

// Remember stores a small fact about the content in the index, if there is one.
func (c *Content) Remember(name string, value []byte) {
	if id := c.id(); id != "" {
		c.archive.index.Put(id+"/"+name, value)
	}
}

// Recall returns what Remember stored for these same bytes, or nil.
func (c *Content) Recall(name string) []byte { return c.archive.index.Get(c.id() + "/" + name) }
