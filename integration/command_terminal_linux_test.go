package integration

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"pgarchfs/internal/fixture"
)

// onTerminal returns all that pgarchfs writes to a pseudo-terminal.
func onTerminal(t testing.TB, args ...string) string {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	mustSucceed(t, err)
	defer screen.Close()
	mustSucceed(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	mustSucceed(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	mustSucceed(t, err)

	cmd := command(t, program, args...)
	cmd.Stdout, cmd.Stderr = terminal, terminal
	mustSucceed(t, cmd.Start())
	terminal.Close()
	shown, _ := io.ReadAll(screen) // ends with EIO once the program has exited
	_ = cmd.Wait()
	return string(shown)
}

func TestControlCharactersAreEscapedOnATerminal(t *testing.T) {
	dump := fixture.Path("awkward-18-gzip.dump")
	for _, args := range [][]string{
		{"ls", "-l", dump}, {"ls", "-l", "--json", dump}, {"cat", dump, "escapes"}, {"cat", dump, "_dump/schema.sql"},
		{"sql", dump, "escapes"}, {"cat", dump, "31mred"},
	} {
		if shown := onTerminal(t, args...); strings.Contains(shown, "\x1B[31m") || !strings.Contains(shown, "[31m") {
			t.Errorf("%v showed %.2000q", args, shown)
		}
	}
	wantWords(t, run(t, "cat", dump, "escapes").ok(t), "\x01\x1B[31m\x7F")
}

func TestProgressShowsOnlyOnATerminal(t *testing.T) {
	t.Parallel() // it waits on a slow server
	web := serveDump(t, largeDump("none").custom(true))
	web.disturb.Store(new(func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(250 * time.Millisecond)
		return false
	}))
	wantWords(t, onTerminal(t, "verify", web.url), "\rverifying", "%", "B/s", "s]", ": ok")
	piped := run(t, "verify", web.url)
	if piped.stderr != "" || strings.ContainsAny(piped.ok(t), "\r\x1B") {
		t.Errorf("behind pipes it wrote %q and %q", piped.stdout, piped.stderr)
	}
}
