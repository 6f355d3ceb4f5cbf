package fusefs

import (
	"runtime"
	"sync"

	"pgarchfs/internal/stream"
)

// spareThreads is how many more goroutines may run than there are cores. Go
// lets a decoder keep its thread for 10 ms, and a reader would idle for as long
// behind a request or a push that has none.
//
// While stat waits for a pass there is no reader to feed, and a decoder's
// helpers need cores that are really free, so then there are none to spare.
const spareThreads = 2

var waitingStats struct {
	sync.Mutex
	count int
}

// setThreads sets GOMAXPROCS for a change in the number of waiting stats.
func setThreads(change int) {
	waitingStats.Lock()
	defer waitingStats.Unlock()
	threads := stream.Cores
	if waitingStats.count += change; waitingStats.count == 0 {
		threads += spareThreads
	}
	runtime.GOMAXPROCS(threads)
}
