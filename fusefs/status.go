package fusefs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"pgarchfs/blockcache"
)

// A mount tells its state through a file at its root that is not listed. Whoever
// may read the mount may read that, and no name from a dump starts with a dot.
const (
	statusName = ".status"
	statusID   = 1<<33 - 1 // above the tree's own, and below the large objects
)

// A Status is the state of a mount.
type Status struct {
	Mountpoint string
	Dump       string
	Format     string
	Codec      string
	PID        int
	Goroutines int
	Log        string // empty if it logs to its terminal
	Warnings   []string
	Cache      blockcache.Stats
	Faults     []Fault
}

// ReadStatus asks a mount for its state.
func ReadStatus(mountpoint string) (s Status, err error) {
	text, err := os.ReadFile(filepath.Join(mountpoint, statusName))
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	return s, err
}

func (fs *fileSystem) currentStatus() Status {
	a := fs.tree.Archive
	stats := fs.options.Cache.Stats()
	if scan, underWay := a.Scanning(); underWay {
		stats.Passes = append(stats.Passes, scan)
	}
	return Status{
		Mountpoint: fs.mountpoint, Dump: a.Name, Format: string(a.Format), Codec: a.Codec, Warnings: a.Warnings,
		PID: os.Getpid(), Goroutines: runtime.NumGoroutine(), Log: fs.options.LogPath,
		Cache: stats, Faults: fs.faults.list(),
	}
}

// A statusFile keeps the text that each handle saw when it was opened.
type statusFile struct {
	mu    sync.Mutex
	last  uint64
	texts map[uint64]string
}

func (f *statusFile) open(s Status) (handle uint64) {
	text, err := json.Marshal(s)
	if err != nil {
		panic(err) // it holds only plain data
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.texts == nil {
		f.texts = map[uint64]string{}
	}
	f.last++
	f.texts[f.last] = string(text)
	return f.last
}

func (f *statusFile) text(handle uint64) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.texts[handle]
}

func (f *statusFile) release(handle uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.texts, handle)
}
