package integration

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

// needsPass reports whether a new mount decodes anything to give a table's size.
func needsPass(t *testing.T, dump, index string, table syntheticTable, flags ...string) bool {
	t.Helper()
	mountpoint := mount(t, dump, append(flags, "--index-dir", index)...)
	checkTableSize(t, mountpoint, table)
	starts := stateOfMount(t, mountpoint).Cache.Starts
	run(t, "unmount", mountpoint).ok(t)
	return starts > 0
}

// storedIndexFiles returns the files below a folder, the largest first.
func storedIndexFiles(t *testing.T, dir string) []string {
	t.Helper()
	return strings.FieldsFunc(shell(t, `find "$1" -type f -printf '%s %p\n' | sort -rn | cut -d ' ' -f 2-`, dir).ok(t),
		func(r rune) bool { return r == '\n' })
}

// checkSeeksWithIndex reads largeTable backwards, which uses each checkpoint.
func checkSeeksWithIndex(t *testing.T, dump, index string) {
	t.Helper()
	mountpoint, rows := mount(t, dump, "--index-dir", index, "--cache-size", "4MiB"), largeTable().rows
	checkTableSize(t, mountpoint, largeTable())
	fd := openDescriptor(t, largeTable().in(mountpoint))
	for offset := len(rows) - 1000; offset > 0; offset -= 3 << 20 {
		mustSucceed(t, checkPread(fd, rows, offset, 300_000))
	}
	checkWholeTables(t, mountpoint, lastTable, firstTable)
}

func TestSecondMountMakesNoPass(t *testing.T) {
	for _, codec := range syntheticCodecs {
		t.Run(codec, func(t *testing.T) {
			d := largeDump(codec)
			for _, dump := range []string{d.file(t), writeFile(t, "piped.dump", d.custom(false)), d.directory(t)} {
				index := t.TempDir()
				if !needsPass(t, dump, index, largeTable()) && codec != "none" {
					t.Errorf("%s: the first pass does not show", dump)
				}
				if needsPass(t, dump, index, largeTable()) {
					t.Errorf("%s: the second mount makes a pass", dump)
				}
				checkSeeksWithIndex(t, dump, index)
			}
		})
	}
}

func TestIndexIsSharedByProcessesAtOnce(t *testing.T) {
	dump, index := largeDump("gzip").file(t), t.TempDir()
	mountpoints := []string{mount(t, dump, "--index-dir", index), mount(t, dump, "--index-dir", index)}
	var processes errgroup.Group
	for _, mountpoint := range mountpoints {
		processes.Go(command(t, program, "index", dump, "--index-dir", index).Run)
		processes.Go(func() error {
			got, err := os.ReadFile(largeTable().in(mountpoint))
			return errors.Join(err, compareBytes(got, largeTable().rows))
		})
	}
	mustSucceed(t, processes.Wait())
	for _, mountpoint := range mountpoints {
		run(t, "unmount", mountpoint).ok(t)
	}
	for _, table := range []syntheticTable{firstTable, largeTable(), lastTable} {
		if needsPass(t, dump, index, table) {
			t.Errorf("table %s is not in the index", table.name)
		}
	}
	checkSeeksWithIndex(t, dump, index)
}

func TestIndexDropsTheLeastRecentlyUsed(t *testing.T) {
	d, index := largeDump("gzip"), t.TempDir()
	oldest, unused, newest := d.file(t), d.file(t), d.file(t)
	indexBytes := func() (total int) {
		for _, file := range storedIndexFiles(t, index) {
			total += len(readFile(t, file))
		}
		return total
	}
	run(t, "index", oldest, "--index-dir", index).ok(t)
	limit := indexBytes() * 5 / 2
	run(t, "index", unused, "--index-dir", index).ok(t)
	shell(t, `find "$1" -type f | while read -r f; do touch -r "$f" -d '-2 days' "$f"; done`, index).ok(t)
	shell(t, `tail "$1"`, largeTable().in(mount(t, oldest, "--index-dir", index))).ok(t)
	run(t, "index", newest, "--index-dir", index, "--index-size", strconv.Itoa(limit)).ok(t)
	if total := indexBytes(); total > limit {
		t.Errorf("the index has %d bytes, above the limit of %d", total, limit)
	}
	if needsPass(t, oldest, index, largeTable()) || needsPass(t, newest, index, largeTable()) {
		t.Error("an index in use was dropped")
	}
	if !needsPass(t, unused, index, largeTable()) {
		t.Error("the unused index was kept")
	}
}

func TestNoIndexNeitherWritesNorReads(t *testing.T) {
	dump, home := largeDump("gzip").file(t), t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("TMPDIR", home)
	index := filepath.Join(home, "chosen")
	mountpoint := mount(t, dump, "--no-index", "--index-dir", index, "--cache-size", "1MiB")
	checkWholeTables(t, mountpoint, largeTable())
	const list = `ls -A "$1"`
	during := shell(t, list, home).ok(t)
	run(t, "unmount", mountpoint).ok(t)
	if written := during + shell(t, list, home).ok(t); written != "" {
		t.Errorf("it wrote %q", written)
	}
	run(t, "index", dump, "--index-dir", index).ok(t)
	if !needsPass(t, dump, index, largeTable(), "--no-index") {
		t.Error("the index was read")
	}
}
