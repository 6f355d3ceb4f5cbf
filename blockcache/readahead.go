package blockcache

import (
	"math"
	"slices"
	"sort"
	"time"
)

// A trail follows one sequential reader. Readers are told apart by where they
// read, since io.ReaderAt has no handles.
type trail struct {
	file      *File
	next      int64 // the block after the last one read
	run       int64 // blocks read in a row
	requested int64 // blocks below it were asked for
	used      time.Time
}

const (
	maxTrails = 64
	// disorder is how many blocks from its trail a read may be: the kernel
	// has several under way, and they arrive in any order.
	disorder = 12
	// trailLife is how long a silent trail keeps its share of the budget.
	trailLife = 250 * time.Millisecond
	// minAhead covers the reader's and the decoder's stalls.
	minAhead = 24
)

// headBlocks is how much of a file is cached for a reader that has yet to come.
func (c *Cache) headBlocks() int64 { return c.budget / 4 / BlockSize }

// Prefetch starts to load the beginning of the file, for a reader that is
// expected soon. It does not wait.
func (f *File) Prefetch() {
	c := f.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.refusal(0) == nil {
		f.request(0, min(c.headBlocks(), f.usefulAhead()))
	}
}

// StartPass starts the first pass without waiting for it.
func (f *File) StartPass() {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	if !f.sized && !f.cache.closed {
		f.extendPass(math.MaxInt64, span{})
	}
}

// readAhead notes a read of block i and asks for the blocks that will follow.
func (f *File) readAhead(i int64, whole bool, now time.Time) {
	t, active := f.cache.trailAt(f, i, now)
	if i < t.next {
		return
	}
	t.next = i + 1
	t.run++
	ahead := min(f.usefulAhead(), f.cache.budget/2/BlockSize/active)
	part, inPart := f.partAt(i)
	switch {
	case whole:
	case f.src.Slow && inPart:
		ahead = min(ahead, slowRun*t.run)
	case f.src.Slow:
		// Round trips are dear, but so is fetching far past a small table.
		ahead = min(ahead, 6*(t.run-2))
	default:
		ahead = min(ahead, 2*(t.run-1))
	}
	from, until := max(t.requested, t.next), t.next+ahead
	if until-from < min(slowRun, ahead/2) {
		return // a whole run makes for one request, or one waking of a decoder
	}
	if inPart {
		until = min(until, part.until)
	}
	t.requested = f.request(from, until)
}

// MarkPart says that a range of the file tends to be read from start to end,
// and no further. Read-ahead is bolder within it, and stops at its end.
func (f *File) MarkPart(off, length int64) {
	if length < 2*BlockSize {
		return
	}
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	part := span{off / BlockSize, (off + length + BlockSize - 1) / BlockSize}
	f.parts = slices.Insert(f.parts, f.partsUpTo(part.from), part)
}

func (f *File) partsUpTo(i int64) int {
	return sort.Search(len(f.parts), func(n int) bool { return f.parts[n].from > i })
}

func (f *File) partAt(i int64) (part span, ok bool) {
	if n := f.partsUpTo(i); n > 0 && i < f.parts[n-1].until {
		return f.parts[n-1], true
	}
	return span{}, false
}

// usefulAhead is how many blocks ahead of a reader keep all cores, or the
// network, busy.
func (f *File) usefulAhead() int64 {
	if f.src.Slow {
		return slowFetches * slowRun
	}
	if len(f.points) == 0 || !f.sized {
		return minAhead
	}
	spacing := f.reach() / int64(len(f.points)+1)
	return minAhead + spacing*int64(f.cache.parallel)
}

// request asks for blocks that no reader waits for yet, as far as there are
// cores or connections to spare. It returns the block that it stopped at.
func (f *File) request(i, until int64) int64 {
	c := f.cache
	for until = min(until, f.blockCount()); i < until; {
		switch {
		case f.blocks[i] != nil:
			i++
		case f.src.Stream != nil:
			if !f.decode(i, false) {
				return i
			}
			i++
		case c.fetches >= slowFetches+c.parallel:
			return i
		default:
			i = f.fetch(i, until)
		}
	}
	return i
}

// trailAt returns the trail that a read of block i belongs to, and the number
// of trails in use.
func (c *Cache) trailAt(f *File, i int64, now time.Time) (found *trail, active int64) {
	var oldest *trail
	for _, t := range c.trails {
		if found == nil && t.file == f && i >= t.next-disorder && i <= t.next+disorder {
			found, t.used = t, now
		}
		if t.run > 2 && now.Sub(t.used) < trailLife && t.next < t.file.blockCount() {
			active++
		}
		if oldest == nil || t.used.Before(oldest.used) {
			oldest = t
		}
	}
	if found == nil {
		if found = oldest; oldest == nil || len(c.trails) < maxTrails && oldest.run > 1 && now.Sub(oldest.used) < trailLife {
			found = new(trail)
			c.trails = append(c.trails, found)
		}
		*found = trail{file: f, next: i, used: now}
	}
	return found, max(1, active)
}
