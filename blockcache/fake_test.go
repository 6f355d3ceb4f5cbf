package blockcache_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"pgarchfs/blockcache"
)

const block = blockcache.BlockSize

// A fake is a stream of known bytes that counts what it is made to do.
type fake struct {
	data    []byte
	spacing int   // of checkpoints; 0 for none
	memory  int64 // that they state
	end     error
	// tamper, if not nil, may change or refuse each piece.
	tamper func(from, offset int, piece []byte) ([]byte, error)

	fromStart, resumed, yielded atomic.Int64
}

func newFake(size, spacing int) *fake {
	random := rand.New(rand.NewPCG(uint64(size), 7))
	data := make([]byte, 0, size+32)
	for len(data) < size {
		data = fmt.Appendf(data, "secret row %x\n", random.Uint32())
	}
	return &fake{data: data[:size], spacing: spacing, memory: 5000}
}

func (f *fake) stream(from blockcache.Checkpoint, w io.Writer, mark func(blockcache.Checkpoint)) error {
	const pieceLen = 50_000 // so that nothing lines up with blocks
	start := 0
	if from.State == nil {
		f.fromStart.Add(1)
	} else {
		f.resumed.Add(1)
		start = int(binary.BigEndian.Uint64(from.State))
		if from.Memory != f.memory {
			return fmt.Errorf("the checkpoint came back with a Memory of %d", from.Memory)
		}
	}
	for offset, marked := start, start; offset < len(f.data); offset += pieceLen {
		if mark != nil && f.spacing > 0 && offset-marked >= f.spacing {
			marked = offset
			state := append(binary.BigEndian.AppendUint64(nil, uint64(offset)), f.data[offset-1000:offset]...)
			mark(blockcache.Checkpoint{Offset: int64(offset), State: state, Memory: f.memory})
		}
		piece := f.data[offset:min(offset+pieceLen, len(f.data))]
		var err error
		if f.tamper != nil {
			piece, err = f.tamper(start, offset, piece)
		}
		if err == nil {
			f.yielded.Add(int64(len(piece)))
			_, err = w.Write(piece)
		}
		if err != nil {
			return err
		}
	}
	return f.end
}

func newCache(t *testing.T, o blockcache.Options) *blockcache.Cache {
	c := blockcache.New(o)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (f *fake) open(c *blockcache.Cache) *blockcache.File {
	return c.Open(blockcache.Source{Name: "fake", Stream: f.stream})
}

// checkRead compares one ReadAt with that of the bytes themselves.
func checkRead(t *testing.T, r io.ReaderAt, data []byte, offset, n int) {
	t.Helper()
	got, want := make([]byte, n), make([]byte, n)
	gotN, gotErr := r.ReadAt(got, int64(offset))
	wantN, wantErr := bytes.NewReader(data).ReadAt(want, int64(offset))
	if gotN != wantN || gotErr != wantErr || !bytes.Equal(got[:gotN], want[:wantN]) { //nolint:errorlint // EOF must be bare
		t.Errorf("%d bytes at %d: got %d and error %v, want the right %d and %v", n, offset, gotN, gotErr, wantN, wantErr)
	}
}

func checkSize(t *testing.T, file *blockcache.File, want int) {
	t.Helper()
	if size, err := file.Size(t.Context()); size != int64(want) || err != nil {
		t.Fatalf("got size %d and error %v, want %d", size, err, want)
	}
}
