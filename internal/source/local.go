package source

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

func openPath(path string) (Place, error) {
	// The process may change its working folder while the file is open.
	absolute, err := filepath.Abs(path)
	if err != nil {
		return Place{}, err
	}
	fd, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOCTTY, 0)
	if err != nil {
		return Place{}, err
	}
	if stat, err := fd.Stat(); err == nil && stat.IsDir() {
		fd.Close()
		folder, err := openLocalFolder(path)
		return Place{Folder: folder, Name: path}, err
	}
	return placeOf(fd, func() (fs.FileInfo, error) { return os.Stat(absolute) })
}

func openStdin() (Place, error) {
	const name = "standard input"
	// A copy, so that closing the Place does not free descriptor 0 for reuse.
	duplicate, err := unix.FcntlInt(os.Stdin.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return Place{}, fmt.Errorf("%s: %w", name, err)
	}
	fd := os.NewFile(uintptr(duplicate), name)
	return placeOf(fd, fd.Stat)
}

// placeOf takes over fd as a File if it is one, or else as a Pipe.
func placeOf(fd *os.File, statPath statFunc) (_ Place, err error) {
	defer func() {
		if err != nil {
			fd.Close()
		}
	}()
	stat, err := fd.Stat()
	if err != nil {
		return Place{}, err
	}
	if stat.Mode()&fs.ModeCharDevice != 0 && term.IsTerminal(int(fd.Fd())) {
		return Place{}, fmt.Errorf("%s is a terminal; pipe or redirect a dump into it", fd.Name())
	}
	if position, _ := fd.Seek(0, io.SeekCurrent); position != 0 || !stat.Mode().IsRegular() {
		return Place{Pipe: fd, Name: fd.Name()}, nil
	}
	adviseSequential(fd)
	return Place{File: &localFile{fd: fd, pin: newPin(fd.Name(), stat, statPath)}, Name: fd.Name()}, nil
}

// A localFile is a regular file with a descriptor of its own.
type localFile struct {
	fd  *os.File
	pin *pin
}

func (f *localFile) Info() Info   { return f.pin.info }
func (f *localFile) Close() error { return f.fd.Close() }

func (f *localFile) ReadAt(p []byte, off int64) (int, error) {
	return readWithin(f.pin.info, p, off, func(p []byte, off int64) error {
		return f.pin.fill(f.fd, p, off)
	})
}
