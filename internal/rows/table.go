// Package rows reads a table's rows as a dump holds them, in COPY text or as
// INSERT statements, to check them or to convert them to CSV or JSON lines.
//
// A conversion has two halves. A reader decodes each row into a record of
// UTF-8 values, and an encoder spells the record. The COPY rows that pg_dump
// writes take a short cut: the encoder transcribes them in one pass, and leaves
// whatever is unusual or wrong to the long way.
package rows

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"pgarchfs/internal/charset"
	"pgarchfs/internal/sqltext"
	"pgarchfs/internal/stream"
)

// A Table says how to read a table's rows.
type Table struct {
	// Columns come from CopyColumns or DeclaredColumns. They are nil if the
	// dump does not tell. An INSERT's own list of columns outranks them.
	Columns []Column
	// Inserts is true if the rows are INSERT statements and not COPY text.
	Inserts bool
	Charset *charset.Charset
	// Escapes is true when standard_conforming_strings is off.
	Escapes bool
}

// A Column is a column of a table.
type Column struct {
	// Name is unquoted, and in the dump's encoding.
	Name string
	// Generated is true for a computed column, whose values no dump holds.
	Generated bool
}

func (t Table) dialect() sqltext.Dialect { return t.Charset.Dialect(t.Escapes) }

// stored returns the columns whose values a dump holds.
func stored(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return c.Generated })
}

var (
	errUnfinished = errors.New("the data ends before the row does")
	errUnnamed    = errors.New("the dump does not name the table's columns")
)

// rowError blames the row that follows the given number of good ones.
func rowError(good int64, cause error) error {
	return stream.Cutf("row %d: %w", good+1, cause)
}

func columnError(c Column, cause error) error {
	return fmt.Errorf("column %q: %w", c.Name, cause)
}

func countError(got, want int) error {
	return fmt.Errorf("expected %s, found %d", english.Plural(want, "field", ""), got)
}
