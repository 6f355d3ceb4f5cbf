package codec

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zlib"

	"pgarchfs/internal/stream"
)

// eagerScouts makes small streams split, and at the same places in each run.
func eagerScouts(t testing.TB, lead int64) {
	tuning, slots := scoutTuning, spareCores
	t.Cleanup(func() { scoutTuning, spareCores = tuning, slots })
	scoutTuning.after, scoutTuning.lead, scoutTuning.minLead, scoutTuning.wait = 1, lead, lead, true
	spareCores = make(chan struct{}, 64)
}

// flushed compresses with a block boundary every so many bytes.
func flushed(t testing.TB, data []byte, every int) []byte {
	var stored bytes.Buffer
	w := zlib.NewWriter(&stored)
	for piece := range slices.Chunk(data, every) {
		_, err := w.Write(piece)
		if err := errors.Join(err, w.Flush()); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

type countingReader struct {
	Reader
	total *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}

func TestScoutsDoMostOfTheWork(t *testing.T) {
	eagerScouts(t, 20_000)
	data := sample(12 << 20)
	stored := encoders[1].encode(t, data)
	checkResumes(t, Zlib, stored, data)

	var first, all atomic.Int64
	err := Zlib.Stream(func(p Position) Reader {
		r := countingReader{Whole(bytes.NewReader(stored))(p), &all}
		if p == (Position{}) {
			r = countingReader{r, &first}
		}
		return r
	})(stream.Checkpoint{}, io.Discard, nil)
	// If the main inflater threw the scouts' work away, all would be read twice.
	if size := int64(len(stored)); err != nil || first.Load() > size/4 || all.Load() > size*3/2 {
		t.Errorf("of %d bytes, the first reader took %d and all took %d; error %v", size, first.Load(), all.Load(), err)
	}
}

// A stored block can hold perfect block headers, such as those of a .gz file.
func TestScoutsAreNotMisled(t *testing.T) {
	eagerScouts(t, 5000)
	decoy := flushed(t, sample(4<<20), 30_000)
	data := slices.Concat(sample(1<<20), decoy, sample(4<<20))
	checkResumes(t, Zlib, encoders[1].encode(t, data), data)
	checkResumes(t, Zlib, encoders[2].encode(t, data), data)
}

func TestScoutsChangeNoOutcome(t *testing.T) {
	whole := flushed(t, sample(600_000), 20_000)
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 60 {
		stored := bytes.Clone(whole)
		if at := random.IntN(len(stored)); i%2 == 0 {
			stored = stored[:at]
		} else {
			stored[at] ^= 1 << random.IntN(8)
		}
		want, wantErr := decode(Zlib, stored)
		t.Run("", func(t *testing.T) {
			eagerScouts(t, 3000)
			got, err := decode(Zlib, stored)
			if errors.Is(err, stream.ErrCut) != errors.Is(wantErr, stream.ErrCut) || (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) {
				t.Errorf("got %d bytes and error %v; alone it is %d and %v", len(got), err, len(want), wantErr)
			}
		})
	}
}
