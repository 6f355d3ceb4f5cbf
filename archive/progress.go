package archive

import (
	"io"
	"math"
	"sync"
	"time"

	"pgarchfs/blockcache"
)

// Scanning describes the scan for data that is under way in a custom archive,
// if there is one. It may end before Total, since it stops at what is wanted.
func (a *Archive) Scanning() (scan blockcache.Pass, underWay bool) {
	m := &a.scan
	m.mu.Lock()
	defer m.mu.Unlock()
	return blockcache.Pass{
		Name: "looking for data that the archive has no offset for", Decoded: m.passed,
		Done: m.passed, Total: m.passed + m.left, Seconds: time.Since(m.began).Seconds(),
	}, m.scans > 0
}

// A scanMeter watches the reads of scans.
type scanMeter struct {
	mu           sync.Mutex
	scans        int
	began        time.Time
	last         int64 // offset of the last read
	passed, left int64 // bytes since began, and still to come
}

func (m *scanMeter) begin() (end func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.scans++; m.scans == 1 {
		m.began, m.last, m.passed = time.Now(), math.MaxInt64, 0
	}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.scans--
	}
}

func (m *scanMeter) through(f file) io.ReaderAt {
	return readerAtFunc(func(p []byte, off int64) (int, error) {
		size, _ := f.size() // known since Open, which reported any error
		m.mu.Lock()
		m.passed, m.left, m.last = m.passed+max(0, off-m.last), max(0, size-off), off
		m.mu.Unlock()
		return f.ReadAt(p, off)
	})
}
