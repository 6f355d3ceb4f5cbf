package stream

import (
	"fmt"
	"runtime/debug"
)

// Guard runs work and turns a panic into its error. Goroutines that handle a
// dump's bytes use it, so that a fault fails one read and not a whole mount.
func Guard(work func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v\n%s", r, debug.Stack())
		}
	}()
	return work()
}
