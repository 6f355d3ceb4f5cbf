package integration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// program is the path of the pgarchfs under test, which is also first on PATH.
var program string

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

func runTests(m *testing.M) int {
	dir, err := os.MkdirTemp("", "pgarchfs-test-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// build compiles the program into dir, and keeps its index and logs there.
func build(dir string) error {
	program = filepath.Join(dir, "pgarchfs")
	compile := exec.Command("go", "build", "-o", program, "../cmd/pgarchfs")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := compile.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return errors.Join(
		os.Chmod(dir, 0o755), // some tests run it as another user
		os.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH")),
		os.Setenv("XDG_CACHE_HOME", filepath.Join(dir, "cache")),
		os.Setenv("XDG_STATE_HOME", filepath.Join(dir, "state")))
}

// A result is how a command ended.
type result struct {
	stdout, stderr string
	code           int
}

// hangAfter is far longer than any command of these tests should take.
const hangAfter = 3 * time.Minute

// command returns a command that is killed if it hangs or outlives the test.
func command(t testing.TB, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), hangAfter)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, name, args...)
}

// finish runs a command to its end, whatever its exit status.
func finish(t testing.TB, cmd *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatalf("%s: %v", cmd, err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// run runs pgarchfs.
func run(t testing.TB, args ...string) result {
	t.Helper()
	return finish(t, command(t, program, args...))
}

// shell runs a bash script with pipefail, and with args as $1 and so on.
func shell(t testing.TB, script string, args ...string) result {
	t.Helper()
	return finish(t, command(t, "bash", append([]string{"-o", "pipefail", "-c", script, "bash"}, args...)...))
}

// ok returns the output of a command that must have succeeded.
func (r result) ok(t testing.TB) string {
	t.Helper()
	if r.code != 0 {
		t.Fatalf("exit status %d: %s", r.code, r.stderr)
	}
	return r.stdout
}

// fails checks the exit status, and that standard error has each of the words.
func (r result) fails(t testing.TB, code int, words ...string) {
	t.Helper()
	if r.code != code {
		t.Errorf("exit status %d, want %d: %s", r.code, code, r.stderr)
	}
	for _, word := range words {
		if !strings.Contains(r.stderr, word) {
			t.Errorf("the message lacks %q: %s", word, r.stderr)
		}
	}
}

// mount mounts a dump in the background, with an index of its own unless flags
// name another, and returns the mountpoint.
func mount(t testing.TB, dump string, flags ...string) string {
	t.Helper()
	mountpoint := newMountpoint(t)
	run(t, append([]string{"mount", dump, mountpoint, "--index-dir", t.TempDir()}, flags...)...).ok(t)
	unmountAtEnd(t, mountpoint)
	return mountpoint
}

// newMountpoint returns a path that does not exist yet.
func newMountpoint(t testing.TB) string { return filepath.Join(t.TempDir(), "mnt") }

// unmountAtEnd unmounts when the test ends, unless the test has done so.
func unmountAtEnd(t testing.TB, mountpoint string) {
	t.Cleanup(func() {
		if r := run(t, "unmount", mountpoint); r.code != 0 && !strings.Contains(r.stderr, "no dump is mounted") {
			t.Errorf("unmount: %s", r.stderr)
			_ = exec.Command("fusermount3", "-uz", mountpoint).Run()
		}
	})
}

func readFile(t testing.TB, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// writeFile writes a file into a new folder and returns its path.
func writeFile(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
