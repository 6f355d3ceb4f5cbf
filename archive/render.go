package archive

import (
	"fmt"
	"strings"

	"pgarchfs/internal/sqltext"
)

// Preamble returns the settings that the SQL of any of d's entries assumes.
func (d *Database) Preamble() string {
	conforming := "on"
	if d.Escapes {
		conforming = "off"
	}
	preamble := fmt.Sprintf("SET client_encoding = '%s';\nSET standard_conforming_strings = %s;\n"+
		"SET check_function_bodies = false;\nSET xmloption = content;\n", d.charset.Name(), conforming)
	if d.qualified {
		preamble += "SET search_path = '';\n"
	}
	return preamble
}

// Settings returns the SET statements that e's SQL assumes beyond the
// preamble, each on a line of its own.
func (e *Entry) Settings() (settings []string) {
	switch {
	case e.searchPath != "":
		settings = append(settings, e.searchPath)
	case !e.database.qualified && e.database.archive.Version != 0 && e.Schema != "":
		path := sqltext.QuoteName(e.Schema)
		if e.Schema != "pg_catalog" {
			path += ", pg_catalog"
		}
		settings = append(settings, "SET search_path = "+path+";\n")
	}
	if e.hasTablespace {
		name := "''"
		if e.tablespace != "" {
			name = sqltext.QuoteName(e.tablespace)
		}
		settings = append(settings, "SET default_tablespace = "+name+";\n")
	}
	if e.accessMethod != "" && !e.partitioned {
		settings = append(settings, "SET default_table_access_method = "+sqltext.QuoteName(e.accessMethod)+";\n")
	}
	return settings
}

// SQL returns the statements that create e's object, as pg_restore would run
// them (_printTocEntry in pg_backup_archiver.c), or "" if there are none.
// They follow the database's Preamble and e's Settings.
func (e *Entry) SQL(withOwner bool) string {
	sql := e.statements()
	if sql != "" && !strings.HasSuffix(sql, "\n") {
		sql += "\n"
	}
	if withOwner {
		sql += e.ownerSQL()
	}
	if e.partitioned && e.accessMethod != "" {
		sql += "ALTER TABLE " + sqltext.Qualify(e.Schema, e.Name) + " SET ACCESS METHOD " + sqltext.QuoteName(e.accessMethod) + ";\n"
	}
	return sql
}

func (e *Entry) statements() string {
	switch {
	case e.Kind == kindBlobMetadata:
		return forEachOID(e.objectIDs(), "SELECT pg_catalog.lo_create('", "');\n")
	case e.Kind == "ACL" && strings.HasPrefix(e.Name, "LARGE OBJECTS "):
		return e.groupGrants()
	case e.Kind == "SCHEMA" && e.Name == "public":
		// Up to release 10 it is created here, though every database has it.
		return strings.Replace(e.Definition, "CREATE SCHEMA ", "CREATE SCHEMA IF NOT EXISTS ", 1)
	}
	return e.Definition
}

// groupGrants repeats each statement, which names only the first object of a
// group, for all of them (IssueACLPerBlob in pg_backup_db.c).
func (e *Entry) groupGrants() string {
	var oids []uint32
	for _, group := range e.database.objectDeclarations()[strings.TrimPrefix(e.Name, "LARGE OBJECTS ")] {
		oids = append(oids, group.objectIDs()...)
	}
	if len(oids) == 0 || e.database.archive.Version == 0 {
		return e.Definition
	}
	var sql strings.Builder
	lexer := e.database.charset.Dialect(e.database.Escapes).Lex(e.Definition)
	start, oidStart, oidEnd := 0, 0, 0
	for token := lexer.Next(); token.Kind != sqltext.End; token = lexer.Next() {
		switch {
		case token.Kind == sqltext.Number:
			oidStart, oidEnd = lexer.Pos-len(token.Text), lexer.Pos
		case token.Is(";") && oidEnd > start:
			before := strings.TrimLeft(e.Definition[start:oidStart], "\n")
			sql.WriteString(forEachOID(oids, before, e.Definition[oidEnd:lexer.Pos]+"\n"))
			start = lexer.Pos
		case token.Is(";"):
			sql.WriteString(strings.TrimLeft(e.Definition[start:lexer.Pos], "\n") + "\n")
			start = lexer.Pos
		}
	}
	return sql.String()
}

func forEachOID(oids []uint32, before, after string) string {
	var sql strings.Builder
	for _, oid := range oids {
		fmt.Fprint(&sql, before, oid, after)
	}
	return sql.String()
}

func (e *Entry) ownerSQL() string {
	if e.ownership != "" || e.Owner == "" || e.drop == "" && !e.database.ownersBySession {
		return e.ownership
	}
	to := " OWNER TO " + sqltext.QuoteName(e.Owner) + ";\n"
	kind, name := e.Kind, sqltext.QuoteName(e.Name)
	if e.database.qualified {
		name = sqltext.Qualify(e.Schema, e.Name)
	}
	switch kind {
	case "VIEW", "MATERIALIZED VIEW", "SEQUENCE":
		if e.database.archive.Version < withAlgorithm {
			kind = "TABLE" // as older servers need it
		}
	case "TABLE", "FOREIGN TABLE", "TYPE", "DOMAIN", "COLLATION", "CONVERSION", "STATISTICS",
		"TEXT SEARCH DICTIONARY", "TEXT SEARCH CONFIGURATION", "SCHEMA", "DATABASE", "PROCEDURAL LANGUAGE",
		"EVENT TRIGGER", "FOREIGN DATA WRAPPER", "SERVER", "PUBLICATION", "SUBSCRIPTION":
	case "FUNCTION", "PROCEDURE", "AGGREGATE", "OPERATOR", "OPERATOR CLASS", "OPERATOR FAMILY":
		if e.drop == "" {
			return "" // nothing else spells its signature
		}
		return "ALTER " + strings.TrimRight(strings.TrimPrefix(e.drop, "DROP "), ";\r\n") + to
	case kindBlob, kindBlobMetadata:
		return forEachOID(e.objectIDs(), "ALTER LARGE OBJECT ", to)
	default:
		return ""
	}
	return "ALTER " + kind + " " + name + to
}
