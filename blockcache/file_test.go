package blockcache_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"pgarchfs/blockcache"
)

func TestRandomReadsUnderATinyCache(t *testing.T) {
	for seed, size := range []int{0, 1, block - 1, block, block + 1, 8 * block, 21*block + 999} {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			c := newCache(t, blockcache.Options{Size: 1})
			source := newFake(size, 3*block)
			files := []*blockcache.File{
				source.open(c), (&fake{data: source.data}).open(c),
				c.Open(blockcache.Source{At: bytes.NewReader(source.data), Size: int64(size)}),
				c.Open(blockcache.Source{At: bytes.NewReader(source.data), Size: int64(size), Slow: true}),
			}
			var readers sync.WaitGroup
			for reader := range 16 {
				readers.Go(func() {
					random := rand.New(rand.NewPCG(uint64(seed), uint64(reader)))
					for range 10 {
						checkRead(t, files[random.IntN(len(files))], source.data, random.IntN(size+block), 1+random.IntN(2*block))
						if s := c.Stats(); s.Used > s.Budget || s.Budget != blockcache.MinSize {
							t.Errorf("%d bytes used of %d", s.Used, s.Budget)
						}
					}
				})
			}
			readers.Wait()
			want := blockcache.Summary{Size: int64(size), Lines: int64(bytes.Count(source.data, []byte("\n")))}
			for _, file := range files {
				var whole bytes.Buffer
				if _, err := file.WriteTo(&whole); err != nil || !bytes.Equal(whole.Bytes(), source.data) {
					t.Errorf("WriteTo gave %d bytes and error %v", whole.Len(), err)
				}
				if got, err := file.Summarize(t.Context()); got != want || err != nil {
					t.Errorf("got %+v and error %v, want %+v", got, err, want)
				}
			}
		})
	}
}

func TestManyReadersShareOneDecoder(t *testing.T) {
	source := newFake(40*block, 4*block)
	file := source.open(newCache(t, blockcache.Options{}))
	// As the kernel does: in order on the whole, but not in detail.
	for start := 0; start < len(source.data); start += 4 * block {
		var readers sync.WaitGroup
		for i := range 32 {
			readers.Go(func() { checkRead(t, file, source.data, start+(7-i%8)*block/2, block/2) })
		}
		readers.Wait()
	}
	if starts, yielded := source.fromStart.Load()+source.resumed.Load(), source.yielded.Load(); starts != 1 || yielded != int64(len(source.data)) {
		t.Errorf("%d starts yielded %d bytes, want 1 and %d", starts, yielded, len(source.data))
	}
}

func TestDecodesOnlyWhatIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := newFake(200*block, 4*block)
		file := source.open(newCache(t, blockcache.Options{Size: 40 * block}))
		checkRead(t, file, source.data, 0, 100)
		synctest.Wait()
		if yielded := source.yielded.Load(); yielded > 2*block {
			t.Errorf("the first bytes took %d", yielded)
		}
		for i := range 10 {
			checkRead(t, file, source.data, i*block, block)
		}
		synctest.Wait()
		if yielded := source.yielded.Load(); yielded < 20*block || yielded > 40*block {
			t.Errorf("after ten blocks in a row, %d are decoded", yielded/block)
		}
		checkSize(t, file, len(source.data))
		source.yielded.Store(0)
		checkRead(t, file, source.data, 150*block, 100)
		synctest.Wait()
		if yielded := source.yielded.Load(); yielded == 0 || yielded > 7*block || source.fromStart.Load() != 1 {
			t.Errorf("a read in the middle took %d bytes and %d starts", yielded, source.fromStart.Load())
		}
	})
}

func TestReadsAheadInParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := newFake(100*block, 4*block)
		file := source.open(newCache(t, blockcache.Options{}))
		if _, err := file.Summarize(t.Context()); err != nil {
			t.Fatal(err)
		}
		gate := make(chan struct{})
		source.tamper = func(_, _ int, piece []byte) ([]byte, error) {
			<-gate
			return piece, nil
		}
		go file.WriteTo(io.Discard) //nolint:errcheck // only its decoders matter
		synctest.Wait()
		if got, want := source.resumed.Load()+1, int64(min(2, runtime.GOMAXPROCS(0))); got < want {
			t.Errorf("%d decoders at work, want %d", got, want)
		}
		close(gate)
	})
}

func TestDamage(t *testing.T) {
	for _, kind := range []error{blockcache.ErrCut, blockcache.ErrCorrupt} {
		source := newFake(10*block+5, 2*block)
		source.end = fmt.Errorf("oops: %w", kind)
		file := source.open(newCache(t, blockcache.Options{}))
		checkRead(t, file, source.data, 0, 10)
		if _, err := file.Size(t.Context()); !errors.Is(err, kind) {
			t.Errorf("Size gives %v, want %v", err, kind)
		}
		want := source.data
		if errors.Is(kind, blockcache.ErrCorrupt) {
			want = nil
		}
		var got bytes.Buffer
		if _, err := file.WriteTo(&got); !errors.Is(err, kind) || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%v: read %d bytes and error %v, want %d", kind, got.Len(), err, len(want))
		}
		if _, err := file.ReadAt(make([]byte, 1), 99*block); !errors.Is(err, kind) {
			t.Errorf("far past the end: %v, want %v", err, kind)
		}
	}
}

func TestAFailedReadIsNotFinal(t *testing.T) {
	errFlaky := errors.New("flaky")
	for _, fault := range []func(){nil, func() { panic("bug") }} {
		for failAt := int64(1); failAt < 40; failAt += 6 {
			source := newFake(8*block, 2*block)
			var pieces atomic.Int64
			source.tamper = func(_, _ int, piece []byte) ([]byte, error) {
				if pieces.Add(1) != failAt {
					return piece, nil
				}
				if fault != nil {
					fault()
				}
				return nil, errFlaky
			}
			file := source.open(newCache(t, blockcache.Options{Size: 1}))
			if _, err := file.Size(t.Context()); !errors.Is(err, errFlaky) && (err == nil || !strings.Contains(err.Error(), "bug")) {
				t.Fatalf("piece %d failed, and Size gives %v", failAt, err)
			}
			checkSize(t, file, len(source.data))
			checkRead(t, file, source.data, 0, len(source.data))
		}
	}
}

func TestAWrongCheckpointCostsOnlyTime(t *testing.T) {
	source := newFake(30*block, 4*block)
	source.tamper = func(from, offset int, piece []byte) ([]byte, error) {
		if from/block/4%2 == 1 && offset > from {
			return bytes.ToUpper(piece), nil
		}
		return piece, nil
	}
	file := source.open(newCache(t, blockcache.Options{Size: 1}))
	checkSize(t, file, len(source.data))
	for i := 29; i >= 0; i -= 3 {
		checkRead(t, file, source.data, i*block, block)
	}
}

func TestChangedBytesAreAnError(t *testing.T) {
	source := newFake(30*block, 4*block)
	file := source.open(newCache(t, blockcache.Options{Size: 1}))
	checkSize(t, file, len(source.data))
	source.data[20*block] ^= 1
	source.yielded.Store(0)
	for range 3 {
		if n, err := file.ReadAt(make([]byte, 10), 20*block); n != 0 || err == nil {
			t.Errorf("got %d bytes and error %v", n, err)
		}
	}
	checkRead(t, file, source.data, 6*block, 10)
	if blocks := source.yielded.Load() / block; blocks > 60 || source.fromStart.Load() > 1 {
		t.Errorf("finding that out took %d blocks and %d starts", blocks, source.fromStart.Load())
	}
}

func TestAPassOutlivesItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, gate := newFake(10*block, 0), make(chan struct{})
		source.tamper = func(_, _ int, piece []byte) ([]byte, error) {
			<-gate
			return piece, nil
		}
		c := newCache(t, blockcache.Options{})
		file := source.open(c)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := file.Size(ctx); !errors.Is(err, context.Canceled) || len(c.Stats().Passes) != 1 {
			t.Errorf("got error %v with passes %v", err, c.Stats().Passes)
		}
		close(gate)
		synctest.Wait()
		if size, known, _ := file.Known(); !known || size != int64(len(source.data)) {
			t.Errorf("the pass ended with size %d, known: %t", size, known)
		}
	})
}

func TestIdleDecodersAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, c := newFake(6*block, 0), newCache(t, blockcache.Options{Size: 1})
		var live atomic.Int64
		var files []*blockcache.File
		for range 50 {
			file := c.Open(blockcache.Source{Stream: func(from blockcache.Checkpoint, w io.Writer, mark func(blockcache.Checkpoint)) error {
				live.Add(1)
				defer live.Add(-1)
				return source.stream(from, w, mark)
			}})
			checkRead(t, file, source.data, 0, 1)
			files = append(files, file)
		}
		synctest.Wait()
		if n := live.Load(); n > 16 {
			t.Errorf("%d decoders are alive", n)
		}
		checkRead(t, files[0], source.data, 0, len(source.data)+1)
	})
}

func TestFewHeavyDecodersStayIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := newFake(100*block, 10*block)
		source.memory = 1 << 30
		var live atomic.Int64
		file := newCache(t, blockcache.Options{}).Open(blockcache.Source{Stream: func(from blockcache.Checkpoint, w io.Writer, mark func(blockcache.Checkpoint)) error {
			live.Add(1)
			defer live.Add(-1)
			return source.stream(from, w, mark)
		}})
		if _, err := file.Summarize(t.Context()); err != nil {
			t.Fatal(err)
		}
		for i := 95; i > 10; i -= 20 {
			checkRead(t, file, source.data, i*block, 10)
		}
		synctest.Wait()
		if n := live.Load(); n != 3 {
			t.Errorf("%d decoders are alive, want 3", n)
		}
	})
}
