package script

import (
	"strings"

	"pgarchfs/internal/sqltext"
)

// acceptCall skips the given keywords, a function of pg_catalog and its
// opening parenthesis, if all of them come next.
func acceptCall(lex *sqltext.Lexer, function string, before ...string) bool {
	start := lex.Pos
	if lex.Accept(before...) && (lex.Accept("pg_catalog", ".", function, "(") || lex.Accept(function, "(")) {
		return true
	}
	lex.Pos = start
	return false
}

// lastName reads a name that ends its statement.
func lastName(lex sqltext.Lexer) (string, bool) {
	name, ok := lex.Identifier(lex.Next())
	if !ok || !lex.Accept(";") {
		return "", false
	}
	return strings.Clone(name), true
}

// unquote returns the value of a string literal, in memory of its own.
func unquote(literal sqltext.Token, d sqltext.Dialect) string {
	return string(appendUnquoted(nil, literal, d))
}

// appendUnquoted undoes the quoting that pg_dump does: it doubles quotes, and
// backslashes where they escape.
func appendUnquoted(dst []byte, literal sqltext.Token, d sqltext.Dialect) []byte {
	body, escapes := literalBody(literal, d)
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c >= 0x80 && d.Width != nil:
			end := min(i+max(1, d.Width(body[i:])), len(body))
			dst, i = append(dst, body[i:end]...), end-1
		case i+1 < len(body) && (c == '\'' || c == '\\' && escapes && (body[i+1] == '\\' || body[i+1] == '\'')):
			i++
			dst = append(dst, body[i])
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// literalBody returns the text between a literal's quotes, and whether
// backslashes escape in it.
func literalBody(literal sqltext.Token, d sqltext.Dialect) (body string, escapes bool) {
	prefix, body, _ := strings.Cut(literal.Text[:len(literal.Text)-1], "'")
	return body, d.Escapes || strings.EqualFold(prefix, "E")
}
