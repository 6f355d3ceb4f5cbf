package fusefs

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/moby/sys/mountinfo"
)

// Mountpoints returns where this program's file systems are mounted.
func Mountpoints() ([]string, error) {
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter(mountType))
	var mountpoints []string
	for _, m := range mounts {
		mountpoints = append(mountpoints, m.Mountpoint)
	}
	return mountpoints, err
}

// CheckMounted returns an error unless one of them is at path, which must be
// absolute and free of links.
func CheckMounted(path string) error {
	mountpoints, err := Mountpoints()
	if err == nil && !slices.Contains(mountpoints, path) {
		err = fmt.Errorf("no dump is mounted at %s", path)
	}
	return err
}

// IsStale reports whether err is that of a mount whose process has died.
func IsStale(err error) bool {
	return errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ECONNABORTED)
}

// Unmount removes a mount, also a stale one, and waits for its process to
// save the index and exit.
func Unmount(mountpoint string) error {
	if err := CheckMounted(mountpoint); err != nil {
		return err
	}
	status, err := ReadStatus(mountpoint)
	wait := watchExit(status.PID)
	stale := IsStale(err)
	// The kernel tells of a closed file only after close has returned.
	for delay := time.Millisecond; ; delay *= 2 {
		if err = unmount(mountpoint, stale); err == nil {
			wait()
			return nil
		}
		if delay > 100*time.Millisecond {
			return fmt.Errorf("unmount %s: %w", mountpoint, err)
		}
		time.Sleep(delay)
	}
}
