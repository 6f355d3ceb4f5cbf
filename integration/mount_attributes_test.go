package integration

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"pgarchfs/internal/fixture"
)

func TestInodeNumbersAreUniqueAndStable(t *testing.T) {
	// find takes the numbers from the listing, and stat from the attributes.
	const listed, statted = `cd "$1" && find . -printf '%i %p\0'`, `cd "$1" && find . -exec stat --printf '%i %n\0' {} +`
	dump := fixture.Path("awkward-18-gzip.dump")
	first := shell(t, listed, mount(t, dump)).ok(t)
	again := mount(t, dump)
	shell(t, `ls "$1/_large_objects" "$1/public/tables"`, again).ok(t)
	mustSucceed(t, compareBytes([]byte(shell(t, statted, again).ok(t)), []byte(first)))
	paths := map[string]string{}
	for line := range strings.SplitSeq(first, "\x00") {
		number, path, _ := strings.Cut(line, " ")
		if other, taken := paths[number]; taken {
			t.Errorf("%q and %q share the number %s", other, path, number)
		}
		paths[number] = path
	}
}

func TestFileSystemDescribesItself(t *testing.T) {
	mountpoint := mount(t, fixture.Path("shop-gzip.dump"))
	if !inMountTable(t, mountpoint) {
		t.Error("the mount table has no fuse.pgarchfs there")
	}
	var s unix.Statfs_t
	mustSucceed(t, unix.Statfs(mountpoint, &s))
	const flags = unix.ST_RDONLY | unix.ST_NOSUID | unix.ST_NODEV
	if s.Flags&flags != flags || s.Blocks == 0 || s.Bavail != 0 || s.Files == 0 || s.Namelen != 255 {
		t.Errorf("statfs gives %+v", s)
	}
}

func TestFileTimesAreTheDumps(t *testing.T) {
	times := shell(t, `find "$1" -printf '%As\n%Cs\n%Ts\n' | sort -u`, mount(t, synthesize("gzip", firstTable).file(t))).ok(t)
	if want := fmt.Sprintln(syntheticCreated.Unix()); times != want {
		t.Errorf("the times are %q, want %q", times, want)
	}
}

func TestWritesGiveEROFS(t *testing.T) {
	mountpoint := mount(t, synthesize("gzip", firstTable).file(t))
	file, fresh := firstTable.in(mountpoint), filepath.Join(mountpoint, "new")
	_, openErr := os.OpenFile(file, os.O_RDWR, 0)
	for name, err := range map[string]error{
		"open": openErr, "create": os.WriteFile(fresh, nil, 0o600), "truncate": os.Truncate(file, 0),
		"mkdir": os.Mkdir(fresh, 0o700), "unlink": unix.Unlink(file), "rmdir": unix.Rmdir(filepath.Dir(file)),
		"rename": os.Rename(file, fresh), "link": os.Link(file, fresh), "symlink": os.Symlink(file, fresh),
		"chmod": os.Chmod(file, 0o600), "utimes": os.Chtimes(file, time.Now(), time.Now()),
		"setxattr": unix.Setxattr(file, "user.a", nil, 0), "access": unix.Access(file, unix.W_OK),
	} {
		if !errors.Is(err, unix.EROFS) {
			t.Errorf("%s gives %v, want EROFS", name, err)
		}
	}
	checkWholeTables(t, mountpoint, firstTable)
}
