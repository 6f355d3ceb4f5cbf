package source

import (
	"cmp"
	"container/list"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// maxDescriptors is how many of a folder's files keep a descriptor between
// reads. It is more than are read at once, and half of macOS's limit of 256.
const maxDescriptors = 128

var errNotRegular = errors.New("not a regular file")

// A localFolder lends descriptors to its files, which may be far more than a
// process can have open.
type localFolder struct {
	root     *os.Root
	realPath string // absolute, with no links
	opened   time.Time

	mu      sync.Mutex // guards the fields below, and those marked in folderFile
	holders list.List  // each *folderFile that has a descriptor, last read first
	closed  bool
}

func openLocalFolder(path string) (Folder, error) {
	path = cmp.Or(path, ".")
	opened := time.Now()
	stat, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	stampOf(stat).settle()
	realPath, err := resolve(path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return &localFolder{root: root, realPath: realPath, opened: opened}, nil
}

func resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (d *localFolder) Open(name string) (File, error) {
	f, err := d.open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.shownName(name), withoutPath(err))
	}
	return f, nil
}

func (d *localFolder) open(name string) (*folderFile, error) {
	target := d.followAbsoluteLink(name)
	fd, stat, err := d.openRegular(target)
	if err != nil {
		return nil, err
	}
	// A time in the future comes from a clock that is ahead, and tells nothing.
	if ctime := time.Unix(0, stampOf(stat).ctime); ctime.After(d.opened) && !ctime.After(time.Now()) {
		fd.Close()
		return nil, ErrChanged
	}
	statPath := func() (fs.FileInfo, error) { return d.root.Stat(target) }
	f := &folderFile{folder: d, name: target, pin: newPin(d.shownName(name), stat, statPath)}

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		fd.Close()
		return nil, fs.ErrClosed
	}
	d.lend(f, fd)
	return f, nil
}

func (d *localFolder) shownName(name string) string {
	return filepath.Clean(d.root.Name()) + "/" + name
}

// followAbsoluteLink returns the name that an absolute link leads to, and any
// other name as it is. os.Root refuses such links even if they stay inside;
// it still has the last word on the name returned here.
func (d *localFolder) followAbsoluteLink(name string) string {
	if target, err := d.root.Readlink(name); err == nil && filepath.IsAbs(target) {
		if target, err = resolve(target); err == nil {
			name, _ = filepath.Rel(d.realPath, target) // cannot fail: both are absolute
		}
	}
	return name
}

func (d *localFolder) openRegular(name string) (*os.File, fs.FileInfo, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	fd, err := d.root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	stat, err := fd.Stat()
	if err == nil && !stat.Mode().IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		fd.Close()
		return nil, nil, err
	}
	adviseSequential(fd)
	return fd, stat, nil
}

// lend gives fd to f, and takes descriptors back from the idle files that were
// read longest ago. The caller holds d.mu.
func (d *localFolder) lend(f *folderFile, fd *os.File) {
	for e := d.holders.Back(); e != nil && d.holders.Len() >= maxDescriptors; {
		holder := e.Value.(*folderFile)
		e = e.Prev()
		if holder.readers == 0 {
			d.takeBack(holder)
		}
	}
	f.fd, f.holding = fd, d.holders.PushFront(f)
}

// takeBack closes f's descriptor. The caller holds d.mu.
func (d *localFolder) takeBack(f *folderFile) {
	f.fd.Close()
	d.holders.Remove(f.holding)
	f.fd, f.holding = nil, nil
}

func (d *localFolder) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	for d.holders.Len() > 0 {
		d.takeBack(d.holders.Front().Value.(*folderFile))
	}
	return d.root.Close()
}

// A folderFile is a file of a localFolder.
type folderFile struct {
	folder *localFolder
	name   string
	pin    *pin

	// Guarded by folder.mu, which is taken before pin.mu.
	fd      *os.File      // nil unless the file is among folder.holders
	holding *list.Element // its place there
	readers int
	closed  bool
}

func (f *folderFile) Info() Info { return f.pin.info }

func (f *folderFile) ReadAt(p []byte, off int64) (int, error) {
	return readWithin(f.pin.info, p, off, func(p []byte, off int64) error {
		fd, err := f.acquire()
		if err != nil {
			return err
		}
		defer f.release()
		return f.pin.fill(fd, p, off)
	})
}

// acquire returns a descriptor that is not lent to another file until release.
func (f *folderFile) acquire() (*os.File, error) {
	d := f.folder
	d.mu.Lock()
	defer d.mu.Unlock()
	if f.closed || d.closed {
		return nil, fs.ErrClosed
	}
	if f.fd == nil {
		fd, err := f.reopen()
		if err != nil {
			return nil, err
		}
		d.lend(f, fd)
	}
	d.holders.MoveToFront(f.holding)
	f.readers++
	return f.fd, nil
}

func (f *folderFile) release() {
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	f.readers--
}

func (f *folderFile) reopen() (*os.File, error) {
	fd, stat, err := f.folder.openRegular(f.name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNotRegular) {
		return nil, f.pin.markChanged()
	}
	if err != nil {
		return nil, withoutPath(err)
	}
	if err := f.pin.checkReopened(stat); err != nil {
		fd.Close()
		return nil, err
	}
	return fd, nil
}

func (f *folderFile) Close() error {
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	f.closed = true
	if f.fd != nil {
		f.folder.takeBack(f)
	}
	return nil
}
