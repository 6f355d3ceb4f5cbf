package script_test

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pgarchfs/internal/script"
	"pgarchfs/internal/stream"
)

const (
	opening = "--\n-- PostgreSQL database dump\n--\n\n"
	closing = "--\n-- PostgreSQL database dump complete\n--\n\n"
)

func header(name, kind, schema string) string {
	prefix := ""
	if kind == "TABLE DATA" || kind == "BLOBS" {
		prefix = "Data for "
	}
	return fmt.Sprintf("--\n-- %sName: %s; Type: %s; Schema: %s; Owner: me\n--\n\n", prefix, name, kind, schema)
}

// outline gives a line for each database and entry, with the fields that are set.
func outline(text string, s *script.Script) (lines []string) {
	for _, db := range s.Databases {
		if db.Name != "" {
			lines = append(lines, "database "+db.Name)
		}
		for _, e := range db.Entries {
			line := strings.TrimSuffix(e.Kind+" "+e.Schema+"."+e.Name, " .")
			add := func(set bool, format string, args ...any) {
				if set {
					line += " " + fmt.Sprintf(format, args...)
				}
			}
			add(e.Definition != "", "<%s>", e.Definition)
			add(e.Ownership != "", "owner=%s", e.Owner)
			add(e.HasTablespace, "tablespace=%s", e.Tablespace)
			add(e.AccessMethod != "", "method=%s", e.AccessMethod)
			add(e.Partitioned, "partitioned")
			add(e.WithOIDs, "oids")
			add(e.SearchPath != "", "[%s]", e.SearchPath)
			add(e.Kind == "TABLE DATA", "%d<%s>", e.Rows, slice(text, e.Data))
			for _, o := range e.Objects {
				add(true, "%d:%d", o.OID, o.Size)
				add(o.Cut, "lost")
			}
			add(e.Unreadable != "", "unreadable")
			add(e.Cut, "cut")
			lines = append(lines, line)
		}
	}
	return lines
}

var decoy = header("false", "TABLE DATA", "s") + "COPY s.false (a) FROM stdin;\n1\n\\.\n" + closing

var scanCases = []struct {
	name, text string
	want       []string
	cut, warns bool
}{
	{
		name: "decoys in bodies, literals and comments",
		text: header("f()", "FUNCTION", "s") + "CREATE FUNCTION s.f() AS $_$;$$\n" + decoy + "$_$;\n\n\n" +
			"/* /* */\n" + decoy + "*/\n" + header("TABLE t", "COMMENT", "s") + "COMMENT ON TABLE s.t IS E'\\';\n" + decoy + "';\n\n\n",
		want: []string{
			"FUNCTION s.f() <CREATE FUNCTION s.f() AS $_$;$$\n" + decoy + "$_$;\n>",
			"COMMENT s.TABLE t <COMMENT ON TABLE s.t IS E'\\';\n" + decoy + "';\n>",
		},
	},
	{
		name: "decoys in rows",
		text: "COPY t FROM stdin;\n'\n" + closing + "\\\\.\n\\.x\n\\.\nCOPY u FROM stdin;\n\\.",
		want: []string{"TABLE DATA public.t 7<'\n" + closing + "\\\\.\n\\.x\n>", "TABLE DATA public.u 0<>"},
	},
	{
		name: "bare semicolons",
		text: "CREATE PROCEDURE begin() BEGIN ATOMIC SELECT CASE WHEN a$b$ THEN 1 END; INSERT INTO t VALUES (1); END;\n" +
			"CREATE RULE r AS ON DELETE TO t DO (SELECT 1; INSERT INTO t VALUES (2););\nINSERT INTO t VALUES (3);",
		want: []string{
			"STATEMENTS <CREATE PROCEDURE begin() BEGIN ATOMIC SELECT CASE WHEN a$b$ THEN 1 END; INSERT INTO t VALUES (1); END;\n" +
				"CREATE RULE r AS ON DELETE TO t DO (SELECT 1; INSERT INTO t VALUES (2););\n>",
			"TABLE DATA public.t 1<INSERT INTO t VALUES (3);>",
		},
	},
	{
		name: "a second byte that looks like a backslash",
		text: "SET client_encoding = 'SJIS';\nSET standard_conforming_strings = off;\nINSERT INTO \x95\\ VALUES ('\x95\\'), ('\\');');\n",
		want: []string{
			"ENCODING .ENCODING <SET client_encoding = 'SJIS';\n>", "STDSTRINGS .STDSTRINGS <SET standard_conforming_strings = 'off';\n>",
			"TABLE DATA public.\x95\\ 2<INSERT INTO \x95\\ VALUES ('\x95\\'), ('\\');');\n>",
		},
	},
	{
		name: "settings go to the entries after them",
		text: "SET search_path = s, pg_catalog;\nSET default_tablespace = fast;\nSET default_table_access_method = heap;\nSET default_with_oids = true;\n" +
			header("t", "TABLE", "s") + "CREATE TABLE t ();\n\n\nALTER TABLE s.t OWNER TO \"m\ne\";\n\nSET default_tablespace = '';\n\n" +
			header("p", "TABLE", "s") + "CREATE TABLE p (a int)\nPARTITION BY LIST (a);\n\n\nALTER TABLE s.p SET ACCESS METHOD other;\n\n" +
			header("v", "VIEW", "s") + "CREATE VIEW v AS SELECT;\n\n\nALTER TABLE v OWNER TO me;\n\n",
		want: []string{
			"TABLE s.t <CREATE TABLE t ();\n> owner=m\ne tablespace=fast method=heap oids [SET search_path = s, pg_catalog;]",
			"TABLE s.p <CREATE TABLE p (a int)\nPARTITION BY LIST (a);\n> tablespace= method=other partitioned oids [SET search_path = s, pg_catalog;]",
			"VIEW s.v <CREATE VIEW v AS SELECT;\n> owner=me [SET search_path = s, pg_catalog;]",
		},
	},
	{
		name: "additions by hand",
		text: header("i", "INDEX", "s") + "CREATE INDEX i ON s.t (a);\n\n\n-- mine\nSET work_mem = '1GB';\nALTER TABLE s.u OWNER TO x;\n" +
			"\\! rm x\rrm y\nSELECT 1 \\gset\nSELECT 2 -\\! date\n3;\nINSERT INTO t SELECT 1;\nCOPY t TO stdout;\n",
		want: []string{
			"INDEX s.i <CREATE INDEX i ON s.t (a);\n>",
			"STATEMENTS <-- mine\nSET work_mem = '1GB';\nALTER TABLE s.u OWNER TO x;\n-- \\! rm x\r-- rm y\nSELECT 1  -- \\gset\n;\n" +
				"SELECT 2 - -- \\! date\n\n3;\nINSERT INTO t SELECT 1;\nCOPY t TO stdout;\n>",
		},
	},
	{
		name: "no headers",
		text: "create table if not exists T (a int);\nALTER TABLE t OWNER TO x;\nSET search_path TO \"$user\", s, public;\n" +
			"insert into t values (1), -- one\n(2);\n-- more\nINSERT INTO T (a) VALUES ((3)) ON CONFLICT (a) DO UPDATE SET a = f(1), b = 2;\n\\copy u from stdin\nx\n\\.\n",
		want: []string{
			"TABLE public.t <create table if not exists T (a int);\n> owner=x",
			"TABLE DATA public.t [SET search_path TO \"$user\", s, public;] 3<insert into t values (1), -- one\n(2);\n-- more\n" +
				"INSERT INTO T (a) VALUES ((3)) ON CONFLICT (a) DO UPDATE SET a = f(1), b = 2;\n>",
			"TABLE DATA s.u [SET search_path TO \"$user\", s, public;] 1<x\n>",
		},
	},
	{
		name: "rows under the header of another table",
		text: header("a", "TABLE DATA", "s") + "INSERT INTO s.a VALUES (1);\nINSERT INTO s.b VALUES (2);\nINSERT INTO s.a DEFAULT VALUES;\n\n\n" +
			header("old", "TABLE DATA", "s") + "\n\nCOPY s.old FROM stdin;\n\\.\n" + header("gone", "TABLE DATA", "s") + "COPY s.new FROM stdin;\n\\.\n",
		want: []string{
			"TABLE DATA s.a 1<INSERT INTO s.a VALUES (1);\n>", "TABLE DATA s.b 1<INSERT INTO s.b VALUES (2);\n>",
			"TABLE DATA s.a 1<INSERT INTO s.a DEFAULT VALUES;\n\n\n>", "TABLE DATA s.old 0<>", "TABLE DATA s.new 0<>",
		},
	},
	{
		name: "an empty table between trigger switches",
		text: header("t", "TABLE DATA", "s") + "ALTER TABLE s.t DISABLE TRIGGER ALL;\n\n\n\nALTER TABLE s.t ENABLE TRIGGER ALL;\n\n",
		want: []string{"STATEMENTS <ALTER TABLE s.t DISABLE TRIGGER ALL;\n>", "TABLE DATA s.t 0<\n\n>", "STATEMENTS <ALTER TABLE s.t ENABLE TRIGGER ALL;\n>"},
	},
	{
		name: "rows that are not COPY text",
		text: "COPY a FROM stdin WITH (FORMAT csv);\nit's\n\\.\nCOPY b FROM stdin DELIMITER '|';\n\\.\nCOPY c FROM stdin;\r\n1\r\n\\.\r\n" +
			"COPY d FROM STDIN (FREEZE);\n1\n\\.\n" + header("e", "TABLE DATA", "s") + "COPY s.e FROM '/e.dat';\n",
		want: []string{
			"TABLE DATA public.a 1<it's\n> unreadable", "TABLE DATA public.b 0<> unreadable", "TABLE DATA public.c 1<1\r\n> unreadable",
			"TABLE DATA public.d 1<1\n>", "STATEMENTS <COPY s.e FROM '/e.dat';\n>", "TABLE DATA s.e 0<> unreadable",
		},
		warns: true,
	},
	{
		name: "large objects of old releases, and one with a seek",
		text: "SELECT lo_open(lo_create(7), 131072);\nSELECT lowrite(0, E'a\\\\000''\\\\\\\\');\nSELECT lo_close(0);\n" +
			"SELECT lo_open(8, 131072);\nSELECT lo_lseek(0, 5, 0);\n",
		want: []string{"BLOBS .BLOBS 7:4 8:0 lost cut", "STATEMENTS <SELECT lo_lseek(0, 5, 0);\n>"},
	},
	{
		name:  "noise below, and a second dump",
		text:  opening + "CREATE TABLE t ();\n" + closing + "Connection to o'db closed.\r\n" + opening + "COPY t FROM stdin;\n\n\\.\n" + closing + "ANALYZE;\nlogout",
		want:  []string{"TABLE public.t <CREATE TABLE t ();\n>", "TABLE DATA public.t 1<\n>", "STATEMENTS <ANALYZE;\n>"},
		warns: true,
	},
	{
		name: "a second dump after a cut one",
		text: opening + "INSERT INTO t VALUES (1);\n" + opening + "CREATE TABLE u ();\n" + closing,
		want: []string{"TABLE DATA public.t 1<INSERT INTO t VALUES (1);\n> cut", "TABLE public.u <CREATE TABLE u ();\n>"},
		cut:  true, warns: true,
	},
	{
		name: "two dumps in different encodings",
		text: opening + "SET client_encoding = 'UTF8';\nCREATE TABLE t ();\n" + closing + opening + "SET client_encoding = 'LATIN1';\nCREATE TABLE u ();\n" + closing,
		want: []string{
			"database unnamed", "ENCODING .ENCODING <SET client_encoding = 'UTF8';\n>", "TABLE public.t <CREATE TABLE t ();\n>",
			"database unnamed (2)", "ENCODING .ENCODING <SET client_encoding = 'LATIN1';\n>", "TABLE public.u <CREATE TABLE u ();\n>",
		},
		warns: true,
	},
	{
		name: "returning to a database",
		text: "CREATE DATABASE a;\n\\c a;\nCREATE TABLE t ();\n\\connect -reuse-previous=on \"dbname='o\\'d \"\"b'\"\nCREATE TABLE u ();\n\\connect \"a\"\nCREATE TABLE v ();\n",
		want: []string{
			"database a", "STATEMENTS <CREATE DATABASE a;\n>", "TABLE public.t <CREATE TABLE t ();\n>", "TABLE public.v <CREATE TABLE v ();\n>",
			"database o'd \"b", "TABLE public.u <CREATE TABLE u ();\n>",
		},
	},
	{
		name: "no banner and half a statement",
		text: "INSERT INTO t VALUES (1);\nINSERT INTO t VALUES ('\n\\! x",
		want: []string{
			"TABLE DATA public.t 1<INSERT INTO t VALUES (1);\n> cut",
			"STATEMENTS <-- The file ends inside this statement:\n-- INSERT INTO t VALUES ('\n-- \\! x\n>",
		},
		cut: true, warns: true,
	},
	{
		name: "no banner and half a row",
		text: "COPY t FROM stdin;\n1\n2",
		want: []string{"TABLE DATA public.t 1<1\n> cut"},
		cut:  true, warns: true,
	},
}

func TestScan(t *testing.T) {
	for _, c := range scanCases {
		t.Run(c.name, func(t *testing.T) {
			s := mustScan(t, c.text)
			if diff := cmp.Diff(c.want, outline(c.text, s)); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if s.Cut != c.cut || (s.Warnings != nil) != c.warns {
				t.Errorf("cut %v, warnings %q", s.Cut, s.Warnings)
			}
		})
	}
}

const cluster = "--\n-- PostgreSQL database cluster dump\n--\n\n\\connect postgres\n\n\\restrict k\n\nSET client_encoding = 'LATIN1';\n\n" +
	"--\n-- Roles\n--\n\nCREATE ROLE r;\n\n\\unrestrict k\n\n" +
	"\\connect one\n\nSET default_transaction_read_only = off;\n\n" + opening + "SET client_encoding = 'LATIN1';\nCREATE TABLE t ();\n" + closing +
	"--\n-- Database \"two\" dump\n--\n\n" + opening + "SET client_encoding = 'WIN1251';\nDROP DATABASE two;\n\\connect two\nCREATE TABLE u ();\n" + closing +
	"--\n-- PostgreSQL database cluster dump complete\n--\n\n"

func TestCluster(t *testing.T) {
	for encoding, options := range map[string]script.Options{"": {}, "UTF8": {UTF8: true}} {
		s, err := script.Scan(strings.NewReader(cluster), options)
		if err != nil {
			t.Fatal(err)
		}
		recoded := strings.NewReplacer()
		if encoding != "" {
			recoded = strings.NewReplacer("LATIN1", encoding, "WIN1251", encoding)
		}
		got := strings.Join(append(outline(cluster, s), s.Globals, s.GlobalsEncoding, s.Databases[1].Encoding), "|")
		want := recoded.Replace("database one|ENCODING .ENCODING <SET client_encoding = 'LATIN1';\n>|TABLE public.t <CREATE TABLE t ();\n>|" +
			"database two|ENCODING .ENCODING <SET client_encoding = 'WIN1251';\n>|STATEMENTS <DROP DATABASE two;\n>|TABLE public.u <CREATE TABLE u ();\n>|" +
			"SET client_encoding = 'LATIN1';\nCREATE ROLE r;\n|LATIN1|WIN1251")
		if got != want || !s.Cluster || s.Cut {
			t.Errorf("cluster %v, cut %v\n got %q\nwant %q", s.Cluster, s.Cut, got, want)
		}
	}
}

var whole = opening + "\\restrict k\n\nSET client_encoding = 'UTF8';\n\n" +
	header("f()", "FUNCTION", "s") + "CREATE FUNCTION s.f() AS $$\n" + decoy + "$$;\n\n\nALTER FUNCTION s.f() OWNER TO me;\n\n" +
	header("t", "TABLE", "s") + "CREATE TABLE s.t (a text);\nALTER TABLE ONLY s.t ALTER a SET STATISTICS 1;\n\n\nALTER TABLE s.t OWNER TO me;\n\n" +
	header("t", "TABLE DATA", "s") + "COPY s.t (a) FROM stdin;\n" + closing + "\\\\.\n\\N\n\\.\n\n\n" +
	header("u", "TABLE DATA", "s") + "INSERT INTO s.u VALUES ('a;\n\n\n'), (2);\nINSERT INTO s.u VALUES (3);\n\n\n" +
	header("v", "TABLE DATA", "s") + "\n\n" +
	header("BLOBS", "BLOBS", "-") + "BEGIN;\n\nSELECT pg_catalog.lo_open('5', 131072);\nSELECT pg_catalog.lowrite(0, '\\x0102');\n" +
	"SELECT pg_catalog.lowrite(0, '\\x03');\nSELECT pg_catalog.lo_close(0);\n\nCOMMIT;\n\n" + closing + "\\unrestrict k\n\n"

// failing reads text and then fails with err.
type failing struct {
	text string
	err  error
}

func (f failing) ReadAt(p []byte, offset int64) (int, error) {
	n, err := strings.NewReader(f.text).ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		err = f.err
	}
	return n, err
}

// TestEveryCut requires each entry of a cut file to be right or marked as cut.
func TestEveryCut(t *testing.T) {
	for _, text := range []string{whole, cluster} {
		full := mustScan(t, text)
		first := len("--\n") + strings.Index(text[len("--\n"):], "\n")
		last := strings.LastIndex(text, " complete") + len(" complete")
		for n := first; n <= len(text); n++ {
			s, err := script.ScanWindow(strings.NewReader(text[:n]), 1+n%50)
			if err != nil || s.Cut != (n < last) || s.Cut && s.Warnings == nil {
				t.Fatalf("at %d of %d: %+v, %v", n, len(text), s, err)
			}
			if cut, err := script.Scan(failing{text[:n], stream.Cutf("no more")}, script.Options{}); err != nil || !cut.Cut {
				t.Fatalf("at %d, the source's cut gives %+v, %v", n, cut, err)
			}
			if full.Cluster {
				continue
			}
			for i, e := range s.Databases[0].Entries {
				if e.Kind == script.Statements && strings.HasPrefix(e.Definition, "-- ") {
					continue
				}
				want := full.Databases[0].Entries[i]
				partial := e.Cut && e.Kind == want.Kind && e.Name == want.Name && strings.HasPrefix(want.Definition, e.Definition) &&
					strings.HasPrefix(slice(text, want.Data), slice(text, e.Data))
				if !partial && !cmp.Equal(e, want) {
					t.Fatalf("at %d: %s", n, cmp.Diff(want, e))
				}
			}
		}
	}
}

func TestReadErrorIsReturned(t *testing.T) {
	fault := errors.New("disk fault")
	for n := range len(whole) {
		if _, err := script.ScanWindow(failing{whole[:n], fault}, 16); !errors.Is(err, fault) {
			t.Fatalf("at %d: %v", n, err)
		}
	}
}

func TestEndMarkAtEveryOffset(t *testing.T) {
	for n := range 2200 {
		rows := "\\N\t" + strings.Repeat("\\\\.", n%3) + strings.Repeat("x", n) + "\n"
		text := "COPY t FROM stdin;\n" + rows + "\\.\n" + strings.Repeat("\n", 50)
		s, err := script.ScanWindow(strings.NewReader(text), 4096)
		if e := s.Databases[0].Entries[0]; err != nil || e.Cut || slice(text, e.Data) != rows {
			t.Fatalf("after %d bytes: %+v, %v", n, e, err)
		}
	}
}

func TestGobKeepsAll(t *testing.T) {
	want, got := mustScan(t, whole), new(script.Script)
	var stored bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&stored).Encode(want), gob.NewDecoder(&stored).Decode(got)); err != nil || !cmp.Equal(want, got) {
		t.Fatal(err, cmp.Diff(want, got))
	}
}
