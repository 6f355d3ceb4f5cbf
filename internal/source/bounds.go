package source

import (
	"fmt"
	"io"
)

// readWithin implements io.ReaderAt for a file of known size. It calls fill
// with the part of p that lies inside the file, and fill must fill all of it.
func readWithin(info Info, p []byte, off int64, fill func(p []byte, off int64) error) (int, error) {
	if off < 0 {
		return 0, fmt.Errorf("%s: read at negative offset %d", info.Name, off)
	}
	n := int(min(int64(len(p)), max(info.Size-off, 0)))
	if n > 0 {
		if err := fill(p[:n], off); err != nil {
			return 0, fmt.Errorf("%s: %w", info.Name, err)
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
