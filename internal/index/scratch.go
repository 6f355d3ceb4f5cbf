package index

import (
	"os"
	"sync"
)

// A scratchFile holds the pieces that cannot be stored. They are on disk all
// the same, since the checkpoints of a huge table outgrow any cache.
type scratchFile struct {
	mu   sync.Mutex
	file *os.File // made on first use
	size int64
}

func (s *scratchFile) append(p []byte) (piece Piece, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = createUnnamed(); err != nil {
			return Piece{}, err
		}
	}
	if _, err := s.file.WriteAt(p, s.size); err != nil {
		return Piece{}, err
	}
	piece = Piece{s.size, int64(len(p))}
	s.size += piece.Length
	return piece, nil
}

// createUnnamed leaves at worst an empty file, if the process is killed midway.
func createUnnamed() (*os.File, error) {
	f, err := os.CreateTemp("", "pgarchfs-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}

// ReadAt is called only for pieces that were appended, so there is a file.
func (s *scratchFile) ReadAt(p []byte, off int64) (int, error) { return s.file.ReadAt(p, off) }

func (s *scratchFile) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		s.file.Close()
	}
}
