package integration

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// firstReaders each check a file by system calls alone, with no stat before.
var firstReaders = map[string]func(t *testing.T, path string, want []byte){
	"read": func(t *testing.T, path string, want []byte) {
		got, err := readWithoutStat(path)
		mustSucceed(t, errors.Join(err, compareBytes(got, want)))
	},
	"mmap":     checkMapping,
	"pread":    checkParallelPreads,
	"splice":   checkSplice,
	"sendfile": checkCopyInKernel(func(to, from int) (int, error) { return unix.Sendfile(to, from, nil, 1<<30) }),
	"copy_file_range": checkCopyInKernel(func(to, from int) (int, error) {
		n, err := unix.CopyFileRange(from, nil, to, nil, 1<<30, 0)
		if errors.Is(err, unix.EXDEV) { // as Linux says between any two kinds of file system
			return unix.Sendfile(to, from, nil, 1<<30)
		}
		return n, err
	}),
	"lseek": func(t *testing.T, path string, want []byte) {
		fd := openDescriptor(t, path)
		if end, err := unix.Seek(fd, 0, io.SeekEnd); err != nil || end != int64(len(want)) {
			t.Errorf("the end is at %d (%v), want %d", end, err, len(want))
		}
		mustSucceed(t, checkPread(fd, want, max(0, len(want)-100), 200))
	},
	"pread far past the end": func(t *testing.T, path string, want []byte) {
		fd := openDescriptor(t, path)
		mustSucceed(t, checkPread(fd, want, 1<<40, 100))
		mustSucceed(t, checkPread(fd, want, 0, len(want)+1))
	},
}

func checkMapping(t *testing.T, path string, want []byte) {
	page := os.Getpagesize()
	length := max(page, (len(want)+page-1)/page*page)
	mapped, err := unix.Mmap(openDescriptor(t, path), 0, length, unix.PROT_READ, unix.MAP_SHARED)
	mustSucceed(t, err)
	defer func() { mustSucceed(t, unix.Munmap(mapped)) }()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			t.Error(fault)
		}
	}()
	if len(want) > 0 {
		padded := slices.Concat(want, make([]byte, length-len(want)))
		mustSucceed(t, compareBytes(mapped[length-page:], padded[length-page:]))
		mustSucceed(t, compareBytes(mapped, padded))
	}
}

func checkParallelPreads(t *testing.T, path string, want []byte) {
	fd := openDescriptor(t, path)
	var readers errgroup.Group
	for seed := range uint64(32) {
		readers.Go(func() (err error) {
			random := rand.New(rand.NewPCG(seed, 0))
			for i := 0; i < 8 && err == nil; i++ {
				spread := []int{10, 10_000, 1 << 20, len(want) + 1}[random.IntN(4)]
				err = checkPread(fd, want, max(0, len(want)-spread+random.IntN(2*spread)), 1+random.IntN(200_000))
			}
			return err
		})
	}
	mustSucceed(t, readers.Wait())
}

func checkSplice(t *testing.T, path string, want []byte) {
	fd := openDescriptor(t, path)
	r, w, err := os.Pipe()
	mustSucceed(t, err)
	defer r.Close()
	var splicer errgroup.Group
	splicer.Go(func() error {
		defer w.Close()
		for {
			n, err := unix.Splice(fd, nil, int(w.Fd()), nil, 1<<20, 0)
			if n <= 0 && !errors.Is(err, unix.EINTR) { // a pipe's wait may be interrupted
				return err
			}
		}
	})
	got, err := io.ReadAll(r)
	mustSucceed(t, errors.Join(err, splicer.Wait(), compareBytes(got, want)))
}

func checkCopyInKernel(step func(to, from int) (int, error)) func(*testing.T, string, []byte) {
	return func(t *testing.T, path string, want []byte) {
		fd := openDescriptor(t, path)
		out, err := os.Create(filepath.Join(t.TempDir(), "copy"))
		mustSucceed(t, err)
		defer out.Close()
		for n := 1; n > 0; {
			n, err = step(int(out.Fd()), fd)
			mustSucceed(t, err)
		}
		mustSucceed(t, compareBytes(readFile(t, out.Name()), want))
	}
}

// The sizes end on, before and after a page, a cache block and the largest request.
func TestSystemCallsAsFirstReader(t *testing.T) {
	var tables []syntheticTable
	for _, size := range []int{0, 100, 4096, 256 << 10, 1<<20 - 1, 1 << 20, 1<<20 + 1, 2<<20 + 4096, 3<<20 - 5, 9 * 256 << 10, 5<<20 + 77} {
		tables = append(tables, syntheticTable{fmt.Sprint("size", size), syntheticRows(uint64(size), size)})
	}
	for _, codec := range syntheticCodecs {
		dump := synthesize(codec, tables...).file(t)
		for name, check := range firstReaders {
			t.Run(codec+"/"+name, func(t *testing.T) {
				mountpoint := mount(t, dump)
				// Going backwards keeps the mount from preparing the next table.
				for _, table := range slices.Backward(tables) {
					t.Run(table.name, func(t *testing.T) {
						check(t, table.in(mountpoint), table.rows)
						checkTableSize(t, mountpoint, table)
					})
				}
			})
		}
	}
}
