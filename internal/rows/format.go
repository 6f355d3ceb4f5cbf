package rows

import (
	"errors"
	"slices"
)

// A Format is a way to spell rows. A *Format is a command-line flag's value.
type Format int

// The formats.
const (
	TSV   Format = iota // COPY text, as the dump holds it
	CSV                 // what COPY writes with (FORMAT csv, HEADER)
	JSONL               // an object per line, with strings and nulls for values
)

var formatNames = []string{TSV: "tsv", CSV: "csv", JSONL: "jsonl"}

// String returns the format's name, which is also its file extension.
func (f Format) String() string { return formatNames[f] }

// Set chooses the format by name.
func (f *Format) Set(name string) error {
	i := slices.Index(formatNames, name)
	if i < 0 {
		return errors.New("must be tsv, csv or jsonl")
	}
	*f = Format(i)
	return nil
}

// Type is what a flag's help shows for its value.
func (*Format) Type() string { return "tsv|csv|jsonl" }

// An encoder spells the rows of one table.
type encoder interface {
	appendHeader(dst []byte) []byte
	appendRecord(dst []byte, r *record) []byte
	// transcribe appends the row that starts at from and returns its length,
	// or appends nothing and returns 0 if the row is not a plain one. The table
	// has at least one column.
	transcribe(dst []byte, t *markedText, from int) (out []byte, n int)
}

// newEncoder takes the names of the columns as a record.
func (f Format) newEncoder(names *record) encoder {
	if f == JSONL {
		return newJSONEncoder(names)
	}
	return &csvEncoder{names: names}
}
