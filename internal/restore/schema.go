// Package restore writes scripts for psql: all the definitions of a database,
// or some tables with their rows.
package restore

import (
	"cmp"
	"slices"
	"strings"

	"pgarchfs/archive"
	"pgarchfs/internal/sqltext"
	"pgarchfs/internal/tables"
)

// DataMarker is the line in Schema's script where pg_restore would load rows.
const DataMarker = "-- Load the data here."

// Schema returns a script of all definitions, in the order of pg_restore.
//
// What is about the database itself, such as CREATE DATABASE or DROP DATABASE,
// is there only as comments: the script is for whichever database psql is in.
func Schema(s *tables.Set) string {
	var b strings.Builder
	b.WriteString(s.Database.Preamble())
	out := renderer{withOwner: true}
	marked := false
	for _, e := range inRestoreOrder(s.Database.Entries) {
		switch {
		case isSetting(e):
		case e.HasRows():
			if !marked {
				b.WriteString("\n" + DataMarker + "\n")
			}
			marked = true
		case isAboutDatabase(e):
			b.WriteString("\n" + sqltext.CommentOut(e.SQL(true)))
		case e.Kind == archive.KindStatements:
			b.WriteString(disarmDatabaseStatements(out.render(e), s.Dialect))
		default:
			b.WriteString(out.render(e))
		}
	}
	return sqltext.Restricted(b.String())
}

func isSetting(e *archive.Entry) bool {
	return e.Kind == "ENCODING" || e.Kind == "STDSTRINGS" || e.Kind == "SEARCHPATH"
}

func isAboutDatabase(e *archive.Entry) bool {
	switch e.Kind {
	case "DATABASE", "DATABASE PROPERTIES":
		return true
	case "COMMENT", "ACL", "SECURITY LABEL":
		return e.Schema == "" && strings.HasPrefix(e.Name, "DATABASE ")
	}
	return false
}

// disarmDatabaseStatements comments out what --clean --create puts first.
func disarmDatabaseStatements(sql string, d sqltext.Dialect) string {
	var b strings.Builder
	for lexer := d.Lex(sql); lexer.Pos < len(sql); {
		start := lexer.Pos
		armed := lexer.Accept("DROP", "DATABASE") || lexer.Accept("CREATE", "DATABASE") ||
			lexer.Accept("UPDATE", "pg_catalog", ".", "pg_database")
		for t := lexer.Next(); t.Kind != sqltext.End && !t.Is(";"); {
			t = lexer.Next()
		}
		if statement := sql[start:lexer.Pos]; armed {
			b.WriteString("\n" + sqltext.CommentOut(strings.TrimSpace(statement)))
		} else {
			b.WriteString(statement)
		}
	}
	return b.String()
}

// inRestoreOrder moves grants after the objects, and what must see the final
// state after those (_tocEntryRestorePass in pg_backup_archiver.c).
func inRestoreOrder(entries []*archive.Entry) []*archive.Entry {
	pass := func(e *archive.Entry) int {
		switch {
		case e.Kind == "ACL", e.Kind == "ACL LANGUAGE", e.Kind == "DEFAULT ACL":
			return 1
		case e.Kind == "EVENT TRIGGER", e.Kind == "MATERIALIZED VIEW DATA",
			(e.Kind == "COMMENT" || e.Kind == "SECURITY LABEL") && strings.HasPrefix(e.Name, "EVENT TRIGGER "):
			return 2
		}
		return 0
	}
	ordered := slices.Clone(entries)
	// Plain SQL is in this order already, and a hand may have added to its end.
	if !slices.ContainsFunc(entries, func(e *archive.Entry) bool { return e.Kind == archive.KindStatements }) {
		slices.SortStableFunc(ordered, func(a, b *archive.Entry) int { return cmp.Compare(pass(a), pass(b)) })
	}
	return ordered
}

// A renderer spells entries for one script, each setting only when it changes.
type renderer struct {
	withOwner bool
	settings  map[string]string // statements, by what comes before their "="
}

func (r *renderer) render(e *archive.Entry) string {
	sql := e.SQL(r.withOwner)
	if sql == "" && !e.HasRows() {
		return ""
	}
	if r.settings == nil {
		r.settings = map[string]string{}
	}
	var changed []string
	for _, setting := range e.Settings() {
		if name, _, _ := strings.Cut(setting, "="); r.settings[name] != setting {
			r.settings[name] = setting
			changed = append(changed, setting)
		}
	}
	return "\n" + strings.Join(changed, "") + sql
}
