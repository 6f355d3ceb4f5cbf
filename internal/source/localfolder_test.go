package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

func TestLocalFolderNames(t *testing.T) {
	outside := writeFile(t, t.TempDir(), "outside", []byte("outside"))
	dir := filepath.Join(filepath.Dir(outside), "dump")
	must(t, os.MkdirAll(filepath.Join(dir, "folder"), 0o700))
	inside := writeFile(t, dir, "toc.dat", []byte("inside"))
	must(t, unix.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	for name, target := range map[string]string{
		"in": "toc.dat", "absolute-in": inside, "out": "../outside", "absolute-out": outside, "up": "..",
	} {
		must(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	t.Chdir(dir)
	folder, name, err := OpenParent("toc.dat")
	must(t, err)
	defer folder.Close()

	for _, name := range []string{name, "in", "absolute-in"} {
		wantContent(t, mustOpenIn(t, folder, name), []byte("inside"))
	}
	for name, text := range map[string]string{
		"../outside": "escapes", outside: "escapes", "out": "escapes", "absolute-out": "escapes",
		"up/outside": "escapes", "pipe": "not a regular file", "folder": "not a regular file",
	} {
		_, err := folder.Open(name)
		wantError(t, err, nil, text)
	}
	_, err = folder.Open("missing")
	wantError(t, err, fs.ErrNotExist, "missing")
}

// openMany makes a folder with far more files than descriptors, each holding
// its own number, and opens them all in order.
func openMany(t *testing.T) (dir string, folder Folder, files []File) {
	t.Helper()
	dir = t.TempDir()
	files = make([]File, 4*maxDescriptors)
	for i := range files {
		writeFile(t, dir, strconv.Itoa(i), []byte(strconv.Itoa(i)))
	}
	folder = mustOpen(t, dir).Folder
	for i := range files {
		files[i] = mustOpenIn(t, folder, strconv.Itoa(i))
	}
	return dir, folder, files
}

func countDescriptors(t *testing.T) int {
	t.Helper()
	entries, err := os.ReadDir("/dev/fd")
	must(t, err)
	return len(entries)
}

func TestLocalFolderBoundsDescriptors(t *testing.T) {
	atStart := countDescriptors(t)
	dir, folder, files := openMany(t)
	must(t, os.Rename(dir, dir+".old"))
	var group errgroup.Group
	for reader := range 8 {
		group.Go(func() error {
			for i := range files {
				i = i * (2*reader + 1) % len(files)
				if got, err := readAll(files[i]); err != nil || !bytes.Equal(got, []byte(strconv.Itoa(i))) {
					return fmt.Errorf("file %d holds %q: %w", i, got, err)
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
	const others = 4 // the folder's own, and the runtime's
	if n := countDescriptors(t) - atStart; n > maxDescriptors+others {
		t.Errorf("%d descriptors are open", n)
	}
	must(t, files[1].Close())
	wantReadError(t, files[1], fs.ErrClosed, "")
	must(t, folder.Close())
	wantReadError(t, files[2], fs.ErrClosed, "")
	if n := countDescriptors(t) - atStart; n > others {
		t.Errorf("%d descriptors are left", n)
	}
}

func TestLocalFolderRewritten(t *testing.T) {
	dir, folder, files := openMany(t)
	time.Sleep(clockTick)
	last := len(files) - 1 // still has its descriptor, unlike the first few
	must(t, overwriteKeepingTime(filepath.Join(dir, "0")))
	must(t, os.Remove(filepath.Join(dir, "1")))
	must(t, os.Rename(writeFile(t, dir, "new", []byte("x")), filepath.Join(dir, "2")))
	must(t, overwriteKeepingTime(filepath.Join(dir, strconv.Itoa(last))))
	writeFile(t, dir, "added", nil)

	for _, i := range []int{0, 1, 2, last} {
		wantReadError(t, files[i], ErrChanged, dir)
	}
	for _, name := range []string{"0", "2", "added"} {
		_, err := folder.Open(name)
		wantError(t, err, ErrChanged, name)
	}
	wantContent(t, files[3], []byte("3"))
}
