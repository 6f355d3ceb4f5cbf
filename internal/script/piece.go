package script

import (
	"strings"

	"pgarchfs/internal/sqltext"
)

type pieceKind uint8

const (
	endOfText pieceKind = iota
	statement           // with its semicolon
	comment
	command // of psql
	noise   // a line that another program wrote
	half    // a statement or comment that the text ends in
)

// A piece is what psql takes from a script in one step. Its strings point into
// the window.
type piece struct {
	kind pieceKind
	// gap is the white space before text, which starts at offset.
	gap, text string
	offset    int64
	// last is true if the text ends with this piece, which may thus be cut.
	last bool
	// tuples counts the members of lists like (...), (...) outside parentheses.
	tuples int64
	// hasCommand is true if a psql command stands inside a statement.
	hasCommand bool
}

func (p *piece) end() int64 { return p.offset + int64(len(p.text)) }

// next consumes a piece. If wary, a line that does not start like SQL is noise.
func (w *window) next(p *piece, d sqltext.Dialect, wary bool) error {
	for {
		text := w.text()
		start := 0
		for start < len(text) && isSpace(text[start]) {
			start++
		}
		*p = piece{gap: text[:start], offset: w.offset() + int64(start)}
		p.measure(text[start:], d, wary)
		end := start + len(p.text)
		if p.last = end == len(text); !p.last || w.eof {
			w.pos += end
			return nil
		}
		if err := w.fill(); err != nil {
			return err
		}
	}
}

// measure finds the piece that text starts with.
func (p *piece) measure(text string, d sqltext.Dialect, wary bool) {
	switch {
	case text == "":
	case text[0] == '\\', strings.HasPrefix(text, "--"), strings.HasPrefix(text, "/*"):
		lex := d.Lex(text)
		token := lex.Scan()
		p.text = token.Text
		switch token.Kind {
		case sqltext.Comment:
			p.kind = comment
		case sqltext.Command:
			p.kind = command
		default:
			p.kind = half
		}
	case strings.HasPrefix(text, "pg_dump: "), wary && !startsWithVerb(text):
		p.kind, p.text = noise, strings.TrimSuffix(text[:lineLength(text)], "\n")
	default:
		p.measureStatement(text, d)
	}
}

// notable marks the bytes that can end a statement, nest it, or be part of a
// token that hides such bytes.
var notable = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= 0x80 || strings.IndexByte(`;()'"$-/\`, byte(c)) >= 0
	}
	return table
}()

// measureStatement finds the semicolon at which psql would send a statement.
// INSERT data is mostly numbers and commas, so it skips to each notable byte
// and leaves only that token to the lexer.
func (p *piece) measureStatement(text string, d sqltext.Dialect) {
	p.kind, p.text, p.tuples = half, text, 1
	lex := d.Lex(text)
	depth := 0
	if text[0]|0x20 == 'c' {
		skipAtomicBody(&lex)
	}
	for at := lex.Pos; at < len(text); at++ {
		if !notable[text[at]] {
			continue
		}
		switch text[at] {
		case ';':
			if depth == 0 {
				p.kind, p.text = statement, text[:at+1]
				return
			}
		case '(':
			depth++
		case ')':
			depth = max(0, depth-1)
			if depth == 0 && !strings.HasPrefix(text[at:], ");") {
				if lex.Pos = at + 1; lex.Accept(",", "(") {
					p.tuples++
				}
			}
		default:
			// The byte may belong to a token that began earlier: E'', or a$b.
			start := at
			for start > lex.Pos && isWordByte(text[start-1]) {
				start--
			}
			for lex.Pos = start; lex.Pos <= at; {
				token := lex.Scan()
				if token.Kind != sqltext.Command {
					continue
				}
				if p.hasCommand = true; sendsQuery(token.Text) {
					p.kind, p.text = statement, text[:lex.Pos]
					return
				}
			}
			at = lex.Pos - 1
		}
	}
}

// skipAtomicBody moves past the BEGIN ATOMIC ... END of a routine, whose
// semicolons are bare. It stays put in any other statement.
func skipAtomicBody(lex *sqltext.Lexer) {
	ahead := *lex
	if !ahead.Accept("CREATE") {
		return
	}
	ahead.Accept("OR", "REPLACE")
	if !ahead.Accept("FUNCTION") && !ahead.Accept("PROCEDURE") {
		return
	}
	for depth := 0; ; {
		switch token := ahead.Next(); {
		case depth == 0 && (token.Kind == sqltext.End || token.Kind == sqltext.Command || token.Is(";")):
			return
		case token.Kind == sqltext.End, depth == 1 && token.Is("END"):
			lex.Pos = ahead.Pos
			return
		case depth == 0 && token.Is("BEGIN") && ahead.Accept("ATOMIC"), depth > 0 && token.Is("CASE"):
			depth++
		case depth > 0 && token.Is("END"):
			depth--
		}
	}
}

// sendsQuery reports whether a psql command stands in for a semicolon.
func sendsQuery(command string) bool {
	switch name, _ := splitCommand(command); name {
	case `\g`, `\gx`, `\gset`, `\gexec`:
		return true
	}
	return false
}

func splitCommand(command string) (name, arguments string) {
	if at := strings.IndexAny(command, " \t\r"); at >= 0 {
		return command[:at], strings.TrimSpace(command[at:])
	}
	return command, ""
}

// withoutCommands turns the psql commands inside a statement into comments.
func withoutCommands(text string, d sqltext.Dialect) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	lex, done := d.Lex(text), 0
	for token := lex.Next(); token.Kind != sqltext.End; token = lex.Next() {
		if token.Kind != sqltext.Command {
			continue
		}
		// The space keeps a minus sign before it from joining the comment.
		out.WriteString(text[done:lex.Pos-len(token.Text)] + " " + sqltext.CommentOut(token.Text))
		if done = lex.Pos; done == len(text) {
			out.WriteString(";")
		}
	}
	return out.String() + text[done:]
}

// verbs are the words that SQL statements start with.
var verbs = setOf(strings.Fields(`ABORT ALTER ANALYZE BEGIN CALL CHECKPOINT CLOSE CLUSTER COMMENT
	COMMIT COPY CREATE DEALLOCATE DECLARE DELETE DISCARD DO DROP END EXECUTE EXPLAIN FETCH GRANT IMPORT
	INSERT LISTEN LOAD LOCK MERGE MOVE NOTIFY PREPARE REASSIGN REFRESH REINDEX RELEASE RESET REVOKE
	ROLLBACK SAVEPOINT SECURITY SELECT SET SHOW START TABLE TRUNCATE UNLISTEN UPDATE VACUUM VALUES WITH`)...)

func startsWithVerb(text string) bool {
	n := 0
	for n < len(text) && isWordByte(text[n]) {
		n++
	}
	return verbs[strings.ToUpper(text[:n])]
}

func setOf(members ...string) map[string]bool {
	set := make(map[string]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}

// lineLength gives the length of the first line with its newline.
func lineLength(text string) int {
	if at := strings.IndexByte(text, '\n'); at >= 0 {
		return at + 1
	}
	return len(text)
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
