package tree

import (
	"fmt"
	"slices"
	"strings"

	"pgarchfs/archive"
	"pgarchfs/internal/sqltext"
)

// Parts returns the table's name in UTF-8: schema and table, with the database
// before them in a pg_dumpall file.
func (t *Table) Parts() []string {
	cs := t.Set.Charset
	parts := []string{displayName(t.Schema, cs), displayName(t.Name.Name, cs)}
	if t.Database.archive.Format == archive.Cluster {
		return slices.Insert(parts, 0, displayName(t.Set.Database.Name, cs))
	}
	return parts
}

// String gives the table's full name, as commands take it.
func (t *Table) String() string { return strings.Join(t.Parts(), ".") }

// Spellings returns the full name, and each shorter form of it.
func (t *Table) Spellings() (names []string) {
	for parts := t.Parts(); len(parts) > 0; parts = parts[1:] {
		names = append(names, strings.Join(parts, "."))
	}
	return names
}

// Lookup returns the node at a path, or nil.
func (t *Tree) Lookup(name string) (n *Node, err error) {
	n = t.Root
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." {
			continue
		}
		if n, err = n.Child(part); n == nil {
			return nil, err
		}
	}
	return n, nil
}

// FindFile returns the file at a path, or the data of the table that FindTable finds.
func (t *Tree) FindFile(name string) (*Node, error) {
	n, err := t.Lookup(name)
	if err != nil || n != nil && !n.IsDir() {
		return n, err
	}
	table, err := t.FindTable(name)
	switch {
	case err != nil && n != nil:
		return nil, fmt.Errorf("%q is a folder, not a file or a table", name)
	case err != nil:
		return nil, err
	case len(table.Files) == 1:
		return table.Files[0], nil
	case len(table.Files) > 1:
		var paths []string
		for _, file := range table.Files {
			paths = append(paths, file.Path())
		}
		return nil, fmt.Errorf("the rows of %s come in several shapes, so name a file: %s", table, listSome(paths))
	}
	var partitions []string
	for _, p := range table.Set.Partitions()[table.Table] {
		partitions = append(partitions, (&Table{Table: p, Database: table.Database}).String())
	}
	if len(partitions) > 0 {
		return nil, fmt.Errorf("%s is partitioned; its rows are in %s", table, listSome(partitions))
	}
	return nil, fmt.Errorf("the dump defines %s but holds no rows for it", table)
}

// FindTable returns the table that a name stands for: the path of its folder
// or data, or its name with as many leading parts as make it unique. The parts
// may be quoted as in SQL.
func (t *Tree) FindTable(name string) (*Table, error) {
	if n, _ := t.Lookup(name); n != nil && n.Table != nil {
		return n.Table, nil
	}
	lexer := sqltext.Dialect{}.Lex(name)
	quoted := lexer.Name()
	if lexer.Pos < len(name) || !strings.Contains(name, `"`) {
		quoted = nil
	}
	var found []*Table
	for _, table := range t.Tables {
		parts := table.Parts()
		if quoted != nil && slices.Equal(parts[max(0, len(parts)-len(quoted)):], quoted) || slices.Contains(table.Spellings(), name) {
			found = append(found, table)
		}
	}
	switch len(found) {
	case 0:
		return nil, t.errNotFound(name)
	case 1:
		return found[0], nil
	}
	var names []string
	for _, table := range found {
		parts := table.Parts()
		for i := range parts {
			parts[i] = sqltext.QuoteName(parts[i])
		}
		names = append(names, strings.Join(parts, "."))
	}
	return nil, fmt.Errorf("%q is ambiguous: it could be %s", name, listSome(names))
}
