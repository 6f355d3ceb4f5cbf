package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func waitUntilGone(t *testing.T, mountpoint string) {
	t.Helper()
	waitUntil(t, "the mount and its folder are gone", func() bool { return !inMountTable(t, mountpoint) && isAbsent(mountpoint) })
}

func TestSignalsUnmount(t *testing.T) {
	dump := synthesize("gzip", firstTable).file(t)
	for _, signal := range []unix.Signal{unix.SIGINT, unix.SIGTERM} {
		for _, busy := range []bool{false, true} {
			t.Run(fmt.Sprintf("%v, busy %t", signal, busy), func(t *testing.T) {
				mountpoint := mount(t, dump)
				if busy {
					openDescriptor(t, firstTable.in(mountpoint))
				}
				mustSucceed(t, unix.Kill(stateOfMount(t, mountpoint).PID, signal))
				waitUntilGone(t, mountpoint)
			})
		}
	}
}

func TestSignalUnmountsDuringAPass(t *testing.T) {
	mountpoint := mount(t, newStallingServer(t).url)
	grep := command(t, "grep", "-c", "x", largeTable().in(mountpoint))
	grepEnded := startInBackground(t, grep)
	waitForStalledPass(t, mountpoint)
	mustSucceed(t, unix.Kill(stateOfMount(t, mountpoint).PID, unix.SIGTERM))
	waitUntilGone(t, mountpoint)
	waitUntil(t, "grep ends", grepEnded)
	if code := grep.ProcessState.ExitCode(); code != 2 {
		t.Errorf("grep exits with %d, want 2", code)
	}
}

func TestForegroundMountEndsCleanly(t *testing.T) {
	dump := synthesize("gzip", firstTable).file(t)
	for _, ending := range []toolScript{
		{"SIGINT", `kill -INT "$2"`}, {"unmount", `pgarchfs unmount "$1"`}, {"fusermount3", `fusermount3 -u "$1"`},
	} {
		t.Run(ending.name, func(t *testing.T) {
			mountpoint := newMountpoint(t)
			cmd := command(t, program, "mount", "-f", dump, mountpoint)
			hasEnded := startInBackground(t, cmd)
			unmountAtEnd(t, mountpoint)
			waitUntil(t, "it is mounted", func() bool { return inMountTable(t, mountpoint) })
			checkWholeTables(t, mountpoint, firstTable)
			if pid := stateOfMount(t, mountpoint).PID; pid != cmd.Process.Pid {
				t.Errorf("process %d serves the mount, want %d", pid, cmd.Process.Pid)
			}
			shell(t, ending.script, mountpoint, strconv.Itoa(cmd.Process.Pid)).ok(t)
			waitUntil(t, "the process ends", hasEnded)
			if !cmd.ProcessState.Success() || !isAbsent(mountpoint) {
				t.Errorf("%v; the mountpoint is gone: %t", cmd.ProcessState, isAbsent(mountpoint))
			}
		})
	}
}

func TestUnmountRefusesABusyMount(t *testing.T) {
	mountpoint := mount(t, synthesize("gzip", firstTable).file(t))
	fd := openDescriptor(t, firstTable.in(mountpoint))
	run(t, "unmount", mountpoint).fails(t, 1, "busy")
	mustSucceed(t, checkPread(fd, firstTable.rows, 0, 1<<20))
}

func TestOnlyCreatedMountpointsAreRemoved(t *testing.T) {
	dump := synthesize("gzip", firstTable).file(t)
	for _, c := range []struct{ name, script, mountpoint, left string }{
		{"default", `pgarchfs mount "$1"`, "synthetic", ""},
		{"missing with its parents", `pgarchfs mount "$1" a/b/c`, "a/b/c", ""},
		{"existing", `mkdir mnt && pgarchfs mount "$1" mnt/`, "mnt", "mnt\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			mountpoint := filepath.Join(dir, c.mountpoint)
			unmountAtEnd(t, mountpoint)
			shell(t, `cd "$2" && `+c.script, dump, dir).ok(t)
			checkWholeTables(t, mountpoint, firstTable)
			if left := shell(t, `cd "$1" && pgarchfs unmount "$2" && ls -A`, dir, c.mountpoint).ok(t); left != c.left {
				t.Errorf("%q is left, want %q", left, c.left)
			}
		})
	}
}

func TestUnfitMountpointsAreRefused(t *testing.T) {
	d := synthesize("gzip", firstTable)
	file, dir := d.file(t), d.directory(t)
	link := filepath.Join(t.TempDir(), "link")
	mustSucceed(t, os.Symlink(dir, link))
	for _, c := range []struct{ name, dump, mountpoint, message string }{
		{"not empty", file, filepath.Dir(writeFile(t, ".hidden", nil)), "not empty"},
		{"a file", file, writeFile(t, "file", nil), "not a directory"},
		{"above the dump", file, filepath.Dir(file), "overlaps"},
		{"the dump", dir, dir, "overlaps"},
		{"inside the dump", dir, filepath.Join(dir, "mnt"), "overlaps"},
		{"inside it through a link", dir, filepath.Join(link, "mnt"), "overlaps"},
		{"beside toc.dat", filepath.Join(dir, "toc.dat"), filepath.Join(dir, "mnt"), "overlaps"},
		{"mounted", dir, mount(t, file), "already"},
	} {
		t.Run(c.name, func(t *testing.T) {
			unmountAtEnd(t, c.mountpoint)
			run(t, "mount", c.dump, c.mountpoint).fails(t, 1, c.message)
		})
	}
}

func TestKilledDaemonIsClearedAway(t *testing.T) {
	for _, unmountFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("unmount first ", unmountFirst), func(t *testing.T) {
			server, index := newStallingServer(t), t.TempDir()
			mountpoint := mount(t, server.url, "--index-dir", index)
			checkWholeTables(t, mountpoint, lastTable)
			grepEnded := startInBackground(t, command(t, "grep", "-c", "x", largeTable().in(mountpoint)))
			waitForStalledPass(t, mountpoint)
			mustSucceed(t, unix.Kill(stateOfMount(t, mountpoint).PID, unix.SIGKILL))
			waitUntil(t, "grep ends", grepEnded)
			server.release()
			if status := run(t, "status", mountpoint).ok(t); !strings.Contains(status, "stale") {
				t.Errorf("the status is:\n%s", status)
			}
			if unmountFirst {
				run(t, "unmount", mountpoint).ok(t)
				if inMountTable(t, mountpoint) {
					t.Error("it is still mounted")
				}
			}
			run(t, "mount", server.url, mountpoint, "--index-dir", index).ok(t)
			checkWholeTables(t, mountpoint, largeTable(), lastTable, firstTable)
			run(t, "unmount", mountpoint).ok(t)
			if inMountTable(t, mountpoint) {
				t.Error("the stale mount was only covered")
			}
			if needsPass(t, server.url, index, largeTable()) {
				t.Error("the index is of no use after the kill")
			}
		})
	}
}

func TestErrorsReachStatusAndLog(t *testing.T) {
	d := synthesize("gzip", firstTable)
	dir := d.directory(t)
	mustSucceed(t, os.Remove(d.pathIn(dir, d.data(firstTable))))
	mountpoint := mount(t, dir)
	checkEndsInEIO(t, mountpoint, firstTable)
	status, log := run(t, "status", mountpoint).ok(t), stateOfMount(t, mountpoint).Log
	if !strings.Contains(status, log) {
		t.Errorf("the status does not name the log:\n%s", status)
	}
	run(t, "unmount", mountpoint).ok(t)
	cause := regexp.MustCompile(`public/tables/first/data.tsv: .*` + d.data(firstTable).file)
	for _, text := range []string{status, string(readFile(t, log))} {
		if !cause.MatchString(text) {
			t.Errorf("the path or the cause is not in:\n%s", text)
		}
	}
}
