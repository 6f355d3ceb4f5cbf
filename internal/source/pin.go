package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"
)

// clockTick is the step of the clock that the kernel stamps files with, at
// its coarsest (100 Hz), and a little more.
const clockTick = 12 * time.Millisecond

// A stamp is what stat tells of a file's history.
type stamp struct {
	content
	attributes
	ctime int64
}

// content is the part of a stamp that differs only if the bytes may.
type content struct {
	device, inode uint64
	size, mtime   int64
}

// attributes is the part of a stamp whose change moves ctime but no bytes.
type attributes struct {
	links    uint64
	mode     fs.FileMode
	uid, gid uint32
}

func stampOf(stat fs.FileInfo) stamp {
	sys := stat.Sys().(*syscall.Stat_t)
	//nolint:unconvert // The widths of Dev and Nlink depend on the platform.
	return stamp{
		content{uint64(sys.Dev), sys.Ino, stat.Size(), stat.ModTime().UnixNano()},
		attributes{uint64(sys.Nlink), stat.Mode(), sys.Uid, sys.Gid},
		ctimeOf(sys),
	}
}

// settle waits, if the stamp is brand new, until a further write is sure to
// get a later one.
func (s stamp) settle() {
	if time.Since(time.Unix(0, s.ctime)).Abs() < clockTick {
		time.Sleep(clockTick)
	}
}

// A statFunc looks up whatever now stands at the path a file was opened by.
type statFunc func() (fs.FileInfo, error)

// A pin holds reads of a local file to the version that was opened.
//
// Size and mtime do not suffice, since "cp -p" and "rsync --inplace" put the
// mtime back. Nothing can put ctime back, but renames, links and chmod move it
// too. So a new ctime passes only if one of those is seen to have happened.
type pin struct {
	info     Info
	statPath statFunc

	mu      sync.Mutex // guards the fields below
	seen    stamp
	moved   bool // the path no longer led to the file when seen was taken
	changed bool
}

func newPin(name string, stat fs.FileInfo, statPath statFunc) *pin {
	s := stampOf(stat)
	s.settle()
	return &pin{
		info: Info{
			Name:    name,
			Size:    s.size,
			ModTime: stat.ModTime(),
			Version: fmt.Sprintf("file %d %d %d %d %d", s.device, s.inode, s.size, s.mtime, s.ctime),
		},
		statPath: statPath,
		seen:     s,
	}
}

// fill reads all of buf and then checks the version. The kernel stamps a file
// before it writes to it, so new bytes are never met under the old stamp.
func (p *pin) fill(fd *os.File, buf []byte, off int64) error {
	n, readErr := fd.ReadAt(buf, off)
	err := p.check(fd)
	if err == nil {
		err = readErr
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ESTALE):
		// Network filesystems do not keep a deleted file for those who have it open.
		return p.markChanged()
	case errors.Is(err, io.EOF):
		return fmt.Errorf("no bytes at offset %d, though the size is %d", off+int64(n), p.info.Size)
	}
	return withoutPath(err)
}

func (p *pin) check(fd *os.File) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A rename or chmod moves ctime a moment before it shows, hence a second look.
	for look := 0; look < 2 && !p.changed; look++ {
		time.Sleep(time.Duration(look) * clockTick)
		stat, err := fd.Stat()
		if err != nil {
			return err
		}
		if p.accept(stat) {
			return nil
		}
	}
	p.changed = true
	return ErrChanged
}

// accept reports whether stat shows the pinned bytes, and notes any harmless
// change so that it cannot also excuse a later one.
func (p *pin) accept(stat fs.FileInfo) bool {
	now := stampOf(stat)
	if now.content != p.seen.content {
		return false
	}
	if now.ctime == p.seen.ctime {
		return true
	}
	atPath, err := p.statPath()
	moved := err != nil || !os.SameFile(stat, atPath)
	if now.attributes == p.seen.attributes && moved == p.moved {
		return false
	}
	p.seen, p.moved = now, moved
	return true
}

// checkReopened is stricter than check: an inode that nobody held open may
// have been freed and given to another file.
func (p *pin) checkReopened(stat fs.FileInfo) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.changed = p.changed || stampOf(stat) != p.seen; p.changed {
		return ErrChanged
	}
	return nil
}

func (p *pin) markChanged() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed = true
	return ErrChanged
}

// withoutPath strips the path from an error of package os, for callers that
// name the file themselves.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
