package script

import (
	"cmp"
	"strings"
)

// A relation is the schema and name of a table.
type relation struct{ schema, name string }

func (r relation) flat() relation { return relation{flatten(r.schema), flatten(r.name)} }

// A catalog remembers the names met so far, for entries whose own SQL lacks them.
type catalog struct {
	roles  spellings
	tables map[relation][]*knownTable // by flat name
}

type knownTable struct {
	*Entry
	hasData bool
}

// maxNamesakes bounds the tables kept under one flat name, to keep searches short.
const maxNamesakes = 16

func (c *catalog) addRole(name string) {
	if c.roles == nil {
		c.roles = spellings{}
	}
	c.roles[flatten(name)] = name
}

// role returns the owner that a header means.
func (c *catalog) role(flat string) string {
	if name, ok := c.roles[flat]; ok || flat == "-" {
		return name
	}
	return flat
}

func (c *catalog) addTable(e *Entry) {
	if c.tables == nil {
		c.tables = map[relation][]*knownTable{}
	}
	if key := (relation{e.Schema, e.Name}).flat(); len(c.tables[key]) < maxNamesakes {
		c.tables[key] = append(c.tables[key], &knownTable{Entry: e})
	}
}

// table returns the table with that true name, or nil.
func (c *catalog) table(r relation) *knownTable {
	for _, t := range c.tables[r.flat()] {
		if t.Schema == r.schema && t.Name == r.name {
			return t
		}
	}
	return nil
}

// resolve finds the table that a name in a statement means. The fallback is
// the schema to assume if the search path gives none.
func (s *scanner) resolve(parts []string, fallback string) relation {
	name := strings.Clone(parts[len(parts)-1])
	if len(parts) > 1 {
		return relation{strings.Clone(parts[len(parts)-2]), name}
	}
	first := ""
	for _, schema := range s.session.path[:min(len(s.session.path), maxPath)] {
		if s.known.table(relation{schema, name}) != nil {
			return relation{schema, name}
		}
		if first == "" && schema != "$user" {
			first = schema
		}
	}
	return relation{cmp.Or(first, fallback), name}
}

// maxPath bounds the schemas that are searched for each statement.
const maxPath = 64
