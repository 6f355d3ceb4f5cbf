package fusefs

import "golang.org/x/sys/unix"

const (
	mountType    = "macfuse"
	mountFlags   = 0
	fuseDevice   = "/Library/Filesystems/macfuse.fs"
	deviceAdvice = "install macFUSE"
	// Without provisional sizes, a lookup waits as stat does.
	hasProvisionalSizes = false
	canPush             = false
)

func unmount(mountpoint string, lazy bool) error {
	if lazy {
		return unix.Unmount(mountpoint, unix.MNT_FORCE)
	}
	return unix.Unmount(mountpoint, 0)
}

// The rest tunes for Linux, or makes up for its provisional sizes.

func widenReadAhead(string)                   {}
func pushLimit() int64                        { return 0 }
func refreshSize(string, uint64, int64) error { return nil }
func isToldToQuit(uint32) bool                { return true }
func padsShortReads(uint32) bool              { return false }
func watchExit(int) (wait func())             { return func() {} }
