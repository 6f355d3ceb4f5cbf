package archive

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgarchfs/blockcache"
	"pgarchfs/internal/fixture"
	"pgarchfs/internal/stream"
)

// openReader opens a dump through any reader, so that tests can damage or fail it.
func openReader(t testing.TB, r io.ReaderAt, size int) (*Archive, error) {
	a := &Archive{Name: "dump", cache: blockcache.New(blockcache.Options{Size: 1})}
	a.closers = append(a.closers, a.cache)
	err := a.openFile(file{ReaderAt: r, size: knownSize(int64(size))})
	if err != nil {
		if err := a.Close(); err != nil {
			t.Error(err)
		}
	}
	return a, err
}

func openBytes(t testing.TB, data []byte) (*Archive, error) {
	return openReader(t, bytes.NewReader(data), len(data))
}

// A reading is what reading one table or large object gave.
type reading struct {
	data           []byte
	err, verifyErr error
}

// readAll reads and verifies all contents, by name. whole is false if anything
// reported damage.
func readAll(a *Archive) (readings map[string]reading, whole bool) {
	readings, whole = map[string]reading{}, true
	read := func(name string, open func() (*Content, error)) {
		var data bytes.Buffer
		c, err := open()
		verifyErr := err
		if err == nil {
			_, err = c.WriteTo(&data)
			verifyErr = c.Verify(io.Discard)
		}
		readings[name], whole = reading{data.Bytes(), err, verifyErr}, whole && err == nil && verifyErr == nil
	}
	for _, d := range a.Databases {
		for _, e := range d.Entries {
			if e.HasRows() {
				read(e.FullName(), e.Rows)
			}
			objects, err := e.LargeObjects()
			whole = whole && err == nil
			for i := range objects {
				read(fmt.Sprint(objects[i].OID), objects[i].Content)
			}
		}
	}
	return readings, whole && a.Check() == nil
}

func TestFixturesHoldWhatTheServerHad(t *testing.T) {
	paths, _ := filepath.Glob(fixture.Path("*"))
	if len(paths) < 30 {
		t.Fatalf("only %d fixtures", len(paths))
	}
	for _, path := range paths {
		name := filepath.Base(path)
		if strings.Contains(name, "inserts") || strings.Contains(name, "dumpall") {
			continue // their tables are compared as CSV, through the program
		}
		t.Run(name, func(t *testing.T) {
			a, err := Open(path, Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer a.Close()
			truth := fixture.Truth(t, name[:strings.IndexAny(name, "-.")])
			want := map[string]fixture.Digest{}
			for _, table := range truth.Tables {
				want[table.Schema+"."+table.Name] = table.Text
			}
			for oid, digest := range truth.LargeObjects {
				want[fmt.Sprint(oid)] = digest
			}
			readings, whole := readAll(a)
			if !whole || len(readings) != len(want) && !strings.Contains(name, "9.6") {
				t.Errorf("whole: %t, with %d contents of %d", whole, len(readings), len(want))
			}
			for name, r := range readings {
				if fixture.Sum(r.data) != want[name] || r.err != nil {
					t.Errorf("%s: got %d bytes and error %v, want the server's %d", name, len(r.data), r.err, want[name].Size)
				}
			}
		})
	}
}

func TestTOCStandsForItsFolder(t *testing.T) {
	a, err := Open(filepath.Join(fixture.Path("shop-zstd.dir"), tocName), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	if readings, whole := readAll(a); !whole || len(readings) != 3 || a.Format != Directory || a.Codec != "zstd" {
		t.Errorf("got a %s dump in %s with %d contents, whole: %t", a.Format, a.Codec, len(readings), whole)
	}
}

// countingReader adds up the bytes that are read.
type countingReader struct {
	io.ReaderAt
	total int
}

func (c *countingReader) ReadAt(p []byte, off int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(p, off)
	c.total += n
	return n, err
}

func TestTheScanSkipsLargeChunksAndRunsOnce(t *testing.T) {
	rows := bytes.Repeat([]byte("a row\n"), 1<<20)
	data := build(NewestVersion, numbers{4, 8}, 128<<10, rows, rows, []byte("last\n"))
	input := &countingReader{ReaderAt: bytes.NewReader(data)}
	a, err := openReader(t, input, len(data))
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	for _, i := range []int{2, 1} {
		before := input.total
		if _, err := a.Databases[0].Entries[i].Rows(); err != nil {
			t.Fatal(err)
		}
		if read, limit := input.total-before, []int{1: 10 << 10, 2: len(data) / 10}[i]; read > limit {
			t.Errorf("finding entry %d read %d bytes, want at most %d", i, read, limit)
		}
	}
}

// TestEveryVersionAndWidth uses hand-built archives, since no pg_dump that
// writes the oldest versions or other widths runs today.
func TestEveryVersionAndWidth(t *testing.T) {
	var rows []byte
	for i := 0; len(rows) < 3<<20; i++ {
		rows = fmt.Appendf(rows, "%d\t\\\\.\n", i)
	}
	long := append(bytes.Repeat([]byte("x"), 3*maxHeldRow), '\n')
	tables := [][]byte{rows, nil, bytes.Repeat([]byte("\n"), 2*maxHeldRow), long}
	for version := OldestVersion; version <= NewestVersion; version++ {
		n := []numbers{{4, 8}, {4, 4}, {8, 8}}[version%3]
		a, err := openBytes(t, build(version, n, []int{7, 4096, 5 << 20, 100_001}[version%4], tables...))
		if err != nil {
			t.Fatalf("%s: %v", version, err)
		}
		readings, whole := readAll(a)
		for i, want := range tables {
			if r := readings[fmt.Sprint("s.t", i)]; !whole || !bytes.Equal(r.data, want) {
				t.Errorf("%s, table %d: got %d bytes and error %v, want %d", version, i, len(r.data), r.err, len(want))
			}
		}
		// The cache is tiny, so this resumes from checkpoints.
		c, _ := a.Databases[0].Entries[0].Rows()
		got := make([]byte, 100)
		if _, err := c.ReadAt(got, 3<<19); err != nil || !bytes.Equal(got, rows[3<<19:][:100]) {
			t.Errorf("%s: got %q and error %v in the middle", version, got, err)
		}
		_ = a.Close()
	}
}

// build writes an uncompressed custom archive without offsets.
func build(v Version, n numbers, chunkLen int, tables ...[]byte) []byte {
	b := append([]byte(magic), byte(v>>8), byte(v), 0, byte(n.intSize), byte(n.offsetSize), formatCustom)
	ints := func(values ...int) {
		for _, value := range values {
			b = append(b, byte(max(0, min(1, -value))))
			for i := range n.intSize {
				b = append(b, byte(max(value, -value)>>(8*i)))
			}
		}
	}
	since := func(first Version, texts ...string) {
		for _, text := range texts {
			if v >= first {
				ints(len(text))
				b = append(b, text...)
			}
		}
	}
	if v >= withAlgorithm {
		b = append(b, 0)
	} else {
		ints(0)
	}
	ints(0, 0, 0, 1, 0, 127, 0)
	since(0, "db")
	since(withTablespace, "server", "pg_dump")
	ints(len(tables))
	for i := range tables {
		ints(i+1, 1)
		since(withTableOID, "0")
		since(0, "16384", fmt.Sprint("t", i), KindTableData)
		if v >= withSection {
			ints(3)
		}
		since(0, "", "", "COPY t FROM stdin;\n", "s")
		since(withTablespace, "")
		since(withAccessMethod, "")
		if v >= withRelkind {
			ints(0)
		}
		since(0, "owner")
		since(withOIDFlag, "false")
		since(0, "99")
		ints(-1)
		b = append(append(b, offsetUnknown), make([]byte, n.offsetSize)...)
	}
	for i, rows := range tables {
		b = append(b, tableBlock)
		ints(i + 1)
		for chunk := range slices.Chunk(slices.Concat(rows, []byte(copyTrailer)), chunkLen) {
			ints(len(chunk))
			b = append(b, chunk...)
		}
		ints(0)
	}
	return b
}

func TestRefusals(t *testing.T) {
	shop := fixture.Read(t, "shop-gzip.dump")
	patched := func(at int, with ...byte) []byte { return slices.Concat(shop[:at], with, shop[at+len(with):]) }
	nested := shop
	for range MaxWrappers + 1 {
		nested = gzipped(t, nested)
	}
	toc, err := readTOC(file{ReaderAt: bytes.NewReader(shop)})
	if err != nil {
		t.Fatal(err)
	}
	for want, data := range map[string][]byte{
		"the file is empty":                           nil,
		"version 1.17, and only versions 1.7 to 1.16": patched(6, 17),
		"version 1.6, and only":                       patched(6, 6),
		"integers of 0 bytes":                         patched(8, 0),
		"compression method 9":                        patched(11, 9),
		"above the limit of 50000000":                 patched(int(toc.start), 0, 0xff, 0xff, 0xff, 0x7f),
		"above the limit of 268435456":                patched(12+7*5, 0, 0, 0, 0, 0x7f),
		"ends inside its table of contents":           patched(12+7*5, 0, 0, 0, 0, 0x0f),
		"went through a terminal":                     bytes.ReplaceAll(shop, []byte("\n"), []byte("\r\n")),
		"wrapped more than 8 times":                   nested,
		"toc.dat of a directory dump":                 fixture.Read(t, "shop-gzip.dir/toc.dat"),
	} {
		if _, err := openBytes(t, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzOpen(f *testing.F) {
	for _, name := range []string{"shop-gzip.dump", "shop-lz4.dump", "shop-zstd.dump", "shop-piped.dump", "shop.tar", "shop.sql"} {
		f.Add(fixture.Read(f, name))
	}
	f.Add(build(OldestVersion, numbers{4, 4}, 5, []byte("1\t2\n"), nil))
	f.Add(gzipped(f, build(NewestVersion, numbers{8, 8}, 50, []byte("1\t2\n"))))
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := openBytes(t, data)
		if err != nil {
			return
		}
		defer a.Close()
		readings, _ := readAll(a)
		for name, r := range readings {
			// A panic in a decoder would show here, as an error of another kind.
			if r.err != nil && !stream.IsDamage(r.err) || r.err != nil && r.verifyErr == nil {
				t.Errorf("%s: reading gives %v, and verifying %v", name, r.err, r.verifyErr)
			}
		}
		for _, d := range a.Databases {
			for _, e := range d.Entries {
				_, _ = e.Settings(), e.SQL(true)
			}
		}
	})
}

func TestAScanShowsItsProgress(t *testing.T) {
	data := build(NewestVersion, numbers{4, 8}, 100, bytes.Repeat([]byte("a row\n"), 1<<19), []byte("last\n"))
	var a *Archive
	var midway blockcache.Pass
	a, err := openReader(t, readerAtFunc(func(p []byte, off int64) (int, error) {
		if a != nil && off < int64(len(data)/2) {
			if scan, underWay := a.Scanning(); underWay {
				midway = scan
			}
		}
		return bytes.NewReader(data).ReadAt(p, off)
	}), len(data))
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	_, err = a.Databases[0].Entries[1].Rows()
	if _, underWay := a.Scanning(); err != nil || underWay || midway.Done < midway.Total/3 || midway.Done > midway.Total/2 || midway.Done == 0 {
		t.Errorf("midway it was %+v; at the end, under way is %t and the error %v", midway, underWay, err)
	}
}
