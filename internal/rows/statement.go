package rows

import (
	"errors"
	"fmt"
	"strings"

	"pgarchfs/internal/sqltext"
)

// An insertParser splits INSERT statements into rows. It goes a row at a time,
// so a statement may hold any number of them:
//
//	INSERT INTO name [(column, ...)] [OVERRIDING SYSTEM VALUE]   the head
//	{VALUES (value, ...), ... | DEFAULT VALUES} [ON CONFLICT DO NOTHING];
type insertParser struct {
	dialect sqltext.Dialect
	count   int64
	// head is that of the latest statement.
	head *head
	// inStatement is true after the comma between two rows.
	inStatement bool
	// values are those of the latest row. They point into the text.
	values []sqltext.Token
}

// A head is an INSERT statement up to and including the word VALUES.
type head struct {
	text  string
	table string
	// columns is nil if the statement has no list.
	columns []Column
	// defaults is true for DEFAULT VALUES, which is a row of no values.
	defaults bool
}

// expression is the kind given to a value that is more than one token. A
// negative number counts as one.
const expression = sqltext.Symbol

// parse calls visit after each whole row that text starts with, giving the
// place where the row ends. It is otherwise like rowReader.read.
func (p *insertParser) parse(text []byte, last bool, visit func(end int) error) (used int, err error) {
	l := p.dialect.Lex(view(text))
	for {
		if !p.inStatement && !skipToStatement(&l) {
			return len(text), nil
		}
		used = l.Pos
		if err := p.parseRow(&l); errors.Is(err, errUnfinished) && !last {
			return used, nil
		} else if err != nil {
			return used, rowError(p.count, err)
		}
		if err := visit(l.Pos); err != nil {
			return used, err
		}
		p.count++
	}
}

// skipToStatement passes comments and empty statements, and reports whether
// anything else follows.
func skipToStatement(l *sqltext.Lexer) bool {
	for {
		t := l.Next()
		if !t.Is(";") {
			l.Pos -= len(t.Text)
			return t.Kind != sqltext.End
		}
	}
}

// parseRow reads a row with the head before it, if any, and the comma or the
// end of the statement after it.
func (p *insertParser) parseRow(l *sqltext.Lexer) (err error) {
	if !p.inStatement {
		if err := p.advanceHead(l); err != nil {
			return err
		}
	}
	p.values = p.values[:0]
	if !p.head.defaults {
		if err := p.parseValues(l); err != nil {
			return err
		}
	}
	switch t := l.Next(); {
	case t.Text == "," && !p.head.defaults:
		p.inStatement = true
		return nil
	case t.Is("ON"):
		err = expect(l, "CONFLICT", "DO", "NOTHING", ";")
	case t.Text != ";":
		err = unexpected(t, "the end of the statement")
	}
	if err == nil {
		p.inStatement = false
	}
	return err
}

// advanceHead reads a head, which as a rule is the same as the one before.
func (p *insertParser) advanceHead(l *sqltext.Lexer) error {
	if p.head != nil {
		rest, same := strings.CutPrefix(l.Text[l.Pos:], p.head.text)
		if same && rest != "" && strings.IndexByte(" \n(;", rest[0]) >= 0 {
			l.Pos += len(p.head.text)
			return nil
		}
	}
	h, err := parseHead(l)
	if err != nil {
		return err
	}
	if p.head != nil && h.table != p.head.table {
		return fmt.Errorf("an INSERT into %q follows one into %q", h.table, p.head.table)
	}
	p.head = h
	return nil
}

// parseHead returns a head that does not point into the lexer's text.
func parseHead(l *sqltext.Lexer) (*head, error) {
	start := l.Pos
	if err := expect(l, "INSERT", "INTO"); err != nil {
		return nil, err
	}
	_, table, err := parseName(l)
	if err != nil {
		return nil, err
	}
	h := &head{table: strings.Clone(table)}
	if l.Accept("(") {
		if h.columns, err = parseColumnList(l); err != nil {
			return nil, err
		}
	}
	if l.Accept("OVERRIDING") {
		if err := expect(l, "SYSTEM", "VALUE"); err != nil {
			return nil, err
		}
	}
	if h.defaults = l.Accept("DEFAULT"); h.defaults {
		h.columns = []Column{}
	}
	if err := expect(l, "VALUES"); err != nil {
		return nil, err
	}
	h.text = strings.Clone(l.Text[start:l.Pos])
	return h, nil
}

func (p *insertParser) parseValues(l *sqltext.Lexer) error {
	if err := expect(l, "("); err != nil {
		return err
	}
	return parseList(l, func() error {
		if len(p.values) == maxColumns {
			return errTooWide
		}
		v, err := parseValue(l)
		p.values = append(p.values, v)
		return err
	})
}

func parseValue(l *sqltext.Lexer) (sqltext.Token, error) {
	v := l.Next()
	if endsItem(v) {
		return v, unexpected(v, "a value")
	}
	start := l.Pos - len(v.Text)
	if v.Text == "-" {
		if t := l.Next(); t.Kind == sqltext.Number && l.Pos == start+1+len(t.Text) {
			v = sqltext.Token{Kind: sqltext.Number, Text: l.Text[start:l.Pos]}
		}
	}
	// pg_dump puts the comma or parenthesis right after the value.
	if rest := l.Text[l.Pos:]; v.Kind != sqltext.Symbol && rest != "" && (rest[0] == ',' || rest[0] == ')') {
		return v, nil
	}
	if ahead := *l; v.Kind != sqltext.Symbol && endsItem(ahead.Next()) {
		return v, nil
	}
	l.Pos = start
	err := skipItem(l, nil)
	return sqltext.Token{Kind: expression, Text: l.Text[start:l.Pos]}, err
}
