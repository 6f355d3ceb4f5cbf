// Package tables finds a database's tables and the entries that belong to each.
//
// It goes by the entries' SQL and not by their dependencies, because plain SQL
// has none, and a database must look the same in every format.
package tables

import (
	"pgarchfs/archive"
	"pgarchfs/internal/charset"
	"pgarchfs/internal/rows"
	"pgarchfs/internal/sqltext"
)

// A Name is that of an object in a schema, in the dump's encoding.
type Name struct{ Schema, Name string }

// A Table is a table that a dump defines, or has rows for, or both.
type Table struct {
	Name
	Set *Set
	// Definition is nil in a dump of data only.
	Definition *archive.Entry
	// Data has more than one entry only in SQL that was edited by hand.
	Data []*archive.Entry
}

// A Set is the tables of one database.
type Set struct {
	Database *archive.Database
	Charset  *charset.Charset
	Dialect  sqltext.Dialect
	// Tables are in the dump's order.
	Tables []*Table

	// relations maps tables, and the indexes and sequences that they own.
	relations  map[Name]owner
	statistics map[Name]*Table
	types      map[Name]*archive.Entry
}

type owner struct {
	table    *Table
	sequence bool
}

// Of finds the tables of a database.
func Of(d *archive.Database) *Set {
	s := &Set{
		Database: d, Charset: charset.Lookup(d.Encoding),
		relations: make(map[Name]owner, len(d.Entries)/2), statistics: map[Name]*Table{}, types: map[Name]*archive.Entry{},
	}
	s.Dialect = s.Charset.Dialect(d.Escapes)
	for _, e := range d.Entries {
		switch {
		case e.Kind == "TABLE":
			s.add(NameOf(e)).Definition = e
		case e.HasRows():
			t := s.add(NameOf(e))
			t.Data = append(t.Data, e)
		case e.Kind == "TYPE", e.Kind == "FOREIGN TABLE":
			s.types[NameOf(e)] = e
		}
	}
	for _, e := range d.Entries {
		switch e.Kind {
		case "INDEX":
			s.own(e, s.subject(e), false)
		case "SEQUENCE", "SEQUENCE OWNED BY":
			s.own(e, s.sequenceTable(e), true)
		case "CONSTRAINT":
			// Comments and partitions refer to its index by the same name.
			if t := s.Find(s.subject(e)); t != nil {
				s.own(&archive.Entry{Schema: e.Schema, Name: t.LocalName(e)}, t.Name, false)
			}
		case "STATISTICS":
			s.statistics[NameOf(e)] = s.Find(s.subject(e))
		}
	}
	return s
}

// NameOf returns an entry's schema and name.
func NameOf(e *archive.Entry) Name { return Name{e.Schema, e.Name} }

func (s *Set) add(name Name) *Table {
	t := s.relations[name].table
	if t == nil {
		t = &Table{Name: name, Set: s}
		s.relations[name], s.Tables = owner{table: t}, append(s.Tables, t)
	}
	return t
}

func (s *Set) own(e *archive.Entry, table Name, sequence bool) {
	if t := s.Find(table); t != nil && s.relations[NameOf(e)].table == nil {
		s.relations[NameOf(e)] = owner{t, sequence}
	}
}

// Find returns the table of that name, or nil.
func (s *Set) Find(name Name) *Table {
	if t := s.relations[name].table; t != nil && t.Name == name {
		return t
	}
	return nil
}

// Owner returns the table that an entry belongs to, or nil. It also reports
// whether the entry is about a sequence that the table owns.
func (s *Set) Owner(e *archive.Entry) (t *Table, sequence bool) {
	if name, ok := s.commentedStatistics(e); ok {
		return s.statistics[name], false
	}
	o := s.relations[s.subject(e)]
	return o.table, o.sequence
}

// LocalName is an entry's name without that of the table, which pg_dump puts
// before the names of constraints and the like.
func (t *Table) LocalName(e *archive.Entry) string {
	switch e.Kind {
	case "CONSTRAINT", "FK CONSTRAINT", "CHECK CONSTRAINT", "TRIGGER", "RULE", "POLICY", "DEFAULT":
		if n := len(t.Name.Name); len(e.Name) > n+1 && e.Name[:n] == t.Name.Name && e.Name[n] == ' ' {
			return e.Name[n+1:]
		}
	}
	return e.Name
}

// Shape says how to read the rows in one of the table's data entries.
func (t *Table) Shape(data *archive.Entry) (shape rows.Table, err error) {
	s := t.Set
	shape = rows.Table{Inserts: data.Copy == "", Charset: s.Charset, Escapes: s.Database.Escapes}
	if !shape.Inserts {
		if shape.Columns, err = rows.CopyColumns(data.Copy, s.Dialect); err != nil || len(shape.Columns) > 0 {
			return shape, err
		}
	}
	if definition := s.definitionOf(t.Schema, t.Name.Name); definition != "" {
		// INSERT statements may still name their columns if this fails.
		if columns, err := rows.DeclaredColumns(definition, s.Dialect, func(schema, name string) string {
			if schema == "" {
				schema = t.Schema
			}
			return s.definitionOf(schema, name)
		}); err == nil {
			shape.Columns = columns
		}
	}
	return shape, nil
}

func (s *Set) definitionOf(schema, name string) string {
	if t := s.Find(Name{schema, name}); t != nil && t.Definition != nil {
		return t.Definition.Definition
	}
	if e := s.types[Name{schema, name}]; e != nil {
		return e.Definition
	}
	return ""
}
