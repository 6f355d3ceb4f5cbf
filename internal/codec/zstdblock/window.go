package zstdblock

// MaxWindow is the largest size of a Window.
const MaxWindow = 512 << 20

// A Window holds as much of a frame's output as matches may refer to.
type Window struct {
	// The output is ring[:lap] and then ring[:end]. A lap ends between two
	// blocks, and is so long that a block does not overwrite what it refers to.
	ring     []byte
	end, lap int
	size     int
	repeats  repeats
	snapshot *snapshot // nil unless one is being taken
}

// Reset prepares for a frame whose matches reach back size bytes at most.
func (w *Window) Reset(size int) {
	*w = Window{ring: w.ring, size: size, repeats: initialRepeats}
	if need := w.minLap() + MaxSize + slack; len(w.ring) < need {
		w.ring = make([]byte, need)
	}
}

// Size returns what Reset was given.
func (w *Window) Size() int { return w.size }

func (w *Window) minLap() int { return w.size + MaxSize + slack }

// Append returns the output of the frame's next block, which has been decoded.
// It is valid until the next call.
func (w *Window) Append(b *Block) ([]byte, error) {
	if w.end >= w.minLap() {
		w.lap, w.end = w.end, 0
	}
	for i := range b.sequences[:b.inheriting] {
		b.sequences[i].offset = w.repeats.resolve(b.sequences[i].offset)
	}
	w.repeats = repeats{w.repeats.resolve(b.repeats[0]), w.repeats.resolve(b.repeats[1]), w.repeats.resolve(b.repeats[2])}

	start, literals := w.end, b.literals
	limit := start + MaxSize
	for rest := b.sequences; len(rest) > 0; rest = rest[1:] {
		done, used := appendCommon(w, rest[:len(rest)-1], literals, limit)
		rest, literals = rest[done:], literals[used:]
		s := rest[0]
		if int(s.literals) > len(literals) || w.end+int(s.literals+s.match) > limit {
			return nil, errSequences
		}
		w.end += copy(w.ring[w.end:], literals[:s.literals])
		literals = literals[s.literals:]
		if err := w.appendMatch(int(s.offset), int(s.match)); err != nil {
			return nil, err
		}
	}
	if w.end+len(literals) > limit {
		return nil, errBlockSize
	}
	w.end += copy(w.ring[w.end:], literals)
	if w.snapshot != nil {
		w.snapshot.note(w, b, start)
	}
	return w.ring[start:w.end], nil
}

func (w *Window) appendMatch(offset, length int) error {
	if offset == 0 || offset > min(w.size, w.lap+w.end) {
		return errOffset
	}
	from, last := w.end-offset, w.end+length
	if from < 0 {
		w.end += copy(w.ring[w.end:last], w.ring[w.lap+from:w.lap])
		from = 0
	}
	for w.end < last {
		w.end += copy(w.ring[w.end:last], w.ring[from:w.end])
	}
	return nil
}
