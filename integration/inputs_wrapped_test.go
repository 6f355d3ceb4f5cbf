package integration

import (
	"path/filepath"
	"testing"

	"pgarchfs/internal/fixture"
)

// wrappable has a dump of each format that is one file.
var wrappable = []string{"awkward-18-gzip.dump", "awkward-18-piped.dump", "awkward-18.tar", "awkward-18.sql", "awkward-18-dumpall.sql"}

// filtered returns the path of what a script prints, given a file as $1. Its
// name tells nothing of its format.
func filtered(t testing.TB, script, file string) string {
	t.Helper()
	return writeFile(t, "backup", []byte(shell(t, script, file).ok(t)))
}

// testWrappers checks that what each script makes of a dump reads like the dump.
func testWrappers(t *testing.T, dumps []string, scripts map[string]string) {
	for _, name := range dumps {
		want := extractedTree(t, fixture.Path(name)).where(isNotInfo)
		for wrapper, script := range scripts {
			t.Run(name+"/"+wrapper, func(t *testing.T) {
				mountedTree(t, filtered(t, script, fixture.Path(name))).where(isNotInfo).mustEqual(t, want)
			})
		}
	}
}

func isNotInfo(name string) bool { return filepath.Base(name) != "info.json" }

func TestDumpsInsideGzip(t *testing.T) {
	testWrappers(t, wrappable, map[string]string{
		"one member":   `gzip <"$1"`,
		"many members": `split -b 9001 --filter=gzip "$1"; gzip </dev/null`,
	})
}

func TestDirectoryInsideTar(t *testing.T) {
	testWrappers(t, []string{"awkward-18-gzip.dir", "shop-zstd.dir"}, map[string]string{
		"folder":      `tar -cf - -C "$1/.." "${1##*/}"`,
		"its files":   `tar -cf - -C "$1" .`,
		"tar.gz":      `tar -czf - -C "$1/.." "${1##*/}"`,
		"deep in pax": `tar -cf - --format=pax -C "$1/../.." "dumps/${1##*/}"`,
	})
}

func TestDumpsFromPipes(t *testing.T) {
	for _, name := range []string{"shop-gzip.dump", "shop-piped.dump", "shop.tar", "awkward-18.sql"} {
		want := extractedTree(t, fixture.Path(name)).where(isNotInfo)
		for way, script := range map[string]string{
			"stdin":            `cat "$1" | pgarchfs mount - "$2"`,
			"redirect":         `pgarchfs mount - "$2" <"$1"`,
			"gzip on stdin":    `gzip <"$1" | pgarchfs mount - "$2"`,
			"named pipe":       `mkfifo "$2.pipe"; cat "$1" >"$2.pipe" & pgarchfs mount "$2.pipe" "$2"`,
			"substitution":     `pgarchfs mount <(cat "$1") "$2"`,
			"extract of stdin": `cat "$1" | pgarchfs extract - "$2"`,
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				mountpoint, temporary := newMountpoint(t), t.TempDir()
				shell(t, `export TMPDIR=$3; `+script, fixture.Path(name), mountpoint, temporary).ok(t)
				unmountAtEnd(t, mountpoint)
				treeIn(t, mountpoint).where(isNotInfo).mustEqual(t, want)
				wantSame(t, "files in TMPDIR", treeIn(t, temporary), fileTree{})
			})
		}
	}
}
