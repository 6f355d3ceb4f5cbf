package main

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"pgarchfs/archive"
)

// A progress is a bar on standard error, if that is a terminal. It shows only
// once the work has taken long enough to notice.
type progress struct {
	done, total atomic.Int64
	stop        func() // removes the bar
}

const progressInterval = 200 * time.Millisecond

// newProgress shows what set is told.
func newProgress(label string) *progress {
	p := &progress{}
	p.stop = showProgress(label, func() (int64, int64) { return p.done.Load(), p.total.Load() })
	return p
}

func (p *progress) set(done, total int64) {
	p.done.Store(done)
	p.total.Store(total)
}

// showReading shows how much of their stored bytes has been read.
func showReading(label string, contents []*archive.Content) (stop func()) {
	return showProgress(label, func() (done, total int64) {
		for _, c := range contents {
			d, t := c.Progress()
			done, total = done+d, total+t
		}
		return done, total
	})
}

// showScan shows the scan that finding data takes in an archive without offsets.
func (d *dump) showScan() (stop func()) {
	return showProgress("scanning", func() (int64, int64) {
		scan, _ := d.Archive.Scanning()
		return scan.Done, scan.Total
	})
}

// showProgress polls measure, whose total is not positive if it is unknown.
func showProgress(label string, measure func() (done, total int64)) (stop func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		bar := progressbar.NewOptions64(-1, progressbar.OptionSetDescription(label), progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(20), progressbar.OptionSetSpinnerChangeInterval(0))
		for shown := false; ; shown = true {
			select {
			case <-stopped:
				if shown {
					_ = bar.Clear()
				}
				return
			case <-time.After(progressInterval):
			}
			done, total := measure()
			if total > 0 && total != bar.GetMax64() {
				bar.ChangeMax64(total)
			}
			if total > 0 {
				done = min(done, total-1) // a full bar would stay on the screen
			}
			_ = bar.Set64(done)
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})
}
