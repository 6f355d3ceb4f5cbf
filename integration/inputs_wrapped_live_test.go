//go:build live

package integration

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestDumpsInsideOtherCompressors(t *testing.T) {
	testWrappers(t, wrappable, map[string]string{
		"zstd":        `zstd -c "$1"`,
		"zstd frames": `split -b 30001 --filter=zstd "$1"`,
		"lz4":         `lz4 -c "$1"`,
		"lz4 linked":  `lz4 -B4 -BD <"$1"`,
		"xz":          `xz -1 <"$1"`,
		"bzip2":       `bzip2 <"$1"`,
	})
}

// tinyDisk returns a folder with room for a megabyte.
func tinyDisk(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	shell(t, `mount -t tmpfs -o size=1m tmpfs "$1"`, dir).ok(t)
	t.Cleanup(func() { mustSucceed(t, unix.Unmount(dir, 0)) })
	return dir
}

func TestFullTemporaryFolderIsAClearError(t *testing.T) {
	dump, dir := largeDump("none").file(t), tinyDisk(t)
	for _, script := range []string{
		`cat "$1" | TMPDIR=$2 pgarchfs cat - first`,
		`cat "$1" | TMPDIR=$2 pgarchfs mount - "$3"`,
		`head -c 2000000 "$1" | xz -0 >"$3.xz"; TMPDIR=$2 pgarchfs ls "$3.xz"`,
	} {
		shell(t, script, dump, dir, newMountpoint(t)).fails(t, 1, "no space left", "TMPDIR", dir)
		wantSame(t, "files left", treeIn(t, dir), fileTree{})
	}
}

func TestExtractToAFullDiskLeavesNoPartialFile(t *testing.T) {
	dir := tinyDisk(t)
	run(t, "extract", largeDump("none").file(t), dir).fails(t, 1, "no space left")
	wantOnlyWholeFiles(t, dir)
}
