package script

import (
	"cmp"
	"slices"
	"strings"

	"pgarchfs/internal/sqltext"
)

// spellings maps the flat form of names to the true one.
type spellings map[string]string

// add notes a name, unless an earlier one has the same flat form.
func (s spellings) add(name string) {
	if flat := flatten(name); s[flat] == "" {
		s[flat] = name
	}
}

// mentions are the names in the SQL of an entry. A statement names its own
// object before any other, so the first with a header's flat form is the true one.
type mentions struct {
	// schemas holds the first parts of qualified names, and objects all else.
	schemas, objects spellings
}

func (m mentions) addName(parts []string) {
	if len(parts) > 1 {
		m.schemas.add(parts[0])
		parts = parts[1:]
	}
	for _, part := range parts {
		m.objects.add(part)
	}
}

func mentionsOf(e *Entry, d sqltext.Dialect) mentions {
	m := mentions{spellings{}, spellings{}}
	var previous string
	for lex := d.Lex(e.Definition); ; {
		if parts := lex.Name(); parts != nil {
			m.addName(parts)
			continue
		}
		switch token := lex.Next(); {
		case token.Kind == sqltext.End:
			return m
		case token.Kind != sqltext.String:
		case e.Kind == "SEQUENCE SET":
			inner := d.Lex(unquote(token, d))
			m.addName(inner.Name())
		case previous == "'schemaname'":
			m.schemas.add(unquote(token, d))
			previous = ""
		case previous == "'relname'":
			m.objects.add(unquote(token, d))
			previous = ""
		default:
			previous = token.Text
		}
	}
}

func (m mentions) schema(flat string) string { return cmp.Or(m.schemas[flat], m.objects[flat]) }
func (m mentions) object(flat string) string { return cmp.Or(m.objects[flat], m.schemas[flat]) }

// maxName is the longest name in any encoding: 63 characters of four bytes.
const maxName = 63 * 4

// tag returns the true form of a flat tag, and whether the raw names in it are
// all mentioned.
func (m mentions) tag(flat string, d sqltext.Dialect) (string, bool) {
	if name := m.object(flat); name != "" {
		return name, true
	}
	if rest, ok := strings.CutPrefix(flat, "USER MAPPING "); ok {
		role, server, _ := strings.Cut(rest, " SERVER ")
		if m.object(role) != "" && m.object(server) != "" {
			return "USER MAPPING " + m.object(role) + " SERVER " + m.object(server), true
		}
	}
	for at := range min(len(flat), maxName+1) {
		switch first := m.object(flat[:at]); {
		case first == "":
		case (flat[at] == ' ' || flat[at] == '.') && m.object(flat[at+1:]) != "": // table and constraint or column
			return first + flat[at:at+1] + m.object(flat[at+1:]), true
		case flat[at] == '(': // function and argument types
			return first + m.respellSQL(flat[at:], d), true
		}
	}
	return m.respellSQL(flat, d), false
}

// respellSQL restores the quoted names in a flat piece of SQL.
func (m mentions) respellSQL(flat string, d sqltext.Dialect) string {
	sql := []byte(flat)
	lex := d.Lex(flat)
	for token := lex.Next(); token.Kind != sqltext.End; token = lex.Next() {
		if token.Kind != sqltext.QuotedName {
			continue
		}
		name, _ := d.Identifier(token)
		if name = m.object(name); strings.ContainsAny(name, "\r\n") {
			copy(sql[lex.Pos-len(token.Text):], sqltext.QuoteName(name))
		}
	}
	return string(sql)
}

// identify gives an entry the true schema, name and owner that its header
// stands for. The owner is already set if a statement named it.
func (s *scanner) identify(e *Entry, h header) {
	l := h[0]
	if len(h) > 1 || mayHideNames(e, l) || len(s.session.path) > 0 && s.session.path[0] == "-" {
		l = s.respell(e, h)
	} else if l.schema == "-" {
		l.schema = ""
	}
	if e.Name == "" {
		e.Kind, e.Name = l.kind, l.name
	}
	if !strings.HasPrefix(e.Kind, "pg_") {
		e.Kind = strings.ToUpper(e.Kind) // people write "Type: Constraint"
	}
	e.Schema = cmp.Or(e.Schema, l.schema)
	if table := tableOf(e, s.session.dialect); table != nil {
		// A header goes stale when the file is edited by hand; psql goes by the SQL.
		e.Schema = s.resolve(table, cmp.Or(e.Schema, defaultSchema)).schema
	}
	if e.Owner == "" {
		e.Owner = s.known.role(l.owner)
		if e.Owner == "-" && concerns(e.Kind, s.session.dialect.Lex(e.Definition), ownerlessKinds) {
			e.Owner = ""
		}
	}
}

// tableOf returns the name of the table whose schema an entry shares, or nil.
func tableOf(e *Entry, d sqltext.Dialect) []string {
	lex := d.Lex(e.Definition)
	switch e.Kind {
	case "CONSTRAINT", "FK CONSTRAINT", "DEFAULT":
		if !lex.Accept("ALTER", "TABLE") {
			return nil
		}
	case "INDEX", "TRIGGER":
		lex.SkipPast("ON")
	default:
		return nil
	}
	lex.Accept("ONLY")
	return lex.Name()
}

// mayHideNames is a quick test that spares most entries a second lexing.
func mayHideNames(e *Entry, l label) bool {
	if e.Kind == "STATISTICS DATA" {
		return l.schema == "-" || strings.Contains(l.schema+l.name, " ")
	}
	return strings.Contains(e.Definition, `"`) || strings.Contains(l.schema, " ")
}

// respell picks the label that fits the entry's SQL best and restores its names.
func (s *scanner) respell(e *Entry, h header) (best label) {
	m := mentionsOf(e, s.session.dialect)
	if len(s.session.path) > 0 {
		m.schemas.add(s.session.path[0])
	}
	bestScore := -1
	for _, l := range h {
		name, found := m.tag(l.name, s.session.dialect)
		schema := m.schema(l.schema)
		if schema == "-" && !inSchema(l.kind, s.session.dialect.Lex(e.Definition)) {
			schema = ""
		}
		_, knownRole := s.known.roles[l.owner]
		if score := count(found, schema != "" || l.schema == "-", knownRole || l.owner == "-"); score > bestScore {
			if l.schema != "-" {
				schema = cmp.Or(schema, l.schema)
			}
			best, bestScore = label{l.kind, schema, name, l.owner}, score
		}
	}
	return best
}

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

// Objects of these kinds have no owner, or no schema, in an archive.
var (
	ownerlessKinds  = []string{"EXTENSION", "CAST", "TRANSFORM", "ACCESS METHOD", "STATISTICS DATA"}
	schemalessKinds = []string{
		"SCHEMA", "EXTENSION", "CAST", "TRANSFORM", "ACCESS METHOD", "DATABASE", "DATABASE PROPERTIES",
		"EVENT TRIGGER", "FOREIGN DATA WRAPPER", "SERVER", "FOREIGN SERVER", "USER MAPPING", "LANGUAGE",
		"PROCEDURAL LANGUAGE", "PUBLICATION", "SUBSCRIPTION", "LARGE OBJECT", "BLOB", kindBlobMetadata,
	}
)

// concerns reports whether an entry is, or remarks on, an object of those kinds.
func concerns(kind string, definition sqltext.Lexer, kinds []string) bool {
	if kind != "COMMENT" && kind != "ACL" && kind != "SECURITY LABEL" {
		return slices.Contains(kinds, kind)
	}
	return definition.SkipPast("ON") &&
		slices.ContainsFunc(kinds, func(k string) bool { return definition.Accept(strings.Fields(k)...) })
}

// inSchema reports whether an entry that mentions "-" lives in a schema of that name.
func inSchema(kind string, definition sqltext.Lexer) bool {
	if kind == "DEFAULT ACL" {
		return definition.SkipPast("IN", "SCHEMA")
	}
	return !concerns(kind, definition, schemalessKinds)
}
