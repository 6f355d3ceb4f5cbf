package restore

import (
	"fmt"
	"slices"
	"strings"

	"pgarchfs/archive"
	"pgarchfs/internal/sqltext"
	"pgarchfs/internal/tables"
)

// Needs returns the entries outside the plan that its script refers to, and so
// needs to be in the database already: types, functions, referenced tables.
func (p *Plan) Needs() (needs []*archive.Entry) {
	planned, names, ids := map[*archive.Entry]bool{}, map[tables.Name]bool{}, map[int]bool{}
	for _, e := range p.Entries {
		planned[e] = true
		p.collectNames(e.Definition+e.Copy, e, names)
		for _, id := range e.Dependencies {
			ids[id] = true // only these lead to extensions
		}
	}
	for _, e := range p.set.Database.Entries {
		name := tables.NameOf(e)
		switch e.Kind {
		case "FUNCTION", "AGGREGATE":
			name.Name, _, _ = strings.Cut(name.Name, "(")
		case "TABLE", "VIEW", "MATERIALIZED VIEW", "FOREIGN TABLE", "SEQUENCE", "TYPE", "DOMAIN", "COLLATION",
			"OPERATOR CLASS", "TEXT SEARCH CONFIGURATION", "EXTENSION", "ACCESS METHOD":
		default:
			continue
		}
		if !planned[e] && (names[name] || ids[e.ID]) {
			needs = append(needs, e)
		}
	}
	return needs
}

// Caveats tells what a user might expect of the script, and will not get.
func (p *Plan) Caveats() (caveats []string) {
	note := func(format string, e *archive.Entry) {
		if text := fmt.Sprintf(format, e.FullName()); !slices.Contains(caveats, text) {
			caveats = append(caveats, text)
		}
	}
	s, partitions := p.set, p.set.Partitions()
	planned := func(name tables.Name) bool { return p.tables[s.Find(name)] }
	for _, e := range s.Database.Entries {
		t := s.Find(tables.NameOf(e))
		switch {
		case e.Kind == "TABLE" && p.tables[t] && len(t.Data) == 0 && len(partitions[t]) == 0:
			note("the dump has no rows for %s", e)
		case e.HasRows() && p.tables[t] && t.Definition == nil:
			note("the dump has no definition of %s: the table must exist, and only sequences named TABLE_COLUMN_seq are set", e)
		case !p.tables[t] && slices.ContainsFunc(s.Parents(e), planned):
			note("%s is a child table or a foreign partition of these tables, and is not in the script", e)
		case e.Kind == "PUBLICATION TABLE" && p.tables[s.Published(e)]:
			note("the script adds no table to a publication, as the dump does with %s", e)
		}
	}
	for _, e := range p.Entries {
		if e.Tablespace() != "" {
			note("%s needs the tablespace that it was in", e)
		}
	}
	if p.hasLooseStatements() {
		caveats = append(caveats, "statements outside pg_dump's entries name these tables, and are not in the script; see _dump/schema.sql")
	}
	return caveats
}

func (p *Plan) hasLooseStatements() bool {
	names := map[tables.Name]bool{}
	for _, e := range p.set.Database.Entries {
		if e.Kind == archive.KindStatements {
			p.collectNames(disarm(e.Definition, p.set.Dialect, isCleaning), e, names)
		}
	}
	for t := range p.tables {
		if names[t.Name] || names[tables.Name{Name: t.Name.Name}] {
			return true
		}
	}
	return false
}

// collectNames adds the names in sql that may be of other objects.
func (p *Plan) collectNames(sql string, e *archive.Entry, names map[tables.Name]bool) {
	// Only people and old dumps, which set a search path, leave out the schema.
	unqualified := e.Kind == archive.KindStatements || slices.ContainsFunc(e.Settings(), func(s string) bool { return strings.HasPrefix(s, "SET search_path") })
	for lexer := p.set.Dialect.Lex(sql); ; {
		switch parts := lexer.Name(); {
		case len(parts) > 1:
			names[tables.Name{Schema: parts[0], Name: parts[1]}] = true
		case len(parts) == 1:
			if unqualified {
				names[tables.Name{Schema: e.Schema, Name: parts[0]}] = true
			}
		default:
			t := lexer.Next()
			if t.Kind == sqltext.End {
				return
			}
			if t.Kind == sqltext.String && lexer.Accept(":", ":", "regclass") {
				p.collectNames(strings.ReplaceAll(strings.Trim(t.Text, "'"), "''", "'"), e, names)
			}
		}
	}
}
