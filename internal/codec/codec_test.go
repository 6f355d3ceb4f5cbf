package codec

import (
	"bytes"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"pgarchfs/internal/codec/zstdblock"
	"pgarchfs/internal/stream"
)

// sample returns rows of text, with stretches of noise and of short repeats.
func sample(size int) []byte {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	var b []byte
	for row := 0; len(b) < size; row++ {
		switch random.IntN(20000) {
		case 0:
			for range random.IntN(100_000) {
				b = append(b, byte(random.Uint32()))
			}
		case 1, 2, 3, 4, 5, 6:
			b = append(b, bytes.Repeat([]byte("0123456789abcdefghij")[:1+random.IntN(20)], random.IntN(900))...)
		}
		b = fmt.Appendf(b, "%d\t%x\tuser%d@example.com\t{\"ok\": %t}\n", row, random.Uint64(), random.IntN(5000), random.IntN(9) > 0)
	}
	return b[:size]
}

type encoder struct {
	name        string
	codec       Codec
	hasChecksum bool
	open        func(io.Writer) (io.WriteCloser, error)
}

func lz4With(options ...lz4.Option) func(io.Writer) (io.WriteCloser, error) {
	return func(w io.Writer) (io.WriteCloser, error) {
		z := lz4.NewWriter(w)
		return z, z.Apply(options...)
	}
}

func zstdWith(options ...zstd.EOption) func(io.Writer) (io.WriteCloser, error) {
	return func(w io.Writer) (io.WriteCloser, error) {
		return zstd.NewWriter(w, append(options, zstd.WithZeroFrames(true), zstd.WithWindowSize(128<<10))...)
	}
}

func zlibAt(level int) func(io.Writer) (io.WriteCloser, error) {
	return func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriterLevel(w, level) }
}

var encoders = []encoder{
	{"gzip", Gzip, true, func(w io.Writer) (io.WriteCloser, error) {
		z := gzip.NewWriter(w)
		z.Name, z.Comment, z.Extra = "name", "comment", []byte("extra")
		return z, nil
	}},
	{"zlib", Zlib, true, zlibAt(7)},
	{"zlib-stored", Zlib, true, zlibAt(flate.NoCompression)},
	{"zlib-huffman", Zlib, true, zlibAt(flate.HuffmanOnly)},
	{"lz4", LZ4, false, lz4With(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false))},
	{"lz4-checksums", LZ4, true, lz4With(lz4.BlockSizeOption(lz4.Block1Mb), lz4.BlockChecksumOption(true))},
	{"zstd", Zstd, false, zstdWith(zstd.WithEncoderCRC(false))},
	{"zstd-checksum", Zstd, true, zstdWith()},
}

func (e encoder) encode(t testing.TB, data []byte) []byte {
	t.Helper()
	var stored bytes.Buffer
	w, err := e.open(&stored)
	if err != nil {
		t.Fatal(err)
	}
	_, err = w.Write(data)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

// inBothForms runs a check with the assembly loops, if there are any, and without.
func inBothForms(check func()) {
	check()
	if useAssembly {
		useAssembly = false
		defer func() { useAssembly = true }()
		check()
	}
}

func decode(c Codec, stored []byte) ([]byte, error) {
	var out bytes.Buffer
	err := c.Stream(Whole(bytes.NewReader(stored)))(stream.Checkpoint{}, &out, nil)
	return out.Bytes(), err
}

// checkResumes decodes stored from its start and from each of its checkpoints.
func checkResumes(t *testing.T, c Codec, stored, want []byte) {
	t.Helper()
	s := c.Stream(Whole(bytes.NewReader(stored)))
	var marks []stream.Checkpoint
	var out bytes.Buffer
	if err := s(stream.Checkpoint{}, &out, func(c stream.Checkpoint) { marks = append(marks, c) }); err != nil || !bytes.Equal(out.Bytes(), want) {
		t.Fatalf("got %d bytes and error %v, want the %d that were encoded", out.Len(), err, len(want))
	}
	if len(marks) < 2 {
		t.Fatalf("%d checkpoints in %d bytes", len(marks), len(want))
	}
	for _, mark := range marks {
		out.Reset()
		if err := s(mark, &out, nil); err != nil || !bytes.Equal(out.Bytes(), want[mark.Offset:]) {
			t.Errorf("from offset %d: got %d bytes and error %v, want the rest", mark.Offset, out.Len(), err)
		}
	}
}

func TestResumingEqualsAStraightDecode(t *testing.T) {
	data := sample(7<<20 + 12345)
	checkResumes(t, None, data, data)
	for _, e := range encoders {
		t.Run(e.name, func(t *testing.T) {
			stored := e.encode(t, data)
			inBothForms(func() { checkResumes(t, e.codec, stored, data) })
			if got := e.codec.HasChecksum(stored); got != e.hasChecksum {
				t.Errorf("HasChecksum = %t", got)
			}
			if e.codec == Zlib {
				return
			}
			if got := Detect(stored); got != e.codec {
				t.Errorf("Detect = %v", got)
			}
			const cut = 3<<20 + 77
			frames := slices.Concat(e.encode(t, data[:cut]), e.encode(t, nil), e.encode(t, data[cut:]), make([]byte, 600))
			checkResumes(t, e.codec, frames, data)
			frames = nil
			for piece := range slices.Chunk(data, 65280) { // as bgzip does
				frames = append(frames, e.encode(t, piece)...)
			}
			checkResumes(t, e.codec, frames, data)
		})
	}
}

func TestEveryCutGivesAPrefixAndAnError(t *testing.T) {
	data := sample(3000)
	for _, e := range encoders {
		stored := e.encode(t, data)
		for n := range stored {
			got, err := decode(e.codec, stored[:n])
			if !errors.Is(err, stream.ErrCut) || !bytes.HasPrefix(data, got) {
				t.Fatalf("%s cut at %d: got %d bytes and error %v", e.name, n, len(got), err)
			}
		}
	}
}

func TestChecksumsCatchEveryFlip(t *testing.T) {
	data := sample(700)
	for _, e := range encoders {
		stored := e.encode(t, data)
		for bit := range len(stored) * 8 {
			stored[bit/8] ^= 1 << (bit % 8)
			got, err := decode(e.codec, stored)
			stored[bit/8] ^= 1 << (bit % 8)
			if err != nil && !stream.IsDamage(err) || err == nil && e.hasChecksum && !bytes.Equal(got, data) {
				t.Fatalf("%s with bit %d flipped: got %d bytes and error %v", e.name, bit, len(got), err)
			}
		}
	}
}

func TestBytesAfterTheEndAreAnError(t *testing.T) {
	for _, e := range encoders {
		got, err := decode(e.codec, append(e.encode(t, []byte("rows")), "junk that may be a frame"...))
		if string(got) != "rows" || !errors.Is(err, stream.ErrCut) {
			t.Errorf("%s: got %q and error %v", e.name, got, err)
		}
	}
}

func TestZstdWindowLimit(t *testing.T) {
	const oneGiB = 20 << 3
	_, err := decode(Zstd, append(le.AppendUint32(nil, zstdMagic), 0, oneGiB, 1, 0, 0))
	if want := "the zstd data needs a window of 1024 MiB, above the limit of 512 MiB"; err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestZstdHeadersAreHeldToTheirWord(t *testing.T) {
	for want, rest := range map[string]string{
		"the zstd frame holds 4 bytes where its header says 5": "\x20\x05" + "\x21\x00\x00rows",
		"the zstd data needs a dictionary":                     "\x21\x07\x04" + "\x21\x00\x00rows",
	} {
		_, err := decode(Zstd, append(le.AppendUint32(nil, zstdMagic), rest...))
		if !errors.Is(err, stream.ErrCorrupt) || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// These streams are long enough for goroutines to read and decode ahead.
func TestWhatIsReadAheadKeepsItsOrder(t *testing.T) {
	data := sample(9 << 20)
	for _, e := range encoders[4:] {
		stored := e.encode(t, data)
		cut := len(stored) - 200_000
		got, err := decode(e.codec, stored[:cut])
		if !errors.Is(err, stream.ErrCut) || !bytes.HasPrefix(data, got) || len(got) < len(data)-2<<20 {
			t.Errorf("%s, cut: got %d bytes and error %v", e.name, len(got), err)
		}
		failing := io.NewSectionReader(failingReader{stored[:cut]}, 0, int64(len(stored)))
		var out bytes.Buffer
		if err := e.codec.Stream(Whole(failing))(stream.Checkpoint{}, &out, nil); !errors.Is(err, errDisk) || !bytes.Equal(out.Bytes(), got) {
			t.Errorf("%s, failing: got %d bytes and error %v, want the %d before the failure", e.name, out.Len(), err, len(got))
		}
	}
}

var errDisk = errors.New("the disk has failed")

// A failingReader has errDisk in place of its end.
type failingReader struct{ data []byte }

func (r failingReader) ReadAt(p []byte, off int64) (int, error) {
	n, err := bytes.NewReader(r.data).ReadAt(p, off)
	if err != nil {
		err = errDisk
	}
	return n, err
}

func TestZstdDamageIsPlacedAtItsBlock(t *testing.T) {
	stored := encoders[6].encode(t, sample(6<<20))
	at := 6 // past the frame's header
	for at < len(stored)/2 {
		h, err := zstdblock.ParseHeader(stored[at:])
		if err != nil {
			t.Fatal(err)
		}
		at += zstdblock.HeaderLen + h.ContentLen()
	}
	stored[at+zstdblock.HeaderLen+4] ^= 0xff // the length of its literals
	if _, err := decode(Zstd, stored); !errors.Is(err, stream.ErrCorrupt) || !strings.HasPrefix(err.Error(), fmt.Sprintf("near byte %d:", at)) {
		t.Errorf("got %v, want damage at byte %d", err, at)
	}
}

func TestAdler32(t *testing.T) { inBothForms(func() { checkAdler32(t) }) }

func checkAdler32(t *testing.T) {
	for _, data := range [][]byte{sample(3 << 20), bytes.Repeat([]byte{0xff}, 3<<20)} {
		for _, split := range []int{0, 1, 127, 128, 129, 1<<20 + 5} {
			if got, want := updateAdler32(updateAdler32(1, data[:split]), data[split:]), adler32.Checksum(data); got != want {
				t.Errorf("split at %d: got %08x, want %08x", split, got, want)
			}
		}
	}
}
