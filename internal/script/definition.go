package script

import (
	"strings"

	"pgarchfs/internal/sqltext"
)

// A draft is an entry without data that is still being read. _printTocEntry in
// pg_dump prints it as
//
//	header "\n\n" definition "\n\n" [ownership "\n"] [access method "\n"]
//
// A definition ends in a newline of its own, so two blank lines close it, and
// what someone adds after them is not taken for a part of it.
type draft struct {
	// header is nil for a table that has none.
	header header
	entry  *Entry

	definition, ownership strings.Builder
	// defined is true once the definition is closed.
	defined bool
	// followed is true once the next header has begun.
	followed bool
	// hasStatement is true if the definition is more than comments.
	hasStatement bool
	// upgrade is true in the output of --binary-upgrade, which has blank lines
	// in pairs inside a definition.
	upgrade bool
	// gap is the white space after the last piece of the definition.
	gap    string
	hasGap bool
}

func (d *draft) isBlank() bool { return d != nil && !d.defined && d.definition.Len() == 0 }

func (d *draft) takeGap(gap string) {
	if d.defined || d.isBlank() || d.hasGap {
		return
	}
	d.gap, d.hasGap = strings.Clone(gap), true
	closing := 3
	if d.lacksNewline() {
		closing = 2
	}
	d.defined = strings.Count(gap, "\n") >= closing && !d.upgrade
}

// lacksNewline reports whether pg_dump leaves only one blank line after an
// entry of this kind.
func (d *draft) lacksNewline() bool {
	return d.entry.Kind == "ROW SECURITY" || d.entry.Kind == kindBlobMetadata
}

// endDefinition handles a bare "--" line, which closes a header or opens the next.
func (d *draft) endDefinition() {
	if d != nil && !d.isBlank() {
		d.defined, d.followed = true, true
	}
}

// extend adds a statement or comment to the definition, if that is open.
func (d *draft) extend(gap, text string) bool {
	if d == nil || d.defined {
		return false
	}
	if d.isBlank() {
		gap = strings.TrimPrefix(strings.TrimPrefix(gap, "\n"), "\n")
	}
	d.definition.WriteString(gap)
	d.definition.WriteString(text)
	d.hasGap = false
	isComment := strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*")
	d.hasStatement = d.hasStatement || !isComment
	d.upgrade = d.upgrade || isComment && strings.HasPrefix(text, "-- For binary upgrade")
	return true
}

// text returns the definition with the line end that belongs to it.
func (d *draft) text() string {
	text := d.definition.String()
	tail, closed := strings.CutSuffix(d.gap, "\n\n")
	switch {
	case text == "":
	case closed && d.hasGap && d.header != nil && (strings.HasSuffix(tail, "\n") || d.entry.Kind == "ROW SECURITY"):
		text += tail
	default:
		text += "\n"
	}
	return text
}

func (s *scanner) closeDraft() {
	d := s.draft
	if d == nil {
		return
	}
	s.draft = nil
	e := d.entry
	e.Definition, e.Ownership = d.text(), d.ownership.String()
	if d.header != nil {
		s.identify(e, d.header)
	}
	s.session.apply(e, s.part.dumpVersion)
	switch e.Kind {
	case kindTable:
		s.known.addTable(e)
	case kindBlobMetadata:
		e.Definition = listOIDs(e.Definition, s.session.dialect)
	case kindDatabase:
		if s.part.name == "" && !s.part.hasObjects && d.hasStatement {
			s.part.name = e.Name
		}
	}
}

// takeCreateTable names a table from its SQL, and starts an entry for one that
// has no header.
func (s *scanner) takeCreateTable(p *piece, lex sqltext.Lexer) bool {
	if !lex.Accept("TABLE") && !lex.Accept("UNLOGGED", "TABLE") {
		return false
	}
	lex.Accept("IF", "NOT", "EXISTS")
	parts := lex.Name()
	if parts == nil {
		return false
	}
	fallback, d := defaultSchema, s.draft
	if d != nil && !d.defined && d.entry.Name == "" && d.header.allows(kindTable) {
		if schema := d.header[0].schema; schema != "-" {
			fallback = schema
		}
	} else {
		s.closeDraft()
		d = &draft{entry: &Entry{}}
		s.draft = d
		s.add(d.entry)
	}
	table := s.resolve(parts, fallback)
	d.entry.Kind, d.entry.Schema, d.entry.Name = kindTable, table.schema, table.name
	// Lexing every column list again would double the time for a schema.
	if strings.Contains(p.text, "PARTITION") || strings.Contains(p.text, "partition") {
		d.entry.Partitioned = lex.SkipPast("PARTITION", "BY")
	}
	gap := p.gap
	if d.header == nil {
		gap = ""
	}
	d.extend(gap, withoutCommands(p.text, s.session.dialect))
	d.defined = d.header == nil
	return true
}

const defaultSchema = "public"

// takeAlter handles the statements that pg_restore makes from an entry's fields.
func (s *scanner) takeAlter(p *piece, lex sqltext.Lexer) bool {
	d := s.draft
	if d == nil || d.isBlank() || p.hasCommand || !d.isSubject(&lex) {
		return false
	}
	if d.defined && d.entry.Partitioned && lex.Accept("SET", "ACCESS", "METHOD") {
		method, ok := lastName(lex)
		d.entry.AccessMethod = method
		return ok
	}
	if !lex.SkipPast("OWNER", "TO") {
		return false
	}
	owner, ok := lastName(lex)
	if !ok || d.ownership.Len() > 0 && d.entry.Kind != kindBlobMetadata {
		return false
	}
	d.ownership.WriteString(p.text + "\n")
	d.entry.Owner, d.defined = owner, true
	s.known.addRole(owner)
	return true
}

// isSubject reports whether an ALTER statement is about the draft's object.
func (d *draft) isSubject(lex *sqltext.Lexer) bool {
	if d.entry.Kind == kindBlobMetadata || d.entry.Kind == "BLOB" {
		return lex.Accept("LARGE", "OBJECT")
	}
	if !lex.Accept("TABLE") {
		for _, l := range d.header {
			if lex.Accept(strings.Fields(l.kind)...) || l.kind == "PROCEDURAL LANGUAGE" && lex.Accept("LANGUAGE") {
				return true
			}
		}
		return false
	}
	// Old releases say TABLE for views and sequences too.
	parts := lex.Name()
	if parts == nil {
		return false
	}
	name := parts[len(parts)-1]
	for _, l := range d.header {
		if l.name == flatten(name) && l.kind != "ROW SECURITY" {
			return true
		}
	}
	return name == d.entry.Name
}
