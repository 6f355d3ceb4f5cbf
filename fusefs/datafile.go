package fusefs

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/hanwen/go-fuse/v2/fuse"

	"pgarchfs/blockcache"
	"pgarchfs/internal/stream"
	"pgarchfs/internal/tree"
)

const (
	provisionalSize = 1 << 60
	// largestPage is a multiple of every page size.
	largestPage = 64 << 10
	// openLookahead is how far Open decodes. A file that ends or is cut by
	// then is known for what it is before its first read.
	openLookahead = 1 << 20
)

// A dataFile is the kernel-facing state of a table's rows or a large object.
type dataFile struct {
	fs   *fileSystem
	node *tree.Node

	handles atomic.Int32
	feed    feed
	// provisional is true while the kernel may hold the provisional size.
	provisional atomic.Bool
	dropPages   sync.Once
}

// known gives the size to report, if no pass is needed for it.
func (f *dataFile) known() (size int64, known bool, damage error) {
	content := f.node.Data.Opened()
	if content == nil {
		return 0, false, nil
	}
	size, known, damage = content.Known()
	if damage != nil {
		// Reaching past the good bytes makes tar and rsync meet the error. Whole
		// pages make wc -c read, as it then distrusts the size.
		size = (size/largestPage + 1) * largestPage
	}
	return size, known, damage
}

// size answers stat. The pass goes on if the caller gives up.
func (f *dataFile) size(cancel <-chan struct{}, pid uint32) (int64, error) {
	f.fs.walk.note(f.node, f.handles.Load() > 0)
	if _, known, _ := f.known(); !known {
		if _, err := await(cancel, pid, func(context.Context) (int64, error) { return f.pass() }); err != nil {
			return 0, err
		}
	}
	size, _, damage := f.known()
	f.noteDamage(damage)
	return size, nil
}

func (f *dataFile) pass() (int64, error) {
	content, err := f.node.Data.Open()
	if err != nil {
		return 0, err
	}
	if _, known, _ := content.Known(); !known && f.handles.Load() > 0 {
		f.feed.duringPass(f) // however this ends, Size goes on from there
	}
	size, err := content.Size(context.Background())
	if stream.IsDamage(err) {
		f.noteDamage(err)
		err = nil
	}
	return size, err
}

// noteDamage logs damage, and takes back the pages that it has discredited.
// It must not be waited for by a read, which holds some of them locked.
func (f *dataFile) noteDamage(damage error) {
	f.fs.faults.note(f.node, damage)
	if errors.Is(damage, blockcache.ErrCorrupt) {
		f.dropPages.Do(func() {
			f.feed.halt()
			f.fs.server.InodeNotify(f.node.ID, 0, 0)
		})
	}
}

func (f *dataFile) open(cancel <-chan struct{}, pid uint32) (damaged bool, err error) {
	if _, known, _ := f.known(); !known {
		_, err = await(cancel, pid, func(ctx context.Context) (*blockcache.File, error) {
			content, err := f.node.Data.Open()
			if err != nil {
				return nil, err
			}
			if _, known, _ := content.Known(); !known {
				// Its errors are left to the reads that they concern.
				loan, _ := content.Borrow(ctx, openLookahead, 1)
				loan.Return()
			}
			return content, nil
		})
	}
	if err != nil {
		return false, err
	}
	f.handles.Add(1)
	_, _, damage := f.known()
	return damage != nil, nil
}

func (f *dataFile) read(cancel <-chan struct{}, in *fuse.ReadIn) (fuse.ReadResult, error) {
	ctx, stop := callerContext(cancel, in.Pid)
	defer stop()
	// Only a read that bypasses the page cache names its owner. A short answer
	// to any other tells the kernel that the file ends there.
	direct := in.ReadFlags&fuse.READ_LOCKOWNER != 0
	if !direct {
		f.feed.admit(ctx, f, int64(in.Offset), int64(in.Offset)+int64(in.Size))
		defer f.feed.leave()
	}
	loan, err := f.node.Data.Opened().Borrow(ctx, int64(in.Offset), int(in.Size))
	switch {
	case err == io.EOF && direct:
		err = nil
	case errors.Is(err, blockcache.ErrCut) && direct && loan.Len > 0 && !padsShortReads(in.Pid):
		err = nil // the next read meets it
	case err == io.EOF:
		err = f.settleSize()
	case errors.Is(err, blockcache.ErrCorrupt):
		go f.noteDamage(err)
	}
	if err != nil {
		loan.Return()
		return nil, err
	}
	return loanResult{loan}, nil
}

// settleSize makes sure that the kernel has the real size. Left to infer it
// from short reads, which race each other, it could pad the file with zeros.
func (f *dataFile) settleSize() error {
	if !f.provisional.Load() {
		return nil
	}
	size, _, _ := f.known()
	err := refreshSize(filepath.Join(f.fs.mountpoint, f.node.Path()), f.node.ID, size)
	if err == nil {
		f.provisional.Store(false)
	}
	return err
}

// A loanResult sends the cache's own buffers to the kernel.
type loanResult struct{ blockcache.Loan }

var _ fuse.ReadResult = loanResult{}

func (r loanResult) Size() int { return r.Len }

func (r loanResult) Done() { r.Return() }

// Slices is what go-fuse looks for to write without a copy.
func (r loanResult) Slices() ([][]byte, fuse.Status) { return r.Pieces, fuse.OK }

func (r loanResult) Bytes(buf []byte) ([]byte, fuse.Status) {
	return fuse.ReadResultVector(r.Pieces).Bytes(buf)
}
