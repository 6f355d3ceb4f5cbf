package source

import (
	"os"
	"syscall"
)

func ctimeOf(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

// adviseSequential does nothing: macOS has no posix_fadvise.
func adviseSequential(*os.File) {}

// createUnnamed makes a file in dir and removes its name while it is empty.
func createUnnamed(dir string) (*os.File, error) {
	fd, err := os.CreateTemp(dir, "pgarchfs-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(fd.Name()); err != nil {
		fd.Close()
		return nil, err
	}
	return fd, nil
}
