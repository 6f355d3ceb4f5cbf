package codec

import (
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"pgarchfs/internal/stream"
)

const (
	zstdMagic = 0xfd2fb528
	// MaxZstdWindow is four times the window of pg_dump's "long" mode. A
	// decoder needs that much memory, so a header must not ask for any amount.
	MaxZstdWindow = 512 << 20
	maxZstdBlock  = 128 << 10
)

// Types of block (RFC 8878, section 3.1.1.2).
const (
	zstdRunBlock        = 1
	zstdCompressedBlock = 2
)

var zstdDecoders = sync.Pool{New: func() any {
	// One goroutine is fastest, and decodes each block before it reads the next.
	d, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false),
		zstd.WithDecoderMaxWindow(MaxZstdWindow))
	if err != nil {
		panic(err) // the options are constant
	}
	return d
}}

// runZstd decodes the frame in r to w. A dictionary stands for earlier output.
func runZstd(w io.Writer, r io.Reader, dictionary []byte) error {
	d := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(d)
	history := zstd.WithDecoderDictDelete()
	if len(dictionary) > 0 {
		history = zstd.WithDecoderDictRaw(0, dictionary)
	}
	if err := d.ResetWithOptions(r, history); err != nil {
		return err
	}
	_, err := d.WriteTo(w)
	return errors.Join(err, d.ResetWithOptions(nil, zstd.WithDecoderDictDelete()))
}

func decodeZstd(j *job) error {
	// The state is empty between frames.
	if len(j.resume) > 0 {
		if len(j.resume) < zstdStateLen {
			return errBadCheckpoint
		}
		f := &zstdFrame{job: j, windowByte: j.resume[0], hasChecksum: j.resume[1] != 0, resumed: true}
		f.unread, f.window = bareZstdHeader(f.windowByte), j.resume[zstdStateLen:]
		f.replayed, j.resume = len(f.window), []byte{} // the window can go once it is fed
		if err := f.decode(); err != nil {
			return err
		}
	}
	return j.eachFrame(Zstd, zstdMagic, func() error {
		if j.due(storedSpacing) {
			j.checkpoint()
		}
		f := &zstdFrame{job: j}
		if err := f.readHeader(); err != nil {
			return err
		}
		return f.decode()
	})
}

// A zstdFrame stands on both sides of the library's decoder. It feeds it one
// frame, block by block, and takes its output, and so knows which input made
// which output.
type zstdFrame struct {
	*job
	windowByte  byte
	hasChecksum bool
	resumed     bool
	// A resumed frame starts with its window as stored blocks, whose output is
	// dropped. As a dictionary it would take the decoder off its fast path.
	window   []byte
	replayed int
	stored   []byte      // the content of such a block, which follows unread
	unread   []byte      // of the header or block being fed
	fedLast  bool        // unread is the last block
	marker   *zstdMarker // nil if no checkpoints are to be made
	err      error       // of the input or the writer, as opposed to the library
}

func (f *zstdFrame) readHeader() (err error) {
	f.in.fill(zstd.HeaderMaxSize)
	var h zstd.Header
	switch err := h.Decode(f.in.buffered()); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return f.in.shortage()
	case err != nil:
		return stream.Corruptf("the zstd header is not valid")
	case h.SingleSegment:
		h.WindowSize = h.FrameContentSize
	}
	if h.WindowSize > MaxZstdWindow {
		return stream.Cutf("the zstd data needs a window of %d MiB, above the limit of %d MiB", h.WindowSize>>20, MaxZstdWindow>>20)
	}
	f.unread, err = f.in.take(h.HeaderSize)
	f.windowByte, f.hasChecksum = f.unread[5], h.HasCheckSum
	if f.mark != nil && !h.SingleSegment {
		f.marker = &zstdMarker{frame: f, windowSize: int(h.WindowSize)}
	}
	return err
}

func (f *zstdFrame) decode() error {
	err := runZstd(f, f, nil)
	switch {
	case f.err != nil:
		return f.err
	case errors.Is(err, zstd.ErrCRCMismatch):
		return errChecksum(Zstd)
	case err != nil:
		return stream.Corruptf("the zstd data is not valid (%s)", err.Error())
	}
	return nil
}

// Read feeds the decoder.
func (f *zstdFrame) Read(p []byte) (int, error) {
	switch {
	case len(f.unread) > 0:
	case f.stored != nil:
		f.unread, f.stored = f.stored, nil
	case len(f.window) > 0:
		n := min(len(f.window), maxZstdBlock)
		f.unread, f.stored = le.AppendUint32(nil, uint32(n)<<3)[:3], f.window[:n]
		if f.window = f.window[n:]; len(f.window) == 0 {
			f.window = nil
		}
	case f.fedLast:
		return 0, io.EOF
	default:
		if f.err = f.nextBlock(); f.err != nil {
			return 0, f.err
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func (f *zstdFrame) nextBlock() error {
	header, err := f.in.peek(3)
	if err != nil {
		return err
	}
	last, kind := header[0]&1 != 0, header[0]>>1&3
	size := int(header[0])>>3 | int(le.Uint16(header[1:]))<<5
	if size > maxZstdBlock {
		return stream.Corruptf("a zstd block of %d bytes is larger than the format allows", size)
	}
	if kind == zstdRunBlock {
		size = 1
	}
	checksumLen := 0
	if last && f.hasChecksum {
		checksumLen = 4
	}
	if f.unread, err = f.in.peek(3 + size + checksumLen); err != nil {
		return err
	}
	if f.marker != nil {
		f.marker.beforeBlock(f.unread, kind == zstdCompressedBlock && !last)
	}
	f.in.pos += len(f.unread)
	if f.resumed {
		f.unread = f.unread[:3+size] // the header that the decoder saw has no checksum
	}
	f.fedLast = last
	return nil
}

// Write takes the decoder's output, a block at a time.
func (f *zstdFrame) Write(p []byte) (int, error) {
	if f.replayed > 0 {
		f.replayed -= len(p)
		return len(p), nil
	}
	if f.marker != nil {
		f.marker.afterBlock(p)
	}
	f.err = f.write(p)
	return len(p), f.err
}
