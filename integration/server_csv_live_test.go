//go:build live

package integration

import (
	"fmt"
	"path/filepath"
	"testing"

	"pgarchfs/internal/fixture"
	"pgarchfs/internal/pgtest"
)

func TestCSVEqualsTheServersInEveryEncoding(t *testing.T) {
	databases := []string{fixture.Awkward, fixture.Latin1, fixture.Win1251, fixture.SJIS}
	s := serverWith(t, pgtest.Latest, databases...)
	for _, database := range databases {
		truth := s.contents(t, database)
		for _, flags := range []string{"-Fc", "-Fp", "-Fc --inserts", "-Fp --inserts", "-Fd --column-inserts --rows-per-insert=3 --on-conflict-do-nothing"} {
			t.Run(database+" "+flags, func(t *testing.T) {
				dump := s.dump(t, fmt.Sprintf(`pg_dump %s -E %s -f "$1" %s`, database, fixture.DumpEncoding(database), flags))
				files, truth := extractedTree(t, dump, "--format", "csv"), truth
				if flags != "-Fc" && flags != "-Fp" {
					files, truth = withoutTypesTable(files, truth)
				}
				files.mustHold(t, truth, "csv")
			})
		}
	}
}

func TestCSVLoadsToTheSameValues(t *testing.T) {
	s := serverWith(t, pgtest.Latest, fixture.Awkward)
	for _, name := range committedDumps(t, "awkward-18-inserts.*") {
		for _, table := range []string{"public.types", "public.child"} {
			csv := run(t, "cat", "--format", "csv", fixture.Path(name), table).ok(t)
			got := s.SQL(t, fixture.Awkward,
				"CREATE TEMP TABLE loaded (LIKE "+table+");\nCOPY loaded FROM stdin (FORMAT csv, HEADER match);\n"+csv+"\\.\nCOPY loaded TO stdout")
			wantSame(t, name+" "+table, string(got), string(s.SQL(t, fixture.Awkward, "COPY "+table+" TO stdout")))
		}
	}
}

func TestDuckDBGetsTheServersAnswers(t *testing.T) {
	s := serverWith(t, pgtest.Latest, fixture.Awkward)
	mustSucceed(t, fixture.Enlarge(s.Server))
	mountpoint := mount(t, s.dump(t, `pg_dump awkward -Fc -f "$1"`), "--format", "csv")
	file := func(folder string) string {
		return fmt.Sprintf("read_csv('%s', allow_quoted_nulls = false)", filepath.Join(mountpoint, folder, "data.csv"))
	}
	const query = `SELECT c.name, o.status::text, count(*), count(o.note), sum(o.total::numeric(8, 2)), sum(length(o.note)), max(md5(o.note))
		FROM %s o JOIN %s c ON c.id = o.customer_id GROUP BY 1, 2 ORDER BY 1, 2`
	got := finish(t, command(t, "duckdb", "-list", "-noheader", "-c", fmt.Sprintf(query, file("sales/tables/orders"), file("public/tables/customers"))))
	wantSame(t, "answers", got.ok(t), string(s.SQL(t, fixture.Awkward, fmt.Sprintf(query, "sales.orders", "public.customers"))))
}
