package tree

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// errNotFound says what a name is instead of a table, or what it is near to.
func (t *Tree) errNotFound(name string) error {
	for _, d := range t.Databases {
		for i, e := range d.Database.Entries {
			isRelation := e.Kind == "VIEW" || e.Kind == "MATERIALIZED VIEW" || e.Kind == "FOREIGN TABLE"
			if isRelation && strings.HasSuffix("."+e.FullName(), "."+name) {
				return fmt.Errorf("%s is a %s, for which a dump holds no rows; its definition is %s",
					e.FullName(), strings.ToLower(e.Kind), d.nodes[i].Path())
			}
		}
	}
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
		if best <= min(1+len(name)/4, 5, len(name)-1) {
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
