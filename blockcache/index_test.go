package blockcache_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"pgarchfs/blockcache"
)

// visit opens source with an index in a new cache, as a new process would, and
// reads it here and there. It returns how many first passes that took.
func visit(t *testing.T, o blockcache.Options, secret string, source *fake) (passes int64) {
	t.Helper()
	o.Size = 1
	c := blockcache.New(o)
	defer c.Close()
	index, err := c.Index(func() ([]byte, error) { return []byte(secret), nil })
	if err != nil {
		t.Fatal(err)
	}
	source.fromStart.Store(0)
	file := c.Open(blockcache.Source{Stream: source.stream, Index: index, ID: "table"})
	checkSize(t, file, len(source.data))
	passes = source.fromStart.Load()
	for offset := len(source.data); offset > 0; offset -= 3 * block {
		checkRead(t, file, source.data, offset-1, 2)
	}
	return passes
}

func records(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestNoPassIsMadeTwice(t *testing.T) {
	for _, size := range []int{0, 100, 20 * block} {
		o, source := blockcache.Options{IndexDir: t.TempDir()}, newFake(size, 2*block)
		if first, second := visit(t, o, "key", source), visit(t, o, "key", source); first != 1 || second != 0 {
			t.Errorf("size %d: %d and %d passes, want 1 and 0", size, first, second)
		}
		if passes := visit(t, o, "another key", newFake(size+1, block)); passes != 1 {
			t.Errorf("size %d: %d passes with another secret", size, passes)
		}
	}
}

func TestADamagedIndexCostsOnlyTime(t *testing.T) {
	o, source := blockcache.Options{IndexDir: t.TempDir()}, newFake(12*block, 2*block)
	visit(t, o, "key", source)
	path := records(t, o.IndexDir)[0]
	whole, err := os.ReadFile(path)
	if err != nil || bytes.Contains(whole, []byte("secret")) {
		t.Fatalf("the record holds rows, or cannot be read: %v", err)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 30 {
		damaged := bytes.Clone(whole)
		switch at := random.IntN(len(whole)); i % 3 {
		case 0:
			damaged = damaged[:at]
		case 1:
			damaged[at] ^= 1 << random.IntN(8)
		default:
			damaged[len(damaged)-1-i/3] ^= 0x40
		}
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		visit(t, o, "key", source)
	}
}

func TestAnUnwritableIndexCostsOnlyTime(t *testing.T) {
	source := newFake(20*block, 2*block)
	visit(t, blockcache.Options{IndexDir: filepath.Join(os.DevNull, "index")}, "key", source)
	if source.resumed.Load() == 0 {
		t.Error("no checkpoint was used")
	}
}

func TestTheLeastRecentlyUsedIndexGoes(t *testing.T) {
	o, source := blockcache.Options{IndexDir: t.TempDir()}, newFake(20*block, block)
	visit(t, o, "a", source)
	info, err := os.Stat(records(t, o.IndexDir)[0])
	if err != nil {
		t.Fatal(err)
	}
	o.IndexSize = info.Size() * 5 / 2
	for _, step := range []struct {
		secret string
		passes int64
	}{{"b", 1}, {"a", 0}, {"c", 1}, {"a", 0}, {"b", 1}} {
		if passes := visit(t, o, step.secret, source); passes != step.passes {
			t.Fatalf("%+v took %d passes", step, passes)
		}
	}
}

func TestAnUnfinishedPassLeavesNoFile(t *testing.T) {
	dir, source := t.TempDir(), newFake(100*block, block)
	c := blockcache.New(blockcache.Options{IndexDir: dir})
	index, _ := c.Index(func() ([]byte, error) { return nil, nil })
	checkRead(t, c.Open(blockcache.Source{Stream: source.stream, Index: index, ID: "table"}), source.data, 20*block, 1)
	if err := c.Close(); err != nil || len(records(t, dir)) > 0 {
		t.Errorf("Close gave %v and left %v", err, records(t, dir))
	}
}

func TestCheckpointsAreMadeAgainWhenTheirRecordGoes(t *testing.T) {
	o, source := blockcache.Options{IndexDir: t.TempDir(), Size: 1}, newFake(60*block, 2*block)
	visit(t, o, "key", source)
	c := newCache(t, o)
	index, _ := c.Index(func() ([]byte, error) { return []byte("key"), nil })
	file := c.Open(blockcache.Source{Stream: source.stream, Index: index, ID: "table"})
	if err := os.RemoveAll(o.IndexDir); err != nil {
		t.Fatal(err)
	}
	source.fromStart.Store(0)
	for i := 59; i > 10; i -= 15 {
		checkRead(t, file, source.data, i*block, 10)
	}
	if starts := source.fromStart.Load(); starts != 1 {
		t.Errorf("reading backwards started over %d times", starts)
	}
}
