package blockcache

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"

	"pgarchfs/internal/index"
)

// A checkpoint's state is in memory only until it is packed into the record.
type checkpoint struct {
	offset, memory int64
	state          []byte
	record         *index.Record
	piece          index.Piece
}

// block is the first whole block after p. A nil p is the start of the stream.
func (p *checkpoint) block() int64 {
	if p == nil {
		return 0
	}
	return (p.offset + BlockSize - 1) / BlockSize
}

// checkpointBefore returns the best place to start from for block i.
func (f *File) checkpointBefore(i int64) *checkpoint {
	n := sort.Search(len(f.points), func(n int) bool { return f.points[n].block() > i })
	if n == 0 {
		return nil
	}
	return f.points[n-1]
}

func (f *File) dropCheckpoint(p *checkpoint) {
	f.points = slices.DeleteFunc(f.points, func(other *checkpoint) bool { return other == p })
}

// maxDisputes is how many checkpoints are tried for a block. If it differs from
// each, it is the data that has changed.
const maxDisputes = 3

// blame drops the checkpoint from which block i came out wrong, and reports
// whether an earlier one is worth a try.
func (f *File) blame(p *checkpoint, i int64) bool {
	if f.disputes == nil {
		f.disputes = map[int64]int{}
	}
	if f.disputes[i]++; p == nil || f.disputes[i] >= maxDisputes {
		return false
	}
	f.dropCheckpoint(p)
	return true
}

// loseRecord gives up a record that was removed or damaged. The next decoder
// from the start makes its checkpoints again.
func (f *File) loseRecord(lost *index.Record) {
	if f.record == lost {
		f.points, f.record, f.remarking, f.packing.commit = nil, nil, true, false
	}
	f.points = slices.DeleteFunc(f.points, func(p *checkpoint) bool { return p.record == lost })
}

var errLostCheckpoint = errors.New("blockcache: a checkpoint cannot be read")

func (f *File) readCheckpoint(p *checkpoint) (Checkpoint, error) {
	f.cache.mu.Lock()
	state, piece, record := p.state, p.piece, p.record
	f.cache.mu.Unlock()
	var err error
	if record != nil {
		if state, err = record.Read(piece, p.offset); err != nil {
			err = fmt.Errorf("%w: %w", errLostCheckpoint, err)
		}
	}
	return Checkpoint{Offset: p.offset, State: state, Memory: p.memory}, err
}

// A packQueue holds what is to be written to a file's record. A goroutine
// works it off, so that packing takes another core than decoding.
type packQueue struct {
	points  []*checkpoint
	bytes   int
	commit  bool // the pass has ended, and the record is to be stored
	running bool
	drained sync.Cond
}

// maxQueued bounds the states that wait for packing, beside the last one.
const maxQueued = 8 << 20

// addCheckpoint takes a checkpoint from the first pass.
func (f *File) addCheckpoint(c Checkpoint) {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	q := &f.packing
	for q.bytes > maxQueued {
		q.drained.Wait()
	}
	if n := len(f.points); f.cache.closed || n > 0 && c.Offset <= f.points[n-1].offset {
		return // the pass started over
	}
	p := &checkpoint{offset: c.Offset, memory: c.Memory, state: c.State}
	f.points, q.points = append(f.points, p), append(q.points, p)
	q.bytes += len(c.State)
	f.startPacking()
}

func (f *File) startPacking() {
	if q := &f.packing; !q.running {
		q.running, q.drained.L = true, &f.cache.mu
		f.cache.saving.Go(f.pack)
	}
}

func (f *File) pack() {
	c, q := f.cache, &f.packing
	c.mu.Lock()
	defer c.mu.Unlock()
	unlocked := func(work func()) {
		c.mu.Unlock()
		defer c.mu.Lock()
		work()
	}
	record := f.record
	if record == nil {
		unlocked(func() { record = f.createRecord() })
		f.record = record
	}
	for len(q.points) > 0 {
		p := q.points[0]
		var piece index.Piece
		var err error
		unlocked(func() { piece, err = record.Add(p.offset, p.state) })
		if err != nil {
			f.dropCheckpoint(p)
		}
		q.points, q.bytes = q.points[1:], q.bytes-len(p.state)
		if err == nil {
			p.state, p.record, p.piece = nil, record, piece
		}
		q.drained.Broadcast()
	}
	if q.commit {
		head := f.encodeHead()
		unlocked(func() { record.Commit(head) })
	}
	q.running = false
}
