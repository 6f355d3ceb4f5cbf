package blockcache

import (
	"slices"
	"time"
)

// These bound the memory of idle decoders, each of which holds a window. The
// second applies while decoders outgrow half of the budget, and of the default one.
const maxParked, maxParkedIfHeavy = 12, 3

// reach is the number of blocks that the first pass has made.
func (f *File) reach() int64 { return int64(len(f.hashes)) }

// decode sees to it that block i gets made. Unless a reader is waiting for it,
// it gives up and returns false if that takes a core that is not free.
func (f *File) decode(i int64, waiting bool) bool {
	// The blocks just before come free, and a late read may want them.
	keep := span{i - disorder/2, i + 1}
	if i >= f.reach() {
		f.extendPass(i+1, keep)
		return true
	}
	from := f.checkpointBefore(i)
	running := 0
	for _, d := range f.decoders {
		if d.next <= i && (d.next >= from.block() || i < d.until && !d.first) {
			d.extend(i+1, keep)
			return true
		}
		if !d.parked {
			running++
		}
	}
	c := f.cache
	if !waiting && (running >= c.parallel || c.decoders.Len()-c.parked >= 2*c.parallel) {
		return false
	}
	// A lone read keeps only its own block, as fresh memory costs more than decoding.
	f.start(from, false).extend(i+1, span{i, i + 1})
	return true
}

// extendPass lets the first pass run up to block until, and cache the blocks
// in keep.
func (f *File) extendPass(until int64, keep span) *decoder {
	if f.pass == nil {
		// A pass always starts at the start, since only then are checksums
		// checked. Doubling keeps the cost of restarts linear.
		f.pass = f.start(nil, true)
		until = max(until, 2*f.reach())
	}
	f.pass.extend(until, keep)
	return f.pass
}

func (f *File) start(from *checkpoint, first bool) *decoder {
	c := f.cache
	d := &decoder{file: f, first: first, from: from, next: from.block(), began: time.Now(), ended: make(chan struct{})}
	d.wake.L = &c.mu
	d.place = c.decoders.PushBack(d)
	d.prepare()
	f.decoders = append(f.decoders, d)
	c.stats.Starts++
	var mark func(Checkpoint)
	if first || f.remarking && from == nil {
		mark = f.addCheckpoint
	}
	go d.run(mark)
	return d
}

func (d *decoder) extend(until int64, keep span) {
	if d.next < d.keep.until {
		keep = span{min(keep.from, d.keep.from), max(keep.until, d.keep.until)}
	}
	d.until, d.keep = max(d.until, until), keep
	if d.next < d.until {
		d.unpark()
	}
}

func (d *decoder) unpark() {
	if d.parked {
		d.parked = false
		d.file.cache.parked--
		d.wake.Signal()
	}
}

// stop makes the decoder end at its next block. No more work is given to it.
func (d *decoder) stop() {
	d.stopped = true
	d.unpark()
	d.file.dismiss(d)
}

func (f *File) dismiss(d *decoder) {
	f.decoders = slices.DeleteFunc(f.decoders, func(other *decoder) bool { return other == d })
	if f.pass == d {
		f.pass = nil
	}
}

// park idles a decoder, in place of the one that has been idle longest.
func (c *Cache) park(d *decoder) {
	d.parked = true
	c.parked++
	c.decoders.MoveToBack(d.place)
	limit := maxParked
	if c.decoding > max(c.budget, DefaultSize)/2 {
		limit = maxParkedIfHeavy
	}
	for e := c.decoders.Front(); c.parked > limit; e = e.Next() {
		if idle := e.Value.(*decoder); idle.parked {
			idle.stop()
		}
	}
}

func (c *Cache) remove(d *decoder) {
	c.decoders.Remove(d.place)
	c.decoding -= d.weight
	d.file.dismiss(d)
}

// reassign finds another decoder for each block that readers wait for now
// that gone has ended, or fails the block.
func (f *File) reassign(gone *decoder) {
	for i, b := range f.blocks {
		refusal := f.refusal(i)
		switch {
		case !b.pending():
			if refusal != nil {
				f.cache.evict(b)
			}
		case refusal != nil:
			b.fail(refusal)
		case i < gone.next || i >= gone.until:
		case gone.failure != nil:
			b.fail(gone.failure)
		default:
			f.decode(i, true)
		}
	}
}
