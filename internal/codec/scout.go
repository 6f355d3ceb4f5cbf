package codec

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"pgarchfs/internal/stream"
)

// A scout splits one DEFLATE stream across two cores with no index.
//
// It starts some way ahead of the main inflater, at the first place that looks
// like a block header. Since it lacks the window, its cells have 16 bits: below
// 256 a cell is a byte, and above that it names a byte of the unknown window.
//
// The main inflater takes the scout's work only if it arrives at exactly the
// scout's first bit, between two blocks; so a wrong guess costs only time. It
// then stops the scout, sends the next one ahead, and fills in the unknown
// bytes. Neither ever waits long for the other. Errors are all left for the
// main inflater to meet.
type scout struct {
	from    int64        // where its search began, in bytes of input
	start   atomic.Int64 // bit offset of its first block; 0 until it has one
	stopped atomic.Bool
	// wanted takes the main inflater's verdict, and work then gives the legs.
	wanted chan bool
	work   chan []leg
}

// A leg is a full inflater of a scout's, which then goes on with another.
type leg struct {
	*inflater
	at     Position // in the input, after the leg
	offset int64    // of at
}

func (l leg) cells() []byte { return l.out[2*deflateWindow : l.end] }

// scoutTuning is a variable so that tests can make small streams split.
var scoutTuning = struct {
	// after spares short streams, and readers who want only the start.
	after int64
	// lead is about the output that the main inflater makes itself between
	// scouts, and minLead the least input.
	lead, minLead int64
	// wait makes the main inflater wait for the scout's every leg.
	wait bool
}{after: 512 << 10, lead: 3 << 20, minLead: 64 << 10}

const (
	// maxLegs bounds a scout's memory to 8 MiB.
	maxLegs = 32
	// scoutPatience is how long a scout keeps its legs for an idle reader.
	scoutPatience = time.Second
	// maxScoutPause is the most input that passes before another try, where
	// scouts find no headers or no free core.
	maxScoutPause = 16 << 20
)

// scouting is a deflateRun's side of the work with scouts.
type scouting struct {
	scout      *scout
	scoutAfter int64 // the input offset from which to send one; 0 for never
	scoutPause int64
}

func (r *deflateRun) meetsScout() bool {
	z := r.z
	return r.scout != nil && z.block.phase == atHeader && r.scout.start.Load() == z.bitOffset() && z.end >= deflateWindow
}

// directScout sends a scout, takes its work, or gives it up.
func (r *deflateRun) directScout() error {
	switch s := r.scout; {
	case r.z.finished():
	case r.meetsScout():
		return r.adopt()
	case s == nil && r.scoutAfter != 0 && r.in.offset() >= r.scoutAfter:
		select {
		case spareCores <- struct{}{}:
			r.sendScout(r.in.position(), r.in.offset())
		default:
		}
	case s != nil && r.z.bitOffset() > max(8*s.from, s.start.Load()):
		r.dismissScout()
		r.scoutPause = min(2*r.scoutPause+scoutTuning.minLead, maxScoutPause)
		r.scoutAfter = r.in.offset() + r.scoutPause
	}
	return nil
}

// sendScout hands a slot that the caller holds to a new scout.
func (r *deflateRun) sendScout(at Position, offset int64) {
	lead := max(scoutTuning.minLead, int64(float64(scoutTuning.lead)*float64(r.in.offset())/float64(r.offset+1)))
	lead = min(lead, scoutTuning.lead)
	s := &scout{from: offset + lead, wanted: make(chan bool, 1), work: make(chan []leg, 1)}
	at.Skip += lead
	r.scout = s
	explored := make(chan struct{})
	go s.run(r.open, at, spareCores, explored)
	if scoutTuning.wait {
		<-explored
	}
}

func (r *deflateRun) dismissScout() {
	if r.scout != nil {
		r.scout.stopped.Store(true)
		r.scout.wanted <- false
		r.scout = nil
	}
}

// adopt writes the scout's output, and moves the inflater past it.
func (r *deflateRun) adopt() error {
	s, z := r.scout, r.z
	r.scout, r.scoutPause = nil, 0
	s.stopped.Store(true)
	s.wanted <- true
	work := <-s.work
	if len(work) == 0 {
		return nil
	}
	last := work[len(work)-1]
	r.markIfDue(r.in.position(), &z.block, len(work[0].cells())/2)
	r.sendScout(last.at, last.offset)
	r.in.reset(r.open(last.at), last.offset)
	z.enter(last.block)

	meanings := meaningTables.Get().(*meaningTable)
	defer meaningTables.Put(meanings)
	copy(meanings[256:], z.out[:deflateWindow])
	for i, l := range work {
		z.end += meanings.translate(z.out[z.end:], l.cells())
		if err := r.flush(); err != nil {
			return err
		}
		if i+1 < len(work) {
			r.markIfDue(l.at, &l.block, len(work[i+1].cells())/2)
		}
		l.release()
	}
	return nil
}

// A meaningTable gives the byte that each value of a cell stands for.
type meaningTable [1 << 16]byte

var meaningTables = sync.Pool{New: func() any {
	t := new(meaningTable)
	for c := range 256 {
		t[c] = byte(c)
	}
	return t
}}

// translate returns the number of cells. It goes up to seven cells too far, for
// which both slices have capacity.
func (t *meaningTable) translate(out, cells []byte) int {
	n := len(cells) / 2
	cells = cells[:(len(cells)+15)&^15]
	for len(cells) >= 16 && len(out) >= 8 {
		out[0], out[1] = t[le.Uint16(cells[0:])], t[le.Uint16(cells[2:])]
		out[2], out[3] = t[le.Uint16(cells[4:])], t[le.Uint16(cells[6:])]
		out[4], out[5] = t[le.Uint16(cells[8:])], t[le.Uint16(cells[10:])]
		out[6], out[7] = t[le.Uint16(cells[12:])], t[le.Uint16(cells[14:])]
		out, cells = out[8:], cells[16:]
	}
	return n
}

// run holds a slot, which goes with the legs if they are taken.
func (s *scout) run(open Opener, at Position, slots <-chan struct{}, explored chan<- struct{}) {
	var work []leg
	_ = stream.Guard(func() error {
		work = s.explore(open, at)
		return nil
	})
	close(explored)
	defer close(s.work)
	if len(work) > 0 {
		select {
		case wanted := <-s.wanted:
			if wanted {
				s.work <- work
				return
			}
		case <-time.After(scoutPatience):
		}
	}
	for _, l := range work {
		l.release()
	}
	<-slots
}

func (s *scout) explore(open Opener, at Position) (work []leg) {
	if s.stopped.Load() {
		return nil
	}
	z := newInflater(newInput(open(at), s.from), 2)
	defer z.in.release()
	defer func() { z.release() }()
	if !z.findBlock() {
		return nil
	}
	s.start.Store(z.bitOffset())
	for i := range deflateWindow {
		le.PutUint16(z.out[2*i:], uint16(256+i))
	}
	z.end = 2 * deflateWindow
	for len(work) < maxLegs && !z.finished() && !s.stopped.Load() {
		for z.end < z.full() && !z.finished() {
			if z.step(z.full()) != nil {
				return work
			}
		}
		work = append(work, leg{z, z.in.position(), z.in.offset()})
		next := newInflater(z.in, 2)
		next.codes, next.block = z.codes, z.block
		next.end = copy(next.out[:], z.out[z.end-2*deflateWindow:z.end])
		z = next
	}
	return work
}

// findBlock moves to the first valid header of a dynamic block, not the final
// one, in the next buffer of input.
func (z *inflater) findBlock() bool {
	z.in.fill(inputSize / 2)
	buf := z.in.buf[:cap(z.in.buf)]
	for i := 0; i+maxBlockHeader < len(z.in.buf); i += 7 {
		// Such a header starts with the bits 0, 0, 1.
		word := le.Uint64(buf[i:])
		for starts := ^word & ^(word >> 1) & (word >> 2) & (1<<56 - 1); starts != 0; starts &= starts - 1 {
			bit := 8*i + bits.TrailingZeros64(starts)
			if hasWholeLengthCode(buf, bit) && z.block.lengths.read(&bitReader{buf, bit + 3}) && z.codes.build(&z.block.lengths) {
				return z.seekBit(bit)
			}
		}
	}
	return false
}

// hasWholeLengthCode is a quick test that nearly all false headers fail: the
// code in which a header's lengths are written must have no gaps.
func hasWholeLengthCode(buf []byte, header int) bool {
	count := le.Uint32(buf[(header+13)>>3:])>>((header+13)&7)&15 + 4
	lengths := le.Uint64(buf[(header+17)>>3:]) >> ((header + 17) & 7) & (1<<(3*count) - 1)
	const four = 1<<12 - 1
	space := codeSpace[lengths&four] + codeSpace[lengths>>12&four] + codeSpace[lengths>>24&four] +
		codeSpace[lengths>>36&four] + codeSpace[lengths>>48&four]
	return space == 1<<7
}

// codeSpace adds up the share of a 7-bit code that four 3-bit lengths take.
var codeSpace = func() (table [1 << 12]uint16) {
	for lengths := range table {
		for rest := lengths; rest != 0; rest >>= 3 {
			table[lengths] += 1 << 7 >> (rest & 7) & 0x7f
		}
	}
	return table
}()
