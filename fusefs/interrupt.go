package fusefs

import (
	"context"
	"time"

	"pgarchfs/internal/stream"
)

// signalPoll is how often a caller that had a harmless signal is looked at
// again. The kernel interrupts a request only once.
const signalPoll = 20 * time.Millisecond

// callerContext returns a context that ends when a request's caller is told to
// quit. Any signal interrupts a request, even the SIGURG that Go programs send
// themselves, and few programs would try again after EINTR from a file.
func callerContext(interrupted <-chan struct{}, pid uint32) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	// Most requests are answered at once, and then need no goroutine.
	watch := time.AfterFunc(signalPoll, func() {
		select {
		case <-interrupted:
		case <-ctx.Done():
		}
		for ctx.Err() == nil && !isToldToQuit(pid) {
			time.Sleep(signalPoll)
		}
		cancel()
	})
	return ctx, func() {
		watch.Stop()
		cancel()
	}
}

// await runs work, and stops waiting for it if the caller is told to quit.
func await[T any](interrupted <-chan struct{}, pid uint32, work func(context.Context) (T, error)) (T, error) {
	ctx, stop := callerContext(interrupted, pid)
	defer stop()
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		o.err = stream.Guard(func() (err error) {
			o.value, err = work(ctx)
			return err
		})
		done <- o
	}()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done():
		o.err = ctx.Err()
	}
	return o.value, o.err
}
