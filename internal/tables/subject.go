package tables

import (
	"slices"

	"pgarchfs/archive"
	"pgarchfs/internal/sqltext"
)

// A reader looks for a name in an entry's SQL.
type reader struct {
	sqltext.Lexer
	schema string // for names that have none, as in old dumps
}

func (s *Set) read(e *archive.Entry) reader { return reader{s.Dialect.Lex(e.Definition), e.Schema} }

// relation reads the name of a relation, followed by so many more parts.
func (r *reader) relation(moreParts int) Name {
	r.Accept("ONLY")
	switch parts := r.Name(); len(parts) - moreParts {
	case 1:
		return Name{r.schema, parts[0]}
	case 2:
		return Name{parts[0], parts[1]}
	}
	return Name{}
}

func (r *reader) relationAfter(first string, rest ...string) Name {
	if !r.SkipPast(first, rest...) {
		return Name{}
	}
	return r.relation(0)
}

// subject returns the relation that an entry is about, or the zero Name.
func (s *Set) subject(e *archive.Entry) Name {
	r := s.read(e)
	switch e.Kind {
	case "TABLE", archive.KindTableData, "TABLE ATTACH", "ROW SECURITY", "INDEX ATTACH", "STATISTICS DATA",
		"SEQUENCE", "SEQUENCE OWNED BY", "SEQUENCE SET":
		return NameOf(e)
	case "CONSTRAINT", "FK CONSTRAINT", "CHECK CONSTRAINT", "DEFAULT":
		return r.relationAfter("ALTER", "TABLE")
	case "INDEX", "TRIGGER", "POLICY":
		// A partition has such an entry if it disables its parent's trigger.
		if r.Accept("ALTER", "TABLE") {
			return r.relation(0)
		}
		return r.relationAfter("ON")
	case "RULE":
		return r.relationAfter("TO")
	case "STATISTICS":
		return r.relationAfter("FROM")
	case "COMMENT", "ACL", "SECURITY LABEL":
		return r.annotated()
	}
	if e.HasRows() {
		return NameOf(e)
	}
	return Name{}
}

// annotated reads what a comment, grant or label is on.
func (r *reader) annotated() Name {
	switch {
	case !r.SkipPast("ON"):
	case r.Accept("TABLE"), r.Accept("INDEX"), r.Accept("SEQUENCE"):
		return r.relation(0)
	case r.Accept("COLUMN"):
		return r.relation(1)
	case r.Accept("CONSTRAINT"), r.Accept("TRIGGER"), r.Accept("POLICY"), r.Accept("RULE"):
		r.Next()
		if r.Accept("ON") && !r.acceptDomain() {
			return r.relation(0)
		}
	}
	return Name{}
}

// acceptDomain tells the keyword from a schema or table named domain.
func (r *reader) acceptDomain() bool {
	ahead := *r
	return ahead.Accept("DOMAIN") && !ahead.Accept(".") && !ahead.Accept("IS")
}

func (s *Set) commentedStatistics(e *archive.Entry) (Name, bool) {
	r := s.read(e)
	if e.Kind != "COMMENT" || !r.Accept("COMMENT", "ON", "STATISTICS") {
		return Name{}, false
	}
	return r.relation(0), true
}

// sequenceTable returns the table that a sequence is the identity of, or is
// owned by.
func (s *Set) sequenceTable(e *archive.Entry) Name {
	r := s.read(e)
	switch {
	case r.Accept("ALTER", "TABLE"):
		return r.relation(0)
	case r.SkipPast("OWNED", "BY"):
		return r.relation(1)
	}
	return Name{}
}

// Parents returns the tables that a table or foreign table is a partition of,
// or inherits from, as far as this entry tells.
func (s *Set) Parents(e *archive.Entry) []Name {
	if e.Kind != "TABLE" && e.Kind != "FOREIGN TABLE" && e.Kind != "TABLE ATTACH" {
		return nil
	}
	if parent := s.partitionParent(e); parent != (Name{}) {
		return []Name{parent}
	}
	var parents []Name
	r := s.read(e)
	for more := r.SkipPast("INHERITS", "("); more; more = r.Accept(",") {
		parents = append(parents, r.relation(0))
	}
	return parents
}

// Published returns the table of a PUBLICATION TABLE entry.
func (s *Set) Published(e *archive.Entry) *Table {
	r := s.read(e)
	return s.Find(r.relationAfter("ADD", "TABLE"))
}

// WithPartitions returns the tables and all their partitions, at any depth.
func (s *Set) WithPartitions(tables ...*Table) map[*Table]bool {
	all, partitions := map[*Table]bool{}, s.Partitions()
	for queue := slices.Clone(tables); len(queue) > 0; queue = queue[1:] {
		if t := queue[0]; !all[t] {
			all[t] = true
			queue = append(queue, partitions[t]...)
		}
	}
	return all
}

// Partitions maps each partitioned table to its direct partitions.
func (s *Set) Partitions() map[*Table][]*Table {
	partitions := map[*Table][]*Table{}
	for _, e := range s.Database.Entries {
		if e.Kind != "TABLE" && e.Kind != "TABLE ATTACH" {
			continue
		}
		if child, parent := s.Find(NameOf(e)), s.Find(s.partitionParent(e)); child != nil && parent != nil {
			partitions[parent] = append(partitions[parent], child)
		}
	}
	return partitions
}

func (s *Set) partitionParent(e *archive.Entry) Name {
	r := s.read(e)
	if parent := r.relationAfter("PARTITION", "OF"); parent != (Name{}) {
		return parent
	}
	// Up to release 13 this follows CREATE TABLE in the same entry.
	for r = s.read(e); r.SkipPast("ALTER", "TABLE"); {
		if parent := r.relation(0); r.Accept("ATTACH", "PARTITION") {
			return parent
		}
	}
	return Name{}
}
