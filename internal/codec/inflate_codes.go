package codec

import (
	"iter"
	"math/bits"
)

const (
	maxCodeLen     = 15
	literalSymbols = 288 // literals, the end of a block, and match lengths
	offsetSymbols  = 32
	endSymbol      = 256
)

// codeLengths holds a block's literal code and then its offset code, each as
// the length of every symbol's codeword (RFC 1951, section 3.2.2).
type codeLengths [literalSymbols + offsetSymbols]uint8

// fixedLengths is the code of section 3.2.6.
var fixedLengths = func() (l codeLengths) {
	for symbol := range l {
		switch {
		case symbol >= literalSymbols:
			l[symbol] = 5
		case symbol < 144, symbol >= 280:
			l[symbol] = 8
		case symbol < 256:
			l[symbol] = 9
		default:
			l[symbol] = 7
		}
	}
	return l
}()

// read reads the header of a dynamic block (section 3.2.7).
func (l *codeLengths) read(r *bitReader) bool {
	literals, offsets, count := r.read(5)+257, r.read(5)+1, r.read(4)+4
	var lengths [19]uint8
	for _, symbol := range []uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:count] {
		lengths[symbol] = uint8(r.read(3))
	}
	var code huffmanCode
	if literals > 286 || offsets > 30 || !code.init(lengths[:]) {
		return false
	}
	var table [1 << 7]uint64
	code.fill(table[:], 0, func(symbol, length uint64) uint64 { return symbol<<8 | length })

	var all codeLengths
	for n := 0; n < literals+offsets; {
		entry := table[r.peek()%uint32(len(table))]
		r.pos += int(entry & 0xff)
		length, repeat := uint8(entry>>8), 1
		switch {
		case entry == 0, length == 16 && n == 0:
			return false
		case length == 16:
			length, repeat = all[n-1], 3+r.read(2)
		case length == 17:
			length, repeat = 0, 3+r.read(3)
		case length == 18:
			length, repeat = 0, 11+r.read(7)
		}
		if n+repeat > literals+offsets {
			return false
		}
		for ; repeat > 0; repeat-- {
			all[n] = length
			n++
		}
	}
	*l = codeLengths{}
	copy(l[:], all[:literals])
	copy(l[literalSymbols:], all[literals:literals+offsets])
	return true
}

// A huffmanCode is a canonical code: its symbols in the order of their
// codewords, and how many codewords there are of each length.
type huffmanCode struct {
	count   [maxCodeLen + 1]uint16
	symbols [literalSymbols]uint16
}

// init reports whether lengths make a valid code. Like zlib, it takes a code
// with gaps only if that has no symbol or a single one of one bit.
func (c *huffmanCode) init(lengths []uint8) bool {
	c.count = [maxCodeLen + 1]uint16{}
	for _, length := range lengths {
		c.count[length&maxCodeLen]++
	}
	var next [maxCodeLen + 1]uint16
	used, space := uint16(0), 1<<maxCodeLen
	for length := 1; length <= maxCodeLen; length++ {
		next[length] = used
		used += c.count[length]
		space -= int(c.count[length]) << (maxCodeLen - length)
	}
	for symbol, length := range lengths {
		if length &= maxCodeLen; length > 0 {
			c.symbols[next[length]] = uint16(symbol)
			next[length]++
		}
	}
	return space == 0 || used == 0 || used == 1 && c.count[1] == 1
}

// A codeword is some bits in the order of the input, and their meaning.
type codeword struct {
	bits    uint32
	meaning uint64
}

// words yields the length of each codeword, up to a limit, and the codeword
// with its symbol for a meaning.
func (c *huffmanCode) words(limit int) iter.Seq2[int, codeword] {
	return func(yield func(int, codeword) bool) {
		symbols, next := c.symbols[:], uint16(0)
		for length := 1; length <= limit; length++ {
			for _, symbol := range symbols[:c.count[length]] {
				if !yield(length, codeword{uint32(bits.Reverse16(next)), uint64(symbol)}) {
					return
				}
				next += 1 << (16 - length)
			}
			symbols = symbols[c.count[length]:]
		}
	}
}

// fill makes a table that the next bits of input index. Indexes that start with
// no whole codeword get the entry missing.
func (c *huffmanCode) fill(table []uint64, missing uint64, entryFor func(symbol, length uint64) uint64) {
	table[0] = missing
	size := 1
	for length, word := range c.words(bits.TrailingZeros(uint(len(table)))) {
		size = repeatUpTo(table[:1<<length], size)
		table[word.bits] = entryFor(word.meaning, uint64(length))
	}
	repeatUpTo(table, size)
}

// repeatUpTo fills a table with copies of its first entries, and returns its
// length. That makes a table for some bits into one for more.
func repeatUpTo(table []uint64, size int) int {
	for size < len(table) {
		size += copy(table[size:], table[:size])
	}
	return size
}

// decode reads one symbol bit by bit. It serves the codewords that are too
// long, and so too rare, for a table. The symbol is -1 if there is none.
func (c *huffmanCode) decode(r *bitReader) int {
	input, codeword, first, index := r.peek(), 0, 0, 0
	for length := 1; length <= maxCodeLen; length++ {
		codeword |= int(input & 1)
		count := int(c.count[length])
		if codeword-first < count {
			r.pos += length
			return int(c.symbols[index+codeword-first])
		}
		index += count
		first, codeword, input = (first+count)<<1, codeword<<1, input>>1
	}
	r.pos += maxCodeLen
	return -1
}
