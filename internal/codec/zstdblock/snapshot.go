package zstdblock

import (
	"encoding/binary"
	"errors"
)

// A snapshot is what it takes to decode a frame from some block on. Of the
// window it holds only what later blocks refer to, which is commonly a tenth,
// so it is not complete until those blocks have been appended.
type snapshot struct {
	// state is a snapshotHead, and then for each such match: how far before
	// the block it starts, its length there, and those bytes.
	state []byte
	since int // bytes of output
}

type snapshotHead struct {
	Size    uint32
	Repeats repeats
	Tables  Tables
}

// StartSnapshot starts one after b, the block last appended. Its bytes will be
// appended to prefix.
func (w *Window) StartSnapshot(prefix []byte, b *Block) {
	state, _ := binary.Append(prefix, le, &snapshotHead{uint32(w.size), w.repeats, b.tables}) // the type has a fixed size
	w.snapshot = &snapshot{state: state}
}

// FinishSnapshot returns the snapshot's bytes if no later block can add to
// them, and otherwise nil.
func (w *Window) FinishSnapshot(frameEnded bool) []byte {
	s := w.snapshot
	if s == nil || s.since < w.size && !frameEnded {
		return nil
	}
	w.snapshot = nil
	return s.state
}

// note adds what a block, which was appended at start, took from before s.
func (s *snapshot) note(w *Window, b *Block, start int) {
	since := s.since
	for i := range b.sequences {
		seq := &b.sequences[i]
		since += int(seq.literals)
		if back := int(seq.offset) - since; back > 0 {
			s.keep(w, start-s.since-back, back, min(back, int(seq.match)))
		}
		since += int(seq.match)
	}
	s.since += w.end - start
}

func (s *snapshot) keep(w *Window, from, back, length int) {
	s.state = binary.AppendUvarint(binary.AppendUvarint(s.state, uint64(back)), uint64(length))
	if from < 0 {
		s.state = append(s.state, w.ring[w.lap+from:w.lap+min(from+length, 0)]...)
	}
	s.state = append(s.state, w.ring[max(from, 0):max(from+length, 0)]...)
}

var errSnapshot = errors.New("the snapshot is not valid")

// Restore puts w and t in the state of a snapshot.
func (w *Window) Restore(state []byte, t *Tables) error {
	var head snapshotHead
	n, err := binary.Decode(state, le, &head)
	if err != nil || head.Size > MaxWindow {
		return errSnapshot
	}
	w.Reset(int(head.Size))
	w.end, w.repeats, *t = w.size, head.Repeats, head.Tables
	for state = state[n:]; len(state) > 0; {
		back, backLen := binary.Uvarint(state)
		length, lengthLen := binary.Uvarint(state[max(backLen, 0):])
		if backLen <= 0 || lengthLen <= 0 || back > uint64(w.size) || length > uint64(len(state)-backLen-lengthLen) {
			return errSnapshot
		}
		state = state[backLen+lengthLen:]
		copy(w.ring[w.end-int(back):w.end], state[:length])
		state = state[length:]
	}
	return nil
}
