package codec

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"pgarchfs/internal/stream"
)

var gzipMagic = []byte{0x1f, 0x8b, 8}

// Flags of a gzip member (RFC 1952, section 2.3.1).
const (
	gzipHeaderCRC = 1 << 1
	gzipExtra     = 1 << 2
	gzipName      = 1 << 3
	gzipComment   = 1 << 4
	gzipReserved  = 0xe0
)

func decodeGzip(j *job) error {
	if j.resume != nil {
		if err := j.finishInflating(8); err != nil {
			return err
		}
	} else if err := decodeMember(j); err != nil {
		return err
	}
	for j.in.fill(len(gzipMagic)) && bytes.HasPrefix(j.in.buffered(), gzipMagic) {
		if err := decodeMember(j); err != nil {
			return err
		}
	}
	return j.in.padding(Gzip)
}

func decodeMember(j *job) error {
	if err := skipGzipHeader(j.in); err != nil {
		return err
	}
	start, crc := j.offset, uint32(0)
	if err := j.inflate(func(p []byte) { crc = crc32.Update(crc, crc32.IEEETable, p) }); err != nil {
		return err
	}
	trailer, err := j.in.take(8)
	if err != nil {
		return err
	}
	if le.Uint32(trailer) != crc || le.Uint32(trailer[4:]) != uint32(j.offset-start) {
		return errChecksum(Gzip)
	}
	return nil
}

func skipGzipHeader(in *input) error {
	header, err := in.take(10)
	if err != nil {
		return err
	}
	flags := header[3]
	if !bytes.HasPrefix(header, gzipMagic) || flags&gzipReserved != 0 {
		return stream.Corruptf("the gzip header is not valid")
	}
	if flags&gzipExtra != 0 {
		size, err := in.take(2)
		if err != nil {
			return err
		}
		if err := in.skip(int64(le.Uint16(size))); err != nil {
			return err
		}
	}
	for _, text := range []byte{gzipName, gzipComment} {
		for more := flags&text != 0; more; {
			c, err := in.take(1)
			if err != nil {
				return err
			}
			more = c[0] != 0
		}
	}
	if flags&gzipHeaderCRC != 0 {
		return in.skip(2)
	}
	return nil
}

func decodeZlib(j *job) error {
	if j.resume != nil {
		return j.finishInflating(4)
	}
	header, err := j.in.take(2)
	if err != nil {
		return err
	}
	// RFC 1950, section 2.2: deflate, a window of 32 KiB at most, no dictionary.
	if header[0]&0x8f != 8 || header[1]&0x20 != 0 || binary.BigEndian.Uint16(header)%31 != 0 {
		return stream.Corruptf("the zlib header is not valid")
	}
	sum := uint32(1)
	if err := j.inflate(func(p []byte) { sum = updateAdler32(sum, p) }); err != nil {
		return err
	}
	trailer, err := j.in.take(4)
	if err != nil {
		return err
	}
	if binary.BigEndian.Uint32(trailer) != sum {
		return errChecksum(Zlib)
	}
	return j.in.padding(Zlib)
}

func errChecksum(c Codec) error {
	return stream.Corruptf("the %s checksum does not match the data", c)
}
