package script

import (
	"io"

	"pgarchfs/internal/stream"
)

// ScanWindow is Scan with a window that starts at the given size.
func ScanWindow(src io.ReaderAt, size int) (*Script, error) {
	return scan(newWindow(src, 0, size), Options{})
}

// CleanWindow is Clean with a window of the given size.
func (t Text) CleanWindow(src io.ReaderAt, size int) stream.Stream { return t.clean(src, size) }
