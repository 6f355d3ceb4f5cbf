package zstdblock

import (
	"math/bits"
	"slices"
)

const (
	maxCodeLen = 11
	// maxWeightLog limits the FSE table with which weights are stored.
	maxWeightLog = 6
)

// weights describe a Huffman code (section 4.2.1). A byte with weight w has a
// codeword of Log+1-w bits, or none if w is 0. The zero value stands for no code.
type weights struct {
	Log uint8
	Of  [256]uint8
}

var weightMeanings = codes(0, maxCodeLen+1)

// parse reads a code's description from the front of p, and returns the rest.
func (w *weights) parse(p []byte) (rest []byte, err error) {
	if len(p) == 0 {
		return nil, errTable
	}
	length, count := int(p[0]), int(p[0])-127
	direct := count > 0
	if direct {
		length = (count + 1) / 2
	}
	if 1+length > len(p) {
		return nil, errTable
	}
	*w = weights{}
	p, rest = p[1:1+length], p[1+length:]
	if direct {
		for i := range count {
			w.Of[i] = p[i/2] >> (4 - 4*(i%2)) & 15
		}
	} else if count, err = w.decode(p); err != nil {
		return nil, err
	}
	return rest, w.complete(count)
}

// decode reads weights that two FSE states take turns at, and counts them.
func (w *weights) decode(p []byte) (int, error) {
	var d distribution
	p, err := d.parse(p, maxWeightLog, len(weightMeanings))
	r, ok := newBackwardReader(p)
	if err != nil || !ok {
		return 0, errTable
	}
	var table fseTable
	table.build(&d, weightMeanings)
	this := table[r.read(d.Log)]
	other := table[r.read(d.Log)]
	for n := 0; r.left >= 0 && n+2 < len(w.Of); n++ {
		w.Of[n], w.Of[n+1] = uint8(this.base), uint8(other.base)
		if this, other = other, table[uint64(this.next)+r.read(this.stateBits)]; r.left < 0 {
			return n + 2, nil
		}
	}
	return 0, errTable
}

// complete adds the last weight, which is the one that leaves the code no gap.
func (w *weights) complete(count int) error {
	var used uint
	for _, weight := range w.Of[:count] {
		used += 1 << weight >> 1
	}
	log := bits.Len(used)
	gap := 1<<log - used
	if used == 0 || log > maxCodeLen || gap&(gap-1) != 0 {
		return errTable
	}
	w.Log, w.Of[count] = uint8(log), uint8(bits.Len(gap))
	if !slices.Contains(w.Of[:], 1) {
		return errTable // Log is the length of the longest codeword
	}
	return nil
}
