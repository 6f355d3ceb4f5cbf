package integration

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// browse looks around a mount of largeDump in ways that need no size.
func browse(t *testing.T, mountpoint string) {
	t.Helper()
	shell(t, `find "$1" && find "$1" -type f -name '*.tsv' && ls -l --color=always "$1/public/tables"`, mountpoint).ok(t)
	head := shell(t, `head -n 5 "$1"`, largeTable().in(mountpoint)).ok(t)
	if strings.Count(head, "\n") != 5 || !bytes.HasPrefix(largeTable().rows, []byte(head)) {
		t.Errorf("head prints %q", head)
	}
}

func TestBrowsingStartsNoFullPass(t *testing.T) {
	for _, codec := range syntheticCodecs {
		t.Run(codec, func(t *testing.T) {
			mountpoint := mount(t, largeDump(codec).file(t))
			browse(t, mountpoint)
			waitUntil(t, "decoding rests", func() bool { return len(stateOfMount(t, mountpoint).Cache.Passes) == 0 })
			before := stateOfMount(t, mountpoint).Cache
			if before.Used > int64(len(largeTable().rows))/2 {
				t.Errorf("%d bytes were decoded", before.Used)
			}
			var stat unix.Statx_t
			mustSucceed(t, unix.Statx(unix.AT_FDCWD, largeTable().in(mountpoint), unix.AT_STATX_DONT_SYNC, unix.STATX_SIZE, &stat))
			if stat.Size == uint64(len(largeTable().rows)) {
				t.Error("the size is known, so a pass was made")
			}
		})
	}
}

func TestBrowsingDoesNotWaitForAPass(t *testing.T) {
	server := newStallingServer(t)
	mountpoint := mount(t, server.url)
	browse(t, mountpoint)
	statEnded := startInBackground(t, command(t, "stat", largeTable().in(mountpoint)))
	waitForStalledPass(t, mountpoint)
	browse(t, mountpoint)
	checkWholeTables(t, mountpoint, lastTable, firstTable)
	if statEnded() {
		t.Error("stat did not wait for the size")
	}
	server.release()
	waitUntil(t, "stat ends", statEnded)
}
