// Package restore writes scripts for psql: all the definitions of a database,
// or some tables with their rows.
package restore

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"pgarchfs/archive"
	"pgarchfs/internal/sqltext"
	"pgarchfs/internal/tables"
)

// DataMarker is the line in Schema's script where pg_restore would load rows.
const DataMarker = "-- Load the data here."

// Schema returns a script of all definitions, in the order of pg_restore.
//
// What is about the database itself is there only as comments, since the script
// is for whichever database psql is in. So are the drops of --clean, since it
// would put no rows back.
func Schema(s *tables.Set) string {
	var b strings.Builder
	b.WriteString(s.Database.Preamble())
	out := renderer{withOwner: true}
	markData := sync.OnceFunc(func() { b.WriteString("\n" + DataMarker + "\n") })
	atStart := true
	for _, e := range inRestoreOrder(s.Database.Entries) {
		if e.HasRows() || e.Kind == "CONSTRAINT" || e.Kind == "INDEX" || e.Kind == "TRIGGER" || e.Kind == "FK CONSTRAINT" {
			markData()
		}
		switch {
		case isSetting(e), e.HasRows():
		case isAboutDatabase(e, s.Dialect):
			b.WriteString("\n" + sqltext.CommentOut(e.SQL(true)))
		case e.Kind == archive.KindStatements && atStart:
			b.WriteString(disarm(out.render(e), s.Dialect, isCleaning))
		case e.Kind == archive.KindStatements:
			b.WriteString(disarm(out.render(e), s.Dialect, dropsDatabase))
		default:
			b.WriteString(out.render(e))
			atStart = false
		}
	}
	markData()
	if s.Database.IsCut() {
		b.WriteString(raise("the dump is cut short, so definitions may be missing"))
	}
	return sqltext.Restricted(b.String())
}

// Globals returns the script for the roles and tablespaces of a pg_dumpall
// file, with the drops of --clean as comments.
func Globals(a *archive.Archive) string {
	return sqltext.Restricted(disarm(a.Globals, sqltext.Dialect{}, isCleaning))
}

// raise is a statement that fails with a message.
func raise(message string) string {
	return "\nDO 'BEGIN RAISE EXCEPTION ''pgarchfs: " + message + "''; END';\n"
}

func isSetting(e *archive.Entry) bool {
	return e.Kind == "ENCODING" || e.Kind == "STDSTRINGS" || e.Kind == "SEARCHPATH"
}

func isAboutDatabase(e *archive.Entry, d sqltext.Dialect) bool {
	switch e.Kind {
	case "DATABASE", "DATABASE PROPERTIES":
		return true
	case "COMMENT", "ACL", "SECURITY LABEL":
		lexer := d.Lex(e.Definition)
		return e.Schema == "" && lexer.SkipPast("ON") && lexer.Accept("DATABASE")
	}
	return false
}

func dropsDatabase(statement sqltext.Lexer) bool { return statement.Accept("DROP", "DATABASE") }

// isCleaning matches the statements that --clean puts first.
func isCleaning(statement sqltext.Lexer) bool {
	return statement.Accept("DROP") || statement.Accept("UPDATE", "pg_catalog", ".", "pg_database") ||
		statement.Accept("SELECT", "pg_catalog", ".", "lo_unlink") || statement.Accept("ALTER") && statement.SkipPast("DROP")
}

// disarm turns the statements that match into comments.
func disarm(sql string, d sqltext.Dialect, matches func(statement sqltext.Lexer) bool) string {
	var b strings.Builder
	for lexer := d.Lex(sql); lexer.Pos < len(sql); {
		start := lexer.Pos
		for t := lexer.Next(); t.Kind != sqltext.End && !t.Is(";"); {
			t = lexer.Next()
		}
		if statement := sql[start:lexer.Pos]; matches(d.Lex(statement)) {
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
