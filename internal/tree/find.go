package tree

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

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

// FindFiles returns the file at a path, or the data of the table that FindTable finds.
func (t *Tree) FindFiles(name string) ([]*Node, error) {
	n, err := t.Lookup(name)
	if err != nil || n != nil && !n.IsDir() {
		return []*Node{n}, err
	}
	table, err := t.FindTable(name)
	switch {
	case err != nil && n != nil:
		return nil, fmt.Errorf("%q is a folder, not a file or a table", name)
	case err != nil:
		return nil, err
	case len(table.Files) > 0:
		return table.Files, nil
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

// Select returns the files that any of the patterns match, in order, or all
// files if there are no patterns. A pattern is a table's name or a path, with
// the wildcards of path.Match; a folder stands for all that is in it. A
// pattern that starts with * may also match the name of a file in any folder.
func (t *Tree) Select(patterns []string) (files []*Node, err error) {
	if len(patterns) == 0 {
		return appendFiles(make([]*Node, 0, t.Nodes), t.Root)
	}
	picked := map[*Node]bool{}
	for _, pattern := range patterns {
		matched, err := t.match(pattern)
		if err != nil {
			return nil, err
		}
		for _, n := range matched {
			picked[n] = true
		}
	}
	// Walking only the picked folders spares listing the large objects.
	for _, top := range slices.SortedFunc(maps.Keys(picked), func(a, b *Node) int { return cmp.Compare(a.ID, b.ID) }) {
		if !hasPickedAncestor(top, picked) {
			if files, err = appendFiles(files, top); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func hasPickedAncestor(n *Node, picked map[*Node]bool) bool {
	return n.Parent != nil && (picked[n.Parent] || hasPickedAncestor(n.Parent, picked))
}

func appendFiles(files []*Node, top *Node) ([]*Node, error) {
	for file, err := range top.Files() {
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (t *Tree) match(pattern string) (matched []*Node, err error) {
	n, err := t.Lookup(pattern)
	if n != nil || err != nil {
		return []*Node{n}, err
	}
	table, err := t.FindTable(pattern)
	if table != nil {
		return []*Node{table.Folder}, nil
	}
	if !strings.ContainsAny(pattern, "*?[") {
		return nil, err
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, fmt.Errorf("%q: %w", pattern, err)
	}
	pattern = path.Clean(pattern)
	matches := func(name string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	}
	for file, err := range t.Root.Files() {
		if err != nil {
			return nil, err
		}
		hit := strings.HasPrefix(pattern, "*") && matches(file.Name)
		for n := file; !hit && n != t.Root; n = n.Parent {
			hit = matches(n.Path()) || n.Table != nil && slices.ContainsFunc(n.Table.Spellings(), matches)
		}
		if hit {
			matched = append(matched, file)
		}
	}
	if len(matched) == 0 {
		return nil, fmt.Errorf("nothing in the dump matches %q", pattern)
	}
	return matched, nil
}

func (t *Tree) errNotFound(name string) error {
	type candidate struct {
		name     string
		distance int
	}
	var near []candidate
	wanted := strings.ToLower(name)
	consider := func(shown string, spellings ...string) {
		best := len(name)
		for _, spelling := range spellings {
			if spelling = strings.ToLower(spelling); strings.Contains(spelling, wanted) {
				best = min(best, 1)
			} else if gap := len(spelling) - len(wanted); max(gap, -gap) < best {
				best = min(best, levenshtein.ComputeDistance(spelling, wanted))
			}
		}
		if best <= min(1+len(name)/4, 5) {
			near = append(near, candidate{shown, best})
		}
	}
	for _, table := range t.Tables {
		if !strings.Contains(name, "/") {
			consider(table.String(), append(table.Spellings(), name[:strings.LastIndexByte(name, '.')+1]+table.Folder.Name)...)
		}
	}
	if strings.Contains(name, "/") {
		t.Root.eachListed(func(n *Node) { consider(n.Path(), n.Path()) })
	}
	if len(near) == 0 {
		return fmt.Errorf("the dump has no table or path %q", name)
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return a.distance - b.distance })
	names := make([]string, len(near))
	for i, c := range near {
		names[i] = c.name
	}
	return fmt.Errorf("the dump has no table or path %q; near matches: %s", name, listSome(names))
}

// eachListed visits the nodes below n that need no reading of the dump.
func (n *Node) eachListed(visit func(*Node)) {
	if n.objects != nil {
		return
	}
	for _, child := range n.children {
		visit(child)
		child.eachListed(visit)
	}
}

func listSome(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
