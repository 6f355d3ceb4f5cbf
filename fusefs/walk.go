package fusefs

import (
	"sync"

	"pgarchfs/internal/stream"
	"pgarchfs/internal/tree"
)

// A walkDetector notices a tool that goes through the tree in order, such as
// grep -r, cp -r or du, and starts on the data files that it will come to.
type walkDetector struct {
	mu             sync.Mutex
	last, lastData *tree.Node
	busy           bool // a goroutine is opening files
}

// folderDepth is the most IDs between two files that follow each other.
const folderDepth = 6

// note records a stat or an open of a file. A reader wants the next files'
// bytes, and anyone else their sizes.
func (w *walkDetector) note(n *tree.Node, reader bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	walking := w.last != nil && n.ID > w.last.ID && n.ID-w.last.ID <= folderDepth || w.lastData != nil && w.lastData.Data.Next == n
	if w.last = n; n.Data == nil {
		return
	}
	if w.lastData = n; walking && !w.busy {
		w.busy = true
		go w.prepareAfter(n, reader)
	}
}

func (w *walkDetector) prepareAfter(n *tree.Node, reader bool) {
	// Errors are left to whoever reads those files.
	_ = stream.Guard(func() error {
		for range stream.Cores {
			if n = n.Data.Next; n == nil {
				break
			}
			switch content, err := n.Data.Open(); {
			case err != nil:
				return err
			case reader:
				content.Prefetch()
			default:
				content.StartPass()
			}
		}
		return nil
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.busy = false
}
