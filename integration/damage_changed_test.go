package integration

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

func TestDumpChangedWhileMounted(t *testing.T) {
	// Equal sizes leave the least to tell the two nights apart by.
	night := func(seed uint64) []syntheticTable {
		return []syntheticTable{{"begun", syntheticRows(seed, 6<<20)}, {"sized", syntheticRows(seed+1, 3<<20)}, {"untouched", syntheticRows(seed+2, 3000)}}
	}
	before, after := night(10), night(20)
	const eachFile = `find "$1" -type f | while read -r old; do new=$2${old#"$1"}; `
	changes := []toolScript{
		{"overwritten", eachFile + `cat "$new" > "$old"; done`},
		{"overwritten in place with its time kept", eachFile + `touch -r "$old" "$new"; dd if="$new" of="$old" bs=1M conv=notrunc
			truncate -r "$new" "$old"; touch -r "$new" "$old"; done`},
		{"truncated", eachFile + `truncate -s "$(($(wc -c < "$old") / 2))" "$old"; done`},
		{"files replaced", eachFile + `rm "$old"; cp "$new" "$old"; done`},
		{"moved away", `mv "$1" "$1.old" && cp -r "$2" "$1"`},
		{"removed and made again", `rm -r "$1" && cp -r "$2" "$1"`},
	}
	for _, codec := range []string{"none", "lz4"} { // these have no checksum to fall back on
		older, newer := synthesize(codec, before...), synthesize(codec, after...)
		for format, write := range map[string]func(*syntheticDump, testing.TB) string{"custom": (*syntheticDump).file, "directory": (*syntheticDump).directory} {
			next := write(newer, t)
			for _, change := range changes {
				t.Run(codec+"/"+format+"/"+change.name, func(t *testing.T) {
					dump, index := write(older, t), t.TempDir()
					mountpoint := mount(t, dump, "--cache-size", "1MiB", "--index-dir", index)
					checkTableSize(t, mountpoint, before[1])
					shell(t, `head "$1"`, before[0].in(mountpoint)).ok(t)
					shell(t, change.script, dump, next).ok(t)
					for _, table := range before {
						checkOldBytesOrEIO(t, mountpoint, table)
					}
					run(t, "unmount", mountpoint).ok(t)
					if change.name == "truncated" {
						shell(t, changes[0].script, dump, next).ok(t)
					}
					checkWholeTables(t, mount(t, dump, "--index-dir", index), after...)
				})
			}
		}
	}
}

func checkOldBytesOrEIO(t *testing.T, mountpoint string, table syntheticTable) {
	t.Helper()
	got, err := readWithoutStat(table.in(mountpoint))
	want := table.rows
	if errors.Is(err, unix.EIO) {
		want, err = bytesAt(want, 0, len(got)), nil
	}
	if err := errors.Join(err, compareBytes(got, want)); err != nil {
		t.Errorf("table %s: %v", table.name, err)
	}
}
