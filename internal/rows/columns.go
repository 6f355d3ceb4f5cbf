package rows

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pgarchfs/internal/sqltext"
)

// CopyColumns returns the fields of the rows that follow a COPY statement.
//
// It returns nil if the statement lists no columns. From pg_dump that means
// that the rows have no fields, and from anyone else that they have all those
// that DeclaredColumns gives.
func CopyColumns(copyStatement string, d sqltext.Dialect) ([]Column, error) {
	l := d.Lex(copyStatement)
	columns, err := parseCopy(&l)
	if err != nil {
		return nil, statementError("COPY", err)
	}
	return columns, nil
}

func parseCopy(l *sqltext.Lexer) (columns []Column, err error) {
	if err := expect(l, "COPY"); err != nil {
		return nil, err
	}
	if _, _, err := parseName(l); err != nil {
		return nil, err
	}
	if l.Accept("(") {
		if columns, err = parseColumnList(l); err != nil {
			return nil, err
		}
	}
	if l.Accept("WITH", "OIDS") {
		columns = slices.Insert(columns, 0, Column{Name: "oid"})
	}
	if err := expect(l, "FROM", "stdin"); err != nil {
		return nil, err
	}
	// An option such as CSV or NULL would change what the rows mean.
	if t := l.Next(); t.Kind != sqltext.End && !t.Is(";") {
		return nil, fmt.Errorf("its options are not supported: found %s", excerpt(t.Text))
	}
	return columns, nil
}

func statementError(kind string, cause error) error {
	if errors.Is(cause, errUnfinished) {
		return fmt.Errorf("%s statement: it ends early", kind)
	}
	return fmt.Errorf("%s statement: %w", kind, cause)
}

// DeclaredColumns returns the columns that a CREATE TABLE statement gives a
// table, in their order. The result is not nil, even if there are none.
//
// definitionOf returns the CREATE statement of a parent table or a composite
// type, or "" if the dump lacks it. Its schema is empty where the statement
// leaves that to the search path, as those of old dumps do for their own.
func DeclaredColumns(createTable string, d sqltext.Dialect, definitionOf func(schema, name string) string) ([]Column, error) {
	c := catalog{dialect: d, definitionOf: definitionOf, known: map[relation][]Column{}}
	columns, err := c.resolve(createTable, "", 0)
	if err != nil {
		return nil, statementError("CREATE", err)
	}
	return columns, nil
}

// maxAncestry is far more generations than any real table has. It also ends
// a circle of tables that inherit from each other.
const maxAncestry = 1000

// A relation is the name of a table or a composite type.
type relation struct{ schema, name string }

// A catalog works out the columns of related tables, each only once.
type catalog struct {
	dialect      sqltext.Dialect
	definitionOf func(schema, name string) string
	known        map[relation][]Column
}

// resolve follows MergeAttributes in src/backend/commands/tablecmds.c: the
// parents' columns come first, and columns of the same name are one.
func (c *catalog) resolve(statement, schema string, depth int) ([]Column, error) {
	l := c.dialect.Lex(statement)
	def, err := parseDefinition(&l)
	if err != nil {
		return nil, err
	}
	merged, places := []Column{}, map[string]int{}
	merge := func(columns []Column) {
		for _, column := range columns {
			if place, ok := places[column.Name]; ok {
				merged[place].Generated = merged[place].Generated || column.Generated
			} else {
				places[column.Name] = len(merged)
				merged = append(merged, column)
			}
		}
	}
	for _, parent := range def.parents {
		parent.schema = cmp.Or(parent.schema, def.schema, schema)
		columns, err := c.columnsOf(parent, depth+1)
		if err != nil {
			return nil, err
		}
		merge(columns)
	}
	if merge(def.columns); len(merged) > maxColumns {
		return nil, errTooWide
	}
	return merged, nil
}

func (c *catalog) columnsOf(r relation, depth int) (columns []Column, err error) {
	if columns, ok := c.known[r]; ok {
		return columns, nil
	}
	if depth > maxAncestry {
		return nil, fmt.Errorf("%q inherits from itself, or through more than %d tables", r.name, maxAncestry)
	}
	statement := c.definitionOf(r.schema, r.name)
	if statement == "" {
		return nil, fmt.Errorf("it takes columns from %q, which the dump does not define", r.name)
	}
	columns, err = c.resolve(statement, r.schema, depth)
	c.known[r] = columns
	return columns, err
}

// A definition is what a CREATE statement says of columns.
type definition struct {
	schema string
	// parents are the tables or the type that it takes columns from.
	parents []relation
	columns []Column
}

// parseDefinition reads the first CREATE TABLE or CREATE TYPE in the text.
func parseDefinition(l *sqltext.Lexer) (*definition, error) {
	// Settings, or the calls of a binary upgrade, may come first.
	for t := l.Next(); !t.Is("CREATE"); t = l.Next() {
		if t.Kind == sqltext.End {
			return nil, errors.New("there is none in the definition")
		}
	}
	_ = l.Accept("UNLOGGED") || l.Accept("FOREIGN")
	isType := l.Accept("TYPE")
	if !isType {
		if err := expect(l, "TABLE"); err != nil {
			return nil, err
		}
	}
	l.Accept("IF", "NOT", "EXISTS")
	schema, _, err := parseName(l)
	if err != nil {
		return nil, err
	}
	def := &definition{schema: schema}
	parent := func() error {
		schema, name, err := parseName(l)
		def.parents = append(def.parents, relation{schema, name})
		return err
	}
	if isType {
		err = expect(l, "AS")
	} else if l.Accept("OF") || l.Accept("PARTITION", "OF") {
		err = parent()
	}
	if err == nil && !l.Accept("(", ")") {
		if l.Accept("(") {
			err = parseList(l, func() error { return def.parseElement(l) })
		} else if len(def.parents) == 0 {
			err = unexpected(l.Next(), "a list of columns")
		}
	}
	if err == nil && l.Accept("INHERITS", "(") {
		err = parseList(l, parent)
	}
	return def, err
}

// droppedPrefix starts the names of the stand-ins that a binary upgrade creates
// for dropped columns, and drops again.
const droppedPrefix = "........pg.dropped."

// parseElement reads a column or a table constraint.
func (def *definition) parseElement(l *sqltext.Lexer) error {
	if l.Accept("LIKE") {
		return errors.New("LIKE is not supported")
	}
	if startsConstraint(*l) {
		return skipItem(l, nil)
	}
	name, err := parseIdentifier(l)
	if err != nil {
		return err
	}
	column := Column{Name: name}
	err = skipItem(l, func(word sqltext.Token) {
		// An identity column has IDENTITY in place of the parenthesis.
		if ahead := *l; word.Is("GENERATED") && ahead.Accept("ALWAYS", "AS", "(") {
			column.Generated = true
		}
	})
	if !strings.HasPrefix(name, droppedPrefix) {
		def.columns = append(def.columns, column)
	}
	return err
}

func startsConstraint(l sqltext.Lexer) bool {
	t := l.Next()
	if t.Is("EXCLUDE") { // It is not reserved, so it may be a column's name.
		return l.Accept("USING") || l.Accept("(")
	}
	return slices.ContainsFunc([]string{"CONSTRAINT", "CHECK", "NOT", "UNIQUE", "PRIMARY", "FOREIGN"}, t.Is)
}
