package fusefs

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	mountType    = "fuse." + subtype
	mountFlags   = unix.MS_RDONLY | unix.MS_NOSUID | unix.MS_NODEV
	fuseDevice   = "/dev/fuse"
	deviceAdvice = "install the fuse3 package and run modprobe fuse, or start the container with --device /dev/fuse"
	// hasProvisionalSizes is true where the kernel is known to treat them as doc.go says.
	hasProvisionalSizes = true
	// canPush is true where the page cache takes pages that nobody asked for.
	canPush = true
)

// unmount detaches the mount even if it is in use when lazy is true.
func unmount(mountpoint string, lazy bool) error {
	flags, options := unix.UMOUNT_NOFOLLOW, "-u"
	if lazy {
		flags, options = flags|unix.MNT_DETACH, "-uz"
	}
	if err := unix.Unmount(mountpoint, flags); !errors.Is(err, unix.EPERM) {
		return err
	}
	if output, err := exec.Command("fusermount3", options, "--", mountpoint).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(output))
	}
	return nil
}

// widenReadAhead lets the kernel fill whole requests. Only root may do that;
// others keep the default of 128 KiB.
func widenReadAhead(mountpoint string) {
	var stat unix.Stat_t
	if unix.Stat(mountpoint, &stat) == nil {
		setting := fmt.Sprintf("/sys/class/bdi/%d:%d/read_ahead_kb", unix.Major(stat.Dev), unix.Minor(stat.Dev))
		_ = os.WriteFile(setting, []byte(strconv.Itoa(maxRequest>>10)), 0)
	}
}

// pushLimit is how much of a file is worth handing to the page cache before it
// is read. More would only push the start out again.
func pushLimit() int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	return int64(info.Totalram) * int64(info.Unit) / 3 //nolint:unconvert // the types differ by architecture
}

// refreshSize makes the kernel fetch the size of one of our own files, for
// which FUSE has no message. It cannot wait for its stat to return: the kernel
// sets the size and then waits for the pages of the read that called us.
func refreshSize(path string, ino uint64, size int64) error {
	stat := func(sync int) (uint64, error) {
		var s unix.Statx_t
		err := unix.Statx(unix.AT_FDCWD, path, sync, unix.STATX_SIZE|unix.STATX_INO, &s)
		if err == nil && s.Ino != ino {
			err = errors.New("the mount has moved")
		}
		return s.Size, err
	}
	for delay := 20 * time.Microsecond; delay < time.Minute; delay *= 2 {
		switch cached, err := stat(unix.AT_STATX_DONT_SYNC); {
		case err != nil:
			return fmt.Errorf("telling the kernel the size: %w", err)
		case cached == uint64(size):
			return nil
		}
		go stat(unix.AT_STATX_FORCE_SYNC) //nolint:errcheck // the next turn sees any error
		time.Sleep(delay)
	}
	return errors.New("the kernel does not take the size")
}

// isToldToQuit reports whether a thread has a signal waiting that asks it to
// end. One that kills it shows as SIGKILL, whatever was sent.
func isToldToQuit(tid uint32) bool {
	const quitting = 1<<(unix.SIGKILL-1) | 1<<(unix.SIGINT-1) | 1<<(unix.SIGTERM-1) | 1<<(unix.SIGHUP-1) | 1<<(unix.SIGQUIT-1)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", tid))
	if err != nil {
		return true // it is gone, or hidden from us; it must not be stuck for that
	}
	mask := func(field string) uint64 {
		_, rest, _ := strings.Cut(string(status), "\n"+field+":\t")
		digits, _, _ := strings.Cut(rest, "\n")
		bits, _ := strconv.ParseUint(digits, 16, 64)
		return bits
	}
	return (mask("SigPnd")|mask("ShdPnd"))&^mask("SigBlk")&quitting != 0
}

// padsShortReads reports whether the caller is tar. GNU tar takes a short read
// for a file that shrank, pads it with zeros and only warns (dump_regular_file
// in create.c), so it must get the error in place of the last good bytes.
func padsShortReads(tid uint32) bool {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", tid))
	return string(name) == "tar\n" || string(name) == "gtar\n"
}

// watchExit returns a function that waits, within reason, for a process to end.
func watchExit(pid int) (wait func()) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return func() {}
	}
	return func() {
		defer unix.Close(fd)
		const timeoutMillis = 10_000
		for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, timeoutMillis)
		}
	}
}
