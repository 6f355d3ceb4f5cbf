package fusefs

import (
	"context"
	"os"
	"slices"
	"sync"

	"pgarchfs/blockcache"
	"pgarchfs/internal/stream"
)

// maxPushers is as many as keep up with the fastest decoders.
const maxPushers = 3

// A push hands blocks of a file to the page cache before they are read. The
// kernel takes longer over that than most codecs take to decode, so several
// goroutines share the work.
//
// A push waits for pages that a read has locked, and not even SIGKILL ends that
// wait. So whoever starts one keeps readers out of its way, or stops it.
type push struct {
	file    *dataFile
	content *blockcache.File
	start   int64
	gated   bool // the first page of each stripe is left out

	mu          sync.Mutex
	next, until int64   // nobody has taken the blocks between these offsets
	inHand      []int64 // the offsets of those that are being pushed
	pushers     int
	stopped     bool
	// moved is closed and replaced when a stripe is done or a pusher leaves.
	moved chan struct{}
}

func newPush(f *dataFile, start int64, gated bool) *push {
	return &push{file: f, content: f.node.Data.Opened(), start: start, gated: gated, next: start, until: start, moved: make(chan struct{})}
}

// extend lets the push go on up to an offset.
func (p *push) extend(until int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.until = max(p.until, until); !p.stopped && p.next < p.until && p.pushers < min(stream.Cores, maxPushers); p.pushers++ {
		go p.work()
	}
}

func (p *push) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
}

func (p *push) isActive() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pushers > 0
}

// ahead returns the range that has yet to be pushed.
func (p *push) ahead() (from, until int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.frontier(), p.until
}

func (p *push) frontier() int64 {
	if len(p.inHand) > 0 {
		return p.inHand[0]
	}
	return p.next
}

// await waits until all before an offset is pushed, or no more will be.
func (p *push) await(ctx context.Context, offset int64) error {
	for {
		p.mu.Lock()
		done, moved := p.frontier() >= offset || p.pushers == 0, p.moved
		p.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *push) work() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.stopped && p.next < p.until {
		offset := p.next
		p.next, p.inHand = offset+blockcache.BlockSize, append(p.inHand, offset)
		p.mu.Unlock()
		more := p.pushBlock(offset)
		p.mu.Lock()
		before := p.frontier()
		p.inHand = slices.DeleteFunc(p.inHand, func(other int64) bool { return other == offset })
		if p.stopped = p.stopped || !more; p.frontier()/stripe > before/stripe {
			p.announce()
		}
	}
	p.pushers--
	p.announce()
}

func (p *push) announce() {
	close(p.moved)
	p.moved = make(chan struct{})
}

// pushBlock reports whether it is of use to go on.
func (p *push) pushBlock(offset int64) bool {
	length := blockcache.BlockSize
	if p.gated && offset%stripe == 0 {
		offset, length = offset+int64(os.Getpagesize()), length-os.Getpagesize()
	}
	loan, err := p.content.Borrow(context.Background(), offset, length)
	defer loan.Return()
	p.mu.Lock()
	stopped := p.stopped
	p.mu.Unlock()
	if stopped || loan.Len == 0 || p.file.handles.Load() == 0 {
		return false
	}
	return p.file.fs.server.InodeNotifyStoreCache(p.file.node.ID, offset, loan.Pieces[0]).Ok() && err == nil
}
