package fusefs

import (
	"context"
	"math"
	"os"
	"sync"
	"time"
)

const (
	// stripe is twice the most that the kernel reads ahead in one go.
	stripe = 4 * maxRequest
	// minRun is how much a reader reads in a row before it is fed.
	minRun = 2 * stripe
	// A push goes further ahead of a reader the longer that has read.
	minLead, maxLead = 3 * stripe, 8 * stripe
	// maxHold is how long a read waits for a push. The push could itself be
	// waiting for a read that the kernel has queued behind this one.
	maxHold = 200 * time.Millisecond
)

// A feed decides when a file's blocks are pushed: during a pass that stat waits
// for, and ahead of a reader that goes through a file of known size. The
// kernel's own read-ahead is too short for that, unless root has widened it.
//
// Such a reader sends no requests for pages that are there, so the push leaves
// out a gate, the first page of each stripe. A read of the gate tells where the
// reader is, and holding it back keeps the reader and the kernel's read-ahead
// behind the push:
//
//	| read |G pushed |G pushed |G being pushed |
//	        ^ let through once the push is here: ^
type feed struct {
	mu      sync.Mutex
	push    *push // the latest, or nil
	reading int   // requests under way
	// The last reads covered run bytes in a row, up to runEnd.
	run, runEnd int64
}

// duringPass pushes a file from its start, until it ends or anyone reads.
func (fd *feed) duringPass(f *dataFile) {
	fd.mu.Lock()
	if fd.reading > 0 || fd.isPushing() {
		fd.mu.Unlock()
		return
	}
	p, limit := newPush(f, 0, false), pushLimit()
	fd.push = p
	p.extend(limit)
	fd.mu.Unlock()
	setThreads(+1)
	defer setThreads(-1)
	_ = p.await(context.Background(), limit) // only the context could fail it
}

func (fd *feed) isPushing() bool { return fd.push != nil && fd.push.isActive() }

func (fd *feed) isNearingPush() bool {
	return fd.push != nil && fd.push.gated && fd.runEnd <= fd.push.start && fd.runEnd >= fd.push.start-2*stripe
}

// halt returns once no page is on its way to the kernel.
func (fd *feed) halt() {
	fd.mu.Lock()
	p := fd.push
	fd.mu.Unlock()
	if p != nil {
		p.stop()
		_ = p.await(context.Background(), math.MaxInt64) // only the context could fail it
	}
}

// admit returns once a read through the page cache may be answered. It must be
// followed by leave.
func (fd *feed) admit(ctx context.Context, f *dataFile, from, until int64) {
	p := fd.note(f, from, until)
	if p == nil {
		return
	}
	gate := (until - 1) / stripe * stripe
	p.extend(gate + min(max(gate-p.start, minLead), maxLead))
	ctx, cancel := context.WithTimeout(ctx, maxHold)
	defer cancel()
	if p.await(ctx, gate+2*stripe) != nil {
		p.stop()
	}
}

func (fd *feed) leave() {
	fd.mu.Lock()
	defer fd.mu.Unlock()
	fd.reading--
}

// note returns the push that a read has to wait for, if any.
func (fd *feed) note(f *dataFile, from, until int64) *push {
	fd.mu.Lock()
	defer fd.mu.Unlock()
	fd.reading++
	if p := fd.push; p != nil {
		frontier, end := p.ahead()
		isGate := from%stripe == 0 && until-from == int64(os.Getpagesize()) && from >= p.start && from < frontier
		switch {
		case !p.gated, until > frontier && from < end:
			p.stop()
		case isGate, until > p.start-stripe && until <= p.start:
			return p
		}
	}

	if from < fd.runEnd-stripe || from > fd.runEnd+stripe {
		fd.run, fd.runEnd = 0, until
	}
	fd.run, fd.runEnd = fd.run+until-from, max(fd.runEnd, until)
	if canPush && fd.run >= minRun && !fd.isPushing() && !fd.isNearingPush() {
		if _, known, damage := f.known(); known && damage == nil {
			// The stripe before its start serves as the first gate.
			fd.run, fd.push = 0, newPush(f, (fd.runEnd/stripe+2)*stripe, true)
		}
	}
	return nil
}
