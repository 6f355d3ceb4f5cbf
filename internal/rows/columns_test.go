package rows

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pgarchfs/internal/sqltext"
)

type columnsCase struct {
	statement string
	want      []Column
	err       string
}

func (c columnsCase) compare(t *testing.T, got []Column, err error) {
	t.Helper()
	if !cmp.Equal(got, c.want) || (err != nil) != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err) {
		t.Errorf("%s\ngot %v and %v, want %v and %q", c.statement, got, err, c.want, c.err)
	}
}

var copyCases = []columnsCase{
	{"COPY s.t (a, B) FROM stdin;\n", columnsNamed("a", "b"), ""},
	{"COPY \"a (b)\" (\"x,\n\"\")\", \"Y\") FROM stdin;\n", columnsNamed("x,\n\")", "Y"), ""},
	{"COPY s.t  FROM stdin;\n", nil, ""},
	{"COPY s.t (a) WITH OIDS FROM stdin;\n", columnsNamed("oid", "a"), ""},
	{"COPY s.t  WITH OIDS FROM stdin;\n", columnsNamed("oid"), ""},
	{"COPY t (a) FROM stdin CSV;", nil, "options are not supported"},
	{"COPY t (a", nil, "ends early"},
}

func TestCopyColumns(t *testing.T) {
	for _, c := range copyCases {
		got, err := CopyColumns(c.statement, sqltext.Dialect{})
		c.compare(t, got, err)
	}
}

func definitionOf(schema, name string) string {
	return map[string]string{
		"s.p":    "CREATE TABLE s.p (a int, g int GENERATED ALWAYS AS (a) STORED);",
		"s.q":    "CREATE TABLE q (b int, a int) INHERITS (p);",
		"s.pair": "CREATE TYPE s.pair AS (\n\tx integer,\n\ty text COLLATE pg_catalog.\"C\"\n);",
		"s.loop": "CREATE TABLE s.loop () INHERITS (s.loop, s.loop);",
	}[schema+"."+name]
}

var declaredCases = []columnsCase{
	{"CREATE TABLE s.t (\n);", columnsNamed(), ""},
	{`SET x = 'CREATE'; CREATE UNLOGGED TABLE t (a numeric(1,2) DEFAULT ',', "B" int[] DEFAULT ARRAY[1,2]) WITH (c=1);`, columnsNamed("a", "B"), ""},
	{`CREATE TABLE t (exclude int, CONSTRAINT c CHECK (a), NOT NULL exclude, "check" int, EXCLUDE USING gist (a WITH =), PRIMARY KEY (a))`, columnsNamed("exclude", "check"), ""},
	{"CREATE TABLE t (i int GENERATED ALWAYS AS IDENTITY (START 1), v int GENERATED ALWAYS AS (i), generated int)", columnsNamed("i", "v*", "generated"), ""},
	{"CREATE FOREIGN TABLE t (a int OPTIONS (x 'y', z 'w')) SERVER s OPTIONS (b 'c');", columnsNamed("a"), ""},
	{"CREATE TABLE s.t (c int, g int) INHERITS (s.q, p);", columnsNamed("a", "g*", "b", "c"), ""},
	{"CREATE TABLE t PARTITION OF s.p (g NOT NULL) FOR VALUES IN (1, 2);", columnsNamed("a", "g*"), ""},
	{"CREATE TABLE t OF s.pair;", columnsNamed("x", "y"), ""},
	{"CREATE TABLE t OF s.pair (y WITH OPTIONS NOT NULL);", columnsNamed("x", "y"), ""},
	{`CREATE TABLE t ("........pg.dropped.1........" INTEGER /* dummy */, a int);`, columnsNamed("a"), ""},
	{"CREATE TABLE t () INHERITS (s.lost);", nil, `"lost", which the dump does not define`},
	{"CREATE TABLE t () INHERITS (s.loop);", nil, "inherits from itself"},
	{"CREATE TABLE t (LIKE s.p);", nil, "LIKE"},
	{"CREATE TABLE t AS SELECT 1;", nil, "expected a list of columns"},
	{"CREATE VIEW v AS SELECT 1;", nil, "expected TABLE"},
	{"CREATE TABLE t (a int", nil, "ends early"},
	{"", nil, "there is none"},
}

func TestDeclaredColumns(t *testing.T) {
	for _, c := range declaredCases {
		got, err := DeclaredColumns(c.statement, sqltext.Dialect{}, definitionOf)
		c.compare(t, got, err)
	}
}

func FuzzColumns(f *testing.F) {
	for _, c := range append(copyCases, declaredCases...) {
		f.Add(c.statement)
	}
	f.Fuzz(func(t *testing.T, statement string) {
		var d sqltext.Dialect
		columns, err := DeclaredColumns(statement, d, definitionOf)
		if err != nil {
			columns, _ = CopyColumns(statement, d)
		}
		// Whatever was found must survive being spelled and read again.
		for _, c := range columns {
			again, err := CopyColumns("COPY t ("+sqltext.QuoteName(c.Name)+") FROM stdin;", d)
			if err != nil || again[0].Name != c.Name {
				t.Fatalf("%q came back as %v, %v", c.Name, again, err)
			}
		}
	})
}
