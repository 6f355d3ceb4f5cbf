package source

import (
	"errors"
	"io"
	"path/filepath"
)

// stdinLocation is the location that stands for standard input.
const stdinLocation = "-"

// A Place is what was found at a location. Exactly one of File, Folder and
// Pipe is set, and the caller must close it.
type Place struct {
	File   File
	Folder Folder
	// Pipe holds bytes that can be read only once and in order. See Spool.
	Pipe io.ReadCloser
	// Name is safe to show: it holds no credentials and no query string.
	Name string
}

// Open opens a path, "-" for standard input, or an http, https or s3 URL.
func Open(location string) (Place, error) {
	switch {
	case location == stdinLocation:
		return openStdin()
	case IsURL(location):
		return openRemote(location, usualPatience)
	default:
		return openPath(location)
	}
}

// OpenParent opens the folder that holds the file at location, and returns it
// with the name that the file has there.
func OpenParent(location string) (folder Folder, name string, err error) {
	switch {
	case location == stdinLocation:
		return nil, "", errors.New("standard input is in no folder")
	case IsURL(location):
		return openRemoteParent(location, usualPatience)
	default:
		dir, name := filepath.Split(location)
		folder, err := openLocalFolder(dir)
		return folder, name, err
	}
}
