package codec

import "pgarchfs/internal/stream"

// isSkippable matches the frames of user data that lz4 and zstd both allow.
func isSkippable(magic uint32) bool { return magic&^0xf == 0x184d2a50 }

// eachFrame calls decode with the input at the start of each frame of an lz4
// or zstd stream. A resumed job has finished its first frame by then.
func (j *job) eachFrame(c Codec, magic uint32, decode func() error) error {
	for seen := j.resume != nil; ; {
		head, err := j.in.peek(4)
		switch {
		case err == nil && le.Uint32(head) == magic:
			err, seen = decode(), true
		case err == nil && isSkippable(le.Uint32(head)):
			if head, err = j.in.take(8); err == nil {
				err = j.in.skip(int64(le.Uint32(head[4:])))
			}
		case seen:
			return j.in.padding(c)
		case err == nil:
			err = stream.Corruptf("the data does not start like %s", c)
		}
		if err != nil {
			return err
		}
	}
}

// checkFrameSum consumes the checksum that ends a frame, which must be sum.
func (j *job) checkFrameSum(c Codec, sum uint32) error {
	trailer, err := j.in.take(4)
	if err == nil && le.Uint32(trailer) != sum {
		return errChecksum(c)
	}
	return err
}

func errFrameSize[Size int64 | uint64](c Codec, held, stated Size) error {
	return stream.Corruptf("the %s frame holds %d bytes where its header says %d", c, held, stated)
}
