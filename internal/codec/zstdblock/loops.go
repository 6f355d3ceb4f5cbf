package zstdblock

import "unsafe"

// The three hot loops are here in their portable form. Each takes only what is
// common, and leaves the rest, errors included, to its caller's plain steps.

// decodeRoundsInGo takes the four streams in turn, so that their look-ups overlap.
func decodeRoundsInGo(d *huffmanDecoder, rounds int) {
	for range rounds {
		for i := range d.streams {
			d.decodeRound(&d.streams[i])
		}
	}
}

// decodeCommonInGo decodes sequences, none of them the block's last, until one
// needs more than a word of input. It returns how many.
func decodeCommonInGo(d *sequenceDecoder, out []sequence) (done int) {
	for ; done < len(out) && d.bits.left >= 56; done++ {
		literals, offset, match := d.state(literalsField), d.state(offsetField), d.state(matchField)
		all := literals.allBits + offset.allBits + match.allBits
		if all > 56 {
			break
		}
		word, s := d.bits.read(all), &out[done]
		d.states[offsetField] = uint32(offset.next) + cutBits(&word, offset.stateBits)
		d.states[matchField] = uint32(match.next) + cutBits(&word, match.stateBits)
		d.states[literalsField] = uint32(literals.next) + cutBits(&word, literals.stateBits)
		s.literals = literals.base + cutBits(&word, literals.extraBits())
		s.match = match.base + cutBits(&word, match.extraBits())
		s.offset = d.repeats.use(offset.base+uint32(word), s.literals)
	}
	return done
}

// cutBits takes the low n bits off a word.
func cutBits(word *uint64, n uint8) uint32 {
	low := uint32(*word) & (1<<(n&31) - 1)
	*word >>= n & 63
	return low
}

// appendCommonInGo appends sequences until one is not valid, overlaps itself
// within a word, or spans two laps. It counts the sequences and the literals.
func appendCommonInGo(w *Window, sequences []sequence, literals []byte, limit int) (done, used int) {
	ring, end := w.ring, w.end
	for ; done < len(sequences); done++ {
		s := &sequences[done]
		n := int(s.literals)
		from := end + n - int(s.offset)
		if used+n > len(literals) || end+n+int(s.match) > limit ||
			int(s.offset) > w.size || s.offset < wordLen && s.offset < s.match || from^(from+int(s.match)) < 0 {
			break
		}
		if from += w.lap & (from >> 63); from < 0 {
			break
		}
		copyWords(ring, end, literals, used, n)
		copyWords(ring, end+n, ring, from, int(s.match))
		used, end = used+n, end+n+int(s.match)
	}
	w.end = end
	return done, used
}

const wordLen = 16

// copyWords copies n bytes, and up to a word more into the slack.
func copyWords(dst []byte, to int, src []byte, from, n int) {
	d, s := unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), to), unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), from)
	for *(*[wordLen]byte)(d) = *(*[wordLen]byte)(s); n > wordLen; n -= wordLen {
		d, s = unsafe.Add(d, wordLen), unsafe.Add(s, wordLen)
		*(*[wordLen]byte)(d) = *(*[wordLen]byte)(s)
	}
}
