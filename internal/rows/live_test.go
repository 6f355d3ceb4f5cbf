//go:build live

package rows

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pgarchfs/internal/charset"
	"pgarchfs/internal/pgtest"
)

// liveSchema is filled in with a word outside ASCII.
const liveSchema = `
SET client_encoding = 'UTF8';
CREATE TABLE texts ("%[1]s, ""x""" text, n int);
INSERT INTO texts SELECT chr(n), n FROM generate_series(1, 127) n;
INSERT INTO texts VALUES (NULL, NULL), ('', -1), ('\.', 0), ('\N', 0), ('%[1]s', 0), ('%[1]s\%[1]sn', 0),
	(E'%[1]s'');\n\t', 0), (repeat('%[1]s"', 100000), 0);
CREATE TABLE lone ("\." text);
INSERT INTO lone VALUES ('\.'), (NULL), (''), ('\.x');
CREATE TABLE kinds (i int GENERATED ALWAYS AS IDENTITY, g int GENERATED ALWAYS AS (i + 1) STORED, b bool,
	f float8, v int GENERATED ALWAYS AS (i * 2), n numeric, bits varbit, raw bytea, j jsonb, exclude text[],
	CHECK (i > 0));
INSERT INTO kinds (b, f, n, bits, raw, j, exclude) VALUES
	(true, 'NaN', -1.50, B'101', '\x005c', '{"a": "b\n"}', '{a,"b c"}'),
	(false, -1e-300, 'Infinity', B'', '', 'null', '{}'), (NULL, '-0', NULL, NULL, NULL, NULL, NULL);
CREATE TABLE nothing ();
INSERT INTO nothing SELECT FROM generate_series(1, 2);
CREATE TABLE empty (a int, g int GENERATED ALWAYS AS (a) STORED, b int);
CREATE TABLE child (c int, b int NOT NULL) INHERITS (empty);
ALTER TABLE child ALTER a SET NOT NULL;
INSERT INTO child (a, b, c) VALUES (1, 2, 3);
CREATE TYPE pair AS (x int, y text);
CREATE TABLE typed OF pair (y NOT NULL);
INSERT INTO typed VALUES (1, 'y');
`

var liveTables = []string{"texts", "lone", "kinds", "nothing", "empty", "child", "typed"}

func TestCSVEqualsTheServers(t *testing.T) {
	server := pgtest.Start(t, pgtest.Latest)
	for encoding, word := range map[string]string{"UTF8": "é表😀", "LATIN1": "café", "WIN1251": "ёжик", "SJIS": "ｱソ表"} {
		database := strings.ToLower(encoding)
		server.SQL(t, "postgres", "CREATE DATABASE "+database)
		server.SQL(t, database, fmt.Sprintf(liveSchema, word))
		want := map[string]string{}
		for _, name := range liveTables {
			want[name] = string(server.SQL(t, database, "COPY "+name+" TO STDOUT (FORMAT csv, HEADER)"))
		}
		for _, c := range []struct {
			options string
			escapes bool
		}{
			{"", false},
			{"--inserts", false},
			{"--column-inserts --on-conflict-do-nothing", false},
			{"--rows-per-insert=50", true},
		} {
			t.Run(encoding+c.options, func(t *testing.T) {
				server.SQL(t, database, fmt.Sprintf("ALTER DATABASE %s SET standard_conforming_strings = %t", database, !c.escapes))
				dump := filepath.Join(t.TempDir(), "dump")
				archive := server.Run(t, "pg_dump", append(strings.Fields(c.options), "-Fc", "-E", encoding, database)...)
				if err := os.WriteFile(dump, archive, 0o600); err != nil {
					t.Fatal(err)
				}
				script := string(server.Run(t, "pg_restore", "-O", "-f", "-", dump))
				for _, name := range liveTables {
					table := Table{Inserts: c.options != "", Charset: charset.Lookup(encoding), Escapes: c.escapes}
					text := findRows(t, script, name, &table)
					got, err := convert(text, table, CSV)
					if err != nil || got != want[name] {
						t.Errorf("%s: %v (-want +got)\n%.2000s", name, err, cmp.Diff(want[name], got))
					}
					if _, err := check(text, table, 1000); err != nil {
						t.Errorf("%s: %v", name, err)
					}
				}
			})
		}
	}
}

// findRows cuts a table's rows out of a script, and fills in its columns.
func findRows(t *testing.T, script, name string, table *Table) string {
	t.Helper()
	entry := func(header string) string {
		_, body, _ := strings.Cut(script, "\n-- "+header+"; Type: ")
		_, body, _ = strings.Cut(body, "\n--\n\n")
		body, _, _ = strings.Cut(body, "\n--\n")
		return body
	}
	text := entry("Data for Name: " + name)
	var err error
	if table.Inserts {
		definitionOf := func(_, name string) string { return entry("Name: " + name) }
		table.Columns, err = DeclaredColumns(definitionOf("", name), table.dialect(), definitionOf)
	} else {
		var statement string
		statement, text, _ = strings.Cut(strings.TrimSuffix(text, "\\.\n\n"), "\n")
		table.Columns, err = CopyColumns(statement, table.dialect())
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return text
}

func TestEscapesEqualTheServers(t *testing.T) {
	server := pgtest.Start(t, pgtest.Latest)
	const escapes = `\b\f\n\r\t\v\\\q\é\1\18\101\1011\501\x\xg\x4\x4a4\X41\303\251\N`
	for text, inserts := range map[string]bool{
		escapes + "\n": false,
		`INSERT INTO t VALUES (E'` + escapes + `\'\u00e9\uD83D\uDE00\U0001F600');`: true,
	} {
		load := text
		if !inserts {
			load = "COPY t FROM stdin;\n" + text + "\\.\n"
		}
		for f, query := range map[Format]string{CSV: "COPY t TO STDOUT (FORMAT csv, HEADER)", JSONL: "SELECT to_json(t) FROM t"} {
			want := server.SQL(t, "postgres", "CREATE TEMP TABLE t (a text);\n"+load+query)
			if got, err := convert(text, Table{Columns: columnsNamed("a"), Inserts: inserts}, f); err != nil || got != string(want) {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		}
	}
}
