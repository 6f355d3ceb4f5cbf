package stream

import (
	"errors"
	"fmt"
)

// A stream's error is one of three kinds: it matches ErrCut, it matches
// ErrCorrupt, or it is a fault of the moment, such as a failed read, after
// which another try may succeed.
var (
	// ErrCut means that the stream cannot go on, and that the bytes it
	// yielded so far are right.
	ErrCut = errors.New("cut short")
	// ErrCorrupt means that the bytes yielded so far may be wrong too.
	ErrCorrupt = errors.New("corrupt")
)

// Cutf returns an error with the given text that matches ErrCut.
func Cutf(format string, args ...any) error {
	return &damage{kind: ErrCut, cause: fmt.Errorf(format, args...)}
}

// Corruptf returns an error with the given text that matches ErrCorrupt.
func Corruptf(format string, args ...any) error {
	return &damage{kind: ErrCorrupt, cause: fmt.Errorf(format, args...)}
}

// IsDamage reports whether err is a fault of the data, which every later try
// would meet again.
func IsDamage(err error) bool {
	return errors.Is(err, ErrCut) || errors.Is(err, ErrCorrupt)
}

type damage struct{ kind, cause error }

func (d *damage) Error() string   { return d.cause.Error() }
func (d *damage) Unwrap() []error { return []error{d.kind, d.cause} }
