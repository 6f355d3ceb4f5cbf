package integration

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// fedTable is long enough for the mount to push its pages ahead of a reader.
var fedTable = sync.OnceValue(func() syntheticTable {
	return syntheticTable{"fed", bytes.Join([][]byte{largeTable().rows, syntheticRows(4, 44<<20)}, nil)}
})

// mountFed returns fedTable's path on a mount that knows its size and has read none of it.
func mountFed(t *testing.T, dump string) (path, mountpoint string) {
	mountpoint = mount(t, dump)
	checkTableSize(t, mountpoint, fedTable())
	return fedTable().in(mountpoint), mountpoint
}

// isCached reports whether the kernel has a file's page at an offset.
func isCached(t *testing.T, fd int, offset int64) bool {
	page, err := unix.Mmap(fd, offset, 1, unix.PROT_READ, unix.MAP_SHARED)
	mustSucceed(t, err)
	defer func() { mustSucceed(t, unix.Munmap(page)) }()
	var resident byte
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&page[0])), 1, uintptr(unsafe.Pointer(&resident))); errno != 0 {
		t.Fatal(errno)
	}
	return resident&1 != 0
}

func TestPagesArePushedAheadOfAReaderButNoFurther(t *testing.T) {
	dump := synthesize("lz4", fedTable()).file(t)
	for _, c := range []struct {
		name                   string
		advice, length, amount int
		there, absent          int64
	}{
		{"small reads", unix.FADV_NORMAL, 20_000, 21 << 20, 27 << 20, 61 << 20},
		{"large reads", unix.FADV_NORMAL, 1 << 20, 21 << 20, 27 << 20, 61 << 20},
		{"as cat reads", unix.FADV_SEQUENTIAL, 128 << 10, 21 << 20, 27 << 20, 61 << 20},
		{"without read-ahead", unix.FADV_RANDOM, 128 << 10, 21 << 20, 27 << 20, 61 << 20},
		{"a short range", unix.FADV_NORMAL, 64 << 10, 8 << 20, 7 << 20, 17 << 20},
	} {
		t.Run(c.name, func(t *testing.T) {
			path, _ := mountFed(t, dump)
			fd := openDescriptor(t, path)
			mustSucceed(t, unix.Fadvise(fd, 0, 0, c.advice))
			for offset := 0; offset < c.amount; offset += c.length {
				mustSucceed(t, checkPread(fd, fedTable().rows, offset, c.length))
			}
			waitUntil(t, "a page ahead is there", func() bool { return isCached(t, fd, c.there) })
			time.Sleep(100 * time.Millisecond)
			if isCached(t, fd, c.absent) {
				t.Errorf("the push ran on to byte %d", c.absent)
			}
		})
	}
}

func TestFedReadersGetTheRightBytes(t *testing.T) {
	rows := fedTable().rows
	path, _ := mountFed(t, synthesize("zstd", fedTable()).file(t))
	var readers errgroup.Group
	for seed := range uint64(3) {
		fd, random := openDescriptor(t, path), rand.New(rand.NewPCG(seed, 5))
		readers.Go(func() (err error) {
			// Each starts late, and now and then leaps into what is being pushed.
			time.Sleep(time.Duration(seed) * 20 * time.Millisecond)
			for offset := int(seed) * 9 << 20; offset < len(rows) && err == nil; {
				length := 1 + random.IntN(300_000)
				if err = checkPread(fd, rows, offset, length); random.IntN(60) == 0 {
					length += random.IntN(12 << 20)
				}
				offset += length
			}
			return err
		})
	}
	mustSucceed(t, readers.Wait())
	mustSucceed(t, compareBytes(readFile(t, path), rows))
}

// A push that met a page which a read had locked would keep both from ending.
func TestAKillWhileFeedingLeavesNobodyStuck(t *testing.T) {
	dump := synthesize("gzip", fedTable()).file(t)
	for read := int64(14); read < 45; read += 5 {
		t.Run(fmt.Sprint("after ", read, " MiB"), func(t *testing.T) {
			path, mountpoint := mountFed(t, dump)
			daemon := stateOfMount(t, mountpoint).PID
			cat := command(t, "cat", path)
			output, input, err := os.Pipe()
			mustSucceed(t, err)
			defer output.Close()
			cat.Stdout = input
			catEnded := startInBackground(t, cat)
			mustSucceed(t, input.Close())
			var got bytes.Buffer
			_, err = io.CopyN(&got, output, read<<20)
			mustSucceed(t, err)
			mustSucceed(t, unix.Kill(daemon, unix.SIGKILL))
			_, err = got.ReadFrom(output)
			mustSucceed(t, err)
			waitUntil(t, "cat ends", catEnded)
			if rows := fedTable().rows; !bytes.HasPrefix(rows, got.Bytes()) || cat.ProcessState.Success() && got.Len() < len(rows) {
				t.Errorf("cat gave %d bytes of %d, and ended with %v", got.Len(), len(rows), cat.ProcessState)
			}
		})
	}
}
