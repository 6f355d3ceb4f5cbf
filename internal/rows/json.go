package rows

import "slices"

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

func (e *jsonEncoder) transcribe(dst, text []byte) ([]byte, int) {
	out := slices.Grow(dst, 2*len(text)+e.overhead+wordSize)
	out = out[:cap(out)]
	i, o := 0, len(dst)
	for field, key := range e.keys {
		o += copy(out[o:], key)
		if isNull(text, i) {
			i, o = i+len(`\N`), o+copy(out[o:], "null")
		} else if o, i = transcribeString(out, o, text, i); i < 0 {
			return dst, 0
		}
		if last := field == len(e.keys)-1; last != (text[i] == '\n') {
			return dst, 0
		}
		i++
	}
	return append(out[:o], "}\n"...), i
}

// transcribeString copies the field at text[i] to out[o] as a JSON string, and
// returns both ends. That in text is negative if it gave up.
func transcribeString(out []byte, o int, text []byte, i int) (outEnd, textEnd int) {
	out[o] = '"'
	for o++; ; {
		w := copyWord(out, o, text, i)
		special := w.ascii(w.below(' ') | w.equal('"') | w.equal('\\'))
		if special == 0 {
			i, o = i+wordSize, o+wordSize
			continue
		}
		i, o = i+first(special), o+first(special)

		switch c := text[i]; {
		case endsField(c):
			out[o] = '"'
			return o + 1, i
		case c == '"':
			out[o], out[o+1] = '\\', '"'
			i, o = i+1, o+2
		case c == '\\' && jsonEscapes[letterEscapes[text[i+1]]] != 0:
			// JSON spells this escape as COPY does.
			out[o+1] = text[i+1]
			i, o = i+2, o+2
		default:
			return o, -1
		}
	}
}
