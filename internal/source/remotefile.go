package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync/atomic"

	"github.com/cenkalti/backoff/v5"
)

// headSize is how much the request that opens an object fetches. It holds the
// whole table of contents of most dumps, and costs little more than no bytes.
const headSize = 256 << 10

// An object is what the first request to an address found.
type object struct {
	first *answer
	// file describes the object. It can be read only if whole is nil.
	file *remoteFile
	// whole is the body sent by a server that ignores ranges.
	whole io.ReadCloser
}

// openObject opens the object at addr. Cancelling ctx closes it.
func openObject(ctx context.Context, addr address, patience patience) (*object, error) {
	r := request{length: headSize}
	first, err := retry(ctx, patience, func() (*answer, error) { return exchange(ctx, addr, r, patience) })
	if err != nil {
		return nil, err
	}
	if first.status == http.StatusOK && first.length != 0 {
		return &object{first, newRemoteFile(ctx, addr, patience, first, first.length), first.body}, nil
	}
	defer first.body.Close()
	var s span
	if !first.showsEmpty() {
		if s, err = first.span(r); err != nil {
			return nil, err
		}
	}
	f := newRemoteFile(ctx, addr, patience, first, s.total)
	f.loadHead(first.body, s.length)
	return &object{first: first, file: f}, nil
}

// mayBeFolder reports whether the object is a listing, or the empty object
// that some S3 servers show in a folder's place.
func (o *object) mayBeFolder() bool { return o.first.isPage || o.file.info.Size == 0 }

func (o *object) close() {
	o.file.Close()
	if o.whole != nil {
		o.whole.Close()
	}
}

// A remoteFile reads one version of an object by ranged requests.
type remoteFile struct {
	addr     address
	patience patience
	info     Info
	pinned   validators
	head     atomic.Pointer[[]byte] // the first bytes, or nil once let go
	// ctx ends when the file is closed or found changed, with that as its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func newRemoteFile(ctx context.Context, addr address, patience patience, first *answer, size int64) *remoteFile {
	f := &remoteFile{addr: addr, patience: patience, pinned: first.validators()}
	f.ctx, f.cancel = context.WithCancelCause(ctx)
	f.info = Info{Name: addr.name(), Size: size, ModTime: f.pinned.modified, Remote: true}
	// Dates count whole seconds, so one identifies a version only after its
	// second is over.
	dated := !f.pinned.modified.IsZero() && first.serverTime().After(f.pinned.modified)
	if f.pinned.hasStrongETag() || dated {
		facts := fmt.Appendf(nil, "%q %q %d %d", addr.identity(), f.pinned.etag, f.pinned.modified.Unix(), size)
		f.info.Version = fmt.Sprintf("remote %x", sha256.Sum256(facts))
	}
	return f
}

// loadHead keeps the first bytes. If the body breaks off, the reads that need
// the rest will ask for it.
func (f *remoteFile) loadHead(body io.Reader, length int64) {
	head := make([]byte, length)
	n, _ := readBody(body, head)
	f.head.Store(new(head[:n]))
}

func (f *remoteFile) Info() Info { return f.info }

func (f *remoteFile) Close() error {
	f.cancel(fs.ErrClosed)
	f.head.Store(nil)
	return nil
}

func (f *remoteFile) ReadAt(p []byte, off int64) (int, error) {
	return readWithin(f.info, p, off, f.fill)
}

func (f *remoteFile) fill(p []byte, off int64) error {
	done := 0
	if head := f.head.Load(); head != nil && off < int64(len(*head)) {
		done = copy(p, (*head)[off:])
	}
	for done < len(p) && f.ctx.Err() == nil {
		n, err := retry(f.ctx, f.patience, func() (int, error) { return f.fetch(p[done:], off+int64(done)) })
		if err != nil && f.ctx.Err() == nil {
			return fmt.Errorf("at offset %d: %w", off+int64(done), err)
		}
		done += n
	}
	return context.Cause(f.ctx)
}

// fetch makes one request, and succeeds if it brings any bytes at all.
func (f *remoteFile) fetch(p []byte, off int64) (int, error) {
	r := request{off, int64(len(p)), f.pinned}
	a, err := exchange(f.ctx, f.addr, r, f.patience)
	if refused, ok := errors.AsType[*refusal](err); ok &&
		(refused.status == http.StatusPreconditionFailed || refused.Is(fs.ErrNotExist)) {
		return 0, f.markChanged()
	}
	if err != nil {
		return 0, err
	}
	defer a.body.Close()
	s, err := f.check(a, r)
	if err != nil {
		return 0, backoff.Permanent(err)
	}
	if _, err := io.CopyN(io.Discard, a.body, off-s.offset); err != nil {
		return 0, scrub(err)
	}
	n, err := readBody(a.body, p[:min(r.length, s.offset+s.length-off)])
	if n == 0 {
		return 0, err
	}
	return n, nil
}

// check returns the part of the pinned version that a holds. It does not trust
// the server to have heeded the request's condition.
func (f *remoteFile) check(a *answer, r request) (s span, err error) {
	if a.status == http.StatusRequestedRangeNotSatisfiable || !f.pinned.match(a.validators()) {
		return span{}, f.markChanged()
	}
	switch {
	case a.status == http.StatusPartialContent:
		if s, err = a.span(r); err != nil {
			return span{}, err
		}
	case a.length >= 0 && r.offset <= headSize:
		// Skipping this little of a whole object is cheap.
		s = span{0, a.length, a.length}
	default:
		return span{}, errors.New("the server no longer sends ranges")
	}
	if s.total != f.info.Size {
		return span{}, f.markChanged()
	}
	return s, nil
}

func (f *remoteFile) markChanged() error {
	f.cancel(ErrChanged)
	return ErrChanged
}

// readBody fills p from a body that should end there.
func readBody(body io.Reader, p []byte) (int, error) {
	n, err := io.ReadFull(body, p)
	if err != nil {
		return n, scrub(err)
	}
	// A connection is used again only if its body was read to the end mark.
	_, _ = body.Read(make([]byte, 1))
	return n, nil
}
