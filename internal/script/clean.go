package script

import (
	"bytes"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"pgarchfs/internal/stream"
)

// Clean streams the dump in the whole file src as its writer made it: from
// Start on, in UTF-8 if it was UTF-16, and with its own line ends.
func (t Text) Clean(src io.ReaderAt) stream.Stream { return t.clean(src, windowSize) }

func (t Text) clean(src io.ReaderAt, size int) stream.Stream {
	return func(from stream.Checkpoint, w io.Writer, mark func(stream.Checkpoint)) error {
		out, consumed, err := resume(from, w, mark)
		if err != nil {
			return err
		}
		in := newWindow(src, t.Start+consumed, size)
		var decoded []byte
		for !in.eof {
			if err := in.fill(); err != nil {
				return err
			}
			text, unit, paired := in.unread(), 1, true
			n := len(text)
			if t.UTF16 != NotUTF16 {
				decoded, n, paired = t.UTF16.appendUTF8(decoded[:0], text)
				text, unit = decoded, 2
			}
			// A CR at the end is held back, since a newline may follow it.
			if !in.eof || in.cut != nil {
				held := trailingCRs(text, t.addedCRs())
				text, n = text[:len(text)-held], n-held*unit
			}
			in.pos += n
			if err := out.write(stripCRs(text, t.addedCRs()), in.offset()-t.Start); err != nil {
				return err
			}
			if !paired {
				return stream.Corruptf("the UTF-16 text has an unpaired surrogate near byte %d", in.offset())
			}
		}
		if in.cut == nil && len(in.unread()) > 0 {
			return stream.Cutf("the UTF-16 text ends inside a character")
		}
		return in.cut
	}
}

// addedCRs is the number of CRs that were put before each newline. Any more
// than that are the dump's own.
func (t Text) addedCRs() int { return count(t.CRLF, t.CRLF && t.TwoCRs) }

func trailingCRs(text []byte, limit int) (n int) {
	for n < limit && n < len(text) && text[len(text)-1-n] == '\r' {
		n++
	}
	return n
}

// stripCRs removes up to limit CRs before each newline, in place.
func stripCRs(text []byte, limit int) []byte {
	if limit == 0 {
		return text
	}
	n := 0
	for rest := text; ; {
		end := bytes.IndexByte(rest, '\n')
		if end < 0 {
			return text[:n+copy(text[n:], rest)]
		}
		n += copy(text[n:], rest[:end-trailingCRs(rest[:end], limit)])
		text[n] = '\n'
		n, rest = n+1, rest[end+1:]
	}
}

// ByteOrder says whether and how a file is UTF-16.
type ByteOrder uint8

// The byte orders.
const (
	NotUTF16 ByteOrder = iota
	LittleEndian
	BigEndian
)

// appendUTF8 converts the whole characters of src and returns their length in
// src. It stops at a surrogate that has no partner, and then paired is false.
func (o ByteOrder) appendUTF8(dst, src []byte) (out []byte, n int, paired bool) {
	low := 0
	if o == BigEndian {
		low = 1
	}
	unit := func(at int) rune { return rune(src[at+low]) | rune(src[at+1-low])<<8 }
	for ; n+1 < len(src); n += 2 {
		r := unit(n)
		if r < utf8.RuneSelf {
			dst = append(dst, byte(r))
			continue
		}
		if utf16.IsSurrogate(r) {
			const firstLow = 0xDC00
			if n+3 >= len(src) {
				return dst, n, r < firstLow
			}
			if r = utf16.DecodeRune(r, unit(n+2)); r == utf8.RuneError {
				return dst, n, false
			}
			n += 2
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, n, true
}
