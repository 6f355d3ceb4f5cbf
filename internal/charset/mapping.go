package charset

import (
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// refused stands for a character that has no equivalent. No character outside
// ASCII converts to U+0000.
const refused rune = 0

// A code is the bytes of one character, read as a big-endian number.
type code uint32

// A mapping gives the equivalents of the characters outside ASCII: those of an
// encoding of x/text, corrected where PostgreSQL's differ.
type mapping struct {
	base    encoding.Encoding // nil if there is none
	patches []patch

	once sync.Once
	// short holds the characters of one and two bytes, by code. All of them
	// are in the Basic Multilingual Plane.
	short *[1 << 16]uint16
}

var asciiOnly = &mapping{}

func patched(base encoding.Encoding, patches ...patch) *mapping {
	return &mapping{base: base, patches: patches}
}

// prepare must be called before lookup. It takes a few milliseconds, once.
func (m *mapping) prepare() {
	m.once.Do(func() {
		m.short = new([1 << 16]uint16)
		for c := 0x80; c <= 0xFF; c++ {
			m.short[c] = uint16(m.compute([]byte{byte(c)}))
		}
		for c := 0x8000; c <= 0xFFFF; c++ {
			m.short[c] = uint16(m.compute([]byte{byte(c >> 8), byte(c)}))
		}
	})
}

func (m *mapping) lookup(char []byte) rune {
	if len(char) <= 2 {
		return rune(m.short[codeOf(char)])
	}
	return m.compute(char)
}

func (m *mapping) compute(char []byte) rune {
	c := codeOf(char)
	for _, p := range m.patches {
		if r, covered := p.apply(c); covered {
			return r
		}
	}
	if m.base == nil {
		return refused
	}
	var text [16]byte
	n, _, err := m.base.NewDecoder().Transform(text[:], char, true)
	r, size := utf8.DecodeRune(text[:n])
	if err != nil || r == utf8.RuneError || size != n {
		return refused
	}
	return r
}

func codeOf(char []byte) (c code) {
	for _, b := range char {
		c = c<<8 | code(b)
	}
	return c
}
