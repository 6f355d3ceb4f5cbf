package rows

import (
	"fmt"
	"strings"

	"pgarchfs/internal/sqltext"
)

// maxColumns is well above the 1,600 that a server allows a table.
const maxColumns = 1 << 14

var errTooWide = fmt.Errorf("more than %d columns", maxColumns)

// unexpected gives errUnfinished if more text could yet make t right.
func unexpected(t sqltext.Token, want string) error {
	if t.Kind == sqltext.End || t.Kind == sqltext.Unclosed {
		return errUnfinished
	}
	return fmt.Errorf("expected %s, found %s", want, excerpt(t.Text))
}

// expect reads the given keywords or symbols.
func expect(l *sqltext.Lexer, texts ...string) error {
	for _, text := range texts {
		if t := l.Next(); !t.Is(text) {
			return unexpected(t, text)
		}
	}
	return nil
}

// parseName reads the name of a table or type. The schema may be empty.
func parseName(l *sqltext.Lexer) (schema, name string, err error) {
	for more := true; more && err == nil; more = l.Accept(".") {
		schema = name
		name, err = parseIdentifier(l)
	}
	return schema, name, err
}

func parseIdentifier(l *sqltext.Lexer) (string, error) {
	t := l.Next()
	name, ok := l.Identifier(t)
	if !ok {
		return "", unexpected(t, "a name")
	}
	return name, nil
}

// parseList calls item for each item of a list whose opening parenthesis has
// been read, and reads the commas and the closing one.
func parseList(l *sqltext.Lexer, item func() error) error {
	for {
		if err := item(); err != nil {
			return err
		}
		if t := l.Next(); !endsItem(t) {
			return unexpected(t, "a comma or a closing parenthesis")
		} else if t.Text == ")" {
			return nil
		}
	}
}

func endsItem(t sqltext.Token) bool { return t.Text == "," || t.Text == ")" }

// parseColumnList returns names that do not point into the lexer's text.
func parseColumnList(l *sqltext.Lexer) (columns []Column, err error) {
	seen := map[string]bool{}
	err = parseList(l, func() error {
		name, err := parseIdentifier(l)
		switch {
		case err != nil:
			return err
		case seen[name]:
			return fmt.Errorf("column %q is listed twice", name)
		case len(columns) == maxColumns:
			return errTooWide
		}
		seen[name] = true
		columns = append(columns, Column{Name: strings.Clone(name)})
		return nil
	})
	return columns, err
}

// skipItem moves to the comma or parenthesis that ends an item of a list. It
// calls visit, if not nil, after each word that is outside brackets.
func skipItem(l *sqltext.Lexer, visit func(word sqltext.Token)) error {
	for depth := 0; ; {
		switch t := l.Next(); {
		case t.Kind == sqltext.End, t.Kind == sqltext.Unclosed, t.Kind == sqltext.Command, t.Text == ";":
			return unexpected(t, "a closing parenthesis")
		case depth == 0 && endsItem(t):
			l.Pos -= len(t.Text)
			return nil
		case t.Text == "(", t.Text == "[":
			depth++
		case t.Text == ")", t.Text == "]":
			depth--
		case depth == 0 && t.Kind == sqltext.Word && visit != nil:
			visit(t)
		}
	}
}
