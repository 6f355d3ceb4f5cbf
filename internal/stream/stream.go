// Package stream defines the resumable stream, the idea that every layer of
// the program shares: chunk framing, each codec, line-end repair and CSV
// conversion all start at a checkpoint and yield bytes and further checkpoints.
package stream

import "io"

// A Checkpoint is a place from which a Stream can start again.
// The zero Checkpoint is the start of the stream.
type Checkpoint struct {
	// Offset counts the bytes that the stream yields before this place.
	Offset int64
	// State is what the stream needs to go on from here. Only the stream
	// that made it can read it, and nobody may change it afterwards.
	State []byte
	// Memory is about how many bytes the stream holds when it goes on from
	// here, if that is far more than State.
	Memory int64
}

// A Stream writes its bytes from a checkpoint on to w, and returns nil once
// it has reached its proper end. It stops with w's error if w fails.
//
// If mark is not nil, the stream reports checkpoints to it in rising order, at
// a spacing that suits the size of its state. A checkpoint may be reported a
// little before the bytes around it are written, or any time after.
//
// A stream that starts at the zero Checkpoint checks whatever checksums it
// has; a resumed one need not. Any number of calls may run at once, and the
// bytes are the same in each.
type Stream func(from Checkpoint, w io.Writer, mark func(Checkpoint)) error
