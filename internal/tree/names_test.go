package tree

import (
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgarchfs/archive"
	"pgarchfs/internal/charset"
	"pgarchfs/internal/tables"
)

func TestEscapeName(t *testing.T) {
	for _, c := range []struct{ raw, encoding, want string }{
		{"orders", "UTF8", "orders"},
		{"a/b%c\n\x7f", "UTF8", "a%2Fb%25c%0A%7F"},
		{"..", "UTF8", "%2E."},
		{"東京\xff\u0085", "UTF8", "東京%FF%C2%85"},
		{"caf\xe9", "LATIN1", "café"},
		{"\x95\x5c", "SJIS", "表"},
		{"\xc7\x98", "WIN1251", "З%98"},
	} {
		if got := escapeName(c.raw, charset.Lookup(c.encoding), false); got != c.want {
			t.Errorf("%q in %s: got %s, want %s", c.raw, c.encoding, got, c.want)
		}
	}
}

func TestKindFolderName(t *testing.T) {
	for kind, want := range map[string]string{
		"TABLE": "tables", "INDEX": "indexes", "POLICY": "policies", "FK CONSTRAINT": "fk_constraints",
		"OPERATOR CLASS": "operator_classes", "STATISTICS": "statistics", "STATISTICS DATA": "statistics_data",
		"PROPERTY GRAPH": "property_graphs", "ACL": "acls",
	} {
		if got := kindFolderName(kind); got != want {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
}

func settled(entries ...*archive.Entry) []string {
	d := &Database{Set: &tables.Set{}}
	var nodes []*Node
	for _, e := range entries {
		nodes = append(nodes, d.definitionNode(e, e.Name))
	}
	(&builder{}).settleNames(slices.Clone(nodes))
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	return names
}

func TestSuffixesOutliveChangesAndReordering(t *testing.T) {
	operator := func(function, left string) *archive.Entry {
		return &archive.Entry{Name: "+", Definition: "CREATE OPERATOR s.+ (\n    FUNCTION = " + function + ",\n    LEFTARG = " + left + "\n);\n"}
	}
	before := settled(operator("f", "integer"), operator("g", "text"))
	after := settled(operator("h", "text"), operator("f", "bigint"), operator("f", "integer"))
	if before[0] != after[2] || before[1] != after[0] || before[0] == before[1] {
		t.Errorf("the names went from %q to %q", before, after)
	}
}

func FuzzNames(f *testing.F) {
	f.Add("a", "a", "b")
	f.Add(strings.Repeat("é/", 100), strings.Repeat("é/", 101), "")
	f.Fuzz(func(t *testing.T, a, b, definition string) {
		names := settled(&archive.Entry{Name: a}, &archive.Entry{Name: b, Definition: definition}, &archive.Entry{Name: a})
		for i, name := range names {
			unsafe := strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsControl(r) })
			if unsafe || len(name) > maxName || name[0] == '.' || !utf8.ValidString(name) || slices.Index(names, name) != i {
				t.Fatalf("%q is no fit name among %q", name, names)
			}
		}
		if back, err := url.PathUnescape(escapeName(a, nil, false)); a != "" && (err != nil || back != a) {
			t.Errorf("%q comes back as %q: %v", a, back, err)
		}
	})
}
