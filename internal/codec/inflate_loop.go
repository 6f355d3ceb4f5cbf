package codec

import "unsafe"

// A stopReason tells why runSymbols returned.
type stopReason uint8

const (
	atLimit stopReason = iota
	endOfBlock
	badSymbol
	badOffset
)

type inflateInput = [inputSize + inputSlack]byte

// runSymbols decodes symbols from the given bit of in to z.out at z.end: one
// step, and then more until either limit is reached. It returns how far it got.
func (z *inflater) runSymbols(in *inflateInput, bit, inLimit, outLimit int) (newBit, end int, stop stopReason) {
	z.inLimit, z.outLimit, end = inLimit, outLimit, z.end
	for {
		var length int
		if bit, end, length = z.commonSymbols(in, bit, end); length != 0 {
			bit, end, stop = z.rareSymbol(in, bit, end, length)
		}
		if length == 0 || stop != atLimit || bit/8 >= inLimit || end >= outLimit {
			return bit, end, stop
		}
	}
}

func (z *inflater) commonSymbolsInGo(in *inflateInput, bit, end int) (newBit, newEnd, length int) {
	if z.width == 1 {
		return tableSymbols[uint8](z, in, bit, end)
	}
	return tableSymbols[uint16](z, in, bit, end)
}

// tableSymbols is the hot loop, compiled once for each width of cell. It calls
// nothing, so that its state stays in registers, and it masks its indexes, so
// that they need no bounds checks.
//
// It returns a length of 0 at a limit. Otherwise it met something for
// rareSymbol: a whole symbol (slowLength), or the offset of a match.
func tableSymbols[Cell uint8 | uint16](z *inflater, in *inflateInput, bit, end int) (newBit, newEnd, length int) {
	const inMask, outMask = inputSize - 1, 2*outputSize - 1
	width := int(unsafe.Sizeof(Cell(0)))
	// The low six bits of count say how many bits of buffer are valid.
	next := bit/8 + 7
	buffer, count := le.Uint64(in[bit/8&inMask:])>>(bit&7), uint32(56-bit&7)
	entry := z.codes.literals[buffer%(1<<literalBits)]
	for {
		// Top up to 56 bits or more, which is enough for a literals entry,
		// an offset, and the index of the next entry.
		buffer |= le.Uint64(in[next&inMask:][:8]) << (count & 63)
		next += int(^count >> 3 & 7)
		count |= 56

		buffer >>= entry & 63
		count -= uint32(entry)
		if width == 1 {
			le.PutUint16(z.out[end&outMask:][:2], uint16(entry>>32))
		} else {
			le.PutUint32(z.out[end&outMask:][:4], uint32(entry>>32|entry>>32<<8)&0x00ff00ff)
		}
		end += width * int(uint8(entry>>16))
		length = int(uint8(entry >> 24))
		if length == 0 {
			entry = z.codes.literals[buffer%(1<<literalBits)]
			if end < z.outLimit && next < z.inLimit {
				continue
			}
			break
		}

		code := z.codes.offsets[buffer%(1<<offsetBits)]
		extra := uint32(buffer) & (1<<(code&31) - 1) >> (code >> 16 & 31)
		from := end - width*int(uint32(code>>32)+extra)
		if length == slowLength || from < 0 {
			break
		}
		buffer >>= code & 63
		count -= uint32(code)
		entry = z.codes.literals[buffer%(1<<literalBits)]

		// Copy 16 bytes at a time, and let later output overwrite the excess.
		to := end
		end += width * length
		for to-from < 16 && to < end {
			*(*[16]byte)(z.out[to&outMask:]) = *(*[16]byte)(z.out[from&outMask:])
			to += to - from
		}
		for {
			dst, src := (*[64]byte)(z.out[to&outMask:]), (*[64]byte)(z.out[from&outMask:])
			*(*[16]byte)(dst[0:]) = *(*[16]byte)(src[0:])
			*(*[16]byte)(dst[16:]) = *(*[16]byte)(src[16:])
			if width == 2 {
				*(*[16]byte)(dst[32:]) = *(*[16]byte)(src[32:])
				*(*[16]byte)(dst[48:]) = *(*[16]byte)(src[48:])
			}
			if to += 32 * width; to >= end {
				break
			}
			from += 32 * width
		}
		if end >= z.outLimit || next >= z.inLimit {
			length = 0
			break
		}
	}
	return next*8 - int(count&63), end, length
}

// rareSymbol takes one step without the tables, from where tableSymbols left off.
func (z *inflater) rareSymbol(in *inflateInput, bit, end, length int) (newBit, newEnd int, stop stopReason) {
	r := bitReader{in[:], bit}
	if length == slowLength {
		symbol := z.codes.literalCode.decode(&r)
		base, extra := matchLength(symbol)
		switch {
		case symbol == endSymbol:
			return r.pos, end, endOfBlock
		case symbol >= 0 && symbol < endSymbol:
			le.PutUint16(z.out[end:], uint16(symbol))
			return r.pos, end + z.width, atLimit
		case base == 0:
			return r.pos, end, badSymbol
		}
		length = int(base) + r.read(int(extra))
	}
	base, extra := matchOffset(z.codes.offsetCode.decode(&r))
	from := end - z.width*(int(base)+r.read(int(extra)))
	switch {
	case base == 0:
		return r.pos, end, badSymbol
	case from < 0:
		return r.pos, end, badOffset
	}
	for last := end + z.width*length; end < last; {
		end += copy(z.out[end:last], z.out[from:end])
	}
	return r.pos, end, atLimit
}
