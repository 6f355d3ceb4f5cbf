package rows

import (
	"bytes"
	"cmp"
	"slices"
)

// A Checker counts the rows that are written to it, in pieces of any size, and
// checks that each is whole and has the right number of fields. If the columns
// are unknown, that is the number in the first row. It does not look at values.
//
// Its errors name the row and match stream.ErrCut. After one it keeps failing.
// That of an INSERT may come some writes later, at the latest from Close.
type Checker struct {
	checker interface {
		write(p []byte) error
		finish() error
		rows() int64
	}
	err error
}

// Check returns a Checker for the text that Convert would be given.
func Check(t Table) *Checker {
	if !t.Inserts {
		return &Checker{checker: &copyChecker{fields: len(stored(t.Columns))}}
	}
	c := &insertChecker{parser: insertParser{dialect: t.dialect()}, fields: len(t.Columns)}
	c.reader = c
	return &Checker{checker: c}
}

// Write checks the next piece of text.
func (c *Checker) Write(p []byte) (int, error) {
	if c.err == nil {
		c.err = c.checker.write(p)
	}
	if c.err != nil {
		return 0, c.err
	}
	return len(p), nil
}

// Close checks what is left, and that the last row is finished.
func (c *Checker) Close() error {
	if c.err == nil {
		c.err = c.checker.finish()
	}
	return c.err
}

// Rows returns the number of good rows. It is final after Close.
func (c *Checker) Rows() int64 { return c.checker.rows() }

// A copyChecker counts tabs, so it keeps no text however long a row is.
type copyChecker struct {
	fields int // 0 if unknown
	count  int64
	tabs   int  // in the current row so far
	begun  bool // whether the current row has any text
}

func (c *copyChecker) rows() int64 { return c.count }

func (c *copyChecker) write(p []byte) error {
	for len(p) > 0 {
		end := bytes.IndexByte(p, '\n')
		if end < 0 {
			c.tabs, c.begun = c.tabs+bytes.Count(p, []byte{'\t'}), true
			break
		}
		fields := c.tabs + bytes.Count(p[:end], []byte{'\t'}) + 1
		if c.fields == 0 {
			c.fields = fields
		}
		if fields != c.fields {
			return rowError(c.count, countError(fields, c.fields))
		}
		c.count++
		c.tabs, c.begun, p = 0, false, p[end+1:]
	}
	return nil
}

func (c *copyChecker) finish() error {
	if c.begun {
		return rowError(c.count, errUnfinished)
	}
	return nil
}

type insertChecker struct {
	input
	parser insertParser
	fields int // in a statement with no list of columns; 0 if unknown
}

func (c *insertChecker) rows() int64 { return c.parser.count }

func (c *insertChecker) write(p []byte) error {
	for piece := range slices.Chunk(p, pieceSize) {
		c.reserve(len(piece))
		c.pending = append(c.pending, piece...)
		if err := c.advance(); err != nil {
			return err
		}
	}
	return nil
}

func (c *insertChecker) read(text []byte, last bool) (used int, err error) {
	p := &c.parser
	return p.parse(text, last, func(int) error {
		want := len(p.head.columns)
		if p.head.columns == nil {
			c.fields = cmp.Or(c.fields, len(p.values))
			want = c.fields
		}
		if len(p.values) != want {
			return rowError(p.count, countError(len(p.values), want))
		}
		return nil
	})
}
