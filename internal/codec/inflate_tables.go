package codec

import (
	"cmp"
	"sync"
)

const (
	literalBits = 11
	offsetBits  = 8 // the assembly loop needs it to be the size of an entry
)

// codeTables decodes a block's symbols by look-up. The first two bytes of an
// entry say where in the input the index of the next look-up is, as the BEXTR
// instruction takes them.
type codeTables struct {
	literals [1 << literalBits]literalEntry
	// noOffset is the assembly loop's made-up offset. It must come just before offsets.
	noOffset                offsetEntry
	offsets                 [1 << offsetBits]offsetEntry
	literalCode, offsetCode huffmanCode
}

// A literalEntry stands for up to two literals and then perhaps a match length,
// as many as fit in literalBits of input. Entries are joined by adding them.
//
//	byte 0     bits of input used up
//	byte 1     offsetBits if there is a match, and otherwise 0
//	byte 2     number of literals
//	byte 3     match length; 0 for none; slowLength if the table cannot tell
//	bytes 4-5  the literals
type literalEntry = uint64

// An offsetEntry has slowOffset for its least offset if the table cannot tell.
//
//	byte 0     bits of input used up
//	byte 1     literalBits
//	byte 2     length of the codeword
//	byte 3     number of extra bits
//	bytes 4-7  least offset of the symbol
type offsetEntry = uint64

const (
	oneLiteral = 1 << 16
	slowLength = 0xff
	// slowOffset reaches before the output, so one test catches both cases.
	slowOffset = outputSize
)

func matchEntry(length uint32, used int) literalEntry {
	return uint64(length)<<24 | offsetBits<<8 | uint64(used)
}

func newOffsetEntry(base, codeLen, extra uint32) offsetEntry {
	return uint64(base)<<32 | uint64(extra<<24|codeLen<<16|literalBits<<8|(codeLen+extra))
}

func (t *codeTables) build(l *codeLengths) bool {
	if l[endSymbol] == 0 || !t.literalCode.init(l[:literalSymbols]) || !t.offsetCode.init(l[literalSymbols:]) {
		return false
	}
	t.fillLiterals()
	t.noOffset = newOffsetEntry(512, 0, 0)
	t.offsetCode.fill(t.offsets[:], newOffsetEntry(slowOffset, 0, 0), func(symbol, length uint64) offsetEntry {
		base, extra := matchOffset(int(symbol))
		return newOffsetEntry(cmp.Or(base, slowOffset), uint32(length), extra)
	})
	return true
}

// entriesByLength holds entries of the literals table by the bits they use up.
type entriesByLength struct {
	words  [2 << literalBits]codeword // those of length n start at 1<<n
	counts [literalBits + 1]int
}

func (e *entriesByLength) of(length int) []codeword { return e.words[1<<length:][:e.counts[length]] }

func (e *entriesByLength) add(length int, word codeword) {
	e.words[1<<length+e.counts[length]] = word
	e.counts[length]++
}

// fillLiterals grows the table a bit at a time, and so writes each entry once.
func (t *codeTables) fillLiterals() {
	// A tail is an entry that one more literal can go in front of. Of each
	// length, the lone literals are the first.
	tails := scratchEntries.Get().(*entriesByLength)
	defer scratchEntries.Put(tails)
	clear(tails.counts[:])
	for length, word := range t.literalCode.words(literalBits) {
		if word.meaning < endSymbol {
			tails.add(length, codeword{word.bits, word.meaning<<32 | oneLiteral | uint64(length)})
		}
	}
	lone := tails.counts
	for length, word := range t.literalCode.words(literalBits) {
		base, extra := matchLength(int(word.meaning))
		if all := length + int(extra); base != 0 && all <= literalBits && base+1<<extra <= slowLength {
			for n := range uint32(1) << extra {
				tails.add(all, codeword{word.bits | n<<length, matchEntry(base+n, all)})
			}
		}
	}

	t.literals[0] = matchEntry(slowLength, 0)
	for all := 1; all <= literalBits; all++ {
		repeatUpTo(t.literals[:1<<all], 1<<(all-1))
		for _, word := range tails.of(all) {
			t.literals[word.bits] = word.meaning
		}
		for length := 1; length < all; length++ {
			if lone[length] > 0 {
				t.join(tails, tails.of(length)[:lone[length]], length, all)
			}
		}
	}
}

// join enters each of some literals of one length, followed by each tail that
// brings it to all bits.
func (t *codeTables) join(tails *entriesByLength, literals []codeword, length, all int) {
	for _, tail := range tails.of(all - length) {
		bits, entry := tail.bits<<length, tail.meaning&0xffffffff|tail.meaning>>32<<40
		for _, first := range literals {
			t.literals[(first.bits|bits)%(1<<literalBits)] = first.meaning + entry
		}
		if entry&oneLiteral == 0 && all < literalBits {
			for _, first := range literals {
				tails.add(all, codeword{first.bits | bits, first.meaning + entry})
			}
		}
	}
}

var scratchEntries = sync.Pool{New: func() any { return new(entriesByLength) }}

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
