package integration

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A mountState is the part of a mount's .status file that tests look at.
type mountState struct {
	PID, Goroutines int
	Log             string
	Cache           struct {
		Budget, Used, Starts, Misses int64
		Passes                       []struct{ Decoded int64 }
	}
}

func stateOfMount(t testing.TB, mountpoint string) (s mountState) {
	t.Helper()
	mustSucceed(t, json.Unmarshal(readFile(t, mountpoint, ".status"), &s))
	return s
}

func inMountTable(t testing.TB, mountpoint string) bool {
	return bytes.Contains(readFile(t, "/proc/self/mounts"), []byte(" "+mountpoint+" fuse.pgarchfs "))
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func waitUntil(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// startInBackground starts a command, and returns a function that tells
// whether it has ended.
func startInBackground(t testing.TB, cmd *exec.Cmd) (hasEnded func() bool) {
	t.Helper()
	mustSucceed(t, cmd.Start())
	var ended atomic.Bool
	go func() {
		_ = cmd.Wait() // callers look at ProcessState
		ended.Store(true)
	}()
	return ended.Load
}

// compareBytes says where got departs from want, without printing megabytes.
func compareBytes(got, want []byte) error {
	if bytes.Equal(got, want) {
		return nil
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	return fmt.Errorf("got %d bytes, want %d; from byte %d, got %.40q, want %.40q", len(got), len(want), i, got[i:], want[i:])
}

// bytesAt returns what a read of length bytes at an offset must give.
func bytesAt(content []byte, offset, length int) []byte {
	return content[min(offset, len(content)):min(offset+length, len(content))]
}

// openDescriptor opens a file without the other calls that package os makes.
// The file is closed when the test ends.
func openDescriptor(t testing.TB, path string) int {
	t.Helper()
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	mustSucceed(t, err)
	t.Cleanup(func() { unix.Close(fd) })
	return fd
}

// checkPread makes a single pread, which must not be short or interrupted.
func checkPread(fd int, content []byte, offset, length int) error {
	buf := make([]byte, length)
	n, err := unix.Pread(fd, buf, int64(offset))
	if err == nil {
		err = compareBytes(buf[:n], bytesAt(content, offset, length))
	}
	if err != nil {
		return fmt.Errorf("pread of %d bytes at %d: %w", length, offset, err)
	}
	return nil
}

// readWithoutStat reads to the end or to an error, and never asks for the size.
func readWithoutStat(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var content bytes.Buffer
	_, err = content.ReadFrom(f)
	return content.Bytes(), err
}

// checkWholeTables checks the size and the bytes of tables on a mount.
func checkWholeTables(t testing.TB, mountpoint string, tables ...syntheticTable) {
	t.Helper()
	for _, table := range tables {
		checkTableSize(t, mountpoint, table)
		if err := compareBytes(readFile(t, table.in(mountpoint)), table.rows); err != nil {
			t.Errorf("table %s: %v", table.name, err)
		}
	}
}

func checkTableSize(t testing.TB, mountpoint string, table syntheticTable) {
	t.Helper()
	info, err := os.Stat(table.in(mountpoint))
	mustSucceed(t, err)
	if info.Size() != int64(len(table.rows)) {
		t.Errorf("table %s has the size %d, want %d", table.name, info.Size(), len(table.rows))
	}
}

func countDescriptors(t testing.TB, pid int) int {
	t.Helper()
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	mustSucceed(t, err)
	return len(entries)
}

// memoryMiB returns a field of /proc/PID/status, such as VmRSS.
func memoryMiB(t testing.TB, pid int, field string) int {
	t.Helper()
	_, rest, _ := strings.Cut(string(readFile(t, "/proc", strconv.Itoa(pid), "status")), field+":")
	var kib int
	_, err := fmt.Sscan(rest, &kib)
	mustSucceed(t, err)
	return kib >> 10
}

// A stallingServer serves an uncompressed largeDump on loopback, but holds back
// a stretch two thirds into it until release is called.
type stallingServer struct {
	url     string
	release func()

	dump     []byte
	released chan struct{}
}

func newStallingServer(t testing.TB) *stallingServer {
	s := &stallingServer{dump: largeDump("none").custom(true), released: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", syntheticCreated, io.NewSectionReader(s, 0, int64(len(s.dump))))
	}))
	s.url, s.release = server.URL+"/large.dump", sync.OnceFunc(func() { close(s.released) })
	t.Cleanup(server.Close)
	t.Cleanup(s.release)
	return s
}

func (s *stallingServer) ReadAt(p []byte, offset int64) (int, error) {
	if stall := int64(len(s.dump)) * 2 / 3; offset <= stall && stall < offset+int64(len(p)) {
		<-s.released
	}
	return bytes.NewReader(s.dump).ReadAt(p, offset)
}

// waitForStalledPass returns once a pass over largeTable has come to a stop.
func waitForStalledPass(t testing.TB, mountpoint string) {
	t.Helper()
	var before int64
	waitUntil(t, "a pass stalls", func() bool {
		time.Sleep(50 * time.Millisecond)
		var now int64
		for _, pass := range stateOfMount(t, mountpoint).Cache.Passes {
			now = max(now, pass.Decoded)
		}
		stalled := now > 4<<20 && now == before
		before = now
		return stalled
	})
}
