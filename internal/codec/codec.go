// Package codec decodes gzip, zlib, lz4 and zstd as resumable streams.
// It knows nothing of dumps or caches.
package codec

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"pgarchfs/internal/stream"
)

// A Codec is a way to compress bytes.
type Codec uint8

// The codecs.
const (
	None Codec = iota
	Gzip       // RFC 1952, with any number of members
	Zlib       // RFC 1950
	LZ4        // the lz4 frame format, with any number of frames
	Zstd       // RFC 8878, with any number of frames
)

// String names the codec as pg_dump's users do, to whom zlib is gzip.
func (c Codec) String() string {
	return [...]string{None: "none", Gzip: "gzip", Zlib: "gzip", LZ4: "lz4", Zstd: "zstd"}[c]
}

// Detect tells the codec of a file from its first bytes, of which it needs 64
// at most. It never answers Zlib, whose header is too short to be sure of.
func Detect(head []byte) Codec {
	switch {
	case bytes.HasPrefix(head, gzipMagic):
		return Gzip
	case len(head) < 4:
		return None
	}
	switch magic := le.Uint32(head); {
	case magic == lz4Magic:
		return LZ4
	case magic == zstdMagic:
		return Zstd
	case isSkippable(magic) && len(head) >= 8:
		// pzstd starts with a short skippable frame; lz4 has such frames too.
		if next := 8 + int64(le.Uint32(head[4:])); next < int64(len(head)) && Detect(head[next:]) == LZ4 {
			return LZ4
		}
		return Zstd
	}
	return None
}

// HasChecksum reports whether the stream that starts with head ends with a
// checksum of its content. pg_dump writes one only with gzip.
func (c Codec) HasChecksum(head []byte) bool {
	const contentChecksum = 1 << 2 // the same bit of the same byte in both formats
	if c == LZ4 || c == Zstd {
		return len(head) > 4 && head[4]&contentChecksum != 0
	}
	return c != None
}

// Stream returns the decoded form of the stored bytes that open gives.
// If they end before the codec does, the error matches io.ErrUnexpectedEOF.
func (c Codec) Stream(open Opener) stream.Stream {
	decode := [...]func(*job) error{
		None: copyStored, Gzip: decodeGzip, Zlib: decodeZlib, LZ4: decodeLZ4, Zstd: decodeZstd,
	}[c]
	return func(from stream.Checkpoint, w io.Writer, mark func(stream.Checkpoint)) error {
		j := &job{open: open, w: w, mark: mark, offset: from.Offset, lastMark: from.Offset}
		var start Position
		if from.State != nil {
			var err error
			if start, j.resume, err = cutPosition(from.State); err != nil {
				return err
			}
		}
		j.in = newInput(open(start), 0)
		defer j.in.release()
		// A resumed job shares the cores with others, and gzip and zstd have better uses for them.
		j.in.mayPrefetch = from.State == nil && (c == None || c == LZ4)
		err := decode(j)
		if stream.IsDamage(err) && !j.writeFailed {
			at := cmp.Or(j.fault, j.in.position())
			err = fmt.Errorf("near byte %d: %w", at.Anchor+at.Skip, err)
		}
		return err
	}
}

// spareCores has a slot for each goroutine that may help a job. It leaves half
// of the cores to the jobs themselves.
var spareCores = make(chan struct{}, stream.Cores/2)

// A job is one run of a decoder.
type job struct {
	open        Opener
	in          *input
	resume      []byte // the codec's part of the checkpoint; nil at the start
	w           io.Writer
	mark        func(stream.Checkpoint)
	offset      int64 // of the next byte to be written
	lastMark    int64
	nextMark    int64 // the round offset that gzip's next checkpoint is for
	writeFailed bool
	fault       Position // of damage, if the input has gone past it
}

func (j *job) write(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	j.offset += int64(len(p))
	_, err := j.w.Write(p)
	j.writeFailed = err != nil
	return err
}

// due reports whether the next checkpoint is wanted by now.
func (j *job) due(spacing int64) bool {
	return j.mark != nil && j.offset-j.lastMark >= spacing
}

// checkpoint reports the present place, with parts as the codec's state.
func (j *job) checkpoint(parts ...[]byte) { j.checkpointAt(j.in.position(), parts...) }

func (j *job) checkpointAt(at Position, parts ...[]byte) {
	j.report(stream.Checkpoint{Offset: j.offset, State: at.prefix(parts...)})
}

func (j *job) report(c stream.Checkpoint) {
	j.lastMark = c.Offset
	j.mark(c)
}

// storedSpacing is small because such a checkpoint is only a position.
const storedSpacing = 1 << 20

func copyStored(j *job) error {
	for j.in.fill(1) {
		piece := j.in.buffered()
		piece = piece[:min(int64(len(piece)), storedSpacing-j.offset%storedSpacing)]
		j.in.pos += len(piece)
		if err := j.write(piece); err != nil {
			return err
		}
		if j.due(storedSpacing) {
			j.checkpoint()
		}
	}
	return j.in.failure()
}
