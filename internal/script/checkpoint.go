package script

import (
	"encoding/binary"
	"errors"
	"io"

	"pgarchfs/internal/stream"
)

// checkpointSpacing can be small, since a state is only an offset in the source.
const checkpointSpacing = 1 << 20

// An output is the writing end of a stream that can start again wherever it
// has written all that it has consumed.
type output struct {
	w    io.Writer
	mark func(stream.Checkpoint)
	// written counts the stream's bytes, and marked those at the last checkpoint.
	written, marked int64
}

// resume returns the output of a stream and how much of its source lies before from.
func resume(from stream.Checkpoint, w io.Writer, mark func(stream.Checkpoint)) (*output, int64, error) {
	out := &output{w: w, mark: mark, written: from.Offset, marked: from.Offset}
	if from.Offset == 0 && len(from.State) == 0 {
		return out, 0, nil
	}
	consumed, n := binary.Varint(from.State)
	if n <= 0 || consumed < 0 {
		return nil, 0, errors.New("script: the checkpoint belongs to another stream")
	}
	return out, consumed, nil
}

// write yields the bytes that complete the first consumed bytes of the source.
func (o *output) write(b []byte, consumed int64) error {
	if len(b) == 0 {
		return nil
	}
	if _, err := o.w.Write(b); err != nil {
		return err
	}
	if o.written += int64(len(b)); o.mark != nil && o.written-o.marked >= checkpointSpacing {
		o.marked = o.written
		o.mark(stream.Checkpoint{Offset: o.written, State: binary.AppendVarint(nil, consumed)})
	}
	return nil
}
