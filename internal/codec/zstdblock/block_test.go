package zstdblock

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// testWindow is small, so that the ring goes round and offsets can exceed it.
const testWindow = 128 << 10

// frameHeader states testWindow, and no size or checksum.
var frameHeader = []byte{0x28, 0xb5, 0x2f, 0xfd, 0, 7 << 3}

// varied returns stretches that each lead an encoder to other choices.
func varied(seed uint64, size int) (b []byte) {
	random := rand.New(rand.NewPCG(seed, uint64(size)))
	for len(b) < size {
		kind, alphabet, period := random.IntN(5), 1+random.IntN(1<<random.IntN(9)), 1+random.IntN(40)
		for end := len(b) + random.IntN(size/4+2); len(b) < end; {
			switch {
			case kind == 0 || len(b) < period:
				b = append(b, byte(random.IntN(alphabet)))
			case kind == 1:
				b = append(b, byte(random.ExpFloat64()*float64(period)))
			case kind == 2:
				b = append(b, b[len(b)-period])
			case kind == 3:
				b = fmt.Appendf(b, "%08d\t%02d\tconstant\t%x\n", len(b)/40, random.IntN(alphabet), random.IntN(1<<period))
			default:
				from := len(b) - 1 - random.IntN(min(len(b), testWindow))
				b = append(append(b, b[from:min(len(b), from+random.IntN(period*alphabet))]...), '|')
			}
		}
	}
	return b[:size]
}

// encode returns the blocks of a frame that has one for every so many bytes.
func encode(t testing.TB, data []byte, level zstd.EncoderLevel, every int) []byte {
	var frame bytes.Buffer
	w, err := zstd.NewWriter(&frame, zstd.WithEncoderLevel(level), zstd.WithWindowSize(testWindow),
		zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	for piece := range slices.Chunk(data, every) {
		_, writeErr := w.Write(piece)
		err = errors.Join(err, writeErr, w.Flush())
	}
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return frame.Bytes()[len(frameHeader):]
}

// A testDecoder takes blocks one at a time.
type testDecoder struct {
	window Window
	tables Tables
	block  Block
	out    []byte
}

func newTestDecoder() *testDecoder {
	d := new(testDecoder)
	d.window.Reset(testWindow)
	return d
}

// run decodes up to the last block, and tells after what is left after each.
func (d *testDecoder) run(p []byte, after func(rest []byte, last bool)) error {
	for last := false; !last; after(p, last) {
		if len(p) < HeaderLen {
			return io.ErrUnexpectedEOF
		}
		h, err := ParseHeader(p)
		if err != nil || len(p) < HeaderLen+h.ContentLen() {
			return errors.Join(err, io.ErrUnexpectedEOF)
		}
		if err := d.block.Parse(h, p[HeaderLen:][:h.ContentLen()], &d.tables); err != nil {
			return err
		}
		if err := d.block.Decode(); err != nil {
			return err
		}
		output, err := d.window.Append(&d.block)
		if err != nil {
			return err
		}
		d.out, p, last = append(d.out, output...), p[HeaderLen+h.ContentLen():], h.Last
	}
	return nil
}

// decodeBothWays returns what the assembly loops and the portable ones agree
// on, and the number of bytes after the last block.
func decodeBothWays(t *testing.T, blocks []byte) (out []byte, left int, err error) {
	t.Helper()
	chosen, portable := newTestDecoder(), newTestDecoder()
	err = chosen.run(blocks, func(rest []byte, _ bool) { left = len(rest) })
	defer func(before bool) { useAssembly = before }(useAssembly)
	useAssembly = false
	if portableErr := portable.run(blocks, func([]byte, bool) {}); fmt.Sprint(err) != fmt.Sprint(portableErr) || !bytes.Equal(chosen.out, portable.out) {
		t.Fatalf("got %d bytes and error %v, but %d and %v without assembly", len(chosen.out), err, len(portable.out), portableErr)
	}
	return chosen.out, left, err
}

func TestDecodesWhatTheLibraryEncodes(t *testing.T) {
	for seed := range uint64(48) {
		level := zstd.SpeedFastest + zstd.EncoderLevel(seed%4)
		data := varied(seed, []int{30, 3000, 700_000}[seed%3])
		got, _, err := decodeBothWays(t, encode(t, data, level, []int{MaxSize, 900, 20_000, 1 << 20}[seed/12]))
		if err != nil || !bytes.Equal(got, data) {
			t.Errorf("seed %d: got %d bytes and error %v, want the %d that were encoded", seed, len(got), err, len(data))
		}
	}
}

func TestTheLongestFormOfTheSequenceCount(t *testing.T) {
	// After 8 literals come 0x7f02 sequences of no bits: each has no literals,
	// and repeats 3 bytes from the offset before last.
	blocks := []byte("\x40\x00\x00abcdefgh" + "\x4d\x00\x00" + "\x00" + "\xff\x02\x00" + "\x54\x00\x00\x00" + "\x01")
	want := []byte("abcdefgh")
	for i := range 3 * 0x7f02 {
		want = append(want, want[len(want)-[]int{4, 1}[i/3%2]])
	}
	if got, _, err := decodeBothWays(t, blocks); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes and error %v, want the right %d", len(got), err, len(want))
	}
}

// The slack after a block holds the bytes of earlier ones.
func TestWhatFollowsABlockHasNoEffect(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	blocks := encode(t, varied(3, 3000), zstd.SpeedDefault, 3000)
	h, _ := ParseHeader(blocks)
	for range 20_000 {
		content := slices.Clone(blocks[HeaderLen:][:1+random.IntN(h.ContentLen())])
		if random.IntN(2) == 0 { // no literals, one sequence, and a table to read
			content = []byte{0, 1, byte(describedTable << (2 + 2*random.IntN(3))), byte(random.IntN(5) | 16), byte(random.Uint32())}
		}
		var outcomes [2]string
		for i, stale := range [][]byte{make([]byte, 8), {0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}} {
			b := Block{content: slices.Concat(content, stale, bytes.Repeat(stale[7:], slack))}
			err := b.Parse(h, content, new(Tables))
			if err == nil {
				err = b.Decode()
			}
			outcomes[i] = fmt.Sprint(err)
		}
		if outcomes[0] != outcomes[1] {
			t.Fatalf("%x gives %q", content, outcomes)
		}
	}
}

func TestASnapshotStandsForAllBeforeIt(t *testing.T) {
	for seed := range uint64(12) {
		data := varied(seed, 1<<20)
		first := newTestDecoder()
		var offset, taken int
		var from []byte // the blocks after the snapshot that is being taken
		err := first.run(encode(t, data, zstd.SpeedBetterCompression, 3000+9000*int(seed)), func(rest []byte, last bool) {
			if state := first.window.FinishSnapshot(last); state != nil {
				checkSnapshot(t, state, from, data[offset:])
				from, taken = nil, taken+1
			}
			if from == nil && !last {
				first.window.StartSnapshot(nil, &first.block)
				from, offset = rest, len(first.out)
			}
		})
		if err != nil || taken < 4 {
			t.Errorf("seed %d: %d snapshots and error %v", seed, taken, err)
		}
	}
}

func checkSnapshot(t *testing.T, state, blocks, want []byte) {
	d := newTestDecoder()
	err := d.window.Restore(state, &d.tables)
	if err == nil {
		err = d.run(blocks, func([]byte, bool) {})
	}
	if err != nil || !bytes.Equal(d.out, want) {
		t.Errorf("got %d bytes and error %v, want the last %d", len(d.out), err, len(want))
	}
}

// FuzzBlocks compares both forms of the loops with each other and with the library.
func FuzzBlocks(f *testing.F) {
	for seed := range uint64(16) {
		f.Add(encode(f, varied(seed, 200+300*int(seed)), zstd.SpeedFastest+zstd.EncoderLevel(seed%4), 1500))
	}
	// Three long runs take the ring round before the rest.
	run := []byte{2, 0, MaxSize >> 13, 'x'}
	f.Add(slices.Concat(run, run, run, encode(f, varied(1, 2000), zstd.SpeedDefault, 1000)))
	library, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, blocks []byte) {
		got, left, err := decodeBothWays(t, blocks)
		if err != nil {
			left = 0
		}
		want, wantErr := library.DecodeAll(slices.Concat(frameHeader, blocks[:len(blocks)-left]), nil)
		if wantErr != nil && strings.Contains(wantErr.Error(), "fse decompress returned: unexpected EOF") {
			return // weights may end within a state's bits (section 4.2.1.2), and libzstd takes them
		}
		if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Fatalf("got %d bytes and error %v; the library gives %d and %v", len(got), err, len(want), wantErr)
		}
	})
}
