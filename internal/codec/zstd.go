package codec

import (
	"errors"
	"io"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"pgarchfs/internal/codec/zstdblock"
	"pgarchfs/internal/stream"
)

const (
	zstdMagic = 0xfd2fb528
	// MaxZstdWindow is four times the window of pg_dump's "long" mode. A
	// decoder needs that much memory, so a header must not ask for any amount.
	MaxZstdWindow = zstdblock.MaxWindow
	// zstdStoredPerState sets the share of the stored bytes that checkpoints
	// take. Closer ones would slow the first pass.
	zstdStoredPerState = 16
	// zstdBuffers is about what a resumed decoder holds beside its window.
	zstdBuffers = 1 << 20
)

// A zstdDecoder decodes frames (RFC 8878, section 3.1.1) for a job.
type zstdDecoder struct {
	*job
	window      zstdblock.Window
	blocks      zstdQueue
	hasChecksum bool
	// snapshot is the offset of the checkpoint that is being made, or 0. The
	// next may start once the input has reached snapshotAfter.
	snapshot, snapshotFrom, snapshotAfter int64
}

var zstdDecoders = sync.Pool{New: func() any { return new(zstdDecoder) }}

func decodeZstd(j *job) error {
	d := zstdDecoders.Get().(*zstdDecoder)
	defer func() {
		d.blocks.clear()
		d.job = nil
		zstdDecoders.Put(d)
	}()
	d.job = j
	// The state is empty between frames.
	if len(j.resume) > 0 {
		if err := d.finishResumed(); err != nil {
			return err
		}
	}
	return j.eachFrame(Zstd, zstdMagic, d.decodeFrame)
}

func (d *zstdDecoder) finishResumed() error {
	d.hasChecksum = d.resume[0] != 0
	if d.window.Restore(d.resume[1:], &d.blocks.tables) != nil {
		return errBadCheckpoint
	}
	d.resume = []byte{} // lets the state go
	if err := d.decodeBlocks(nil); err != nil || !d.hasChecksum {
		return err
	}
	return d.in.skip(4)
}

func (d *zstdDecoder) decodeFrame() error {
	if d.due(storedSpacing) {
		d.checkpoint()
	}
	h, err := d.readHeader()
	if err != nil {
		return err
	}
	d.window.Reset(int(h.WindowSize))
	d.hasChecksum, d.blocks.tables = h.HasCheckSum, zstdblock.Tables{}
	var sum *xxhash.Digest
	if h.HasCheckSum {
		sum = xxhash.New()
	}
	start := d.offset
	if err := d.decodeBlocks(sum); err != nil {
		return err
	}
	if size := uint64(d.offset - start); h.HasFCS && size != h.FrameContentSize {
		return errFrameSize(Zstd, size, h.FrameContentSize)
	}
	if sum == nil {
		return nil
	}
	return d.checkFrameSum(Zstd, uint32(sum.Sum64()))
}

func (d *zstdDecoder) readHeader() (h zstd.Header, err error) {
	d.in.fill(zstd.HeaderMaxSize + 1)
	switch err := h.Decode(d.in.buffered()); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return h, d.in.shortage()
	case err != nil:
		return h, stream.Corruptf("the zstd header is not valid")
	case h.DictionaryID != 0:
		return h, stream.Corruptf("the zstd data needs a dictionary")
	case h.SingleSegment:
		h.WindowSize = h.FrameContentSize
	}
	if h.WindowSize > MaxZstdWindow {
		return h, stream.Cutf("the zstd data needs a window of %d MiB, above the limit of %d MiB", h.WindowSize>>20, MaxZstdWindow>>20)
	}
	return h, d.in.skip(int64(h.HeaderSize))
}

func (d *zstdDecoder) decodeBlocks(sum *xxhash.Digest) error {
	d.snapshot, d.snapshotAfter = 0, d.in.offset()+int64(d.window.Size())/2
	for count := 0; ; count++ {
		// A resumed job shares the cores with others, and may be stopped anywhere.
		depth := 1
		if d.resume == nil {
			depth += count / 2
		}
		b := d.blocks.next(d.in, depth)
		var output []byte
		if b.sound() {
			output, b.err = d.window.Append(&b.Block)
		}
		switch {
		case b.readErr != nil:
			return b.readErr
		case b.err != nil:
			d.fault = b.start
			return stream.Corruptf("the zstd data is not valid: %w", b.err)
		case sum != nil:
			_, _ = sum.Write(output) // it never fails
		}
		if err := d.write(output); err != nil {
			return err
		}
		if d.mark != nil {
			d.markAfter(b)
		}
		if b.last {
			return nil
		}
	}
}

// markAfter finishes a checkpoint, or starts one. The size of each sets the
// distance to the next.
func (d *zstdDecoder) markAfter(b *zstdBlock) {
	if state := d.window.FinishSnapshot(b.last); state != nil {
		d.report(stream.Checkpoint{Offset: d.snapshot, State: state, Memory: int64(d.window.Size()) + zstdBuffers})
		d.snapshot, d.snapshotAfter = 0, d.snapshotFrom+zstdStoredPerState*int64(len(state))
	}
	if d.snapshot != 0 || b.last || b.endOffset < d.snapshotAfter || !d.due(storedSpacing) {
		return
	}
	flag := []byte{0}
	if d.hasChecksum {
		flag[0] = 1
	}
	d.snapshot, d.snapshotFrom = d.offset, b.endOffset
	d.window.StartSnapshot(b.end.prefix(flag), &b.Block)
}
