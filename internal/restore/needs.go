package restore

import (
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

// HasLooseStatements reports whether SQL that belongs to no entry, as in a file
// edited by hand, names one of the tables. The script leaves such SQL out.
func (p *Plan) HasLooseStatements() bool {
	names := map[tables.Name]bool{}
	for _, e := range p.set.Database.Entries {
		if e.Kind == archive.KindStatements {
			p.collectNames(withoutDrops(e.Definition), e, names)
		}
	}
	for t := range p.tables {
		if names[t.Name] || names[tables.Name{Name: t.Name.Name}] {
			return true
		}
	}
	return false
}

// withoutDrops leaves out the lines that pg_dump --clean adds.
func withoutDrops(sql string) string {
	var kept strings.Builder
	for line := range strings.Lines(sql) {
		if !strings.Contains(line, "DROP ") {
			kept.WriteString(line)
		}
	}
	return kept.String()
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
