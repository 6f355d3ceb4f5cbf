package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/sys/unix"
)

func writeFile(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestLocalFile(t *testing.T) {
	data := randomBytes(1, 100_000)
	path := writeFile(t, t.TempDir(), "dump", data)
	f := mustOpen(t, path).File
	wantRandomReads(t, f, data)
	_, err := f.ReadAt(make([]byte, 1), -1)
	wantError(t, err, nil, "negative")
	if again := mustOpen(t, path).File.Info(); again != f.Info() || again.Version == "" || again.Remote {
		t.Errorf("opened as %+v, then as %+v", f.Info(), again)
	}
	_, err = Open(path + ".missing")
	wantError(t, err, fs.ErrNotExist, "dump.missing")
}

// overwriteKeepingTime does what "cp -p" does with a file of the same size.
func overwriteKeepingTime(path string) error {
	stat, err := os.Stat(path)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, make([]byte, stat.Size()), 0), os.Chtimes(path, time.Time{}, stat.ModTime()))
}

func TestLocalFileChanges(t *testing.T) {
	type step = func(path string) error
	rename := func(path string) error { return os.Rename(path, path+".old") }
	chmod := func(path string) error { return os.Chmod(path, 0o640) }
	replace := func(path string) error {
		return errors.Join(os.WriteFile(path+".new", []byte("new"), 0o600), os.Rename(path+".new", path))
	}
	tests := map[string]struct {
		harmless []step
		harmful  step
	}{
		"renamed":         {harmless: []step{rename}},
		"replaced":        {harmless: []step{replace}},
		"deleted":         {harmless: []step{os.Remove}},
		"linked":          {harmless: []step{func(path string) error { return os.Link(path, path+".link") }}},
		"chmod, rename":   {harmless: []step{chmod, rename}},
		"truncated":       {harmful: func(path string) error { return os.Truncate(path, 1) }},
		"grown":           {harmful: func(path string) error { return os.Truncate(path, 100) }},
		"overwritten":     {harmful: func(path string) error { return os.WriteFile(path, []byte("new"), 0) }},
		"mtime put back":  {harmful: overwriteKeepingTime},
		"chmod, put back": {[]step{chmod}, overwriteKeepingTime},
		"rename, put back": {[]step{rename}, func(path string) error {
			return overwriteKeepingTime(path + ".old")
		}},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := writeFile(t, t.TempDir(), "dump", []byte("old"))
			f := mustOpen(t, path).File
			for _, step := range tt.harmless {
				must(t, step(path))
				wantContent(t, f, []byte("old"))
				time.Sleep(clockTick)
			}
			if tt.harmful == nil {
				return
			}
			must(t, tt.harmful(path))
			wantReadError(t, f, ErrChanged, path)
			_ = os.Chmod(path, 0o644) // would excuse the new ctime
			wantReadError(t, f, ErrChanged, path)
		})
	}
}

func TestVersionTellsAnOverwrite(t *testing.T) {
	path := writeFile(t, t.TempDir(), "dump", []byte("old"))
	old := mustOpen(t, path).File.Info().Version
	must(t, overwriteKeepingTime(path))
	if mustOpen(t, path).File.Info().Version == old {
		t.Errorf("the version is still %q", old)
	}
}

func setStdin(t *testing.T, path string) {
	t.Helper()
	fd, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOCTTY, 0)
	must(t, err)
	old := os.Stdin
	os.Stdin = fd
	t.Cleanup(func() {
		os.Stdin = old
		fd.Close()
	})
}

func TestStdin(t *testing.T) {
	setStdin(t, writeFile(t, t.TempDir(), "dump", []byte("abcdef")))
	f := mustOpen(t, "-").File
	wantContent(t, f, []byte("abcdef"))
	must(t, f.Close())

	_, err := os.Stdin.Seek(2, io.SeekStart)
	must(t, err)
	wantPipe(t, mustOpen(t, "-"), []byte("cdef"))

	_, _, err = OpenParent("-")
	wantError(t, err, nil, "no folder")

	setStdin(t, "/dev/ptmx")
	_, err = Open("-")
	wantError(t, err, nil, "terminal")
}

func TestNamedPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, unix.Mkfifo(path, 0o600))
	data := randomBytes(1, 200_000)
	go func() { _ = os.WriteFile(path, data, 0) }()
	wantPipe(t, mustOpen(t, path), data)
}

func TestSpool(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	data := randomBytes(1, 3*spoolBufferSize+1)

	f, err := Spool("pipe", iotest.DataErrReader(strings.NewReader(string(data))))
	must(t, err)
	defer f.Close()
	wantRandomReads(t, f, data)
	if entries, _ := os.ReadDir(dir); len(entries) > 0 || f.Info().Version != "" {
		t.Errorf("the copy shows as %v, with version %q", entries, f.Info().Version)
	}

	cut, err := Spool("pipe", io.MultiReader(strings.NewReader("so far"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	wantError(t, err, io.ErrUnexpectedEOF, "after 6 bytes")
	defer cut.Close()
	wantContent(t, cut, []byte("so far"))
}

func TestSpoolWithNoRoom(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	const room = 4 << 20
	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: limit.Max}))
	f, err := Spool("pipe", strings.NewReader(strings.Repeat("x", room+1)))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))
	wantError(t, err, nil, dir)
	wantError(t, err, nil, "TMPDIR")
	if f != nil {
		t.Error("got a file that lacks bytes")
	}
}
