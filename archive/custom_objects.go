package archive

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"pgarchfs/internal/codec"
	"pgarchfs/internal/stream"
)

// An objectWalk finds the large objects in a block, which has no index of
// them. It goes only as far as it is asked to.
type objectWalk struct {
	layout *customLayout
	name   string // in the seek index
	// expected is the order of the OIDs, if it is known. It keeps a flipped bit
	// from giving an object another's bytes.
	expected []uint32

	mu     sync.Mutex
	window *window // nil once the walk has ended
	next   int64   // of the next OID, or after the block
	inside bool    // next is instead where the chunks of the object current start
	// current is the object that was found last.
	current uint32
	extents map[uint32]extent
	damage  error
}

// An extent is where an object's chunks are. Its length is 0 until it is known.
type extent struct{ start, length int64 }

func (l *customLayout) walkOf(e *Entry, start int64) *objectWalk {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.walks[e] == nil {
		l.walks[e] = &objectWalk{
			layout: l, name: fmt.Sprint("objects ", e.ID), expected: e.objectOrder(),
			window: newWindow(l.archive.scan.through(l.file)), next: start,
		}
	}
	return l.walks[e]
}

func (l *customLayout) listObjects(e *Entry) ([]uint32, error) {
	start, err := l.locate(e)
	if err != nil {
		return nil, err
	}
	w := l.walkOf(e, start)
	_, err = w.finish()
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.extents)), err
}

func (l *customLayout) object(e *Entry, oid uint32) (stored, error) {
	l.mu.Lock()
	w := l.walks[e]
	l.mu.Unlock()
	if w == nil {
		start, err := l.locate(e)
		if err != nil {
			return stored{}, err
		}
		w = l.walkOf(e, start)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.walkUntil(func() bool { return w.extents[oid].start != 0 }); err != nil {
		return stored{}, fmt.Errorf("looking for its data: %w", err)
	}
	found, ok := w.extents[oid]
	if !ok {
		return stored{}, errObjectLost(oid)
	}
	s := l.chunksAt(found.start)
	if s.exact = found.length > 0; s.exact {
		s.length = found.length
	}
	if s.codec == codec.None {
		s.checkSequel = func() error { return w.checkAfter(oid) }
	}
	return s, nil
}

// checkAfter makes sure that an object's chunks are followed by what should
// follow. Zeros from a crash or an unfinished download pass for a last chunk.
func (w *objectWalk) checkAfter(oid uint32) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.walkUntil(func() bool { return w.current != oid })
	if errors.Is(err, ErrCut) {
		return nil // which harms only the objects after it
	}
	return err
}

// finish returns the offset after the block.
func (w *objectWalk) finish() (int64, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.walkUntil(func() bool { return false })
	return w.next, err
}

func (w *objectWalk) walkUntil(enough func() bool) error {
	if w.extents == nil {
		w.recall()
	}
	if w.window != nil && !enough() {
		defer w.layout.archive.scan.begin()()
	}
	for w.window != nil && !enough() {
		if w.damage != nil {
			return w.damage
		}
		if err := w.step(); stream.IsDamage(err) {
			w.damage = err
		} else if err != nil {
			return err
		}
	}
	return nil
}

// step goes past the current object, and reads the next one's OID.
func (w *objectWalk) step() error {
	numbers := w.layout.toc.numbers
	if w.inside {
		end, err := skipChunks(w.window, numbers, w.next)
		if err != nil {
			return err
		}
		w.extents[w.current] = extent{w.next, end - w.next}
		w.next, w.inside = end, false
	}
	p, err := w.window.at(w.next, numbers.intLen())
	if err != nil {
		return err
	}
	// OIDs from 2^31 up were written as negative numbers.
	signed, ok := numbers.int(p)
	_, seen := w.extents[uint32(signed)]
	misplaced := signed != 0 && len(w.extents) < len(w.expected) && uint32(signed) != w.expected[len(w.extents)]
	if !ok || seen || misplaced {
		return stream.Corruptf("the large object OID at byte %d is not valid", w.next)
	}
	if signed == 0 {
		return w.end()
	}
	w.next += int64(numbers.intLen())
	w.current, w.inside = uint32(signed), true
	w.extents[w.current] = extent{start: w.next}
	return nil
}

// end takes the zero that closes the block, unless more zeros follow it.
func (w *objectWalk) end() error {
	n := w.layout.toc.numbers.intLen()
	switch after, err := w.window.at(w.next+int64(n), n); {
	case err == nil && littleEndian(after[:n]) == 0:
		return stream.Corruptf("the large objects end in zeros, near byte %d", w.next)
	case err != nil && !errors.Is(err, ErrCut):
		return err
	}
	w.next, w.window = w.next+int64(n), nil
	w.remember()
	return nil
}

// A walk is stored as the offset after the block, and then the OID, start and
// length of each object.
func (w *objectWalk) remember() {
	numbers := []int64{w.next}
	for oid, found := range w.extents {
		numbers = append(numbers, int64(oid), found.start, found.length)
	}
	if value, err := binary.Append(nil, binary.LittleEndian, numbers); err == nil {
		w.layout.archive.index.Put(w.name, value)
	}
}

func (w *objectWalk) recall() {
	w.extents = map[uint32]extent{}
	value := w.layout.archive.index.Get(w.name)
	numbers := make([]int64, len(value)/8)
	if _, err := binary.Decode(value, binary.LittleEndian, numbers); err != nil || len(numbers)%3 != 1 {
		return
	}
	w.next, w.window = numbers[0], nil
	for found := range slices.Chunk(numbers[1:], 3) {
		w.extents[uint32(found[0])] = extent{found[1], found[2]}
	}
}
