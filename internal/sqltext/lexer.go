// Package sqltext reads and writes pieces of SQL as PostgreSQL spells them.
// The lexer follows src/fe_utils/psqlscan.l in all that decides where a token
// ends, since text inside a literal or a comment must never be taken for SQL.
package sqltext

import "strings"

// A Dialect holds the session settings that change how SQL is read.
// The zero Dialect is UTF-8 with standard_conforming_strings on.
type Dialect struct {
	// Escapes is true when standard_conforming_strings is off, so that a
	// backslash escapes in every string literal.
	Escapes bool
	// Width gives the length of the character that a text starts with. It is
	// nil unless a later byte of a character can look like ASCII, as in SJIS.
	Width func(text string) int
}

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	End          Kind = iota // no text is left
	Word                     // a keyword or a bare name
	QuotedName               // "name"
	String                   // 'text', E'text', B'01', X'1F' or N'text'
	DollarString             // $tag$text$tag$
	Number                   // 12, 1.5e-3; never with its sign
	Comment                  // -- to the end of the line, or /* */
	Command                  // a psql command: a backslash and the rest of its line
	Symbol                   // any other single byte
	Unclosed                 // a literal, name or comment that the text ends in
)

// A Token is a piece of the text, with its quotes. It never holds the newline
// that ends a comment or a command.
type Token struct {
	Kind Kind
	Text string
}

// Is reports whether t is the given keyword, in any case, or symbol.
func (t Token) Is(text string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && len(t.Text) == len(text) && strings.EqualFold(t.Text, text)
}

// A Lexer splits Text into tokens. A copy of a Lexer is a bookmark.
type Lexer struct {
	Dialect
	Text string
	// Pos is where the last token ended.
	Pos int
}

// Lex returns a lexer at the start of text.
func (d Dialect) Lex(text string) Lexer { return Lexer{Dialect: d, Text: text} }

// Next returns the next token that is not a comment.
func (l *Lexer) Next() Token {
	for {
		if t := l.Scan(); t.Kind != Comment {
			return t
		}
	}
}

// Accept skips the given keywords or symbols if all of them come next.
func (l *Lexer) Accept(texts ...string) bool {
	start := l.Pos
	for _, text := range texts {
		if !l.Next().Is(text) {
			l.Pos = start
			return false
		}
	}
	return true
}

// SkipPast moves past the first run of the given keywords outside parentheses,
// and reports whether there was one.
func (l *Lexer) SkipPast(first string, rest ...string) bool {
	for depth := 0; ; {
		switch t := l.Next(); {
		case t.Kind == End:
			return false
		case depth == 0 && t.Is(first) && l.Accept(rest...):
			return true
		case t.Text == "(":
			depth++
		case t.Text == ")":
			depth--
		}
	}
}

// Scan returns the next token, comments included.
func (l *Lexer) Scan() Token {
	for l.Pos < len(l.Text) && classes[l.Text[l.Pos]] == space {
		l.Pos++
	}
	if l.Pos == len(l.Text) {
		return Token{}
	}
	rest := l.Text[l.Pos:]
	kind, n := l.measure(rest)
	if n < 0 {
		kind, n = Unclosed, len(rest)
	}
	l.Pos += n
	return Token{kind, rest[:n]}
}

// measure gives the kind and length of the token that s starts with.
// The length is negative if s ends inside the token's quotes.
func (d Dialect) measure(s string) (Kind, int) {
	switch c := s[0]; {
	case classes[c] == letter:
		if len(s) > 1 && s[1] == '\'' {
			switch c | 0x20 {
			case 'e':
				return String, d.quotedLen(s, 1, true)
			case 'n':
				return String, d.quotedLen(s, 1, d.Escapes)
			case 'b', 'x':
				return String, d.quotedLen(s, 1, false)
			}
		}
		return Word, d.wordLen(s, dollar)
	case classes[c] == digit, c == '.' && len(s) > 1 && classes[s[1]] == digit:
		return Number, numberLen(s)
	case c == '\'':
		return String, d.quotedLen(s, 0, d.Escapes)
	case c == '"':
		return QuotedName, d.quotedLen(s, 0, false)
	case c == '$':
		return d.measureDollar(s)
	case c == '\\':
		return Command, lineLen(s, "\n")
	case strings.HasPrefix(s, "--"):
		return Comment, lineLen(s, "\r\n")
	case strings.HasPrefix(s, "/*"):
		return Comment, blockCommentLen(s)
	}
	return Symbol, 1
}

// step gives the length of the character at the start of s.
func (d Dialect) step(s string) int {
	if d.Width == nil || s[0] < 0x80 {
		return 1
	}
	return max(1, min(d.Width(s), len(s)))
}

// wordLen gives the length of the leading run of classes from letter to last.
func (d Dialect) wordLen(s string, last class) int {
	n := 0
	for n < len(s) && classes[s[n]] >= letter && classes[s[n]] <= last {
		n += d.step(s[n:])
	}
	return n
}

// quotedLen gives the end of the quoted text that opens at s[open]. No
// encoding has a quote as a later byte, so only escapes need whole characters.
func (d Dialect) quotedLen(s string, open int, escapes bool) int {
	quote := s[open]
	for n := open + 1; n < len(s); {
		if !escapes {
			next := strings.IndexByte(s[n:], quote)
			if next < 0 {
				break
			}
			n += next
		}
		switch {
		case s[n] == quote && (n+1 == len(s) || s[n+1] != quote):
			return n + 1
		case s[n] == quote:
			n += 2
		case s[n] == '\\' && n+1 < len(s):
			n += 1 + d.step(s[n+1:])
		default:
			n += d.step(s[n:])
		}
	}
	return -1
}

func (d Dialect) measureDollar(s string) (Kind, int) {
	end := 1
	if len(s) > 1 && classes[s[1]] == letter {
		end += d.wordLen(s[1:], digit)
	}
	if end == len(s) || s[end] != '$' {
		return Symbol, 1
	}
	tag := s[:end+1]
	body := strings.Index(s[len(tag):], tag)
	if body < 0 {
		return DollarString, -1
	}
	return DollarString, body + 2*len(tag)
}

func numberLen(s string) int {
	n := 0
	for n < len(s) && (classes[s[n]] == digit || s[n] == '.') {
		n++
	}
	if n+1 >= len(s) || s[n]|0x20 != 'e' {
		return n
	}
	exponent := n + 1
	if s[exponent] == '+' || s[exponent] == '-' {
		exponent++
	}
	for ; exponent < len(s) && classes[s[exponent]] == digit; exponent++ {
		n = exponent + 1
	}
	return n
}

func lineLen(s, ends string) int {
	if n := strings.IndexAny(s, ends); n >= 0 {
		return n
	}
	return len(s)
}

func blockCommentLen(s string) int {
	depth := 0
	for n := 0; n+1 < len(s); n++ {
		switch s[n : n+2] {
		case "/*":
			depth++
			n++
		case "*/":
			n++
			if depth--; depth == 0 {
				return n + 1
			}
		}
	}
	return -1
}

type class uint8

const (
	other class = iota
	space
	letter
	digit
	dollar
)

var classes = func() (table [256]class) {
	for c := range table {
		switch {
		case c >= 0x80, c == '_', c|0x20 >= 'a' && c|0x20 <= 'z':
			table[c] = letter
		case c >= '0' && c <= '9':
			table[c] = digit
		case c == '$':
			table[c] = dollar
		case c == ' ', c >= '\t' && c <= '\r':
			table[c] = space
		}
	}
	return table
}()
