package script

import (
	"encoding/hex"
	"errors"
	"io"
	"strconv"
	"strings"

	"pgarchfs/internal/sqltext"
	"pgarchfs/internal/stream"
)

// ObjectBytes streams a large object from the lowrite statements in its extent.
// It ends with the extent, so it is the caller who must fail a cut object.
func ObjectBytes(text *io.SectionReader, d sqltext.Dialect) stream.Stream {
	return func(from stream.Checkpoint, w io.Writer, mark func(stream.Checkpoint)) error {
		out, start, err := resume(from, w, mark)
		if err != nil {
			return err
		}
		in := newWindow(text, start, int(min(text.Size()+1, windowSize)))
		var chunk []byte
		for p := new(piece); ; {
			if err := in.next(p, d, false); err != nil {
				return err
			}
			literal, isWrite := parseWrite(d.Lex(p.text))
			switch {
			case p.kind == statement && isWrite:
			case p.kind == statement && !preamble[p.text]:
				return stream.Corruptf("a large object holds a statement other than lowrite at byte %d of its text", p.offset)
			case p.kind != half && p.kind != endOfText:
				continue
			case in.cut != nil:
				return in.cut
			case p.kind == half, in.offset() < text.Size():
				return stream.Cutf("the text of a large object ends early, at byte %d", in.offset())
			default:
				return nil
			}
			if chunk, err = appendBytea(chunk[:0], literal, d); err != nil {
				return stream.Corruptf("lowrite at byte %d of a large object's text: %w", p.offset, err)
			}
			if err := out.write(chunk, in.offset()); err != nil {
				return err
			}
		}
	}
}

// hexDigits returns the digits of a bytea literal in hex form.
func hexDigits(literal sqltext.Token, d sqltext.Dialect) (string, bool) {
	body, escapes := literalBody(literal, d)
	if escapes {
		return strings.CutPrefix(body, `\\x`)
	}
	return strings.CutPrefix(body, `\x`)
}

// byteaSize gives the length of a literal's value. A faulty literal fails later,
// when the object is read.
func byteaSize(literal sqltext.Token, d sqltext.Dialect) int64 {
	if digits, ok := hexDigits(literal, d); ok {
		return int64(len(digits)+1) / 2
	}
	value, err := appendBytea(nil, literal, d)
	if err != nil {
		return int64(len(literal.Text))
	}
	return int64(len(value))
}

var errEscape = errors.New("invalid escape in a bytea value")

// appendBytea decodes a literal as byteain does.
func appendBytea(dst []byte, literal sqltext.Token, d sqltext.Dialect) ([]byte, error) {
	if digits, ok := hexDigits(literal, d); ok {
		return hex.AppendDecode(dst, []byte(digits))
	}
	for text := unquote(literal, d); ; {
		plain, rest, found := strings.Cut(text, `\`)
		dst = append(dst, plain...)
		if !found {
			return dst, nil
		}
		if after, ok := strings.CutPrefix(rest, `\`); ok {
			dst, text = append(dst, '\\'), after
			continue
		}
		const digits = 3
		value, err := strconv.ParseUint(rest[:min(digits, len(rest))], 8, 8)
		if err != nil || len(rest) < digits {
			return dst, errEscape
		}
		dst, text = append(dst, byte(value)), rest[digits:]
	}
}
