// Package source gives positioned, read-only access to the places where dumps
// are kept: files, folders, pipes, web servers and S3. It knows nothing of
// what they hold.
package source

import (
	"errors"
	"io"
	"time"
)

// ErrChanged is returned by reads of a file that was written to or replaced
// after it was opened.
var ErrChanged = errors.New("changed since it was opened")

// A File is one version of a file. Its methods may be called in parallel.
//
// ReadAt yields the bytes of that version or an error, never bytes of another.
// It returns io.EOF only at Info().Size, and no error of its matches
// io.ErrUnexpectedEOF or, after it was opened, fs.ErrNotExist.
type File interface {
	io.ReaderAt
	io.Closer
	Info() Info
}

// Info describes a File.
type Info struct {
	// Name is safe to show: it holds no credentials and no query string.
	Name    string
	Size    int64
	ModTime time.Time
	// Version is the same each time these bytes are opened in this place, and
	// differs if they may have changed. It is empty if that cannot be told,
	// as for a pipe. It holds no credentials.
	Version string
	// Remote is true if each ReadAt costs a round trip on a network.
	Remote bool
}

// A Folder holds files by name. Its methods may be called in parallel.
type Folder interface {
	// Open returns the file of that name as it was when the folder was
	// opened: one that is newer gives ErrChanged, and one that is absent an
	// error that matches fs.ErrNotExist. A name that leads out of the folder,
	// by its text or through a link, is an error. Any number of files may be
	// open at once, and closing the folder closes them all.
	Open(name string) (File, error)
	io.Closer
}
