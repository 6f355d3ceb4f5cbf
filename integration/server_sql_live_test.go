//go:build live

package integration

import (
	"testing"

	"pgarchfs/internal/fixture"
	"pgarchfs/internal/pgtest"
)

func latestPsql() string { return pgtest.Tool(pgtest.Latest, "psql") }

// restoreWith pipes the output of pgarchfs sql into a database.
func (s liveServer) restoreWith(t testing.TB, database string, args ...string) result {
	t.Helper()
	return s.shell(t, `pgarchfs sql "${@:3}" | "$1" -Xq -d "$2"`, append([]string{latestPsql(), database}, args...)...)
}

// testRestoreTables compares what pg_dump says of restored and original tables.
func testRestoreTables(t *testing.T, s liveServer, dump string) {
	type restoration struct {
		name, setup string
		tables      []string
		patterns    []string // for pg_dump -t
		needs       []string
	}
	tests := []restoration{{
		name: "orders",
		setup: `CREATE SCHEMA sales;
			CREATE TYPE sales.status AS ENUM ('new', 'paid', 'shipped', 'it''s lost');
			CREATE FUNCTION sales.trim_note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
			CREATE TABLE customers (id integer PRIMARY KEY);
			INSERT INTO customers VALUES (1), (2), (3)`,
		tables: []string{"sales.orders"}, patterns: []string{"sales.orders", "sales.orders_id_seq"},
		needs: []string{"sales.status", "sales.trim_note()", "public.customers"},
	}, {
		name:     "odd names",
		tables:   []string{"names.new\nline", "names.a/b", `names."it's ""quoted"""`, `back\slash`, "names.columns", "%2E./tables/%2E.", "names.a b"},
		patterns: []string{"names.\"new\nline\"", "names.a/b", "names.it?s*", "names.back?slash", "names.columns", `"..".*`, `names."a b"`},
	}, {
		name:     "odd rows, rules and policies",
		tables:   []string{"escapes", "one_column", "no_columns", "empty", "decoy_rows", "guarded", "child", "parent"},
		patterns: []string{"escapes*", "one_column", "no_columns", "empty", "decoy_rows", "guarded", "child", "parent"},
	}}
	if s.isAtLeast("13") {
		tests = append(tests,
			restoration{name: "partitioned", tables: []string{"readings"}, patterns: []string{"*.readings*"}},
			restoration{name: "identity", setup: "CREATE EXTENSION citext", tables: []string{"generated"}, patterns: []string{"generated*"}})
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			database := s.newDatabase(t)
			s.SQL(t, database, test.setup)
			s.restoreWith(t, database, append([]string{dump}, test.tables...)...).fails(t, 0, test.needs...)
			var flags []string
			for _, pattern := range test.patterns {
				flags = append(flags, "--table="+pattern)
			}
			wantSame(t, "pg_dump", s.script(t, database, flags...), s.script(t, fixture.Awkward, flags...))
		})
	}
	t.Run("no owner", func(t *testing.T) {
		database := s.newDatabase(t)
		s.restoreWith(t, database, "--no-owner", dump, `it's "quoted"`).ok(t)
		wantSame(t, "owner", string(s.SQL(t, database, "SELECT tableowner FROM pg_tables WHERE schemaname = 'names'")), "postgres\n")
	})
}

func TestSQLCommitsNothingFromADamagedDump(t *testing.T) {
	s := serverWith(t, pgtest.Latest)
	large := largeDump("gzip").custom(true)
	flipped := synthesize("gzip", firstTable).custom(true)
	flipped[len(flipped)-7] ^= 1 // in the checksum, so that every row comes out first
	for name, args := range map[string][]string{
		"plain, cut in a row":     {cutBefore(t, "shop.sql", "7.25"), "customers", "orders"},
		"plain, cut between rows": {cutBefore(t, "shop.sql", "3\t1\tnew"), "orders"},
		"archive, cut":            {writeFile(t, "cut", large[:len(large)/8]), "first", "large"},
		"archive, bad checksum":   {writeFile(t, "flipped", flipped), "first"},
		"inserts, cut":            {cutBefore(t, "awkward-18-inserts.sql", "(21, 'größe"), "escapes"},
	} {
		for _, flags := range []string{"", "-1 -f -"} {
			t.Run(name+" "+flags, func(t *testing.T) {
				database := s.newDatabase(t)
				script := run(t, append([]string{"sql"}, args...)...)
				script.fails(t, 1)
				if r := s.shell(t, `psql -Xq -d "$1" $2 <"$3"`, database, flags, writeFile(t, "script", []byte(script.stdout))); r.code == 0 && script.stdout != "" {
					t.Errorf("psql reports success: %s", r.stderr)
				}
				wantSame(t, "tables", s.contents(t, database).Tables, nil)
			})
		}
	}
}
