package codec

import "math/bits"

const (
	maxCodeLen     = 15
	literalSymbols = 288 // literals, the end of a block, and match lengths
	offsetSymbols  = 32
	endSymbol      = 256

	literalBits = 11
	offsetBits  = 9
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
	var table [1 << 7]uint32
	code.fill(table[:], 0, func(symbol, _ int, length uint32) (uint32, uint32) { return uint32(symbol)<<8 | length, 0 })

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

// fill makes a table that the next bits of input index. An entry comes from
// entryFor, which may claim some of the room bits that follow the codeword;
// their value is then added to the entry's second byte. Indexes that start
// with no whole codeword get the entry missing.
func (c *huffmanCode) fill(table []uint32, missing uint32, entryFor func(symbol, room int, length uint32) (entry, claimed uint32)) {
	for i := range table {
		table[i] = missing
	}
	tableBits := bits.TrailingZeros(uint(len(table)))
	symbols, codeword := c.symbols[:], uint16(0)
	for length := 1; length <= tableBits; length++ {
		for _, symbol := range symbols[:c.count[length]] {
			entry, claimed := entryFor(int(symbol), tableBits-length, uint32(length))
			extra, mask := uint32(0), uint32(1)<<claimed-1
			for i := int(bits.Reverse16(codeword) >> (16 - length)); i < len(table); i += 1 << length {
				table[i] = entry + extra&mask<<8
				extra++
			}
			codeword++
		}
		symbols = symbols[c.count[length]:]
		codeword <<= 1
	}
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

// codeTables decodes a block's symbols by look-up.
//
// An entry of literals stands for up to two literals and then perhaps a match
// length, as many as fit in literalBits of input:
//
//	bits 0-5    bits of input that the entry uses up
//	bits 6-7    number of literals
//	bits 8-15   match length; 0 for none; slowLength if the table cannot tell
//	bits 16-31  the literals
//
// An entry of offsets is slowOffset if the table cannot tell, and otherwise:
//
//	bits 0-7    bits of input used up, the extra bits included
//	bits 8-12   length of the codeword
//	bits 13-31  least offset of the symbol
type codeTables struct {
	literals                [1 << literalBits]uint32
	offsets                 [1 << offsetBits]uint32
	literalCode, offsetCode huffmanCode
}

const (
	usedMask   = 0x3f
	oneLiteral = 1 << 6
	lengthMask = 0xff << 8
	slowLength = 0xff
	// slowOffset reaches before the output, so one test catches both cases.
	slowOffset = outputSize << 13
)

func (t *codeTables) build(l *codeLengths) bool {
	if l[endSymbol] == 0 || !t.literalCode.init(l[:literalSymbols]) || !t.offsetCode.init(l[literalSymbols:]) {
		return false
	}
	t.literalCode.fill(t.literals[:], slowLength<<8, literalEntry)
	t.offsetCode.fill(t.offsets[:], slowOffset, offsetEntry)
	t.joinLiterals()
	return true
}

func literalEntry(symbol, room int, length uint32) (entry, claimed uint32) {
	if symbol < endSymbol {
		return uint32(symbol)<<16 | oneLiteral | length, 0
	}
	base, extra := matchLength(symbol)
	if base == 0 || int(extra) > room || base+1<<extra > slowLength {
		return slowLength << 8, 0
	}
	return base<<8 | (length + extra), extra
}

func offsetEntry(symbol, _ int, length uint32) (entry, claimed uint32) {
	base, extra := matchOffset(symbol)
	if base == 0 {
		return slowOffset, 0
	}
	return base<<13 | length<<8 | (length + extra), 0
}

// joinLiterals extends each literal's entry by the entry that follows it in
// the input, where both fit. Going upwards meets the follower already joined.
func (t *codeTables) joinLiterals() {
	for i, first := range &t.literals {
		next := t.literals[i>>(first&usedMask)]
		joined := first + next&0xffff + next>>16<<24
		if first&lengthMask != 0 || next&lengthMask == lengthMask || next&(2*oneLiteral) != 0 || joined&usedMask > literalBits {
			joined = first
		}
		t.literals[i] = joined
	}
}

// matchLength gives a length symbol's least length and its number of extra
// bits (section 3.2.5), or 0 for any other symbol.
func matchLength(symbol int) (base, extra uint32) {
	switch n := uint32(symbol - 257); {
	case n < 8:
		return 3 + n, 0
	case n < 28:
		return 3 + (4+n%4)<<(n/4-1), n/4 - 1
	case n == 28:
		return 258, 0
	}
	return 0, 0
}

// matchOffset is matchLength for the symbols of the offset code.
func matchOffset(symbol int) (base, extra uint32) {
	switch n := uint32(symbol); {
	case n < 4:
		return 1 + n, 0
	case n < 30:
		return 1 + (2+n%2)<<(n/2-1), n/2 - 1
	}
	return 0, 0
}
