//go:build live

package integration

import (
	"strings"
	"testing"

	"pgarchfs/internal/pgtest"
)

func TestSyntheticDumpsAreReadByPgRestore(t *testing.T) {
	table := syntheticTable{"medium", syntheticRows(1, 1<<20)}
	dumps := map[string]string{"tar": writeFile(t, "synthetic.tar", synthesize("none", firstTable, table).tar(t))}
	for _, codec := range syntheticCodecs {
		d := synthesize(codec, firstTable, table)
		dumps[codec+" directory"] = d.directory(t)
		d.addLargeObjects([]int{7, 8}, func(int) []byte { return []byte("object") })
		dumps[codec] = d.file(t)
		dumps[codec+" piped"] = writeFile(t, "piped.dump", d.custom(false))
	}
	pgRestore := pgtest.Tool(pgtest.Latest, "pg_restore")
	for name, dump := range dumps {
		t.Run(name, func(t *testing.T) {
			script := finish(t, command(t, pgRestore, "-f", "-", dump)).ok(t)
			if !strings.Contains(script, "FROM stdin;\n"+string(table.rows)+"\\.\n") {
				t.Error("pg_restore does not print the rows")
			}
		})
	}
}
