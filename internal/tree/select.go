package tree

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Select returns the files that any of the patterns match, in order, or all
// files if there are no patterns. A pattern is a table's name or a path, with
// the wildcards of path.Match; a folder stands for all that is in it, and a table
// for its partitions too. A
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
	if err != nil || n != nil && strings.Contains(pattern, "/") {
		return []*Node{n}, err
	}
	table, err := t.FindTable(pattern)
	switch {
	case n != nil && table != nil:
		return nil, fmt.Errorf("%q is ambiguous: it could be the folder %s/ or the table %s", pattern, pattern, table)
	case n != nil:
		return []*Node{n}, nil
	case table != nil:
		family := table.Set.WithPartitions(table.Table)
		for _, member := range t.Tables {
			if family[member.Table] {
				matched = append(matched, member.Folder)
			}
		}
		return matched, nil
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
