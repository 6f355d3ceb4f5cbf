// Package charset converts text from PostgreSQL's encodings to UTF-8.
//
// A character either becomes exactly what the server would make of it or is
// refused; nothing is ever replaced.
package charset

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"pgarchfs/internal/sqltext"
)

// A Charset is one of PostgreSQL's encodings. A nil *Charset is UTF8.
// Its methods may be called in parallel.
type Charset struct {
	name    string
	aliases string // simplified, with spaces between
	// width gives the length of the character that a text starts with, whose
	// first byte is not ASCII. It is nil where that is always 1.
	width func(text string) int
	// embedsASCII is true if a later byte of a character can look like ASCII.
	embedsASCII bool
	// mapping is nil for text that is UTF-8 already.
	mapping *mapping
}

// Lookup returns the encoding that PostgreSQL knows by that name. Like the
// server it ignores case and punctuation, and accepts old names such as
// UNICODE and WIN. An unknown name gives an encoding that converts only ASCII.
func Lookup(name string) *Charset {
	wanted := simplify(name)
	for _, c := range charsets {
		if simplify(c.name) == wanted || slices.Contains(strings.Fields(c.aliases), wanted) {
			return c
		}
	}
	return &Charset{name: name, mapping: asciiOnly}
}

// simplify follows clean_encoding_name in src/common/encnames.c.
func simplify(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}

// Name returns PostgreSQL's current name for the encoding.
func (c *Charset) Name() string {
	if c == nil {
		return "UTF8"
	}
	return c.name
}

// Dialect returns the way to read SQL in this encoding. Escapes is true when
// standard_conforming_strings is off.
func (c *Charset) Dialect(escapes bool) sqltext.Dialect {
	d := sqltext.Dialect{Escapes: escapes}
	if c != nil && c.embedsASCII {
		d.Width = func(text string) int {
			if text[0] < utf8.RuneSelf {
				return 1
			}
			return c.width(text)
		}
	}
	return d
}

// IsUTF8 reports whether converting only checks the text and never changes it.
func (c *Charset) IsUTF8() bool { return c == nil || c.mapping == nil }

// AppendUTF8 appends src to dst as UTF-8, up to the first character that is
// invalid, incomplete or has no known equivalent. It returns the extended
// slice and the number of bytes of src that it converted.
func (c *Charset) AppendUTF8(dst, src []byte) (out []byte, n int) {
	if c.IsUTF8() {
		n = validLen(src)
		return append(dst, src[:n]...), n
	}
	c.mapping.prepare()
	for n < len(src) {
		if src[n] < utf8.RuneSelf {
			run := asciiLen(src[n:])
			dst = append(dst, src[n:n+run]...)
			n += run
			continue
		}
		width := 1
		if c.width != nil {
			width = c.width(unsafe.String(&src[n], len(src)-n))
		}
		if width > len(src)-n {
			break
		}
		r := c.mapping.lookup(src[n : n+width])
		if r == refused {
			break
		}
		dst = utf8.AppendRune(dst, r)
		n += width
	}
	return dst, n
}

// validLen gives the length of the longest start of text that is UTF-8.
func validLen(text []byte) int {
	if utf8.Valid(text) {
		return len(text)
	}
	for n := 0; ; {
		r, size := utf8.DecodeRune(text[n:])
		if r == utf8.RuneError && size == 1 {
			return n
		}
		n += size
	}
}

// asciiLen gives the length of the run of ASCII that text starts with.
func asciiLen(text []byte) int {
	n := 0
	for ; n+8 <= len(text); n += 8 {
		if high := binary.LittleEndian.Uint64(text[n:]) & 0x8080808080808080; high != 0 {
			return n + bits.TrailingZeros64(high)/8
		}
	}
	for n < len(text) && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}
