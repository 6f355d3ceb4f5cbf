package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
)

// plainDump frames entries, each a header line and SQL, as pg_dump does.
func plainDump(t *testing.T, entries ...string) string {
	text := "--\n-- PostgreSQL database dump\n--\n\nSET client_encoding = 'UTF8';\n\n"
	for _, entry := range entries {
		if header, sql, ok := strings.Cut(entry, "; Schema: s\n"); ok {
			entry = "--\n-- " + header + "; Schema: s; Owner: ada\n--\n\n" + sql
		}
		text += entry + "\n\n\n"
	}
	return writeFile(t, "dump.sql", []byte(text+"--\n-- PostgreSQL database dump complete\n--\n\n"))
}

const (
	tableEntry = "Name: t; Type: TABLE; Schema: s\nCREATE TABLE s.t (id integer);"
	rowsEntry  = "Data for Name: t; Type: TABLE DATA; Schema: s\nCOPY s.t (id) FROM stdin;\n1\n\\."
)

func TestSQLTellsWhatItLeavesOut(t *testing.T) {
	r := run(t, "sql", plainDump(t, tableEntry,
		"Name: kid; Type: TABLE; Schema: s\nCREATE TABLE s.kid ()\nINHERITS (s.t);",
		"Name: far; Type: FOREIGN TABLE; Schema: s\nCREATE FOREIGN TABLE s.far (id integer) SERVER x;",
		"Name: far; Type: TABLE ATTACH; Schema: s\nALTER TABLE ONLY s.t ATTACH PARTITION s.far DEFAULT;", rowsEntry,
		"Name: t g; Type: TRIGGER; Schema: s\nALTER TABLE s.t DISABLE TRIGGER g;",
		"Name: p t; Type: PUBLICATION TABLE; Schema: s\nALTER PUBLICATION p ADD TABLE ONLY s.t;",
		"CREATE INDEX by_hand ON s.t (id);"), "t")
	r.fails(t, 0, "s.kid is a child", "s.far is a child", "publication", "statements outside")
	wantWords(t, r.stdout, "DISABLE TRIGGER g")
}

func TestSQLOfDataOnlySetsSequences(t *testing.T) {
	script := run(t, "sql", plainDump(t, rowsEntry,
		"Name: t_id_seq; Type: SEQUENCE SET; Schema: s\nSELECT pg_catalog.setval('s.t_id_seq', 1, true);",
		"Name: t_old_id_seq; Type: SEQUENCE SET; Schema: s\nSELECT pg_catalog.setval('s.t_old_id_seq', 9, true);"), "t").ok(t)
	if !strings.Contains(script, "s.t_id_seq") || strings.Contains(script, "t_old_id_seq") {
		t.Errorf("got %s", script)
	}
}

func TestOwnersBySessionAuthorization(t *testing.T) {
	dump := plainDump(t, "SET SESSION AUTHORIZATION 'ada';", tableEntry)
	wantWords(t, run(t, "cat", dump, "s/tables/t/table.sql").ok(t), "ALTER TABLE t OWNER TO ada;")
}

func TestTheDropsOfCleanAreComments(t *testing.T) {
	schema := run(t, "cat", plainDump(t, "ALTER TABLE s.t DROP CONSTRAINT k;\nDROP TABLE s.t;", tableEntry), "_dump/schema.sql").ok(t)
	wantWords(t, schema, "\n-- ALTER TABLE s.t DROP CONSTRAINT k;", "\n-- DROP TABLE s.t;", "\n-- Load the data here.\n")

	cluster := strings.Replace(string(fixture.Read(t, "awkward-18-dumpall.sql")), "CREATE ROLE clerk;", "DROP DATABASE shop;\nDROP ROLE clerk;\nCREATE ROLE clerk;", 1)
	wantWords(t, run(t, "cat", writeFile(t, "all.sql", []byte(cluster)), "_globals.sql").ok(t),
		"\n-- DROP DATABASE shop;", "\n-- DROP ROLE clerk;", "\nCREATE ROLE clerk;")
}

func TestAPlainDumpCutAfterItsRows(t *testing.T) {
	whole := string(fixture.Read(t, "shop.sql"))
	cut, _, _ := strings.Cut(whole, "CREATE INDEX")
	dump := writeFile(t, "cut.sql", []byte(cut))
	run(t, "sql", dump, "orders").fails(t, 1, "may lack indexes")
	wantWords(t, run(t, "cat", dump, "_dump/schema.sql").ok(t), "RAISE EXCEPTION")

	var bare strings.Builder
	for line := range strings.Lines(cut) {
		if !strings.HasPrefix(line, "--") {
			bare.WriteString(line)
		}
	}
	run(t, "verify", writeFile(t, "bare.sql", []byte(bare.String()))).fails(t, 1, `\unrestrict is missing`)
	unmarked := strings.Replace(bare.String(), `\restrict`, "--", 1)
	wantWords(t, run(t, "verify", writeFile(t, "bare.sql", []byte(unmarked))).ok(t), "none of pg_dump's banners")
}

func TestNamesThatAreNotOneTablesRows(t *testing.T) {
	awkward := fixture.Path("awkward-18-gzip.dump")
	run(t, "cat", awkward, "totals").fails(t, 1, "materialized view", "sales/materialized_views/totals.sql")
	wantWords(t, run(t, "ls", awkward, "readings").ok(t), "readings_2024_north/data.tsv", "sales/tables/readings_2024_rest/data.tsv")
	run(t, "cat", plainDump(t, tableEntry, rowsEntry, "INSERT INTO s.t VALUES (2);"), "t").fails(t, 1, "data.tsv", "data.sql")
	run(t, "ls", plainDump(t, "Name: s; Type: TABLE; Schema: s\nCREATE TABLE s.s ();"), "s").fails(t, 1, "ambiguous")
}

func TestExtractStaysOutOfTheDump(t *testing.T) {
	dump := t.TempDir()
	if err := os.CopyFS(dump, os.DirFS(fixture.Path("shop-gzip.dir"))); err != nil {
		t.Fatal(err)
	}
	run(t, "extract", dump, filepath.Join(dump, "out")).fails(t, 1, "inside the dump")
}
