package zstdblock

import "slices"

// A literalsSection is a block's literals as they are stored (section 3.1.1.3.1).
type literalsSection struct {
	encoding encoding
	size     int
	streams  int    // of Huffman codes
	data     []byte // after the header and any table
}

// parse reads the section at the front of p, and returns the rest.
func (s *literalsSection) parse(p []byte, w *weights) (rest []byte, err error) {
	header := le.Uint64(p[:8]) // slack covers a short one
	format := header >> 2 & 3
	*s = literalsSection{encoding: encoding(header & 3), streams: 4}
	var headerLen, dataLen int
	if s.encoding == raw || s.encoding == oneByte {
		width := [...]int{5, 12, 5, 20}[format]
		headerLen = width/8 + 1
		s.size = int(header>>(8*headerLen-width)) & (1<<width - 1)
		dataLen = Header{encoding: s.encoding, size: s.size}.ContentLen()
	} else {
		width := [...]int{10, 10, 14, 18}[format]
		headerLen = (4 + 2*width) / 8
		s.size, dataLen = int(header>>4)&(1<<width-1), int(header>>(4+width))&(1<<width-1)
		if format == 0 {
			s.streams = 1
		}
	}
	if s.size > MaxSize || headerLen+dataLen > len(p) {
		return nil, errSections
	}
	s.data, rest = p[headerLen:headerLen+dataLen], p[headerLen+dataLen:]
	switch {
	case s.encoding == compressed:
		s.data, err = w.parse(s.data)
	case s.encoding == treeless && w.Log == 0:
		err = errNoTable
	}
	return rest, err
}

func (b *Block) decodeLiterals() error {
	s := &b.section
	if s.encoding == raw {
		b.literals = s.data
		return nil
	}
	b.literalBuf = slices.Grow(b.literalBuf[:0], s.size+slack)
	b.literals = b.literalBuf[:s.size]
	if s.encoding == oneByte {
		for i := range b.literals {
			b.literals[i] = s.data[0]
		}
		return nil
	}
	var d huffmanDecoder
	if !d.decode(b.literals, s, &b.tables.Huffman) {
		return errLiterals
	}
	return nil
}
