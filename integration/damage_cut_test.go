package integration

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// A cutDump has firstTable whole, and then damaged tables.
type cutDump struct {
	name, path string
	damaged    []syntheticTable
	readable   int // bytes of damaged[0] that must be had, at least
}

func cutDumps(t *testing.T) (dumps []cutDump) {
	// The large table is cut beyond what opening it decodes.
	for _, table := range []syntheticTable{{"small", syntheticRows(6, 2000)}, {"large", syntheticRows(7, 4<<20)}} {
		readable := len(table.rows) / (1 << 20) * (1 << 20) / 3
		addFile := func(name string, content []byte) {
			dumps = append(dumps, cutDump{table.name + "/" + name, writeFile(t, "cut", content), []syntheticTable{table, lastTable}, readable})
		}
		for _, codec := range syntheticCodecs {
			d := synthesize(codec, firstTable, table, lastTable)
			for _, withOffsets := range []bool{true, false} {
				whole, block := d.custom(withOffsets), d.data(table).block()
				addFile(fmt.Sprintf("custom %s, offsets %t", codec, withOffsets), whole[:bytes.Index(whole, block)+len(block)/2])
			}
			dir := d.directory(t)
			file := d.pathIn(dir, d.data(table))
			mustSucceed(t, os.Truncate(file, int64(len(readFile(t, file))/2)))
			dumps = append(dumps, cutDump{table.name + "/directory " + codec, dir, []syntheticTable{table}, readable})
		}
		d := synthesize("none", firstTable, table, lastTable)
		tarred := d.tar(t)
		addFile("tar", tarred[:bytes.Index(tarred, table.rows)+len(table.rows)/2])
		if table.name == "large" {
			for codec, inner := range map[string][]byte{"gzip": tarred, "lz4": d.custom(true), "zstd": d.custom(false)} {
				wrapped := compressWith(codec, inner)
				addFile("wrapped in "+codec, wrapped[:len(wrapped)/2])
			}
		}
	}
	for _, codec := range syntheticCodecs {
		d := synthesize(codec, firstTable, lastTable)
		missing, emptied := d.directory(t), d.directory(t)
		mustSucceed(t, os.Remove(d.pathIn(missing, d.data(lastTable))))
		mustSucceed(t, os.Truncate(d.pathIn(emptied, d.data(lastTable)), 0))
		dumps = append(dumps, cutDump{"missing/" + codec, missing, []syntheticTable{lastTable}, 0},
			cutDump{"emptied/" + codec, emptied, []syntheticTable{lastTable}, 0})
	}
	return dumps
}

// checkEndsInEIO returns how many right bytes came before the error.
func checkEndsInEIO(t *testing.T, mountpoint string, table syntheticTable) int {
	t.Helper()
	got, err := readWithoutStat(table.in(mountpoint))
	if !errors.Is(err, unix.EIO) {
		t.Errorf("table %s gives %d bytes and the error %v, want EIO", table.name, len(got), err)
	}
	mustSucceed(t, compareBytes(got, bytesAt(table.rows, 0, len(got))))
	return len(got)
}

func TestCutTablesGiveTheirRowsAndThenEIO(t *testing.T) {
	for _, dump := range cutDumps(t) {
		t.Run(dump.name, func(t *testing.T) {
			index := t.TempDir()
			for _, visit := range []string{"first", "indexed"} {
				mountpoint := mount(t, dump.path, "--index-dir", index)
				for range 2 {
					if n := checkEndsInEIO(t, mountpoint, dump.damaged[0]); n < dump.readable {
						t.Errorf("%s mount: only %d bytes come before the error, want %d", visit, n, dump.readable)
					}
				}
				checkWholeTables(t, mountpoint, firstTable)
				if len(dump.damaged) > 1 {
					checkEndsInEIO(t, mountpoint, lastTable)
				} else if dump.damaged[0].name != lastTable.name {
					checkWholeTables(t, mountpoint, lastTable)
				}
				run(t, "unmount", mountpoint).ok(t)
			}
		})
	}
}

// checkToolsFailOnCutDumps runs each tool as the first reader, and once more.
func checkToolsFailOnCutDumps(t *testing.T, tools ...toolScript) {
	for _, dump := range cutDumps(t) {
		for _, tool := range tools {
			t.Run(dump.name+"/"+tool.name, func(t *testing.T) {
				t.Parallel()
				mountpoint := mount(t, dump.path, "--no-index")
				for _, table := range append(dump.damaged, dump.damaged[0]) {
					r := shell(t, "LC_ALL=C "+tool.script, table.in(mountpoint), t.TempDir())
					if r.code == 0 || !strings.Contains(r.stderr, "Input/output error") {
						t.Errorf("table %s: exit status %d, output %.60q, message %q", table.name, r.code, r.stdout, r.stderr)
					}
				}
			})
		}
	}
}

func TestBaseToolsFailOnCutDumps(t *testing.T) {
	checkToolsFailOnCutDumps(t,
		toolScript{"cp", `cp "$1" "$2/copy"`}, toolScript{"wc -c", `wc -c "$1"`}, toolScript{"tail", `tail -n 1 "$1"`})
}

// tar takes a short read for a file that shrank. It then pads the file and
// exits with 1, which many scripts accept.
func TestTarMeetsEIOOnCutDumps(t *testing.T) {
	checkToolsFailOnCutDumps(t, toolScript{"tar", `tar -C "${1%/*}" -cf "$2/copy.tar" data.tsv`})
}
