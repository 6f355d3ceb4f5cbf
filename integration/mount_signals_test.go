package integration

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestCtrlCFreesAWaitingReader(t *testing.T) {
	for _, reader := range []toolScript{
		{"stat", `exec stat "$1"`},
		{"grep", `exec grep -c x "$1"`},
		{"read", `exec head -n 99999999 "$1"`},
		{"a shell that handles it", `trap 'exit 1' INT; [ -s "$1" ]; exit 0`},
	} {
		t.Run(reader.name, func(t *testing.T) {
			server := newStallingServer(t)
			mountpoint := mount(t, server.url)
			// Tests run from a background job inherit an ignored SIGINT.
			cmd := command(t, "env", "--default-signal=INT", "bash", "-c", reader.script, "bash", largeTable().in(mountpoint))
			hasEnded := startInBackground(t, cmd)
			waitForStalledPass(t, mountpoint)
			starts := stateOfMount(t, mountpoint).Cache.Starts

			mustSucceed(t, cmd.Process.Signal(unix.SIGINT))
			waitUntil(t, "the reader ends", hasEnded)
			if cmd.ProcessState.Success() {
				t.Error("the reader succeeded without the rest of the table")
			}
			server.release()
			// The kernel's read-ahead keeps the file open until it is answered, and a
			// stat of an open file decodes its start again for the page cache.
			waitUntil(t, "decoding rests", func() bool { return len(stateOfMount(t, mountpoint).Cache.Passes) == 0 })
			time.Sleep(100 * time.Millisecond)
			checkTableSize(t, mountpoint, largeTable())
			if now := stateOfMount(t, mountpoint).Cache.Starts; now != starts {
				t.Errorf("the pass was thrown away: %d starts became %d", starts, now)
			}
			checkWholeTables(t, mountpoint, largeTable())
		})
	}
}

// The Go runtime handles all these signals, and package unix tries no call again.
func TestHarmlessSignalsDoNotFailACall(t *testing.T) {
	rows := largeTable().rows
	for name, call := range map[string]func(fd int) error{
		"fstat": func(fd int) error {
			var stat unix.Stat_t
			if err := unix.Fstat(fd, &stat); err != nil || stat.Size != int64(len(rows)) {
				return errors.Join(err, fmt.Errorf("the size is %d, want %d", stat.Size, len(rows)))
			}
			return nil
		},
		"pread": func(fd int) error { return checkPread(fd, rows, len(rows)-100, 200) },
	} {
		t.Run(name, func(t *testing.T) {
			server := newStallingServer(t)
			mountpoint := mount(t, server.url)
			fd := openDescriptor(t, largeTable().in(mountpoint))
			threads, outcome := make(chan int), make(chan error, 1)
			go func() {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				threads <- unix.Gettid()
				outcome <- call(fd)
			}()
			thread := <-threads
			waitForStalledPass(t, mountpoint)
			for _, signal := range []unix.Signal{unix.SIGURG, unix.SIGWINCH, unix.SIGALRM, unix.SIGCHLD} {
				mustSucceed(t, unix.Tgkill(os.Getpid(), thread, signal))
				select {
				case err := <-outcome:
					t.Fatalf("%v ended the call: %v", signal, err)
				case <-time.After(80 * time.Millisecond):
				}
			}
			server.release()
			mustSucceed(t, <-outcome)
		})
	}
}

func TestStatusShowsAPass(t *testing.T) {
	server := newStallingServer(t)
	mountpoint := mount(t, server.url)
	statEnded := startInBackground(t, command(t, "stat", largeTable().in(mountpoint)))
	waitForStalledPass(t, mountpoint)
	pass := regexp.MustCompile(`pass .*large.*MiB so far, \d+%`)
	if status := run(t, "status", mountpoint).ok(t); !pass.MatchString(status) {
		t.Errorf("the status lacks the pass:\n%s", status)
	}
	server.release()
	waitUntil(t, "stat ends", statEnded)
	waitUntil(t, "the pass leaves the status", func() bool { return !pass.MatchString(run(t, "status", mountpoint).ok(t)) })
}
