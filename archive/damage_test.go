package archive

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"pgarchfs/blockcache"
	"pgarchfs/internal/codec"
	"pgarchfs/internal/fixture"
	"pgarchfs/internal/stream"
)

func gzipped(t testing.TB, data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// singleFiles returns the small dumps that are one file.
func singleFiles(t *testing.T) map[string][]byte {
	dumps := map[string][]byte{}
	for _, name := range []string{"shop-none.dump", "shop-gzip.dump", "shop-lz4.dump", "shop-zstd.dump", "shop-piped.dump", "shop.tar", "shop.sql"} {
		dumps[name] = fixture.Read(t, name)
	}
	dumps["shop-none.dump.gz"], dumps["shop.sql.gz"] = gzipped(t, dumps["shop-none.dump"]), gzipped(t, dumps["shop.sql"])
	return dumps
}

// inspect reads an archive, if it opened.
func inspect(a *Archive, err error) (readings map[string]reading, whole bool) {
	if err != nil {
		return nil, false
	}
	defer a.Close()
	return readAll(a)
}

// checkNothingWrong demands of each reading the true bytes, or some of them
// and an error.
func checkNothingWrong(t *testing.T, what string, at int, readings, truth map[string]reading) {
	t.Helper()
	for name, r := range readings {
		want := truth[name].data
		if r.err == nil && !bytes.Equal(r.data, want) || r.err != nil && !bytes.HasPrefix(want, r.data) {
			t.Fatalf("%s %d: %s gives %q and error %v", what, at, name, r.data, r.err)
		}
	}
}

func TestEveryCutOfAFile(t *testing.T) {
	for name, data := range singleFiles(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			truth, _ := inspect(openBytes(t, data))
			first, end := 0, len(data)
			if name == "shop.sql" {
				// Before its banner a file is no dump yet, and blank lines at its end are no loss.
				first, end = len("--\n-- PostgreSQL database dump\n"), len(bytes.TrimSpace(data))
			}
			for n := first; n < end; n++ {
				readings, whole := inspect(openBytes(t, data[:n]))
				if checkNothingWrong(t, "cut at", n, readings, truth); whole {
					t.Fatalf("cut at %d of %d, it passes for whole", n, len(data))
				}
				if readings != nil && !strings.Contains(name, ".sql") && len(readings) != len(truth) {
					t.Fatalf("cut at %d, it has %d contents of %d", n, len(readings), len(truth))
				}
			}
			t.Logf("%d cuts", end-first)
		})
	}
}

func TestEveryCutOfTheSecondTOC(t *testing.T) {
	data := fixture.Read(t, "awkward-18-redirected.dump")
	toc, err := readTOC(file{ReaderAt: bytes.NewReader(data)})
	if err != nil {
		t.Fatal(err)
	}
	truth, whole := inspect(openBytes(t, data))
	if !whole {
		t.Fatal("it is not whole to begin with")
	}
	length := int(toc.end - toc.start)
	for _, lost := range []int{1, 2, 9, 1000, length / 2, length - 5, length - 1} {
		readings, whole := inspect(openBytes(t, data[:len(data)-lost]))
		if checkNothingWrong(t, "less", lost, readings, truth); whole {
			t.Errorf("less %d bytes, it passes for whole", lost)
		}
	}
}

func TestEveryCutInADirectory(t *testing.T) {
	for _, name := range []string{"none", "gzip", "lz4", "zstd"} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(fixture.Path("shop-"+name+".dir"))); err != nil {
			t.Fatal(err)
		}
		truth, _ := inspect(Open(dir, Options{}))
		paths, _ := filepath.Glob(filepath.Join(dir, "*"))
		cuts := 0
		for _, path := range paths {
			data, _ := os.ReadFile(path)
			isObject := strings.Contains(filepath.Base(path), "blob_")
			for n := -1; n < len(data); n++ {
				if filepath.Base(path) == tocName && n%200 != 0 {
					continue // the tar archive has each cut of it
				}
				if isObject && n >= 0 && (name == "none" || name != "gzip" && n == 0) {
					continue // BlindSpots owns up to these
				}
				err := os.Remove(path)
				if n >= 0 {
					err = os.WriteFile(path, data[:n], 0o600)
				}
				if err != nil {
					t.Fatal(err)
				}
				readings, whole := inspect(Open(dir, Options{}))
				if checkNothingWrong(t, path, n, readings, truth); whole {
					t.Fatalf("%s cut at %d passes for whole", path, n)
				}
				if err := os.WriteFile(path, data, 0o600); err != nil {
					t.Fatal(err)
				}
				cuts++
			}
		}
		t.Logf("%s: %d cuts", name, cuts)
	}
}

// TestEveryFlip flips a bit of each byte. With a checksum no wrong bytes may
// pass; without one, a flip must at least end in bytes or a named damage.
func TestEveryFlip(t *testing.T) {
	for name, data := range singleFiles(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			truth, _ := inspect(openBytes(t, data))
			for i := range data {
				flipped := bytes.Clone(data)
				flipped[i] ^= 1 << (i % 8)
				readings, _ := inspect(openBytes(t, flipped))
				for content, r := range readings {
					if r.err != nil && !stream.IsDamage(r.err) {
						t.Fatalf("flip at %d: %v", i, r.err)
					}
					want, sameName := truth[content]
					if strings.Contains(name, "gz") && sameName && r.err == nil && !bytes.Equal(r.data, want.data) {
						t.Fatalf("flip at %d: %s gives %q", i, content, r.data)
					}
				}
			}
			t.Logf("%d flips", len(data))
		})
	}
}

func TestEveryFailedRead(t *testing.T) {
	errDisk := errors.New("bad sector")
	for name, data := range singleFiles(t) {
		truth, _ := inspect(openBytes(t, data))
		for nth, reached := int64(1), true; reached; nth++ {
			var reads atomic.Int64
			a, err := openReader(t, readerAtFunc(func(p []byte, off int64) (int, error) {
				if reads.Add(1) == nth {
					return 0, errDisk
				}
				return bytes.NewReader(data).ReadAt(p, off)
			}), len(data))
			if err != nil {
				if !errors.Is(err, errDisk) {
					t.Fatalf("%s, read %d: Open gives %v", name, nth, err)
				}
				continue
			}
			readings, _ := readAll(a)
			checkNothingWrong(t, name+", read", int(nth), readings, truth)
			for _, r := range readings {
				if r.err != nil && !errors.Is(r.err, errDisk) {
					t.Fatalf("%s, read %d: got %v", name, nth, r.err)
				}
			}
			reached = reads.Load() >= nth
			readings, whole := inspect(a, nil)
			if checkNothingWrong(t, name+", after read", int(nth), readings, truth); reached && (!whole || len(readings) != len(truth)) {
				t.Fatalf("%s: the failure of read %d lasts", name, nth)
			}
		}
	}
}

func TestDamageNamesFileEntryAndOffset(t *testing.T) {
	data := build(NewestVersion, numbers{4, 8}, 4, []byte("one\ntwo\nthree\n"))
	readings, _ := inspect(openBytes(t, data[:len(data)-24]))
	r := readings["s.t0"]
	for _, word := range []string{"dump: entry 1 (TABLE DATA s.t0)", "cut short", "byte "} {
		if string(r.data) != "one\ntwo\n" || !errors.Is(r.err, ErrCut) || !strings.Contains(r.err.Error(), word) {
			t.Errorf("got %q and error %v, want the whole rows and %q", r.data, r.err, word)
		}
	}
}

func TestADamagedBlockIDGivesNoOtherTablesRows(t *testing.T) {
	data := build(NewestVersion, numbers{4, 8}, 99, []byte("zero\n"), []byte("one\n"), []byte("two\n"))
	truth, _ := inspect(openBytes(t, data))
	for _, rows := range []string{"zero\n", "one\n", "two\n"} {
		for id := range byte(5) {
			damaged := bytes.Clone(data)
			damaged[bytes.Index(data, []byte(rows))-9] = id
			readings, whole := inspect(openBytes(t, damaged))
			if checkNothingWrong(t, "ID", int(id), readings, truth); whole != bytes.Equal(damaged, data) {
				t.Errorf("with the ID %d before %q, whole is %t", id, rows, whole)
			}
		}
	}
}

func TestATailOfZerosIsNoEnd(t *testing.T) {
	for _, name := range []string{"shop-none.dump", "shop-piped.dump", "shop-gzip.dump"} {
		data := fixture.Read(t, name)
		truth, _ := inspect(openBytes(t, data))
		// Zeros within the last chunk alone are changed bytes, which need a checksum.
		for n := len(data) - 300; n < len(data)-50; n++ {
			readings, whole := inspect(openBytes(t, append(data[:n:n], make([]byte, len(data)-n)...)))
			for content, r := range readings {
				if whole || r.err == nil && !bytes.Equal(r.data, truth[content].data) {
					t.Fatalf("%s with zeros from %d: whole is %t, and %s gives %q", name, n, whole, content, r.data)
				}
			}
		}
	}
}

func TestAnAppendedDumpIsReported(t *testing.T) {
	for _, name := range []string{"shop-gzip.dump", "awkward-18-redirected.dump"} {
		data := fixture.Read(t, name)
		truth, _ := inspect(openBytes(t, data))
		readings, whole := inspect(openBytes(t, bytes.Repeat(data, 2)))
		if checkNothingWrong(t, name, 2, readings, truth); whole {
			t.Errorf("%s twice passes for whole", name)
		}
	}
}

func TestHardLinkedTablesHaveTheirOwnIndex(t *testing.T) {
	a := &Archive{cache: blockcache.New(blockcache.Options{})}
	defer a.cache.Close()
	linked := stored{file: file{id: "one inode"}, codec: codec.Gzip}
	first, _ := a.newContent("entry 1", linked, nil)
	second, _ := a.newContent("entry 2", linked, nil)
	if first.id() == second.id() {
		t.Errorf("both are %q", first.id())
	}
}

func TestADamagedOIDGivesNoOtherObjectsBytes(t *testing.T) {
	for _, name := range []string{"awkward-18-gzip.dump", "awkward-13-gzip.dump"} {
		data := fixture.Read(t, name)
		truth, _ := inspect(openBytes(t, data))
		at := bytes.LastIndex(data, binary.LittleEndian.AppendUint32([]byte{0}, 100001))
		data[at+1] ^= 2 // 100003, which comes later
		readings, whole := inspect(openBytes(t, data))
		if checkNothingWrong(t, name, at, readings, truth); whole {
			t.Errorf("%s passes for whole", name)
		}
	}
}

func TestADamagedFileNameGivesNoOtherTablesRows(t *testing.T) {
	data := fixture.Read(t, "shop.tar")
	truth, _ := inspect(openBytes(t, data))
	names := regexp.MustCompile(`\d+\.dat`).FindAllIndex(data, 2)
	copy(data[names[0][0]:], data[names[1][0]:names[1][1]])
	readings, whole := inspect(openBytes(t, data))
	if checkNothingWrong(t, "name", 0, readings, truth); whole || readings["sales.orders"].err != nil {
		t.Errorf("whole is %t, and the other table gives %v", whole, readings["sales.orders"].err)
	}
}
