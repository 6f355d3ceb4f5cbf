package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"pgarchfs/blockcache"
	"pgarchfs/internal/source"
	"pgarchfs/internal/stream"
)

// A file is stored bytes at any depth: on disk, inside a tar archive, or
// under a wrapper.
type file struct {
	// ReaderAt ends with io.EOF, or with ErrCut if bytes are known to be lost.
	io.ReaderAt
	// name is for messages. It is empty for the dump itself.
	name string
	// size is the number of bytes that can be read. It may wait for a pass.
	size func() (int64, error)
	// id names these bytes in the index. It is empty if they may not be stored.
	id string
	// secret is made of these bytes, if the index's own secret is not.
	secret func() ([]byte, error)
	// cached, if not nil, holds these bytes from cachedAt on.
	cached   *blockcache.File
	cachedAt int64
}

func knownSize(n int64) func() (int64, error) { return func() (int64, error) { return n, nil } }

// fromSource reads a remote file through the cache, and a local one directly.
func (a *Archive) fromSource(f source.File, name string) file {
	info := f.Info()
	result := file{ReaderAt: f, name: name, size: knownSize(info.Size), id: info.Version}
	if info.Remote {
		result.cached = a.cache.Open(blockcache.Source{Name: info.Name, At: f, Size: info.Size, Slow: true})
		result.ReaderAt = result.cached
	}
	return result
}

// fingerprint makes a secret of a file's version and of samples of its bytes.
// The version ties an index to this very file, and the bytes keep it from
// anyone who cannot read the file.
func fingerprint(f source.File) ([]byte, error) {
	const samples, sampleLen = 5, 16 << 10
	info := f.Info()
	length := min(sampleLen, info.Size)
	buf := make([]byte, samples*length)
	var reads errgroup.Group
	for i := range int64(samples) {
		reads.Go(func() error {
			_, err := readFull(f, buf[i*length:][:length], (info.Size-length)*i/(samples-1))
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(buf)
	return append(sum[:], info.Version...), nil
}

// readFull is ReadAt with no error if p is filled.
func readFull(r io.ReaderAt, p []byte, off int64) (int, error) {
	n, err := r.ReadAt(p, off)
	if n == len(p) {
		return n, nil
	}
	return n, err
}

// isEnd reports whether a read stopped where the bytes do, rightly or not.
func isEnd(err error) bool { return err == io.EOF || errors.Is(err, ErrCut) }

// head returns up to n bytes from the start.
func (f file) head(n int) ([]byte, error) {
	buf := make([]byte, n)
	n, err := readFull(f, buf, 0)
	if isEnd(err) {
		err = nil
	}
	return buf[:n], err
}

// childID names bytes that are made from f's.
func (f file) childID(how string) string {
	if f.id == "" {
		return ""
	}
	return f.id + "/" + how
}

// from returns the rest of f after its first n bytes.
func (f file) from(n int64) file {
	if n == 0 {
		return f
	}
	rest := f
	rest.cachedAt += n
	rest.ReaderAt, rest.id = io.NewSectionReader(f, n, 1<<62), f.childID(fmt.Sprint(n))
	rest.size = func() (int64, error) {
		size, err := f.size()
		return size - n, err
	}
	return rest
}

// section returns length bytes of f, which are known to have been there.
func (f file) section(name string, off, length int64) file {
	return file{
		ReaderAt: &promised{f, off, length}, name: name, secret: f.secret, cached: f.cached, cachedAt: f.cachedAt + off,
		id: f.childID(fmt.Sprintf("%d+%d", off, length)),
		size: func() (int64, error) {
			size, err := f.size()
			if size >= off+length && (err == nil || errors.Is(err, ErrCut)) {
				return length, nil
			}
			if err == nil {
				err = errEndsEarly(size)
			}
			return max(0, size-off), err
		},
	}
}

// promised is a section whose early end is damage.
type promised struct {
	r           io.ReaderAt
	off, length int64
}

func (s *promised) ReadAt(p []byte, off int64) (int, error) {
	want := int(max(0, min(int64(len(p)), s.length-off)))
	n, err := readFull(s.r, p[:want], s.off+off)
	switch {
	case err == io.EOF:
		err = errEndsEarly(s.off + off + int64(n))
	case err == nil && want < len(p):
		err = io.EOF
	}
	return n, err
}

func errEndsEarly(offset int64) error {
	return stream.Cutf("the file is cut short: it has no byte %d", offset)
}

// derive returns the output of a stream over f, through the cache.
func (a *Archive) derive(f file, how string, over func(io.ReaderAt) stream.Stream) file {
	derived := a.cache.Open(a.indexed(blockcache.Source{Name: a.Name, Stream: over(f), ID: f.childID(how), Secret: f.secret}))
	size := func() (int64, error) {
		summary, err := derived.Summarize(context.Background())
		return summary.Size, err
	}
	return file{ReaderAt: derived, cached: derived, name: f.name, size: size, id: f.childID(how), secret: f.secret}
}

func (a *Archive) indexed(s blockcache.Source) blockcache.Source {
	if s.ID != "" {
		s.Index = a.index
	}
	return s
}

// cutAfter returns f with damage in place of its end.
func (f file) cutAfter(damage error) file {
	cut := f
	cut.ReaderAt = readerAtFunc(func(p []byte, off int64) (int, error) {
		n, err := f.ReadAt(p, off)
		if err == io.EOF {
			err = damage
		}
		return n, err
	})
	cut.size = func() (int64, error) {
		size, err := f.size()
		return size, cmp.Or(err, damage)
	}
	return cut
}

type readerAtFunc func(p []byte, off int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, off int64) (int, error) { return f(p, off) }
