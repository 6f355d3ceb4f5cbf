package blockcache

import (
	"cmp"
	"container/list"
	"errors"
	"sync"

	"pgarchfs/internal/index"
	"pgarchfs/internal/stream"
)

const (
	// BlockSize is the unit of caching and of checking.
	BlockSize = 256 << 10
	// MinSize is the least budget: a smaller one is raised to it.
	MinSize = 4 * BlockSize
	// DefaultSize is the budget if Options gives none.
	DefaultSize = 256 << 20
	// DefaultIndexSize is the cap on the index folder if Options gives none.
	DefaultIndexSize = 10 << 30
)

// ErrClosed is returned by reads after the cache is closed.
var ErrClosed = errors.New("blockcache: closed")

// Options configure a Cache.
type Options struct {
	// Size is the most bytes that the cache holds. Outside it are only the
	// blocks that readers have in hand, and the state of first passes.
	Size int64
	// IndexDir is where an Index is stored. If it is empty, nothing outlives
	// the cache, and checkpoints go to an unnamed, encrypted temporary file.
	IndexDir string
	// IndexSize caps the bytes in IndexDir.
	IndexSize int64
}

// A Cache holds blocks of any number of files within one budget.
type Cache struct {
	store    *index.Dir
	stored   bool // store outlives the process
	parallel int
	saving   sync.WaitGroup

	// mu guards the fields below, and the state of every File, block and
	// decoder. Nothing is decoded, copied or read while it is held.
	mu sync.Mutex
	pool
	decoders list.List // of *decoder, those that parked last at the back
	parked   int
	fetches  int
	trails   []*trail
	indexes  []*Index
	closed   bool
	stats    Stats
}

// New returns an empty cache.
func New(o Options) *Cache {
	return &Cache{
		store:    index.Open(o.IndexDir, cmp.Or(o.IndexSize, DefaultIndexSize)),
		stored:   o.IndexDir != "",
		parallel: stream.Cores,
		pool:     pool{budget: max(MinSize, cmp.Or(o.Size, DefaultSize))},
	}
}

// Close stops all decoding and saves what the finished passes found.
// Its error tells why the index could not be stored, which harms no read.
func (c *Cache) Close() error {
	c.mu.Lock()
	c.closed = true
	for e := c.decoders.Front(); e != nil; e = e.Next() {
		e.Value.(*decoder).stop()
	}
	c.mu.Unlock()

	c.saving.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, x := range c.indexes {
		x.catalog.Save()
	}
	return c.store.Close()
}

// Stats describes a cache at one moment.
type Stats struct {
	Budget, Used int64 // bytes
	Hits, Misses int64 // blocks that readers found ready, and waited for
	Starts       int64 // times that a stream was started or resumed
	Passes       []Pass
}

// A Pass is a first pass that is under way.
type Pass struct {
	Name    string
	Decoded int64 // bytes of output
	// Done and Total are the Source's Progress, or zero.
	Done, Total int64
	Seconds     float64 // spent so far
}

// Stats returns the cache's figures.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.stats
	s.Budget, s.Used = c.budget, c.used
	for e := c.decoders.Front(); e != nil; e = e.Next() {
		if d := e.Value.(*decoder); d.first && !d.parked {
			s.Passes = append(s.Passes, d.describe())
		}
	}
	return s
}
