package fusefs

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"

	"github.com/hanwen/go-fuse/v2/fuse"

	"pgarchfs/blockcache"
	"pgarchfs/internal/printable"
	"pgarchfs/internal/tree"
)

// subtype makes the file system's type fuse.pgarchfs.
const subtype = "pgarchfs"

// Options configure Mount.
type Options struct {
	// AllowOther lets every user read the mount.
	AllowOther bool
	// Cache is the one that the tree's archive uses.
	Cache *blockcache.Cache
	// Log takes the cause of each failed read, which an errno cannot carry.
	Log *log.Logger
	// LogPath is shown in the Status.
	LogPath string
}

// A Server is a mounted tree.
type Server struct {
	mountpoint string
	done       chan struct{}
}

// Mount serves a tree at an absolute path, and returns when it is ready.
func Mount(t *tree.Tree, mountpoint string, o Options) (*Server, error) {
	options := &fuse.MountOptions{
		Name: subtype, FsName: printable.Line(t.Archive.Name), Options: []string{"ro"},
		AllowOther: o.AllowOther, Logger: o.Log,
		DirectMount: os.Geteuid() == 0, DirectMountFlags: mountFlags,
		MaxWrite: maxRequest,
		// Reads that wait for one table must leave slots for the others.
		MaxBackground: 128,
		// Otherwise the kernel would ask for the size before each read, and drop
		// a file's pages when the real size replaces the provisional one.
		ExplicitDataCacheControl: true,
		// A listing would repeat provisional sizes, and so void real ones on their way.
		DisableReadDirPlus: true,
		DisableXAttrs:      true,
		DisableSplice:      true,
	}
	server, err := fuse.NewServer(newFileSystem(t, mountpoint, o), mountpoint, options)
	if err != nil {
		return nil, explainMountError(err)
	}
	setThreads(0)
	s := &Server{mountpoint, make(chan struct{})}
	go func() {
		defer close(s.done)
		server.Serve()
	}()
	if err := server.WaitMount(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	widenReadAhead(mountpoint)
	return s, nil
}

// maxRequest is the most that Linux puts in one request.
const maxRequest = 1 << 20

func explainMountError(err error) error {
	const others = "; ls, cat and extract work without FUSE"
	if _, deviceErr := os.Stat(fuseDevice); errors.Is(deviceErr, fs.ErrNotExist) {
		return errors.New(fuseDevice + " is missing: " + deviceAdvice + others)
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return errors.New("fusermount3 is missing: install the fuse3 package" + others)
	}
	return fmt.Errorf("cannot mount: %w%s", err, others)
}

// Done is closed when the file system has been unmounted.
func (s *Server) Done() <-chan struct{} { return s.done }

// Close takes the mount away at once, even if it is in use.
func (s *Server) Close() error { return unmount(s.mountpoint, true) }
