package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
)

func TestExitStatusesOfCommands(t *testing.T) {
	for line, want := range map[string]int{
		`--help`:                       0,
		`help cat`:                     0,
		`ls "$1"`:                      0,
		`ls "$1.absent"`:               1,
		`cat "$1" absent`:              1,
		`sql "$1" absent`:              1,
		`verify "$1.absent"`:           1,
		`status "$2"`:                  1,
		`unmount "$2"`:                 1,
		`frobnicate`:                   2,
		`ls`:                           2,
		`cat "$1"`:                     2,
		`extract "$1"`:                 2,
		`mount "$1" "$2" more`:         2,
		`ls --unknown "$1"`:            2,
		`cat --format xml "$1" orders`: 2,
		`ls --cache-size much "$1"`:    2,
		`index --no-index "$1"`:        2,
	} {
		r := shell(t, "pgarchfs "+line, fixture.Path("shop.sql"), t.TempDir())
		if r.code != want || (r.stdout == "") != (want != 0) || (r.stderr == "") != (want == 0) {
			t.Errorf("%s: got %+v, want exit status %d and text on one stream", line, r, want)
		}
	}
}

func TestVersionFlag(t *testing.T) {
	if got := run(t, "--version").ok(t); !regexp.MustCompile(`^pgarchfs version \S+\n$`).MatchString(got) {
		t.Errorf("--version printed %q", got)
	}
}

func TestTableNamesComplete(t *testing.T) {
	const noFiles = ":4\n"
	shop := fixture.Path("shop-gzip.dump")
	for _, test := range []struct {
		args []string
		want string
	}{
		{[]string{"cat", shop, ""}, "public.customers\nsales.orders\n"},
		{[]string{"sql", shop, "sa"}, "sales.orders\n"},
		{[]string{"ls", shop, "cu"}, "customers\n"},
		{[]string{"extract", shop, "out", "or"}, "orders\n"},
		{[]string{"cat", fixture.Path("awkward-18.sql"), "names.new"}, "names.new line\n"},
		{[]string{"cat", "-", ""}, ""},
		{[]string{"cat", "--format", ""}, "tsv\ncsv\njsonl\n"},
	} {
		wantSame(t, strings.Join(test.args, " "), run(t, append([]string{"__complete"}, test.args...)...).ok(t), test.want+noFiles)
	}
}

func TestIndexCommandSparesLaterPasses(t *testing.T) {
	web, indexDir := serveDump(t, largeDump("gzip").custom(true)), filepath.Join(t.TempDir(), "index")
	run(t, "cat", "--no-index", "--index-dir", indexDir, web.url, "first").ok(t)
	if _, err := os.Stat(indexDir); err == nil {
		t.Error("--no-index made the index folder")
	}
	wantSame(t, "output", run(t, "index", "--index-dir", indexDir, web.url).ok(t), "")

	wholePass := web.sent.Swap(0)
	tables := decodeOutput[[]listedTable](t, run(t, "ls", "-l", "--json", "--index-dir", indexDir, web.url, "large").ok(t))
	wantSame(t, "size", *tables[0].Bytes, int64(len(largeTable().rows)))
	if sent := web.sent.Load(); sent > wholePass/2 {
		t.Errorf("with an index, a size took %d bytes; making the index took %d", sent, wholePass)
	}
}

func TestIndexCommandReportsWhatItCannotDo(t *testing.T) {
	shop := fixture.Path("shop-gzip.dump")
	shell(t, `cat "$1" | pgarchfs index -`, shop).fails(t, 1, "pipe")
	run(t, "index", cutBefore(t, "shop.sql", "7.25")).fails(t, 1, "sales.orders")
	run(t, "index", "--index-dir", writeFile(t, "file", nil), largeDump("gzip").file(t)).fails(t, 1, "index")
}
