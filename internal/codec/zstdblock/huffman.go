package zstdblock

// A huffmanDecoder is at work on one block's literals (section 4.2.2).
type huffmanDecoder struct {
	// The next maxCodeLen bits of a stream index the table.
	table   [1 << maxCodeLen]huffmanEntry
	lengths [256]uint8 // of each byte's codeword
	streams [4]huffmanStream
}

// A huffmanEntry stands for one literal, or for two if both codewords fit.
type huffmanEntry uint32

func entryOf(literals uint16, length, count uint8) huffmanEntry {
	return huffmanEntry(literals) | huffmanEntry(length)<<16 | huffmanEntry(count)<<24
}

type huffmanStream struct {
	bits backwardReader
	out  []byte // the literals that it has yet to give
}

// decode fills out, and reports whether that used up the streams exactly.
func (d *huffmanDecoder) decode(out []byte, s *literalsSection, w *weights) bool {
	if !d.split(out, s) {
		return false
	}
	d.build(w)
	if s.streams == len(d.streams) {
		for n := d.rounds(); n > 0; n = d.rounds() {
			decodeRounds(d, n)
		}
	}
	for i := range s.streams {
		if !d.finish(&d.streams[i]) {
			return false
		}
	}
	return true
}

func (d *huffmanDecoder) split(out []byte, s *literalsSection) (ok bool) {
	jumpsLen, share := 2*(s.streams-1), (len(out)+s.streams-1)/s.streams
	if len(s.data) < jumpsLen {
		return false
	}
	jumps, data := s.data[:jumpsLen], s.data[jumpsLen:]
	for i := range s.streams {
		dataLen, outLen := len(data), len(out)
		if i < s.streams-1 {
			dataLen, outLen = int(le.Uint16(jumps[2*i:])), share
		}
		if dataLen > len(data) || outLen > len(out) {
			return false
		}
		if d.streams[i].bits, ok = newBackwardReader(data[:dataLen]); !ok {
			return false
		}
		d.streams[i].out, data, out = out[:outLen], data[dataLen:], out[outLen:]
	}
	return true
}

// build fills the table. Codewords are in order of falling length, and then of byte.
func (d *huffmanDecoder) build(w *weights) {
	var counts [maxCodeLen + 2]int
	var byLength [maxCodeLen + 1][256]uint8
	for literal, weight := range &w.Of {
		if weight > 0 {
			length := w.Log + 1 - weight
			d.lengths[literal], byLength[length][counts[length]] = length, uint8(literal)
			counts[length]++
		}
	}
	rest := d.table[:]
	for length := maxCodeLen; length > 0; length-- {
		if counts[length] == 0 {
			continue
		}
		// The first literals of one length share the second ones that fit after them.
		room := maxCodeLen - length
		var seconds [1 << (maxCodeLen - 1)]huffmanEntry
		end := 1 << room
		for second := 1; second <= room; second++ {
			for n := counts[second] - 1; n >= 0; n-- {
				entry := entryOf(uint16(byLength[second][n])<<8, uint8(second), 1)
				for range 1 << (room - second) {
					end--
					seconds[end] = entry
				}
			}
		}
		for _, literal := range byLength[length][:counts[length]] {
			first, share := entryOf(uint16(literal), uint8(length), 1), rest[:1<<room]
			for i, second := range seconds[:len(share)] {
				share[i] = first + second
			}
			rest = rest[len(share):]
		}
	}
}

// roundLen is how many entries a word of input is sure to cover.
const roundLen = 5

// rounds is how many more the stream is sure to have input and room for, with
// a word of input left over.
func (s *huffmanStream) rounds() int {
	return min((s.bits.left-57)/(roundLen*maxCodeLen), len(s.out)/(2*roundLen))
}

func (d *huffmanDecoder) rounds() int {
	return min(d.streams[0].rounds(), d.streams[1].rounds(), d.streams[2].rounds(), d.streams[3].rounds())
}

func (d *huffmanDecoder) decodeRound(s *huffmanStream) {
	left, out, n := s.bits.left, (*[2 * roundLen]byte)(s.out), 0
	word := le.Uint64(s.bits.data[(left-57)>>3:]) << (-left & 7)
	for range roundLen {
		entry := d.table[word>>(64-maxCodeLen)]
		le.PutUint16(out[n:], uint16(entry))
		word <<= entry >> 16 & 63
		left -= int(entry >> 16 & 63)
		n += int(entry >> 24)
	}
	s.bits.left, s.out = left, s.out[n:]
}

// finish decodes the rest of a stream, and reports whether that used it up.
func (d *huffmanDecoder) finish(s *huffmanStream) bool {
	for s.rounds() > 0 {
		d.decodeRound(s)
	}
	r := s.bits
	for i := range s.out {
		ahead := r
		literal := uint8(d.table[ahead.read(maxCodeLen)%uint64(len(d.table))])
		s.out[i] = literal
		r.left -= int(d.lengths[literal])
	}
	return r.left == 0
}
