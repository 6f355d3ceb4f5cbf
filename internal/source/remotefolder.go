package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"
	"unicode"
)

// keptHeads is how many of a folder's files keep their first bytes in memory:
// 8 MiB at most, and as many as are opened at once.
const keptHeads = 32

// tocNames are the files by which a folder is known, since neither HTTP nor S3
// without the right to list can tell that one exists.
var tocNames = []string{"toc.dat", "toc.dat.gz", "toc.dat.lz4", "toc.dat.zst"}

// A remoteFolder is the objects whose addresses share a prefix.
type remoteFolder struct {
	addr     address
	patience patience
	opened   time.Time
	ctx      context.Context // ends when the folder is closed
	cancel   context.CancelCauseFunc

	mu sync.Mutex // guards the fields below
	// cutoff is the first time, by the server's clock, that is surely later
	// than opened. The first answer sets it.
	cutoff time.Time
	probed map[string]*object // opened by findTOC and not yet asked for
	recent [keptHeads]*remoteFile
	next   int // the oldest of recent
}

func newRemoteFolder(addr address, patience patience) *remoteFolder {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &remoteFolder{addr: addr, patience: patience, opened: time.Now(), ctx: ctx, cancel: cancel}
}

// findTOC reports whether the folder holds a table of contents. It must be
// called before the folder is shared.
func (d *remoteFolder) findTOC() bool {
	for _, name := range tocNames {
		o, err := openObject(d.ctx, d.addr.child(name), d.patience)
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return false
		}
		if o.mayBeFolder() { // a server that has a page for every path
			o.close()
			return false
		}
		d.probed = map[string]*object{name: o}
		return true
	}
	return false
}

func (d *remoteFolder) Open(name string) (File, error) {
	if name == "" || name == "." || name == ".." ||
		strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, fmt.Errorf("%s: %q is not the name of a file in the folder", d.addr.name(), name)
	}
	o, err := d.open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.addr.child(name).name(), err)
	}
	if o.whole != nil {
		return d.spool(o)
	}
	d.keepHead(o.file)
	return o.file, nil
}

func (d *remoteFolder) open(name string) (o *object, err error) {
	if err := context.Cause(d.ctx); err != nil {
		return nil, err
	}
	if o = d.takeProbed(name); o == nil {
		o, err = openObject(d.ctx, d.addr.child(name), d.patience)
	}
	switch {
	case isAbsent(err) && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w, or may not be read: %w", fs.ErrNotExist, err)
	case err != nil:
		return nil, err
	case d.isNewer(o):
		o.close()
		return nil, ErrChanged
	}
	if o.whole != nil && 0 <= o.file.info.Size && o.file.info.Size <= headSize {
		// A small file needs no ranges, and so no descriptor for a copy.
		o.file.loadHead(o.whole, o.file.info.Size)
		o.whole.Close()
		o.whole = nil
	}
	return o, nil
}

func (d *remoteFolder) takeProbed(name string) *object {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer delete(d.probed, name)
	return d.probed[name]
}

// isNewer reports whether o was written after the folder was opened. A date in
// the future was set by another clock, and tells nothing.
func (d *remoteFolder) isNewer(o *object) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := o.first.serverTime().Add(time.Second)
	if d.cutoff.IsZero() {
		d.cutoff = now.Add(-o.first.sent.Sub(d.opened))
	}
	modified := o.file.pinned.modified
	return !modified.Before(d.cutoff) && !modified.After(now)
}

// keepHead lets f keep its first bytes, at the cost of the oldest that does.
func (d *remoteFolder) keepHead(f *remoteFile) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if oldest := d.recent[d.next]; oldest != nil {
		oldest.head.Store(nil)
	}
	d.recent[d.next], d.next = f, (d.next+1)%keptHeads
}

// spool copies a file from a server that ignores ranges.
func (d *remoteFolder) spool(o *object) (File, error) {
	defer o.close()
	f, err := Spool(o.file.info.Name, o.whole)
	if err != nil {
		if f != nil {
			f.Close()
		}
		return nil, err
	}
	context.AfterFunc(d.ctx, func() { f.Close() })
	return f, nil
}

func (d *remoteFolder) Close() error {
	d.cancel(fs.ErrClosed)
	return nil
}
