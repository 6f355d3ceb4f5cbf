package blockcache

import (
	"container/list"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"pgarchfs/internal/stream"
)

// A decoder is a goroutine that runs a file's stream and cuts its output into
// blocks. When it has made all that are wanted it parks inside Write, so that
// the next read goes on without a restart.
type decoder struct {
	file  *File
	first bool        // it makes the first pass
	from  *checkpoint // nil for the start of the stream
	began time.Time
	ended chan struct{}
	// failure is set before ended is closed, if another try may do better.
	failure error

	// The cache's lock guards these.
	next, until     int64 // it is to make the blocks from next up to until
	keep            span  // and to cache these, even if no reader waits
	parked, stopped bool
	wake            sync.Cond
	place           *list.Element
	weight          int64 // its share of the pool's decoding

	// These are the goroutine's own.
	skip int64 // bytes from the checkpoint to the first whole block
	want int   // length of block next
	buf  []byte
}

// A span is the blocks from one up to another.
type span struct{ from, until int64 }

var (
	errStopped = errors.New("blockcache: the decoder is no longer needed")
	errDiffers = errors.New("the data is not what it was when first read")
)

func (d *decoder) run(mark func(Checkpoint)) {
	d.finish(stream.Guard(func() (err error) {
		var start Checkpoint
		if d.from != nil {
			if start, err = d.file.readCheckpoint(d.from); err != nil {
				return err
			}
			d.weigh(start)
			d.skip = -start.Offset & (BlockSize - 1)
		}
		return d.file.src.Stream(start, d, mark)
	}))
}

// weigh estimates the decoder's memory by the checkpoint that it starts from,
// whose state it unpacks, copies, and works on.
func (d *decoder) weigh(start Checkpoint) {
	c := d.file.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	d.weight = start.Memory + 3*int64(len(start.State))
	c.decoding += d.weight
}

// Write takes the stream's output.
func (d *decoder) Write(p []byte) (int, error) {
	skipped := min(d.skip, int64(len(p)))
	d.skip -= skipped
	for rest := p[skipped:]; len(rest) > 0; {
		n := min(len(rest), d.want-len(d.buf))
		d.buf, rest = append(d.buf, rest[:n]...), rest[n:]
		if len(d.buf) < d.want {
			break
		}
		hash, lines := d.measure()
		d.file.cache.mu.Lock()
		err := d.publish(hash, lines)
		if err == nil {
			err = d.awaitDemand()
		}
		d.file.cache.mu.Unlock()
		if err != nil {
			return len(p) - len(rest), err
		}
	}
	return len(p), nil
}

func (d *decoder) measure() (hash uint64, lines lineCounter) {
	if d.first {
		_, _ = lines.Write(d.buf)
	}
	return xxh3.Hash(d.buf), lines
}

// publish makes buf block next.
func (d *decoder) publish(hash uint64, lines lineCounter) error {
	f, c := d.file, d.file.cache
	switch {
	case d.stopped:
		return errStopped
	case d.next == int64(len(f.hashes)):
		f.hashes = append(f.hashes, hash)
		f.summary.Size += int64(len(d.buf))
		f.summary.Lines += int64(lines)
	case f.hashes[d.next] != hash:
		return errDiffers
	}
	b := f.blocks[d.next]
	if b == nil && d.keep.from <= d.next && d.next < d.keep.until {
		b = f.expect(d.next)
	}
	if b != nil && b.pending() {
		c.fill(b, d.buf)
		d.buf = nil
	}
	d.next++
	return nil
}

// awaitDemand parks until block next is wanted, and prepares for it.
func (d *decoder) awaitDemand() error {
	f, c := d.file, d.file.cache
	if !d.first && (d.next >= f.reach() || d.next >= d.until && f.checkpointBefore(d.next).block() == d.next) {
		d.stop() // a new decoder could start right here
	} else if d.next >= d.until {
		c.park(d)
		for d.parked {
			d.wake.Wait()
		}
	}
	if d.stopped {
		return errStopped
	}
	d.prepare()
	return nil
}

func (d *decoder) prepare() {
	f := d.file
	if d.buf == nil {
		d.buf = f.cache.buffer()
	}
	d.buf, d.want = d.buf[:0], BlockSize
	if f.sized {
		d.want = int(min(BlockSize, f.summary.Size-d.next*BlockSize))
	}
}

// finish records how the stream ended, and sees to the readers that still wait.
func (d *decoder) finish(err error) {
	hash, lines := d.measure()
	f, c := d.file, d.file.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(d)
	ended := err == nil || stream.IsDamage(err)
	switch {
	case d.stopped:
	case d.first && (errors.Is(err, ErrCorrupt) || ended && d.next == int64(len(f.hashes))):
		if len(d.buf) > 0 && !errors.Is(err, ErrCorrupt) {
			_ = d.publish(hash, lines) // a new block cannot differ
		}
		f.sized, f.counted, f.damage = true, true, err
		f.save()
	case errors.Is(err, errLostCheckpoint):
		f.loseRecord(d.from.record)
	case (ended || errors.Is(err, errDiffers)) && f.blame(d.from, d.next):
	case ended, errors.Is(err, errDiffers):
		d.failure = fmt.Errorf("%s: %w", f.src.Name, errDiffers)
	default:
		d.failure = err
	}
	c.recycle(d.buf)
	close(d.ended)
	f.reassign(d)
}

func (d *decoder) describe() Pass {
	p := Pass{Name: d.file.src.Name, Decoded: d.next * BlockSize, Seconds: time.Since(d.began).Seconds()}
	p.Done, p.Total = d.file.Progress()
	return p
}
