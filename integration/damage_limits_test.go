package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgarchfs/archive"
)

// underCaps starts a script whose commands get 400 MiB and a minute of processor time.
const underCaps = "ulimit -d 409600 -t 60; "

func wrapTimes(times int, content []byte) []byte {
	for i := range times {
		content = compressWith(syntheticCodecs[1+i%3], content)
	}
	return content
}

func TestInputsAboveTheLimitsAreRefused(t *testing.T) {
	d := synthesize("none", firstTable)
	archiveOf := func(numbers ...int) []byte {
		p := d.header(1)
		for _, n := range numbers {
			p = appendArchiveInt(p, n)
		}
		return append(p, make([]byte, 1000)...)
	}
	for _, c := range []struct {
		name    string
		content []byte
		message string
	}{
		{"entries", archiveOf(archive.MaxEntries + 1), fmt.Sprint("limit of ", archive.MaxEntries)},
		{"entries only claimed", archiveOf(archive.MaxEntries), "table of contents"},
		{"string", archiveOf(1, 1, 0, archive.MaxStringLen+1), fmt.Sprint("limit of ", archive.MaxStringLen)},
		{"string only claimed", archiveOf(1, 1, 0, archive.MaxStringLen), "table of contents"},
		{"zstd window", withHugeWindow(compressWith("zstd", largeDump("none").custom(true)[:1<<20])), "window"},
		{"nesting", wrapTimes(archive.MaxWrappers+1, d.custom(true)), fmt.Sprint("more than ", archive.MaxWrappers)},
	} {
		t.Run(c.name, func(t *testing.T) {
			mountpoint, path := newMountpoint(t), writeFile(t, "input", c.content)
			unmountAtEnd(t, mountpoint)
			r := shell(t, underCaps+`pgarchfs mount "$1" "$2"`, path, mountpoint)
			r.stderr = strings.ReplaceAll(r.stderr, path, "FILE") // the path holds the test's name
			r.fails(t, 1, c.message)
		})
	}
}

// withHugeWindow makes a zstd frame of several blocks ask for a window of 1 GiB.
func withHugeWindow(frame []byte) []byte {
	const windowDescriptor, exponent = 5, 30 - 10
	frame[windowDescriptor] = exponent << 3
	return frame
}

func TestDeepestNestingMounts(t *testing.T) {
	dump := writeFile(t, "nested", wrapTimes(archive.MaxWrappers, synthesize("none", firstTable).custom(true)))
	mountpoint := newMountpoint(t)
	unmountAtEnd(t, mountpoint)
	shell(t, underCaps+`pgarchfs mount "$1" "$2"`, dump, mountpoint).ok(t)
	checkWholeTables(t, mountpoint, firstTable)
}

func TestHugeZstdWindowFailsItsTableAlone(t *testing.T) {
	table := syntheticTable{"greedy", syntheticRows(9, 1<<20)}
	d := synthesize("zstd", table, lastTable)
	dir, mountpoint := d.directory(t), newMountpoint(t)
	file := d.pathIn(dir, d.data(table))
	mustSucceed(t, os.WriteFile(file, withHugeWindow(readFile(t, file)), 0o600))
	unmountAtEnd(t, mountpoint)
	shell(t, underCaps+`pgarchfs mount "$1" "$2"`, dir, mountpoint).ok(t)
	checkEndsInEIO(t, mountpoint, table)
	checkWholeTables(t, mountpoint, lastTable)
	if status := run(t, "status", mountpoint).ok(t); !strings.Contains(status, " window") {
		t.Errorf("the status lacks the cause:\n%s", status)
	}
}
