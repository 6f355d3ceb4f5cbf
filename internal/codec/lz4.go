package codec

import (
	"slices"
	"sync"

	"github.com/pierrec/lz4/v4"

	"pgarchfs/internal/stream"
)

const (
	lz4Magic  = 0x184d2204
	lz4Window = 64 << 10
	// lz4Spacing keeps packed checkpoints under 5% of the stored bytes.
	lz4Spacing = 32 * lz4Window
)

const (
	// lz4Stretch is about the output between two moves of the window.
	lz4Stretch = 4 * lz4Window
	// lz4Slack follows the output, for copies that go too far.
	lz4Slack = 256
)

// Flags of a frame (lz4_Frame_format.md, "Frame Descriptor").
const (
	lz4Dictionary      = 1 << 0
	lz4ContentChecksum = 1 << 2
	lz4ContentSize     = 1 << 3
	lz4BlockChecksum   = 1 << 4
	lz4Independent     = 1 << 5
	lz4Version         = 1 << 6
	lz4Stored          = 1 << 31 // in a block's length
)

// An lz4Decoder walks the frames itself, since the library's frame reader
// cannot resume.
type lz4Decoder struct {
	*job
	flags, sizeClass byte
	// out ends with the output that the next block may refer to.
	out []byte
}

var lz4Decoders = sync.Pool{New: func() any { return new(lz4Decoder) }}

func decodeLZ4(j *job) error {
	d := lz4Decoders.Get().(*lz4Decoder)
	defer func() {
		d.job = nil
		lz4Decoders.Put(d)
	}()
	d.job = j
	if j.resume != nil {
		if err := d.finishResumed(); err != nil {
			return err
		}
	}
	return j.eachFrame(LZ4, lz4Magic, d.decodeFrame)
}

func (d *lz4Decoder) finishResumed() error {
	if len(d.resume) < 2 {
		return errBadCheckpoint
	}
	d.flags, d.sizeClass, d.out = d.resume[0], d.resume[1], append(d.out[:0], d.resume[2:]...)
	if err := d.decodeBlocks(nil); err != nil || d.flags&lz4ContentChecksum == 0 {
		return err
	}
	return d.in.skip(4)
}

func (d *lz4Decoder) decodeFrame() error {
	size, err := d.readHeader()
	if err != nil {
		return err
	}
	var sum *xxh32
	if d.flags&lz4ContentChecksum != 0 {
		sum = new(xxh32)
	}
	start := d.offset
	d.out = d.out[:0]
	if err := d.decodeBlocks(sum); err != nil {
		return err
	}
	if d.flags&lz4ContentSize != 0 && size != d.offset-start {
		return errFrameSize(LZ4, d.offset-start, size)
	}
	if sum == nil {
		return nil
	}
	return d.checkFrameSum(LZ4, sum.sum())
}

func (d *lz4Decoder) readHeader() (contentSize int64, err error) {
	header, err := d.in.peek(7)
	if err != nil {
		return 0, err
	}
	d.flags, d.sizeClass = header[4], header[5]>>4
	if d.flags&0xc2 != lz4Version || header[5]&0xcf != 0x40 {
		return 0, stream.Corruptf("the lz4 header is not valid")
	}
	if d.flags&lz4Dictionary != 0 {
		return 0, stream.Corruptf("the lz4 data needs a dictionary")
	}
	length := 7
	if d.flags&lz4ContentSize != 0 {
		length += 8
	}
	if header, err = d.in.take(length); err != nil {
		return 0, err
	}
	if byte(sumXXH32(header[4:length-1])>>8) != header[length-1] {
		return 0, stream.Corruptf("the lz4 header does not match its checksum")
	}
	if d.flags&lz4ContentSize != 0 {
		contentSize = int64(le.Uint64(header[6:]))
	}
	return contentSize, nil
}

func (d *lz4Decoder) decodeBlocks(sum *xxh32) error {
	for {
		if d.flags&lz4Independent != 0 {
			d.out = d.out[:0]
		}
		if d.due(lz4Spacing) {
			d.checkpoint([]byte{d.flags, d.sizeClass}, d.window())
		}
		header, err := d.in.take(4)
		if err != nil || le.Uint32(header) == 0 {
			return err
		}
		block, err := d.decodeBlock(le.Uint32(header))
		if err != nil {
			return err
		}
		if sum != nil {
			sum.write(block)
		}
		if err := d.write(block); err != nil {
			return err
		}
	}
}

func (d *lz4Decoder) decodeBlock(header uint32) ([]byte, error) {
	length, limit := int(header&^lz4Stored), 1<<(8+2*(d.sizeClass&7))
	if length > limit {
		return nil, stream.Corruptf("an lz4 block of %d bytes is larger than its frame allows", length)
	}
	checksumLen := 0
	if d.flags&lz4BlockChecksum != 0 {
		checksumLen = 4
	}
	stored, err := d.in.take(length + checksumLen)
	if err != nil {
		return nil, err
	}
	if checksumLen > 0 && sumXXH32(stored[:length]) != le.Uint32(stored[length:]) {
		return nil, errChecksum(LZ4)
	}

	if len(d.out) > lz4Stretch {
		d.out = append(d.out[:0], d.window()...)
	}
	start := len(d.out)
	d.out = slices.Grow(d.out, limit+lz4Slack)
	if header&lz4Stored != 0 {
		d.out = append(d.out, stored[:length]...)
	} else if d.out, err = appendLZ4Block(d.out, stored[:length], limit); err != nil {
		return nil, stream.Corruptf("the lz4 data is not valid")
	}
	return d.out[start:], nil
}

func (d *lz4Decoder) window() []byte { return d.out[max(0, len(d.out)-lz4Window):] }

// appendLZ4Block appends up to limit bytes to out, which has room for them.
// Both out and block are followed by slack. The library takes whatever the
// assembly loop leaves, and so judges all that is not valid.
func appendLZ4Block(out, block []byte, limit int) ([]byte, error) {
	room := out[:len(out)+limit]
	end, used := startLZ4Block(room, len(out), block)
	n, err := lz4.UncompressBlockWithDict(block[used:], room[end:], room[:end])
	return room[:end+n], err
}
