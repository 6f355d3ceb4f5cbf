package zstdblock

import "slices"

// A sequence is some literals and then a match (section 3.1.1.3.2).
type sequence struct{ literals, match, offset uint32 }

const minMatch = 3

// The fields of a sequence, in the order of their tables.
const (
	literalsField = iota
	offsetField
	matchField
	fieldCount
)

var fields = [fieldCount]struct {
	maxLog     uint8
	meanings   []state
	predefined distribution
}{
	literalsField: {9, codes(0, 16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16), distribution{6, 36, [maxSymbols]int16{
		4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, rare, rare, rare, rare,
	}}},
	// Symbols 30 and 31 are left out: they reach past any window that we take.
	offsetField: {8, codes(1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29), distribution{5, 29, [maxSymbols]int16{
		1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, rare, rare, rare, rare, rare,
	}}},
	matchField: {9, codes(minMatch, 32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16), distribution{6, 53, [maxSymbols]int16{
		1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
		rare, rare, rare, rare, rare, rare, rare,
	}}},
}

// codes lists the meanings of symbols that cover the values from first on:
// some with one value each, and then some with extra bits.
func codes(first uint32, plain int, extraBits ...uint8) (meanings []state) {
	for _, n := range append(make([]uint8, plain), extraBits...) {
		meanings = append(meanings, state{base: first, allBits: n})
		first += 1 << n
	}
	return meanings
}

// Ways to give a field's table.
const (
	predefinedTable = iota
	oneSymbolTable
	describedTable
	repeatedTable
)

func (b *Block) parseSequences(p []byte, t *Tables) (err error) {
	header, headerLen := p[:3], 1 // slack covers a short one
	count := int(header[0])
	switch {
	case count == 255:
		count, headerLen = 0x7f00+int(le.Uint16(header[1:])), 3
	case count >= 128:
		count, headerLen = (count-128)<<8+int(header[1]), 2
	}
	switch {
	case count == 0 && len(p) == headerLen:
		return nil
	case count == 0, len(p) <= headerLen, p[headerLen]&3 != 0, count > MaxSize/minMatch:
		return errSections
	}
	modes, p := p[headerLen], p[headerLen+1:]
	for i := range fields {
		field, d := &fields[i], &t.Fields[i]
		switch modes >> (6 - 2*i) & 3 {
		case predefinedTable:
			*d = field.predefined
		case oneSymbolTable:
			if len(p) == 0 || int(p[0]) >= len(field.meanings) {
				return errTable
			}
			*d = distribution{Symbols: p[0] + 1}
			d.Counts[p[0]], p = 1, p[1:]
		case describedTable:
			if p, err = d.parse(p, field.maxLog, len(field.meanings)); err != nil {
				return err
			}
		case repeatedTable:
			if d.Symbols == 0 {
				return errNoTable
			}
		}
	}
	b.sequenceCount, b.sequenceBits = count, p
	return nil
}

// A sequenceDecoder is at work on one block's sequences.
type sequenceDecoder struct {
	tables  [fieldCount]fseTable
	bits    backwardReader
	states  [fieldCount]uint32
	repeats repeats
}

func (b *Block) decodeSequences() error {
	b.sequences = slices.Grow(b.sequences[:0], b.sequenceCount)[:b.sequenceCount]
	b.inheriting, b.repeats = 0, inherited
	if b.sequenceCount == 0 {
		return nil
	}
	d := sequenceDecoder{repeats: inherited}
	var ok bool
	if d.bits, ok = newBackwardReader(b.sequenceBits); !ok {
		return errSequences
	}
	for i := range fields {
		d.tables[i].build(&b.tables.Fields[i], fields[i].meanings)
		d.states[i] = uint32(d.bits.read(b.tables.Fields[i].Log))
	}

	for rest := b.sequences; len(rest) > 0; rest = rest[1:] {
		if d.repeats.areInherited() {
			b.inheriting++
		} else {
			rest = rest[decodeCommon(&d, rest[:len(rest)-1]):]
		}
		rest[0] = d.decodeOne(len(rest) == 1)
	}
	if b.repeats = d.repeats; d.bits.left != 0 {
		return errSequences
	}
	return nil
}

func (d *sequenceDecoder) state(field int) *state {
	return &d.tables[field][d.states[field]%(1<<maxStateBits)]
}

func (d *sequenceDecoder) decodeOne(last bool) (s sequence) {
	literals, offset, match := d.state(literalsField), d.state(offsetField), d.state(matchField)
	offsetValue := offset.base + uint32(d.bits.read(offset.extraBits()))
	s.match = match.base + uint32(d.bits.read(match.extraBits()))
	s.literals = literals.base + uint32(d.bits.read(literals.extraBits()))
	s.offset = d.repeats.use(offsetValue, s.literals)
	if !last {
		d.states[literalsField] = uint32(literals.next) + uint32(d.bits.read(literals.stateBits))
		d.states[matchField] = uint32(match.next) + uint32(d.bits.read(match.stateBits))
		d.states[offsetField] = uint32(offset.next) + uint32(d.bits.read(offset.stateBits))
	}
	return s
}
