package sqltext

import (
	"slices"
	"strings"
)

// Name reads a name that may be qualified, such as s."T".c, and returns its
// parts without quotes. It returns nil and stays put if no name comes next.
func (l *Lexer) Name() []string {
	var parts []string
	for start := l.Pos; len(parts) == 0 || l.Accept("."); start = l.Pos {
		part, ok := l.Identifier(l.Next())
		if !ok {
			l.Pos = start
			break
		}
		parts = append(parts, part)
	}
	return parts
}

// Identifier returns the name that t stands for, if it can be a name.
func (d Dialect) Identifier(t Token) (string, bool) {
	switch t.Kind {
	case QuotedName:
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], `""`, `"`), true
	case Word:
		return d.foldCase(t.Text), true
	default:
		return "", false
	}
}

// foldCase lowers ASCII letters only, as the server does.
func (d Dialect) foldCase(word string) string {
	var folded []byte
	for i := 0; i < len(word); i += d.step(word[i:]) {
		if c := word[i]; c >= 'A' && c <= 'Z' {
			if folded == nil {
				folded = []byte(word)
			}
			folded[i] = c | 0x20
		}
	}
	if folded == nil {
		return word
	}
	return string(folded)
}

// QuoteName spells a name for SQL, with quotes only where pg_dump's fmtId
// would put them.
func QuoteName(name string) string {
	if isBare(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Qualify spells schema.name for SQL, or just name if schema is empty.
func Qualify(schema, name string) string {
	if schema == "" {
		return QuoteName(name)
	}
	return QuoteName(schema) + "." + QuoteName(name)
}

func isBare(name string) bool {
	for i, c := range []byte(name) {
		if c != '_' && (c < 'a' || c > 'z') && (i == 0 || classes[c] != digit) {
			return false
		}
	}
	_, reserved := slices.BinarySearch(keywords, name)
	return name != "" && !reserved
}
