package fusefs

import (
	"context"
	"errors"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"pgarchfs/internal/printable"
	"pgarchfs/internal/tree"
)

// A Fault is an error that a mount met.
type Fault struct {
	Time  time.Time
	Path  string
	Cause string
}

// maxFaults is how many a Status shows. The log has all.
const maxFaults = 50

// A faultLog turns errors into errno values, and keeps their causes.
type faultLog struct {
	log *log.Logger

	mu     sync.Mutex
	recent []Fault
}

func (l *faultLog) errno(n *tree.Node, err error) fuse.Status {
	switch {
	case err == nil:
		return fuse.OK
	case errors.Is(err, context.Canceled):
		return fuse.EINTR
	}
	l.note(n, err)
	return fuse.EIO
}

// note logs an error, unless it is nil or a repeat.
func (l *faultLog) note(n *tree.Node, err error) {
	if err == nil {
		return
	}
	fault := Fault{time.Now(), n.Path(), err.Error()}
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.recent, func(f Fault) bool { return f.Path == fault.Path && f.Cause == fault.Cause }) {
		return
	}
	l.recent = append(l.recent[max(0, len(l.recent)+1-maxFaults):], fault)
	l.log.Print(printable.Line(fault.Path + ": " + fault.Cause))
}

func (l *faultLog) list() []Fault {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.recent)
}
