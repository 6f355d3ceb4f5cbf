package index

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A Record is a file of sealed pieces that are read one at a time:
//
//	piece...  head  length of head (8 bytes, little-endian)
//
// The head is the writer's own table of the pieces. A record gets its name
// only when it is whole. It holds no descriptor, as a dump may have any number
// of them. Its methods may be called in parallel.
type Record struct {
	dir    *Dir
	path   string // empty if the pieces are in the scratch file
	sealer sealer

	mu   sync.RWMutex
	temp string // the file's path until Commit
	size int64
}

// A Piece locates some bytes in a Record.
type Piece struct{ Offset, Length int64 }

const headLabel = -1

func (d *Dir) pathOf(name Key) string {
	return filepath.Join(d.path, hex.EncodeToString(name[:16])+recordSuffix)
}

// Load returns the record of that name and its head, or nil if there is none
// that key opens. It calls key only if there is a file.
func (d *Dir) Load(name Key, key func() (Key, error)) (r *Record, head []byte) {
	if d.path == "" {
		return nil, nil
	}
	r = &Record{dir: d, path: d.pathOf(name)}
	f, err := os.Open(r.path)
	if err != nil {
		return nil, nil
	}
	defer f.Close()
	k, keyErr := key()
	info, statErr := f.Stat()
	if keyErr != nil || statErr != nil {
		return nil, nil
	}
	var footer [8]byte
	end := info.Size() - int64(len(footer))
	if _, err := f.ReadAt(footer[:], end); err != nil {
		return nil, nil
	}
	length := binary.LittleEndian.Uint64(footer[:])
	if length > uint64(end) {
		return nil, nil
	}
	r.sealer = newSealer(k)
	if head, err = r.readFrom(f, Piece{end - int64(length), int64(length)}, headLabel); err != nil {
		return nil, nil
	}
	r.markUsed()
	return r, head
}

// Create starts a record. If it cannot be stored, it is a Scratch record.
func (d *Dir) Create(name Key, key func() (Key, error)) *Record {
	if d.path == "" {
		return d.Scratch()
	}
	k, err := key()
	var temp string
	if err == nil {
		temp, err = d.createTemp()
	}
	if err != nil {
		d.stored(err)
		return d.Scratch()
	}
	return &Record{dir: d, path: d.pathOf(name), sealer: newSealer(k), temp: temp}
}

// Scratch starts a record that lasts only as long as d is open.
func (d *Dir) Scratch() *Record {
	var k Key
	rand.Read(k[:])
	return &Record{dir: d, sealer: newSealer(k)}
}

// Add appends a piece, which Read gives back for the same label.
func (r *Record) Add(label int64, plain []byte) (Piece, error) {
	sealed := r.sealer.seal(label, plain)
	if r.path == "" {
		return r.dir.scratch.append(sealed)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	piece := Piece{r.size, int64(len(sealed))}
	if err := r.write(sealed); err != nil {
		r.dir.stored(err)
		return Piece{}, err
	}
	r.size += piece.Length
	return piece, nil
}

func (r *Record) write(p []byte) error {
	f, err := os.OpenFile(r.temp, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(p, r.size)
	return errors.Join(err, f.Close())
}

// Read returns a piece. A stored record that fails is removed, so that the
// next process makes it again.
func (r *Record) Read(p Piece, label int64) ([]byte, error) {
	if r.path == "" {
		return r.readFrom(&r.dir.scratch, p, label)
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	f, err := os.Open(cmp.Or(r.temp, r.path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	plain, err := r.readFrom(f, p, label)
	if err != nil {
		_ = os.Remove(r.path) // a read-only index keeps costing time, and no more
	}
	return plain, err
}

func (r *Record) readFrom(f io.ReaderAt, p Piece, label int64) ([]byte, error) {
	sealed := make([]byte, p.Length)
	if _, err := f.ReadAt(sealed, p.Offset); err != nil {
		return nil, err
	}
	return r.sealer.open(label, sealed)
}

// Commit ends the record and gives it its name. There is no fsync: a record
// that a power cut tears fails to decrypt.
func (r *Record) Commit(head []byte) {
	if r.path == "" {
		return
	}
	sealed := r.sealer.seal(headLabel, head)
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.write(binary.LittleEndian.AppendUint64(sealed, uint64(len(sealed))))
	if err == nil {
		err = os.Rename(r.temp, r.path)
	}
	if err == nil {
		r.dir.untrack(r.temp)
		r.temp = ""
		r.markUsed()
	}
	r.dir.stored(err)
}

func (r *Record) markUsed() {
	now := time.Now()
	_ = os.Chtimes(r.path, now, now) // only the order of removal depends on it
}
