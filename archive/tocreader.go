package archive

import (
	"errors"
	"fmt"
	"io"
	"unsafe"

	"pgarchfs/internal/stream"
)

// MaxStringLen bounds one name or definition. The longest real ones, function
// bodies, have a few megabytes.
const MaxStringLen = 256 << 20

// A tocReader reads the fields of a header and a table of contents. After its
// first error it yields zeros, so that a parser need only check now and then.
type tocReader struct {
	r       io.ReaderAt
	numbers numbers
	offset  int64  // of unread[0]
	unread  []byte // never written again, so that strings can share it
	step    int    // how much the next refill reads
	err     error
}

func newTOCReader(r io.ReaderAt, offset int64, n numbers) *tocReader {
	return &tocReader{r: r, offset: offset, numbers: n, step: 32 << 10}
}

func (r *tocReader) fail(cause error) {
	if r.err == nil {
		r.err = stream.Corruptf("the table of contents is damaged before byte %d: %w", r.offset, cause)
	}
	r.unread = nil
}

func (r *tocReader) bytes(n int) []byte {
	if n > len(r.unread) && !r.refill(n) {
		return nil
	}
	p := r.unread[:n]
	r.unread = r.unread[n:]
	r.offset += int64(n)
	return p
}

func (r *tocReader) refill(n int) bool {
	if r.err != nil {
		return false
	}
	var err error
	if n > r.step {
		// Make sure that the bytes are there before allocating for them.
		_, err = readFull(r.r, make([]byte, 1), r.offset+int64(n)-1)
	}
	if err == nil {
		buf := make([]byte, max(n, r.step))
		got, readErr := r.r.ReadAt(buf, r.offset)
		if r.unread, r.step = buf[:got], min(2*r.step, 256<<10); got >= n {
			return true
		}
		err = readErr
	}
	if isEnd(err) {
		err = stream.Cutf("the file ends inside its table of contents, after byte %d", r.offset)
	}
	r.err, r.unread = err, nil
	return false
}

func (r *tocReader) take(n int) string {
	p := r.bytes(n)
	return unsafe.String(unsafe.SliceData(p), len(p))
}

func (r *tocReader) byte() byte {
	if p := r.bytes(1); p != nil {
		return p[0]
	}
	return 0
}

var errBadInt = errors.New("a number is not valid")

func (r *tocReader) int() int {
	p := r.bytes(r.numbers.intLen())
	if p == nil {
		return 0
	}
	value, ok := r.numbers.int(p)
	if !ok {
		r.fail(errBadInt)
		return 0
	}
	return value
}

// optional reads a string that may be NULL.
func (r *tocReader) optional() (s string, present bool) {
	n := r.int()
	if n > MaxStringLen {
		r.fail(fmt.Errorf("a text of %d bytes is above the limit of %d", n, MaxStringLen))
	}
	if n < 0 || r.err != nil {
		return "", false
	}
	return r.take(n), true
}

func (r *tocReader) string() string {
	s, _ := r.optional()
	return s
}
