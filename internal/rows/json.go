package rows

import (
	"math/bits"
	"slices"
)

// jsonEncoder spells an object per line, and escapes in strings only what the
// server's to_json does.
type jsonEncoder struct {
	// keys holds what goes before each value: {"a": and then ,"b":
	keys [][]byte
	// overhead is the most that keys, quotes and nulls add to a row.
	overhead int
}

// jsonEscapes gives the letter that escapes a byte, or 0.
var jsonEscapes = [256]byte{
	'\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't', '"': '"', '\\': '\\',
}

func newJSONEncoder(names *record) *jsonEncoder {
	e := &jsonEncoder{overhead: len("}\n")}
	before := byte('{')
	for _, name := range names.values {
		key := append(appendJSONString([]byte{before}, name.text), ':')
		e.keys = append(e.keys, key)
		e.overhead += len(key) + len(`""`)
		before = ','
	}
	return e
}

func (*jsonEncoder) appendHeader(dst []byte) []byte { return dst }

func (e *jsonEncoder) appendRecord(dst []byte, r *record) []byte {
	if len(r.values) == 0 {
		dst = append(dst, '{')
	}
	for i, v := range r.values {
		dst = append(dst, e.keys[i]...)
		if v.null {
			dst = append(dst, "null"...)
		} else {
			dst = appendJSONString(dst, v.text)
		}
	}
	return append(dst, "}\n"...)
}

func appendJSONString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for _, c := range text {
		switch {
		case jsonEscapes[c] != 0:
			dst = append(dst, '\\', jsonEscapes[c])
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xF])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

func (e *jsonEncoder) transcribe(dst []byte, t *markedText, from int) ([]byte, int) {
	text := t.text
	out := slices.Grow(dst, 2*(len(text)-from)+e.overhead+stride)
	out = out[:cap(out)]
	o, i := len(dst), from
	for field, key := range e.keys {
		o += copy(out[o:], key)
		if isNull(text, i) {
			o, i = o+copy(out[o:], "null"), i+len(`\N`)
		} else if o, i = transcribeString(out, o, t, i); i < 0 {
			return dst, 0
		}
		if last := field == len(e.keys)-1; last != (text[i] == '\n') {
			return dst, 0
		}
		i++
	}
	return append(out[:o], "}\n"...), i - from
}

// transcribeString copies the field at text[i] to out[o] as a JSON string, and
// returns both ends. That in text is negative if it gave up.
func transcribeString(out []byte, o int, t *markedText, i int) (outEnd, textEnd int) {
	text := t.text
	out[o] = '"'
	shift := o + 1 - i // text[i] goes to out[i+shift]
	for next := i; ; {
		base := next
		next += stride
		copyStride(out, base+shift, text, base)
		for marks := t.marksAt(base); marks != 0; marks &= marks - 1 {
			i := base + bits.TrailingZeros32(marks)
			switch c := text[i]; {
			case endsField(c):
				out[i+shift] = '"'
				return i + shift + 1, i
			case c == '"':
				out[i+shift] = '\\'
				shift++
				copyStride(out, i+shift, text, i)
			case c == ',':
			case c == '\\' && jsonEscapes[letterEscapes[text[i+1]]] != 0:
				// JSON spells this escape as COPY does.
				out[i+shift+1] = text[i+1]
				next, marks = i+2, 0
			default:
				return o, -1
			}
		}
	}
}
