package rows

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pgarchfs/internal/sqltext"
)

// An insertReader converts INSERT statements. The first one decides the
// columns of the output, as the list of a COPY statement would.
type insertReader struct {
	*conversion
	parser insertParser
	// generated holds the names of the table's generated columns.
	generated map[string]bool

	first   *head
	columns []Column

	// Under the current head a row has width values, and that of columns[i]
	// is at places[i].
	current *head
	width   int
	places  []int
}

func newInsertReader(c *conversion, start position) (*insertReader, error) {
	r := &insertReader{
		conversion: c,
		parser:     insertParser{dialect: c.table.dialect(), count: start.rows, inStatement: start.inStatement},
		generated:  map[string]bool{},
	}
	for _, column := range c.table.Columns {
		r.generated[column.Name] = column.Generated
	}
	if start == (position{}) {
		return r, nil
	}
	l := r.parser.dialect.Lex(start.head)
	if err := r.parser.advanceHead(&l); err != nil {
		return nil, errCheckpoint
	}
	return r, r.adopt(r.parser.head)
}

func (r *insertReader) rows() int64 { return r.parser.count }

func (r *insertReader) read(text []byte, last bool) (used int, err error) {
	p := &r.parser
	used, err = p.parse(text, last, func(end int) error {
		if err := r.decode(); err != nil {
			return rowError(p.count, err)
		}
		r.out = r.encoder.appendRecord(r.out, &r.record)
		switch {
		case !r.full():
			return nil
		case p.inStatement && p.head.text != r.first.text:
			return r.flush()
		}
		return r.flushAt(position{
			offset: r.in.offset + int64(end), rows: p.count + 1, head: r.first.text, inStatement: p.inStatement,
		})
	})
	if last && err == nil && r.first == nil && r.table.Columns != nil {
		return used, r.begin(stored(r.table.Columns)) // An empty table still has a header.
	}
	return used, err
}

// adopt works out where the rows under h have each column's value.
func (r *insertReader) adopt(h *head) error {
	given := h.columns
	if given == nil {
		given = r.table.Columns
	}
	if given == nil {
		return errUnnamed
	}
	if h.defaults && len(stored(r.table.Columns)) > 0 {
		return errDefault
	}
	places := map[string]int{}
	for i, column := range given {
		if !r.generated[column.Name] {
			places[column.Name] = i
		}
	}
	if r.first == nil {
		r.first = h
		r.columns = slices.DeleteFunc(slices.Clone(given), func(c Column) bool { return r.generated[c.Name] })
		if err := r.begin(r.columns); err != nil {
			return err
		}
	}
	r.current, r.width, r.places = h, len(given), r.places[:0]
	for _, column := range r.columns {
		if place, ok := places[column.Name]; ok {
			r.places = append(r.places, place)
		}
	}
	if len(r.places) != len(r.columns) || len(r.places) != len(places) {
		return errors.New("the INSERT fills other columns than the first one does")
	}
	return nil
}

// decode reads the parser's latest row into the record.
func (r *insertReader) decode() error {
	if r.parser.head != r.current {
		if err := r.adopt(r.parser.head); err != nil {
			return err
		}
	}
	if len(r.parser.values) != r.width {
		return countError(len(r.parser.values), r.width)
	}
	r.record.reset()
	for i, place := range r.places {
		if err := r.decodeValue(r.parser.values[place]); err != nil {
			return columnError(r.columns[i], err)
		}
	}
	return nil
}

var errDefault = errors.New("only a server can tell the value of DEFAULT")

// decodeValue undoes dumpTableData_insert in src/bin/pg_dump/pg_dump.c.
func (r *insertReader) decodeValue(v sqltext.Token) (err error) {
	d, text := r.parser.dialect, v.Text
	switch {
	case v.Kind == sqltext.Number && strings.Count(text, ".") <= 1:
		r.record.add(text)
	case v.Kind == sqltext.String && text[0] == '\'':
		err = r.record.addString(text[1:len(text)-1], d)
	case v.Kind == sqltext.String && lower(text[0]) == 'e':
		d.Escapes = true
		err = r.record.addString(text[2:len(text)-1], d)
	case v.Kind == sqltext.String && lower(text[0]) == 'b' && strings.Trim(text[2:len(text)-1], "01") == "":
		r.record.add(text[2 : len(text)-1])
	case v.Kind == sqltext.DollarString:
		tag := strings.IndexByte(text[1:], '$') + 2
		r.record.add(text[tag : len(text)-tag])
	case v.Is("NULL"):
		r.record.addNull()
		return nil
	case v.Is("true"):
		r.record.add("t")
	case v.Is("false"):
		r.record.add("f")
	case v.Is("DEFAULT"):
		err = errDefault
	default:
		err = fmt.Errorf("only a server can tell the value of %s", excerpt(text))
	}
	if err != nil {
		return err
	}
	return r.record.endValue()
}
