package integration

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"

	"pgarchfs/internal/fixture"
)

func TestExtractWritesPrivateFiles(t *testing.T) {
	dir, dump := filepath.Join(t.TempDir(), "new", "out"), fixture.Path("awkward-18-gzip.dump")
	shell(t, `umask 0; pgarchfs extract "$1" "$2"`, dump, dir).ok(t)
	treeIn(t, dir).mustEqual(t, mountedTree(t, dump))
	mustSucceed(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		mustSucceed(t, err)
		info, err := entry.Info()
		if err == nil && info.Mode() != 0o600 && info.Mode() != fs.ModeDir|0o700 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestExtractOverwritesOnlyWithForce(t *testing.T) {
	dir, dump := t.TempDir(), fixture.Path("shop-gzip.dump")
	const orders = "sales/tables/orders/data.tsv"
	run(t, "extract", dump, dir, orders).ok(t)
	mustSucceed(t, os.WriteFile(filepath.Join(dir, orders), []byte("mine"), 0o600))

	run(t, "extract", dump, dir).fails(t, 1, orders, "--force")
	treeIn(t, dir).mustEqual(t, fileTree{orders: "mine"})
	run(t, "extract", "--force", dump, dir, orders).ok(t)
	treeIn(t, dir).mustEqual(t, fileTree{orders: shopOrderRows})
}

func TestExtractStaysInItsFolder(t *testing.T) {
	for name, plant := range map[string]string{
		"folder link":   `ln -s "$2" "$1/sales"`,
		"relative link": `mkdir -p "$1/sales/tables"; ln -sr "$2" "$1/sales/tables/orders"`,
		"file link":     `mkdir -p "$1/sales/tables/orders"; ln -s "$2/data.tsv" "$1/sales/tables/orders/"`,
		"dangling link": `mkdir -p "$1/sales/tables/orders"; ln -s "$2/table.sql" "$1/sales/tables/orders/"`,
		"hard link":     `mkdir -p "$1/sales/tables/orders"; ln "$2/data.tsv" "$1/sales/tables/orders/"`,
	} {
		t.Run(name, func(t *testing.T) {
			dir, outside := t.TempDir(), filepath.Dir(writeFile(t, "data.tsv", []byte("mine")))
			shell(t, plant, dir, outside).ok(t)
			run(t, "extract", fixture.Path("shop.sql"), dir).fails(t, 1)
			run(t, "extract", "--force", fixture.Path("shop.sql"), dir)
			treeIn(t, outside).mustEqual(t, fileTree{"data.tsv": "mine"})
		})
	}
}

// wantOnlyWholeFiles checks what an extraction of largeDump left when it could
// not write the large table.
func wantOnlyWholeFiles(t testing.TB, dir string) {
	t.Helper()
	whole := fileTree{firstTable.in(""): string(firstTable.rows), lastTable.in(""): string(lastTable.rows)}
	for name, content := range treeIn(t, dir) {
		if base := path.Base(name); base[0] == '.' || base == "data.tsv" && content != whole[name] {
			t.Errorf("%s was left with %d bytes", name, len(content))
		}
	}
}

func TestExtractLeavesOutDamagedFiles(t *testing.T) {
	dir, dump := t.TempDir(), largeDump("gzip").custom(true)
	run(t, "extract", writeFile(t, "cut", dump[:len(dump)/2]), dir).fails(t, 1, largeTable().in(""), lastTable.in(""))
	wantOnlyWholeFiles(t, dir)
	wantSame(t, "the intact table", readFile(t, firstTable.in(dir)), firstTable.rows)
}

func TestInterruptedExtractLeavesNoPartialFile(t *testing.T) {
	dir, web := t.TempDir(), serveDump(t, largeDump("none").custom(true))
	web.holdBack(12<<20, 13<<20)
	cmd := command(t, program, "extract", web.url, dir)
	mustSucceed(t, cmd.Start())
	awaitCondition(t, "part of the large table", func() bool {
		begun, _ := filepath.Glob(filepath.Join(filepath.Dir(largeTable().in(dir)), ".*"))
		if len(begun) == 0 {
			return false
		}
		info, err := os.Stat(begun[0])
		return err == nil && info.Size() > 1<<16
	})
	mustSucceed(t, cmd.Process.Signal(os.Interrupt))
	_ = cmd.Wait()
	wantSame(t, "exit status", cmd.ProcessState.ExitCode(), 130)
	wantOnlyWholeFiles(t, dir)
}
