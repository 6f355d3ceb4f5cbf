package codec

import (
	"bytes"
	"errors"
	"hash/adler32"
	"io"
	"slices"
	"testing"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"pgarchfs/internal/stream"
)

// FuzzInflate compares the inflater with the library's on raw DEFLATE, where
// no checksum keeps the fuzzer from reaching a success.
func FuzzInflate(f *testing.F) {
	for _, e := range encoders[1:4] {
		for _, size := range []int{0, 40, 2000} {
			f.Add(e.encode(f, sample(size))[2:])
		}
	}
	f.Add(encoders[1].encode(f, bytes.Repeat([]byte("abc"), 60000))[2:])
	// Long enough in output for scouts to take part.
	f.Add(flushed(f, slices.Concat(bytes.Repeat(sample(150), 900), sample(6000)), 1000)[2:])
	eagerScouts(f, 16)
	f.Fuzz(func(t *testing.T, stored []byte) { inBothForms(func() { checkInflate(t, stored) }) })
}

func checkInflate(t *testing.T, stored []byte) {
	var got bytes.Buffer
	open := Whole(bytes.NewReader(stored))
	j := &job{open: open, w: &got, in: newInput(open(Position{}), 0)}
	defer j.in.release()
	err := j.inflate(nil)
	want, wantErr := io.ReadAll(flate.NewReader(bytes.NewReader(stored)))
	if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got.Bytes(), want) {
		t.Fatalf("got %d bytes and error %v; the library gives %d and %v", got.Len(), err, len(want), wantErr)
	}
	if n := min(got.Len(), len(want)); !bytes.Equal(got.Bytes()[:n], want[:n]) {
		t.Fatalf("the bytes before %v differ from the library's", err)
	}
	if sum := updateAdler32(1, want); sum != adler32.Checksum(want) {
		t.Fatalf("wrong Adler-32 %08x", sum)
	}
}

// FuzzLZ4Block compares the assembly loop with the library alone, which must
// agree on what is valid too.
func FuzzLZ4Block(f *testing.F) {
	for _, data := range [][]byte{sample(3000), slices.Concat(bytes.Repeat([]byte("abc"), 400), sample(900), make([]byte, 700), sample(900))} {
		block := make([]byte, lz4.CompressBlockBound(len(data)))
		n, err := lz4.CompressBlock(data, block, nil)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(block[:n], uint16(len(data)), uint8(0))
		f.Add(block[:n], uint16(len(data)-20), uint8(100))
	}
	f.Fuzz(func(t *testing.T, block []byte, limit uint16, historyLen uint8) {
		history := sample(int(historyLen))
		want := make([]byte, limit)
		n, wantErr := lz4.UncompressBlockWithDict(block, want, history)

		fence := bytes.Repeat([]byte{0xee}, 64)
		out := slices.Concat(history, make([]byte, int(limit)+lz4Slack), fence)
		got, err := appendLZ4Block(out[:len(history)], slices.Grow(slices.Clip(block), inputSlack), int(limit))
		if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, slices.Concat(history, want[:n])) {
			t.Fatalf("got %d bytes and error %v; the library gives %d and %v", len(got)-len(history), err, n, wantErr)
		}
		if !bytes.HasSuffix(out, fence) {
			t.Fatal("bytes were written past the slack")
		}
	})
}

// FuzzFrames checks the framing of each codec: whatever both it and the
// library accept has the same bytes, and all that it refuses is called damage.
func FuzzFrames(f *testing.F) {
	for _, e := range encoders {
		f.Add(append(e.encode(f, sample(300)), e.encode(f, []byte("more"))...))
	}
	library, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(64<<20))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		c := Detect(stored)
		got, err := decode(c, stored)
		if err != nil {
			if !stream.IsDamage(err) {
				t.Fatalf("%v is not called damage", err)
			}
			return
		}
		want := stored
		switch c {
		case Gzip:
			var r io.Reader
			if r, err = gzip.NewReader(bytes.NewReader(stored)); err == nil {
				want, err = io.ReadAll(r)
			}
		case LZ4:
			want, err = io.ReadAll(lz4.NewReader(bytes.NewReader(stored)))
		case Zstd:
			want, err = library.DecodeAll(stored, nil)
		}
		if err == nil && !bytes.Equal(got, want) || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, zstd.ErrCRCMismatch) {
			t.Fatalf("%v: got %d bytes; the library gives %d and %v", c, len(got), len(want), err)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	data := sample(32 << 20)
	run := func(name string, decode func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if err := decode(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, e := range encoders {
		s := e.codec.Stream(Whole(bytes.NewReader(e.encode(b, data))))
		run(e.name, func() error { return s(stream.Checkpoint{}, io.Discard, nil) })
	}
	library := func(e encoder, open func(io.Reader) (io.WriterTo, error)) {
		stored := e.encode(b, data)
		run(e.name+"-library", func() error {
			r, err := open(bytes.NewReader(stored))
			if err == nil {
				_, err = r.WriteTo(io.Discard)
			}
			return err
		})
	}
	library(encoders[0], func(r io.Reader) (io.WriterTo, error) { return gzip.NewReader(r) })
	library(encoders[4], func(r io.Reader) (io.WriterTo, error) { return lz4.NewReader(r), nil })
	library(encoders[6], func(r io.Reader) (io.WriterTo, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) })
}
