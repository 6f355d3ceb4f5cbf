//go:build live

package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
)

func quotedTable(table fixture.Table) string {
	quote := strings.NewReplacer(`"`, `""`)
	return `"` + quote.Replace(table.Schema) + `"."` + quote.Replace(table.Name) + `"`
}

// testReload loads schema.sql, the data files and the large objects.
func testReload(t *testing.T, s liveServer, dump string, truth fixture.Contents) {
	files, database := mountedTree(t, dump), s.newDatabase(t)
	before, after, found := strings.Cut(files["_dump/schema.sql"], "\n-- Load the data here.\n")
	if !found {
		t.Fatal("schema.sql has no place for the data")
	}
	var script strings.Builder
	script.WriteString(before + "\n")
	for _, table := range truth.Tables {
		fmt.Fprintf(&script, "COPY %s FROM stdin;\n%s\\.\n", quotedTable(table), files[folderOfTable(table.Schema, table.Name)+"/data.tsv"])
	}
	script.WriteString(after)
	for name, content := range files {
		if oid, ok := strings.CutPrefix(name, "_large_objects/"); ok {
			fmt.Fprintf(&script, "SELECT pg_catalog.lo_put(%s, 0, pg_catalog.decode('%x', 'hex'));\n", oid, content)
		}
	}
	s.runScript(t, database, script.String())
	wantSame(t, "contents", s.contents(t, database), truth)
	wantSame(t, "schema", s.script(t, database, "-s"), s.script(t, fixture.Awkward, "-s"))
	const state = "SELECT last_value FROM sales.orders_id_seq; SELECT * FROM sales.totals ORDER BY 1"
	s.SQL(t, fixture.Awkward, "REFRESH MATERIALIZED VIEW sales.totals")
	wantSame(t, "sequence and materialized view", string(s.SQL(t, database, state)), string(s.SQL(t, fixture.Awkward, state)))
}

// testEachDefinitionRuns gives psql the files one by one, in the TOC's order.
func testEachDefinitionRuns(t *testing.T, s liveServer, dump string) {
	mountpoint, database := mount(t, dump), s.newDatabase(t)
	var script strings.Builder
	for _, line := range strings.Split(strings.TrimSpace(string(readFile(t, mountpoint, "_dump/toc.tsv"))), "\n")[1:] {
		name := strings.ReplaceAll(line[strings.LastIndexByte(line, '\t')+1:], `\\`, `\`)
		if filepath.Ext(name) == ".sql" && !strings.HasPrefix(name, "_database/databases/") && name != "_database/schemas/public.sql" {
			// No file may lean on the settings of the one before it.
			fmt.Fprintf(&script, "RESET ALL;\n\\i '%s'\n", strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(filepath.Join(mountpoint, name)))
		}
	}
	s.runScript(t, database, script.String())
	wantSame(t, "schema", s.script(t, database, "-s"), s.script(t, fixture.Awkward, "-s"))
}

// runScript uses the latest psql, as that of 9.6 lacks \restrict. The decoys in
// the awkward database would create a file, if psql took them for commands.
func (s liveServer) runScript(t testing.TB, database, script string) {
	t.Helper()
	left := s.shell(t, `"$1" -Xq -v ON_ERROR_STOP=1 -d "$2" -f "$3" >/dev/null; ls`,
		latestPsql(), database, writeFile(t, "script.sql", []byte(script))).ok(t)
	wantSame(t, "files that psql created", left, "")
}
