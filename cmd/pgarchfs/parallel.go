package main

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"pgarchfs/archive"
	"pgarchfs/internal/tree"
)

// forEachFile runs work on all cores, with a progress bar, and returns the
// error of each file. It starts with the largest, so that no core is left with
// one of them at the end.
func (d *dump) forEachFile(ctx context.Context, label string, files []*tree.Node, work func(i int) error) []error {
	keepHeapNearCache()
	contents, sizes, order := make([]*archive.Content, len(files)), make([]int64, len(files)), make([]int, len(files))
	stop := d.showScan()
	inParallel(ctx, len(files), func(i int) {
		if order[i] = i; files[i].Data == nil {
			return
		}
		// work meets any error again.
		if contents[i], _ = files[i].Data.Content(); contents[i] != nil {
			_, sizes[i] = contents[i].Progress()
		}
	})
	stop()
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b]>>20, sizes[a]>>20) })

	defer showReading(label, slices.DeleteFunc(contents, func(c *archive.Content) bool { return c == nil }))()
	errs := make([]error, len(files))
	inParallel(ctx, len(files), func(i int) { errs[order[i]] = work(order[i]) })
	return errs
}

// inParallel calls work for 0 to n-1, until ctx ends.
func inParallel(ctx context.Context, n int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}

// complainOfAll prints the errors, and returns errReported if there were any.
func complainOfAll(ctx context.Context, errs []error) (result error) {
	for _, err := range errs {
		if err != nil && ctx.Err() == nil {
			complain(err)
			result = errReported
		}
	}
	return result
}

// dataFiles returns the rows and large objects that the patterns match.
func (d *dump) dataFiles(patterns []string) ([]*tree.Node, error) {
	files, err := d.Select(patterns)
	return slices.DeleteFunc(files, func(n *tree.Node) bool { return n.Data == nil }), err
}
