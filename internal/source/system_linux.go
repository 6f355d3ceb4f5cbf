package source

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func ctimeOf(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// adviseSequential doubles the kernel's read-ahead for reads that follow one
// another. It is only a hint, so a failure does not matter.
func adviseSequential(fd *os.File) {
	_ = unix.Fadvise(int(fd.Fd()), 0, 0, unix.FADV_SEQUENTIAL)
}

// createUnnamed makes a file in dir that never has a name; O_EXCL keeps it
// from being given one.
func createUnnamed(dir string) (*os.File, error) {
	return os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600)
}
