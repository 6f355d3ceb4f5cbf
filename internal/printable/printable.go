// Package printable keeps text from a dump from controlling a terminal or
// forging lines in a log.
package printable

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// Line returns s as a single line, with \xNN for each byte of a control
// character and for each byte that is not UTF-8.
func Line(s string) string {
	line, _, _ := transform.String(escaper{}, s) // it takes any input
	return line
}

// NewWriter returns a writer that escapes like Line, but for tabs and newlines.
func NewWriter(w io.Writer) io.WriteCloser { return transform.NewWriter(w, escaper{keepLayout: true}) }

type escaper struct {
	transform.NopResetter
	keepLayout bool
}

func (e escaper) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const longest = utf8.UTFMax * len(`\x00`)
	for read < len(src) {
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		if len(dst)-written < longest {
			return written, read, transform.ErrShortDst
		}
		r, n := utf8.DecodeRune(src[read:])
		unsafe := r == utf8.RuneError && n == 1 || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
		if unsafe && (!e.keepLayout || r != '\t' && r != '\n') {
			for _, c := range src[read : read+n] {
				written = len(fmt.Appendf(dst[:written], `\x%02x`, c))
			}
		} else {
			written += copy(dst[written:], src[read:read+n])
		}
		read += n
	}
	return written, read, nil
}
