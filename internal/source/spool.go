package source

import (
	"fmt"
	"io"
	"os"
	"time"
)

// spoolBufferSize keeps writes few while the buffer still fits a CPU's cache.
const spoolBufferSize = 256 << 10

// Spool copies r to a temporary file that has no name, so that no other user
// can open it and no crash leaves it behind. The file lives in os.TempDir.
//
// If r fails, Spool returns the bytes so far together with r's error, wrapped.
// After any other error the File is nil.
func Spool(name string, r io.Reader) (File, error) {
	dir := os.TempDir()
	fd, err := createUnnamed(dir)
	if err != nil {
		return nil, spoolError(name, dir, err)
	}
	f := &spooledFile{File: fd, info: Info{Name: name, ModTime: time.Now()}}
	buf := make([]byte, spoolBufferSize)
	for {
		n, readErr := r.Read(buf)
		if _, err := fd.Write(buf[:n]); err != nil {
			fd.Close()
			return nil, spoolError(name, dir, err)
		}
		f.info.Size += int64(n)
		if readErr == io.EOF {
			return f, nil
		}
		if readErr != nil {
			return f, fmt.Errorf("%s: after %d bytes: %w", name, f.info.Size, readErr)
		}
	}
}

func spoolError(name, dir string, err error) error {
	return fmt.Errorf("%s: cannot keep a temporary copy in %s: %w; set TMPDIR to a local folder with room for it",
		name, dir, withoutPath(err))
}

// A spooledFile needs no pin, since nothing else can reach it.
type spooledFile struct {
	*os.File
	info Info
}

func (f *spooledFile) Info() Info { return f.info }
