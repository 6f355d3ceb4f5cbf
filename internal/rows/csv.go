package rows

import (
	"bytes"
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

func (e *csvEncoder) transcribe(dst, text []byte) ([]byte, int) {
	// At worst a field's bytes and its tab double, and one quote is added.
	fields := len(e.names.values)
	out := slices.Grow(dst, 2*len(text)+fields+wordSize)
	out = out[:cap(out)]
	i, o := 0, len(dst)
	for start := o; ; {
		w := copyWord(out, o, text, i)
		special := w.ascii(w.below('\r'+1) | w.equal('"') | w.equal(',') | w.equal('\\'))
		if special == 0 {
			i, o = i+wordSize, o+wordSize
			continue
		}
		i, o = i+first(special), o+first(special)

		switch c := text[i]; {
		case endsField(c):
			if o == start {
				o += copy(out[o:], `""`)
			}
		case o == start && isNull(text, i):
			i += len(`\N`)
		case c == '\\' && letterEscapes[text[i+1]] != 0 && !needsQuotes(letterEscapes[text[i+1]]):
			out[o] = letterEscapes[text[i+1]]
			i, o = i+2, o+1
			continue
		default:
			copy(out[start+1:], out[start:o])
			out[start] = '"'
			if o, i = transcribeQuoted(out, o+1, text, i); i < 0 {
				return dst, 0
			}
		}

		if fields--; fields == 0 {
			break
		}
		if text[i] == '\n' {
			return dst, 0
		}
		out[o] = ','
		i, o = i+1, o+1
		start = o
	}
	if text[i] != '\n' || string(out[len(dst):o]) == endMarker {
		return dst, 0
	}
	out[o] = '\n'
	return out[:o+1], i + 1
}

// transcribeQuoted copies the rest of a field from text[i] to out[o], closes
// its quotes and returns both ends. That in text is negative if it gave up.
func transcribeQuoted(out []byte, o int, text []byte, i int) (outEnd, textEnd int) {
	for {
		w := copyWord(out, o, text, i)
		special := w.ascii(w.below('\r'+1) | w.equal('"') | w.equal('\\'))
		if special == 0 {
			i, o = i+wordSize, o+wordSize
			continue
		}
		i, o = i+first(special), o+first(special)

		switch c := text[i]; {
		case c == '"':
			out[o+1] = '"'
			i, o = i+1, o+2
		case endsField(c):
			out[o] = '"'
			return o + 1, i
		case c == '\\' && letterEscapes[text[i+1]] != 0:
			out[o] = letterEscapes[text[i+1]]
			i, o = i+2, o+1
		default:
			return o, -1
		}
	}
}
