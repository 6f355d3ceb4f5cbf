package zstdblock

import "math/bits"

const (
	maxStateBits = 9
	maxSymbols   = 53
	// rare is the count of a symbol with less than one state's share.
	rare = -1
)

// A distribution says how many of an FSE table's 1<<Log states each symbol has
// (section 4.1.1). The zero value stands for no table.
type distribution struct {
	Log, Symbols uint8
	Counts       [maxSymbols]int16
}

// parse reads a table's description from the front of p, which is followed by
// slack, and returns the rest.
func (d *distribution) parse(p []byte, maxLog uint8, symbols int) ([]byte, error) {
	if len(p) == 0 || p[0]&15+5 > maxLog {
		return nil, errTable
	}
	*d = distribution{Log: p[0]&15 + 5}
	pos, padded := 4, p[:len(p)+8]
	peek := func() int { return int(le.Uint32(padded[pos>>3:]) >> (pos & 7)) }
	for left := 1 << d.Log; left > 0; {
		if int(d.Symbols) >= symbols || pos > 8*len(p) {
			return nil, errTable
		}
		// The value is from 0 to left+1. The smallest ones spare a bit.
		width := bits.Len(uint(left + 1))
		half, spare := 1<<(width-1), 1<<width-left-2
		value := peek() & (2*half - 1)
		switch {
		case value&(half-1) < spare:
			value, width = value&(half-1), width-1
		case value >= half:
			value -= spare
		}
		pos += width
		count := value - 1
		d.Counts[d.Symbols] = int16(count)
		d.Symbols++
		left -= max(count, -count)
		for zeros := 3; count == 0 && zeros == 3 && int(d.Symbols) < symbols && pos <= 8*len(p); pos += 2 {
			zeros = peek() & 3
			d.Symbols += uint8(zeros)
		}
	}
	if pos > 8*len(p) {
		return nil, errTable
	}
	return p[(pos+7)/8:], nil
}

// A state is an entry of an FSE table. Its symbol stands for base plus some
// extra bits, and the next state is next plus so many stateBits.
type state struct {
	base      uint32
	next      uint16
	allBits   uint8 // of both kinds
	stateBits uint8
}

func (s *state) extraBits() uint8 { return s.allBits - s.stateBits }

type fseTable [1 << maxStateBits]state

// build fills the table of a distribution, whose symbols have these meanings.
func (t *fseTable) build(d *distribution, meanings []state) {
	size := 1 << d.Log
	counts := d.Counts[:d.Symbols]

	// The rare symbols take the last states, and the others are spread over the rest.
	var symbols [len(t)]uint8
	var numbers [64]uint16
	common := size
	for symbol, count := range counts {
		numbers[symbol] = uint16(max(count, -count))
		if count == rare {
			common--
			symbols[common] = uint8(symbol)
		}
	}
	position, step := 0, size>>1+size>>3+3
	for symbol, count := range counts {
		for range count {
			symbols[position&(len(t)-1)] = uint8(symbol)
			for position = (position + step) & (size - 1); position >= common; {
				position = (position + step) & (size - 1)
			}
		}
	}

	// A symbol's states are numbered from its count up. Each reads the bits
	// that take its number into the range from size to twice that.
	steps := &stateSteps[d.Log]
	for i, symbol := range symbols[:size] {
		step := steps[numbers[symbol%64]%(2<<maxStateBits)]
		numbers[symbol%64]++
		step.base, step.allBits = meanings[symbol].base, meanings[symbol].allBits+step.stateBits
		t[i] = step
	}
}

// stateSteps has next and stateBits for each Log and each number of a state.
var stateSteps = func() (steps [maxStateBits + 1][2 << maxStateBits]state) {
	for log := range steps {
		for number := 1; number < 2<<log; number++ {
			stateBits := log + 1 - bits.Len(uint(number))
			steps[log][number] = state{next: uint16(number<<stateBits - 1<<log), stateBits: uint8(stateBits)}
		}
	}
	return steps
}()
