package rows

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"pgarchfs/internal/charset"
	"pgarchfs/internal/stream"
)

// A record is the values of one row, in UTF-8. It is built a value at a time:
// its pieces are added, and then it is ended.
type record struct {
	charset *charset.Charset
	values  []value
	// text holds the values back to back, the unfinished one from start on.
	text  []byte
	start int
	// raw is the end of the unfinished value, still in the dump's encoding.
	raw []byte
}

type value struct {
	text []byte
	null bool
}

var errNUL = errors.New("text cannot hold a zero byte")

// namesOf returns a record of the columns' names.
func namesOf(columns []Column, cs *charset.Charset) (*record, error) {
	names := &record{charset: cs}
	for _, c := range columns {
		names.add(c.Name)
		if err := names.endValue(); err != nil {
			return nil, stream.Cutf("name of %w", columnError(c, err))
		}
	}
	return names, nil
}

func (r *record) reset() {
	r.values, r.text, r.start, r.raw = r.values[:0], r.text[:0], 0, r.raw[:0]
}

// add takes text in the dump's encoding.
func (r *record) add(text string) { r.raw = append(r.raw, text...) }

func (r *record) addRune(c rune) error {
	err := r.convert()
	r.text = utf8.AppendRune(r.text, c)
	return err
}

func (r *record) endValue() error {
	if err := r.convert(); err != nil {
		return err
	}
	text := r.text[r.start:]
	if bytes.IndexByte(text, 0) >= 0 {
		return errNUL
	}
	r.values, r.start = append(r.values, value{text: text}), len(r.text)
	return nil
}

func (r *record) addNull() { r.values = append(r.values, value{null: true}) }

// convert moves the raw bytes into the text.
func (r *record) convert() error {
	var n int
	if r.text, n = r.charset.AppendUTF8(r.text, r.raw); n < len(r.raw) {
		return fmt.Errorf("cannot convert the character that starts with byte %#02x from %s to UTF-8",
			r.raw[n], r.charset.Name())
	}
	r.raw = r.raw[:0]
	return nil
}
