package fusefs

import (
	"context"
	"os"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"pgarchfs/internal/tree"
)

// forever is how long the kernel may keep what cannot change.
const forever = 10 * 365 * 24 * 3600

// A fileSystem answers the kernel's requests. Node IDs are those of the tree.
// It needs no handlers for writes, which the kernel refuses with EROFS.
type fileSystem struct {
	fuse.RawFileSystem
	tree       *tree.Tree
	mountpoint string
	options    Options
	server     *fuse.Server
	template   fuse.Attr // what all nodes share
	faults     faultLog
	status     statusFile
	walk       walkDetector

	mu     sync.RWMutex
	inodes map[uint64]*inode // never forgotten, since the tree is larger still
}

// An inode is a node that the kernel has looked up.
type inode struct {
	*tree.Node
	data *dataFile // nil unless the node has Data
}

func newFileSystem(t *tree.Tree, mountpoint string, o Options) *fileSystem {
	fs := &fileSystem{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), tree: t, mountpoint: mountpoint, options: o,
		inodes: map[uint64]*inode{t.Root.ID: {Node: t.Root}},
		template: fuse.Attr{
			Mode: 0o400, Nlink: 1, Blksize: 128 << 10,
			Owner: fuse.Owner{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())},
		},
	}
	if o.AllowOther {
		fs.template.Mode = 0o444
	}
	created := t.Archive.Created
	fs.template.SetTimes(&created, &created, &created)
	fs.faults.log = o.Log
	return fs
}

func (fs *fileSystem) Init(server *fuse.Server) { fs.server = server }

func (fs *fileSystem) inode(id uint64) *inode {
	fs.mu.RLock()
	defer fs.mu.RUnlock()
	return fs.inodes[id]
}

func (fs *fileSystem) register(n *tree.Node) *inode {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.inodes[n.ID] == nil {
		fs.inodes[n.ID] = &inode{Node: n}
		if n.Data != nil {
			fs.inodes[n.ID].data = &dataFile{fs: fs, node: n}
		}
	}
	return fs.inodes[n.ID]
}

func (fs *fileSystem) fileAttr(id uint64, size int64) fuse.Attr {
	attr := fs.template
	attr.Ino, attr.Size, attr.Blocks = id, uint64(size), uint64(size+511)/512
	attr.Mode |= syscall.S_IFREG
	return attr
}

// attr describes a node that has no Data.
func (fs *fileSystem) attr(n *tree.Node) fuse.Attr {
	if !n.IsDir() {
		return fs.fileAttr(n.ID, int64(len(n.Text())))
	}
	attr := fs.template
	attr.Ino, attr.Mode = n.ID, syscall.S_IFDIR|attr.Mode|attr.Mode>>2
	return attr
}

func (fs *fileSystem) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	out.EntryValid, out.AttrValid = forever, forever
	if in.NodeId == fs.tree.Root.ID && name == statusName {
		out.NodeId, out.Attr = statusID, fs.fileAttr(statusID, 0)
		return fuse.OK
	}
	parent := fs.inode(in.NodeId).Node
	if _, status := fs.children(cancel, in.Pid, parent); !status.Ok() {
		return status
	}
	child, _ := parent.Child(name) // the folder is listed by now
	if child == nil {
		return fuse.ENOENT
	}
	out.NodeId = child.ID
	data := fs.register(child).data
	if data == nil {
		out.Attr = fs.attr(child)
		return fuse.OK
	}
	size, known, _ := data.known()
	var err error
	switch {
	case known:
	case hasProvisionalSizes:
		data.provisional.Store(true)
		size, out.AttrValid = provisionalSize, 0
	default:
		size, err = data.size(cancel, in.Pid)
	}
	out.Attr = fs.fileAttr(child.ID, size)
	return fs.faults.errno(child, err)
}

func (fs *fileSystem) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	out.AttrValid = forever
	switch n := fs.inode(in.NodeId); {
	case in.NodeId == statusID:
		out.Attr = fs.fileAttr(statusID, 0)
	case n.data == nil:
		out.Attr = fs.attr(n.Node)
	default:
		size, err := n.data.size(cancel, in.Pid)
		out.Attr = fs.fileAttr(n.ID, size)
		return fs.faults.errno(n.Node, err)
	}
	return fuse.OK
}

func (fs *fileSystem) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	if n := fs.inode(in.NodeId); in.Mask&fuse.X_OK != 0 && (n == nil || !n.IsDir()) {
		return fuse.EACCES
	}
	return fuse.OK
}

func (fs *fileSystem) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if in.NodeId == statusID {
		out.Fh, out.OpenFlags = fs.status.open(fs.currentStatus()), fuse.FOPEN_DIRECT_IO
		return fuse.OK
	}
	n := fs.inode(in.NodeId)
	fs.walk.note(n.Node, true)
	out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	if n.data == nil {
		return fuse.OK
	}
	damaged, err := n.data.open(cancel, in.Pid)
	if damaged {
		// The page cache could not serve the part of a page before a cut.
		out.OpenFlags = fuse.FOPEN_DIRECT_IO
	}
	return fs.faults.errno(n.Node, err)
}

func (fs *fileSystem) Read(cancel <-chan struct{}, in *fuse.ReadIn, _ []byte) (fuse.ReadResult, fuse.Status) {
	var text string
	switch n := fs.inode(in.NodeId); {
	case in.NodeId == statusID:
		text = fs.status.text(in.Fh)
	case n.data == nil:
		text = n.Text()
	default:
		result, err := n.data.read(cancel, in)
		return result, fs.faults.errno(n.Node, err)
	}
	text = text[min(in.Offset, uint64(len(text))):]
	return fuse.ReadResultData([]byte(text[:min(int(in.Size), len(text))])), fuse.OK
}

// Flush answers ENOSYS so that the kernel stops asking at each close.
func (fs *fileSystem) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

func (fs *fileSystem) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	if in.NodeId == statusID {
		fs.status.release(in.Fh)
	} else if data := fs.inode(in.NodeId).data; data != nil {
		data.handles.Add(-1)
	}
}

func (fs *fileSystem) OpenDir(_ <-chan struct{}, _ *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	out.OpenFlags = fuse.FOPEN_CACHE_DIR | fuse.FOPEN_KEEP_CACHE
	return fuse.OK
}

func (fs *fileSystem) ReadDir(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	dir := fs.inode(in.NodeId).Node
	children, status := fs.children(cancel, in.Pid, dir)
	for i := in.Offset; status.Ok() && i < uint64(len(children))+2; i++ {
		n, name := dir, "."
		switch {
		case i > 1:
			n, name = children[i-2], children[i-2].Name
		case i == 1:
			if name = ".."; dir.Parent != nil {
				n = dir.Parent
			}
		}
		entry := fuse.DirEntry{Name: name, Ino: n.ID, Mode: syscall.S_IFREG, Off: i + 1}
		if n.IsDir() {
			entry.Mode = syscall.S_IFDIR
		}
		if !out.AddDirEntry(entry) {
			break
		}
	}
	return status
}

func (fs *fileSystem) children(cancel <-chan struct{}, pid uint32, dir *tree.Node) ([]*tree.Node, fuse.Status) {
	list := dir.Children
	if dir.MayWait() {
		list = func() ([]*tree.Node, error) {
			return await(cancel, pid, func(context.Context) ([]*tree.Node, error) { return dir.Children() })
		}
	}
	children, err := list()
	return children, fs.faults.errno(dir, err)
}

func (fs *fileSystem) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	const blockSize = 4096
	*out = fuse.StatfsOut{
		Blocks: uint64(fs.tree.Archive.Size)/blockSize + 1, Files: fs.tree.Nodes,
		Bsize: blockSize, Frsize: blockSize, NameLen: 255,
	}
	return fuse.OK
}
