package rows

import (
	"strings"
	"testing"

	"pgarchfs/internal/charset"
)

func insertsInto(names ...string) Table { return Table{Inserts: true, Columns: columnsNamed(names...)} }

func insertCases() []conversionCase {
	const into = "INSERT INTO s.t "
	one, two, unknown := insertsInto("a"), insertsInto("a", "b"), Table{Inserts: true}
	escapes, sjis := one, one
	escapes.Escapes = true
	sjis.Escapes, sjis.Charset = true, charset.Lookup("SJIS")
	return []conversionCase{
		{"no rows", "\n\n", "a,b\n", "", two},
		{"no rows or names", "\n\n", "", "", unknown},
		{"values", into + "VALUES (true),(false),(NULL),(''),(-1.5e-07),('NaN'),(B'01'),(B''),('it''s\n\\n'),($x$'$x$);",
			"a\nt\nf\n\n\"\"\n-1.5e-07\nNaN\n01\n\"\"\n\"it's\n\\n\"\n'\n", "", one},
		{"E string", into + `VALUES (E'\\\'''\t\101\x42\u00e9\uD83D\uDE00\U0001F600\z');`, "a\n\\''\tABé😀😀z\n", "", one},
		{"standard strings off", into + `VALUES ('\\x00''');`, "a\n\\x00'\n", "", escapes},
		{"SJIS", into + "VALUES ('\x95\\'), ('\x95\\\\\\\\u00e9');", "a\n表\n表\\é\n", "", sjis},
		{"generated", into + "VALUES (1, DEFAULT, 2);\n" + into + "(a, b) VALUES (3, 4);", "a,b\n1,2\n3,4\n", "", insertsInto("a", "g*", "b")},
		{"no columns", into + "DEFAULT VALUES;\n" + into + "DEFAULT VALUES;\n", "\n\n\n", "", unknown},
		{"all generated", into + "VALUES (DEFAULT);\n" + into + "DEFAULT VALUES;\n", "\n\n\n", "", insertsInto("g*")},
		{"clauses", into + "OVERRIDING SYSTEM VALUE VALUES\n\t(1),\n\t(2) ON CONFLICT DO NOTHING;\n", "a\n1\n2\n", "", one},
		{"comments", "-- it's\n/* ;\n */ insert into t values( 1 , /**/ 2 ) ;;\n-- end", "a,b\n1,2\n", "", two},
		{"own list", into + `(b, "A""") VALUES (1, 2);` + into + `("A""", B) VALUES (3, 4);`, "b,\"A\"\"\"\n1,2\n4,3\n", "", unknown},
		{"list outranks definition", into + "(b, a) VALUES (1, 2);" + into + "VALUES (3, 4);", "b,a\n1,2\n4,3\n", "", two},

		{"unnamed", into + "VALUES (1);", "", "row 1: the dump does not name", unknown},
		{"too few", into + "VALUES (1, 2), (3);", "a,b\n1,2\n", "row 2: expected 2 fields, found 1", two},
		{"other columns", into + "(a) VALUES (1);" + into + "(a, b) VALUES (1, 2);", "a\n1\n", "row 2: the INSERT fills other", two},
		{"other table", into + "VALUES (1); INSERT INTO u VALUES (2);", "a\n1\n", `row 2: an INSERT into "u"`, one},
		{"twice", into + "(a, a) VALUES (1, 2);", "", "listed twice", two},
		{"default", into + "VALUES (1, DEFAULT);", "a,b\n", `row 1: column "b": only a server`, two},
		{"default values", into + "DEFAULT VALUES;", "", "row 1: only a server", two},
		{"cast", into + "VALUES ('1.5'::int);", "a\n", `value of "'1.5'::int"`, one},
		{"call", into + "VALUES (f(1, 2));", "a\n", `value of "f(1, 2)"`, one},
		{"continued literal", into + "VALUES ('a'\n'b');", "a\n", "only a server", one},
		{"lone surrogate", into + `VALUES (E'\uD83D');`, "a\n", "invalid Unicode escape", one},
		{"bad UTF-8", into + "VALUES ('\xff');", "a\n", `column "a": cannot convert`, one},
		{"upsert", into + "VALUES (1) ON CONFLICT DO UPDATE SET a = 2;", "", `expected NOTHING, found "UPDATE"`, one},
		{"other statement", "DELETE FROM t;", "", `row 1: expected INSERT, found "DELETE"`, one},
	}
}

func TestInsertsToCSV(t *testing.T) {
	for _, c := range insertCases() {
		c.run(t, CSV)
	}
}

func TestCutInserts(t *testing.T) {
	const first = "INSERT INTO s.t (a, b) OVERRIDING SYSTEM VALUE VALUES (1, 'x');\n"
	const text = first + "INSERT INTO s.t (a, b) VALUES\n\t(-1e+5, E'a''\nb') ON CONFLICT DO NOTHING;"
	for end := len(first) + 1; end < len(text); end++ {
		got, err := convert(text[:end], insertsInto("a", "b"), CSV)
		wantCut(t, err, "row 2:")
		if got != "a,b\n1,x\n" {
			t.Errorf("cut at %d, got %q", end, got)
		}
	}
}

// FuzzInserts requires that where the pieces end makes no difference, and that
// whatever converts also passes the check.
func FuzzInserts(f *testing.F) {
	for _, c := range insertCases() {
		f.Add(c.text, uint8(len(c.table.Columns)), c.table.Escapes, c.table.Charset != nil)
	}
	f.Fuzz(func(t *testing.T, text string, fields uint8, escapes, sjis bool) {
		table := insertsInto([]string{"a", "b", "g*"}[:fields%4]...)
		if table.Escapes = escapes; sjis {
			table.Charset = charset.Lookup("SJIS")
		}
		count, err := check(text, table, len(text)+1)
		if bytewise, bytewiseErr := check(text, table, 1); bytewise != count || (err == nil) != (bytewiseErr == nil) {
			t.Fatalf("%d rows and %v at once, %d and %v byte by byte", count, err, bytewise, bytewiseErr)
		}
		if got, convertErr := convert(text, table, JSONL); convertErr != nil {
			wantCut(t, convertErr, "row ")
		} else if err != nil || int64(strings.Count(got, "\n")) != count {
			t.Fatalf("converted to %q, but the check gave %d rows and %v", got, count, err)
		}
	})
}
