// Package blockcache turns a resumable stream, such as a decompressor, into
// an io.ReaderAt.
//
// A [File] cuts its stream into blocks of [BlockSize]. The first pass over the
// stream runs only as far as readers ask. It notes a hash of each block and the
// stream's checkpoints, and at its end the size. A block that has left the
// cache is decoded again from the checkpoint before it and must match its
// hash, so a wrong checkpoint costs time but never yields a wrong byte.
//
// Each block is loaded once however many readers wait for it. Blocks ahead of
// a sequential reader are decoded in the background, on all cores where there
// are checkpoints. With an [Index], what a pass found outlives the process.
//
// All methods of all types may be called in parallel.
package blockcache

import "pgarchfs/internal/stream"

// A Checkpoint is a place from which a Stream can start again: Offset bytes
// into its output, given State. The zero Checkpoint is the start. Memory, if
// set, is what a Stream that goes on from there takes out of the cache's budget.
type Checkpoint = stream.Checkpoint

// A Stream is a func(from Checkpoint, w io.Writer, mark func(Checkpoint)) error.
// It writes its bytes from a checkpoint on to w, stops with w's error if w
// fails, and returns nil at its proper end. If mark is not nil, it reports
// further checkpoints to it in rising order. Several calls may run at once.
type Stream = stream.Stream

// A Stream's error that matches one of these is final for its File. After any
// other, the next read tries again.
var (
	// ErrCut means that the bytes so far are right, and that no more can be
	// had. Reads past them return the error.
	ErrCut = stream.ErrCut
	// ErrCorrupt means that the bytes so far may be wrong. All reads return
	// the error from then on.
	ErrCorrupt = stream.ErrCorrupt
)
