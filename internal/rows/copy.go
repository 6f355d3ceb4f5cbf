package rows

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"pgarchfs/internal/sqltext"
)

// A copyReader converts COPY text.
type copyReader struct {
	*conversion
	dialect sqltext.Dialect
	columns []Column
	count   int64
	marked  markedText
	line    []byte // a row converted to UTF-8
}

func newCopyReader(c *conversion, start position) (*copyReader, error) {
	r := &copyReader{conversion: c, dialect: c.table.dialect(), columns: stored(c.table.Columns), count: start.rows}
	return r, c.begin(r.columns)
}

func (r *copyReader) rows() int64 { return r.count }

func (r *copyReader) read(text []byte, last bool) (used int, err error) {
	if last && len(text) > 0 {
		return 0, rowError(r.count, errUnfinished)
	}
	ready := len(r.columns) > 0 && r.table.Charset.IsUTF8() && utf8.Valid(text)
	if ready {
		r.marked.reset(text)
	}
	for used < len(text) {
		if r.full() {
			if err := r.flushAt(position{offset: r.in.offset + int64(used), rows: r.count}); err != nil {
				return used, err
			}
		}
		n := 0
		if ready {
			r.out, n = r.encoder.transcribe(r.out, &r.marked, used)
		}
		if n == 0 {
			n = bytes.IndexByte(text[used:], '\n') + 1
			if err := r.convertLine(text[used : used+n]); err != nil {
				return used, rowError(r.count, err)
			}
		}
		used += n
		r.count++
	}
	return used, nil
}

// convertLine handles any row. One that only needs converting to UTF-8 first
// can still be transcribed.
func (r *copyReader) convertLine(line []byte) error {
	if len(r.columns) > 0 && !r.table.Charset.IsUTF8() {
		var n int
		if r.line, n = r.table.Charset.AppendUTF8(r.line[:0], line); n == len(line) {
			r.line = slices.Grow(r.line, stride)
			r.marked.reset(r.line)
			if r.out, n = r.encoder.transcribe(r.out, &r.marked, 0); n > 0 {
				return nil
			}
		}
	}
	if err := r.decode(view(line[:len(line)-1])); err != nil {
		return err
	}
	r.out = r.encoder.appendRecord(r.out, &r.record)
	return nil
}

// decode reads a row into the record. It follows CopyReadAttributesText in
// src/backend/commands/copyfromparse.c.
func (r *copyReader) decode(line string) (err error) {
	if len(r.columns) == 0 && line != "" {
		return errUnnamed
	}
	if strings.Contains(line, "\r") {
		return errors.New("found a carriage return that is not escaped")
	}
	r.record.reset()
	for i, column := range r.columns {
		if i > 0 {
			if line == "" {
				return countError(i, len(r.columns))
			}
			line = line[1:]
		}
		if line, err = r.decodeField(line); err != nil {
			return columnError(column, err)
		}
	}
	if line != "" {
		return countError(len(r.columns)+strings.Count(line, "\t"), len(r.columns))
	}
	return nil
}

// decodeField adds the first field of s, and returns s from the tab after it.
func (r *copyReader) decodeField(s string) (rest string, err error) {
	if s == `\N` || strings.HasPrefix(s, "\\N\t") {
		r.record.addNull()
		return s[len(`\N`):], nil
	}
	for {
		n := plainLen(s, '\t', r.dialect)
		r.record.add(s[:n])
		if s = s[n:]; s == "" || s[0] == '\t' {
			return s, r.record.endValue()
		}
		if strings.HasPrefix(s, endMarker) {
			return "", errors.New(`found \., which marks the end of the data`)
		}
		if s, err = r.record.addEscape(s[1:], r.dialect); err != nil {
			return "", err
		}
	}
}
