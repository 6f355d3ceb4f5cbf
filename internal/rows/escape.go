package rows

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"pgarchfs/internal/sqltext"
)

// letterEscapes gives the byte that a backslash and a letter stand for, or 0.
// COPY writes no other escapes than these and \N.
var letterEscapes = [256]byte{
	'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', '\\': '\\',
}

// plainLen gives the length of the start of s that holds no backslash and no
// stop byte. A later byte of a character counts as neither.
func plainLen(s string, stop byte, d sqltext.Dialect) int {
	n := 0
	for n < len(s) && s[n] != '\\' && s[n] != stop {
		n += charLen(s[n:], d)
	}
	return n
}

func charLen(s string, d sqltext.Dialect) int {
	if d.Width == nil {
		return 1
	}
	return min(d.Width(s), len(s))
}

// addEscape reads the escape that s, the text after a backslash, starts with,
// and returns what follows. COPY and string literals agree on these escapes.
func (r *record) addEscape(s string, d sqltext.Dialect) (rest string, err error) {
	if s == "" {
		return "", errors.New("a backslash ends the line")
	}
	c, n := leadingNumber(s, 8, 3)
	if s[0] == 'x' {
		if c, n = leadingNumber(s[1:], 16, 2); n > 0 {
			n++
		}
	}
	switch {
	case n > 0 && byte(c) >= utf8.RuneSelf && d.Width != nil:
		// The server takes such a byte to be in the database's encoding, and
		// no database has one in which Width is needed.
		return "", fmt.Errorf(`the escape \%s stands for a byte in an unknown encoding`, s[:n])
	case n > 0:
		r.raw = append(r.raw, byte(c))
	case letterEscapes[s[0]] != 0:
		r.raw, n = append(r.raw, letterEscapes[s[0]]), 1
	default:
		n = charLen(s, d)
		r.add(s[:n])
	}
	return s[n:], nil
}

// leadingNumber reads up to limit digits, and returns their value and count.
func leadingNumber(s string, base, limit int) (number uint32, digits int) {
	for ; digits < min(limit, len(s)); digits++ {
		digit := strings.IndexByte("0123456789abcdef"[:base], lower(s[digits]))
		if digit < 0 {
			break
		}
		number = number*uint32(base) + uint32(digit)
	}
	return number, digits
}

func lower(c byte) byte {
	if c >= 'A' && c <= 'Z' {
		return c | 0x20
	}
	return c
}

// addString reads the inside of a string literal, following the xq and xe
// states of src/backend/parser/scan.l.
func (r *record) addString(s string, d sqltext.Dialect) (err error) {
	for err == nil {
		n := strings.IndexByte(s, '\'')
		if d.Escapes {
			n = plainLen(s, '\'', d)
		}
		if n < 0 || n == len(s) {
			r.add(s)
			break
		}
		r.add(s[:n])
		switch s = s[n:]; {
		case s[0] == '\'':
			r.add("'")
			s = strings.TrimPrefix(s[1:], "'")
		case strings.HasPrefix(s, `\u`), strings.HasPrefix(s, `\U`):
			s, err = r.addUnicodeEscape(s)
		default:
			s, err = r.addEscape(s[1:], d)
		}
	}
	return err
}

// addUnicodeEscape reads one escape, or two that make a surrogate pair.
func (r *record) addUnicodeEscape(s string) (rest string, err error) {
	c, rest := cutCodePoint(s)
	if utf16.IsSurrogate(c) {
		var low rune
		low, rest = cutCodePoint(rest)
		if c = utf16.DecodeRune(c, low); c == utf8.RuneError {
			c = -1
		}
	}
	if !utf8.ValidRune(c) {
		return "", fmt.Errorf("invalid Unicode escape at %s", excerpt(s))
	}
	return rest, r.addRune(c)
}

// cutCodePoint reads \uXXXX or \UXXXXXXXX, and gives -1 for anything else.
func cutCodePoint(s string) (c rune, rest string) {
	want := 4
	if strings.HasPrefix(s, `\U`) {
		want = 8
	} else if !strings.HasPrefix(s, `\u`) {
		return -1, s
	}
	number, digits := leadingNumber(s[2:], 16, want)
	if digits < want {
		return -1, s
	}
	return rune(number), s[2+digits:]
}

// excerpt quotes the start of s for a message.
func excerpt(s string) string {
	const limit = 40
	if len(s) > limit {
		return strconv.Quote(s[:limit]) + "..."
	}
	return strconv.Quote(s)
}
