package rows

import (
	"bytes"
	"math/bits"
	"slices"
)

// csvEncoder follows CopyAttributeOutCSV in src/backend/commands/copyto.c.
type csvEncoder struct{ names *record }

// endMarker is quoted when it is all there is on a line, where a loader would
// take it for the end of the data.
const endMarker = `\.`

func (e *csvEncoder) appendHeader(dst []byte) []byte { return e.appendRecord(dst, e.names) }

func (*csvEncoder) appendRecord(dst []byte, r *record) []byte {
	for i, v := range r.values {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case v.null:
		case len(v.text) == 0, slices.ContainsFunc(v.text, needsQuotes),
			len(r.values) == 1 && string(v.text) == endMarker:
			dst = appendQuoted(dst, v.text)
		default:
			dst = append(dst, v.text...)
		}
	}
	return append(dst, '\n')
}

func needsQuotes(c byte) bool { return c == ',' || c == '"' || c == '\n' || c == '\r' }

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for piece := range bytes.SplitAfterSeq(text, []byte{'"'}) {
		// This doubles a piece's quote, and closes the last piece.
		dst = append(append(dst, piece...), '"')
	}
	return dst
}

// transcribe relies on most fields being the same in CSV, so that only the tabs
// between them need replacing.
func (e *csvEncoder) transcribe(dst []byte, t *markedText, from int) ([]byte, int) {
	text, fields := t.text, len(e.names.values)
	// At worst a field's bytes and its tab double, and one quote is added.
	out := slices.Grow(dst, 2*(len(text)-from)+fields+stride)
	out = out[:cap(out)]
	shift := len(dst) - from // text[i] goes to out[i+shift]
	start := from            // of the field, in text
	for next := from; ; {
		base := next
		next += stride
		copyStride(out, base+shift, text, base)
		for marks := t.marksAt(base); marks != 0; marks &= marks - 1 {
			i := base + bits.TrailingZeros32(marks)
			if asIs := endsField(text[i]) && i > start; !asIs {
				var end int
				if end, i = transcribeField(out, start+shift, t, start); i < 0 {
					return dst, 0
				}
				shift, next, marks = end-i, i+1, 0
			}
			end := i + shift
			if fields--; fields > 0 && text[i] == '\t' {
				out[end], start = ',', i+1
				continue
			}
			if fields > 0 || text[i] != '\n' || string(out[len(dst):end]) == endMarker {
				return dst, 0
			}
			out[end] = '\n'
			return out[:end+1], i + 1 - from
		}
	}
}

// transcribeField copies the field at text[i], which is empty or holds a marked
// byte, to out[o]. It returns both ends; that in text is negative if it gave up.
func transcribeField(out []byte, o int, t *markedText, i int) (outEnd, textEnd int) {
	text := t.text
	if isNull(text, i) {
		return o, i + len(`\N`)
	}
	out[o] = '"' // taken back if the field turns out not to need it
	quoted := endsField(text[i])
	shift := o + 1 - i
	for next := i; ; {
		base := next
		next += stride
		copyStride(out, base+shift, text, base)
		for marks := t.marksAt(base); marks != 0; marks &= marks - 1 {
			i := base + bits.TrailingZeros32(marks)
			switch c := text[i]; {
			case c == '"':
				quoted = true
				shift++
				copyStride(out, i+shift, text, i)
			case c == ',':
				quoted = true
			case endsField(c) && quoted:
				out[i+shift] = '"'
				return i + shift + 1, i
			case endsField(c):
				return o + copy(out[o:], out[o+1:i+shift]), i
			case c == '\\' && letterEscapes[text[i+1]] != 0:
				c = letterEscapes[text[i+1]]
				out[i+shift], quoted = c, quoted || needsQuotes(c)
				shift--
				next, marks = i+2, 0
			default:
				return o, -1
			}
		}
	}
}
