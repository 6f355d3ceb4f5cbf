package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
)

type verifyReport struct {
	OK              bool
	Tables, Rows    int
	LargeObjects    int `json:"large_objects"`
	WithoutChecksum int `json:"without_checksum"`
	Damaged         []struct{ Path, Cause string }
}

func TestVerifyPassesEveryWholeDump(t *testing.T) {
	for _, name := range committedDumps(t, "*") {
		truth := truthOfDump(t, name)
		want := []int{len(truth.Tables), 0, len(truth.LargeObjects), 0}
		for _, table := range truth.Tables {
			want[1] += table.Rows
		}
		report := decodeOutput[verifyReport](t, run(t, "verify", "--json", fixture.Path(name)).ok(t))
		wantSame(t, name+": ok", report.OK, true)
		wantSame(t, name+": tables, rows, large objects, damage", []int{report.Tables, report.Rows, report.LargeObjects, len(report.Damaged)}, want)
	}
}

func TestVerifySaysWhatHasNoChecksum(t *testing.T) {
	for name, want := range map[string]int{
		"shop-gzip.dump": 0, "shop-gzip.dir": 0, "shop-none.dump": 3, "shop-lz4.dump": 3, "shop-zstd.dir": 3, "shop.tar": 3, "shop.sql": 3,
	} {
		wantSame(t, name, decodeOutput[verifyReport](t, run(t, "verify", "--json", fixture.Path(name)).ok(t)).WithoutChecksum, want)
		wantSame(t, name+": note", strings.Contains(run(t, "verify", fixture.Path(name)).ok(t), "large objects carry no checksum"), want > 0)
	}
}

func TestVerifyCountsFields(t *testing.T) {
	for _, row := range []string{"2\t2\t250.00", "2\t2\tpaid\textra\t250.00"} {
		dump := editedShop(t, "2\t2\tpaid\t250.00", row)
		r := run(t, "verify", "--json", dump)
		r.fails(t, 1)
		report := decodeOutput[verifyReport](t, r.stdout)
		if report.OK || len(report.Damaged) != 1 {
			t.Fatalf("want one damaged table: %s", r.stdout)
		}
		wantSame(t, "path", report.Damaged[0].Path, "sales/tables/orders/data.tsv")
		wantWords(t, report.Damaged[0].Cause, "row 2", "field")
		wantWords(t, run(t, "verify", dump).stdout, "sales/tables/orders/data.tsv", "DAMAGED")
	}
}

func TestVerifyFailsCutFiles(t *testing.T) {
	dumps := []string{fixture.Path("shop.sql"), fixture.Path("shop.tar"), fixture.Path("awkward-18-dumpall.sql"),
		filtered(t, `gzip <"$1"`, fixture.Path("shop.sql"))}
	for _, name := range committedDumps(t, "shop*.dump") {
		dumps = append(dumps, fixture.Path(name))
	}
	for _, dump := range dumps {
		whole := readFile(t, dump)
		const cuts = 12
		for i := range cuts {
			size := len(whole) * i / cuts
			r := run(t, "verify", "--json", writeFile(t, "cut", whole[:size]))
			if report := decodeOutput[verifyReport](t, r.stdout); r.code != 1 || report.OK || len(report.Damaged) == 0 {
				t.Errorf("%s cut to %d bytes: exit status %d: %s", dump, size, r.code, r.stdout)
			}
		}
	}
}

func TestVerifyNamesEveryDamagedFileOfADirectory(t *testing.T) {
	for _, name := range committedDumps(t, "shop*.dir") {
		for _, script := range []string{`rm "$f"`, `: >"$f"`, `truncate -s $(($(wc -c <"$f") / 2)) "$f"`} {
			dir := filepath.Join(t.TempDir(), "dump")
			mustSucceed(t, os.CopyFS(dir, os.DirFS(fixture.Path(name))))
			shell(t, `for f in "$1"/[0-9]*.dat*; do `+script+`; done`, dir).ok(t)
			r := run(t, "verify", dir)
			r.fails(t, 1)
			wantWords(t, r.stdout, "damaged: public/tables/customers/data.tsv", "damaged: sales/tables/orders/data.tsv")
		}
	}
}
