// Package index stores the seek index: what passes over a dump found out.
// It is a cache, so its failures are never errors for the reader of a dump;
// and it holds table data, so all of it is encrypted.
//
// A stream with checkpoints has a Record file. The small facts of one dump
// share a Catalog, which is itself a Record. File names are keyed hashes.
package index

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// A Dir is a folder of records, which any number of processes may share.
type Dir struct {
	path    string // empty if nothing is to be stored
	limit   int64
	opened  time.Time
	scratch scratchFile

	mu        sync.Mutex
	temps     map[string]struct{} // the records that are not committed
	lastSweep time.Time
	grown     bool
	failure   error
}

// Open returns the index below parent, which it keeps to about limit bytes.
// With an empty parent, records last only until Close.
func Open(parent string, limit int64) *Dir {
	d := &Dir{limit: limit, opened: time.Now(), lastSweep: time.Now(), temps: map[string]struct{}{}}
	if parent != "" {
		// A folder of our own may be private and swept, whatever parent is.
		d.path = filepath.Join(parent, "index")
	}
	return d
}

// Close drops unfinished records and trims the folder. It returns the first error that kept a record from
// being stored.
func (d *Dir) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for temp := range d.temps {
		_ = os.Remove(temp) // or else a later sweep will
	}
	d.sweep()
	d.scratch.close()
	return d.failure
}

func (d *Dir) createTemp() (string, error) {
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(d.path, "*"+tempSuffix)
	if err != nil {
		return "", err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.temps[f.Name()] = struct{}{}
	return f.Name(), f.Close()
}

func (d *Dir) untrack(temp string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.temps, temp)
}

// stored notes the outcome of storing a record.
func (d *Dir) stored(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failure, d.grown = cmp.Or(d.failure, err), true
	if time.Since(d.lastSweep) > sweepInterval {
		d.sweep()
	}
}

const (
	recordSuffix = ".pgix"
	tempSuffix   = ".pgix-part"
	// sweepInterval keeps a run of small records from listing the folder each time.
	sweepInterval = time.Minute
	// abandonedAfter is far longer than a living pass goes without a checkpoint.
	abandonedAfter = 24 * time.Hour
)

// sweep removes what killed processes left, and the least recently used
// records above the limit. It spares those used since Open, as they would
// only be made again.
func (d *Dir) sweep() {
	if !d.grown {
		return
	}
	d.grown, d.lastSweep = false, time.Now()
	entries, _ := os.ReadDir(d.path)
	var files []fs.FileInfo
	var total int64
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		if info, err := entry.Info(); err == nil && (suffix == recordSuffix || suffix == tempSuffix) {
			files = append(files, info)
			total += info.Size()
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, f := range files {
		unwanted := total > d.limit && f.ModTime().Before(d.opened)
		if filepath.Ext(f.Name()) == tempSuffix {
			unwanted = time.Since(f.ModTime()) > abandonedAfter
		}
		if unwanted && os.Remove(filepath.Join(d.path, f.Name())) == nil {
			total -= f.Size()
		}
	}
}
