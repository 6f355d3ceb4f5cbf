package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pgarchfs/archive"
	"pgarchfs/blockcache"
	"pgarchfs/internal/printable"
	"pgarchfs/internal/tree"
)

// A dump is an open archive with its tree and its cache.
type dump struct {
	*tree.Tree
	cache *blockcache.Cache
}

func (o *options) open(location string) (*dump, error) {
	cache := blockcache.New(blockcache.Options{Size: int64(o.cacheSize), IndexDir: o.indexPath(), IndexSize: int64(o.indexSize)})
	bar := newProgress("opening")
	a, err := archive.Open(location, archive.Options{Cache: cache, Progress: bar.set})
	bar.stop()
	if err != nil {
		_ = cache.Close()
		return nil, err
	}
	for _, warning := range a.Warnings {
		warn(a.Name + ": " + warning)
	}
	return &dump{tree.New(a, o.format), cache}, nil
}

// close saves the index. Its error is about the index alone.
func (d *dump) close() error {
	defer d.Archive.Close()
	return d.cache.Close()
}

// keepHeapNearCache is for commands that read data. Most of their heap is the
// cache, which the default setting would let garbage double.
func keepHeapNearCache() {
	if ballast == nil {
		ballast = make([]byte, 256<<20)
	}
	debug.SetGCPercent(8)
}

// ballast is never touched, so it takes no memory. It keeps the collector from
// running all the time while the heap is small. A memory limit would do that
// too, but would thrash on a dump that needs more, such as one with a huge TOC.
var ballast []byte

func interruptible() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
}

// cleanupTime is how long an interrupted command has to remove its partial files.
const cleanupTime = 500 * time.Millisecond

// withDump makes a command of work on the dump that the first argument names.
// work gets the other arguments.
func (o *options) withDump(work func(ctx context.Context, d *dump, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		d, err := o.open(args[0])
		if err != nil {
			return err
		}
		defer d.close() //nolint:errcheck // an index that is not stored only costs time
		ctx, stop := interruptible()
		defer stop()
		var result error
		done := make(chan struct{})
		go func() {
			defer close(done)
			result = work(ctx, d, args[1:])
		}()
		select {
		case <-done:
			if ctx.Err() == nil {
				return result
			}
		case <-ctx.Done():
			select {
			case <-done:
			case <-time.After(cleanupTime):
			}
		}
		return errInterrupted
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// toStdout runs write with standard output, made safe if that is a terminal.
func toStdout(write func(io.Writer) error) error {
	if !isTerminal(os.Stdout) {
		widenPipe(os.Stdout)
		return write(os.Stdout)
	}
	safe := printable.NewWriter(os.Stdout)
	return cmp.Or(write(safe), safe.Close())
}
