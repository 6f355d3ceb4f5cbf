package integration

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// This file writes version 1.16 archives of any size without a server.
// TestSyntheticDumpsAreReadByPgRestore keeps it honest.

// syntheticCodecs is in the order of the header's algorithm byte.
var syntheticCodecs = []string{"none", "gzip", "lz4", "zstd"}

// syntheticCreated is the time in every synthetic header.
var syntheticCreated = time.Date(2024, time.March, 9, 4, 5, 6, 0, time.Local)

// syntheticPhrase is in every generated row but the last.
const syntheticPhrase = "confidential"

// syntheticRows returns exactly size bytes of COPY text with three columns.
// No two rows are alike, so that bytes from a wrong offset cannot pass.
func syntheticRows(seed uint64, size int) []byte {
	if size == 0 {
		return nil
	}
	const longestRow = 200
	words := []string{"paid", "shipped", "returned", "new", "held at customs", "lost", "café"}
	random := rand.New(rand.NewPCG(seed, 0))
	rows := make([]byte, 0, size)
	for id := int64(1); size-len(rows) > longestRow; id++ {
		// Rows change their look now and then, or else the zstd encoder would keep
		// its first tables, which leaves no place for a checkpoint.
		look := len(rows) >> 18 % 2
		rows = append(strconv.AppendInt(rows, id, 10), '\t')
		rows = append(strconv.AppendUint(rows, random.Uint64()>>(32*look), 36-26*look), "\t"+syntheticPhrase...)
		for range random.IntN(3 + 6*look) {
			rows = append(append(rows, ' '), words[random.IntN(len(words))]...)
		}
		rows = append(rows, '\n')
	}
	rows = append(rows, "0\tlast\t"...)
	return append(append(rows, bytes.Repeat([]byte("x"), size-len(rows)-1)...), '\n')
}

// A syntheticTable is a table of the schema public.
type syntheticTable struct {
	name string
	rows []byte
}

// in returns the path of the table's rows below a mountpoint.
func (table syntheticTable) in(mountpoint string) string {
	return filepath.Join(mountpoint, "public", "tables", table.name, "data.tsv")
}

// The tables of largeDump, in their order.
var (
	firstTable = syntheticTable{"first", syntheticRows(1, 3000)}
	largeTable = sync.OnceValue(func() syntheticTable { return syntheticTable{"large", syntheticRows(2, 20<<20+1234)} })
	lastTable  = syntheticTable{"last", syntheticRows(3, 5000)}

	largeDumps = map[string]*syntheticDump{}
	largeMutex sync.Mutex
)

// largeDump returns a shared dump of firstTable, largeTable and lastTable.
func largeDump(codec string) *syntheticDump {
	largeMutex.Lock()
	defer largeMutex.Unlock()
	if largeDumps[codec] == nil {
		largeDumps[codec] = synthesize(codec, firstTable, largeTable(), lastTable)
	}
	return largeDumps[codec]
}

// A syntheticDump can be written in each archive format.
type syntheticDump struct {
	codec   string
	entries []syntheticEntry // an entry's ID is its index plus 1
}

type syntheticEntry struct {
	kind, schema, name, definition, copy string
	dependency                           int
	file                                 string        // empty unless it has data
	content                              []byte        // before compression
	block                                func() []byte // what follows the type and the ID in a custom archive
}

func synthesize(codec string, tables ...syntheticTable) *syntheticDump {
	d := &syntheticDump{codec: codec, entries: []syntheticEntry{
		{kind: "ENCODING", name: "ENCODING", definition: "SET client_encoding = 'UTF8';\n"},
		{kind: "STDSTRINGS", name: "STDSTRINGS", definition: "SET standard_conforming_strings = 'on';\n"},
		{kind: "SEARCHPATH", name: "SEARCHPATH", definition: "SELECT pg_catalog.set_config('search_path', '', false);\n"},
	}}
	firstID := len(d.entries) + 1
	for _, table := range tables {
		d.entries = append(d.entries, syntheticEntry{
			kind: "TABLE", schema: "public", name: table.name,
			definition: "CREATE TABLE public." + table.name + " (\n    id integer,\n    code text,\n    note text\n);\n",
		})
	}
	for i, table := range tables {
		content := slices.Concat(table.rows, []byte("\\.\n\n\n"))
		d.entries = append(d.entries, syntheticEntry{
			kind: "TABLE DATA", schema: "public", name: table.name, dependency: firstID + i,
			copy: "COPY public." + table.name + " (id, code, note) FROM stdin;\n",
			file: fmt.Sprintf("%d.dat", len(d.entries)+1), content: content,
			block: sync.OnceValue(func() []byte { return d.appendStream(nil, content) }),
		})
	}
	return d
}

// addLargeObjects adds objects in groups, as pg_dump does. Only custom writes them.
func (d *syntheticDump) addLargeObjects(oids []int, content func(oid int) []byte) {
	for group := range slices.Chunk(oids, 1000) {
		var list, block []byte
		for _, oid := range group {
			list = fmt.Appendln(list, oid)
			block = d.appendStream(appendArchiveInt(block, oid), content(oid))
		}
		name := fmt.Sprintf("%d..%d", group[0], group[len(group)-1])
		d.entries = append(d.entries,
			syntheticEntry{kind: "BLOB METADATA", name: name, definition: string(list)},
			syntheticEntry{kind: "BLOBS", name: name, dependency: len(d.entries) + 1,
				block: func() []byte { return appendArchiveInt(block, 0) }})
	}
}

// data returns a table's TABLE DATA entry.
func (d *syntheticDump) data(table syntheticTable) *syntheticEntry {
	return &d.entries[slices.IndexFunc(d.entries, func(e syntheticEntry) bool { return e.name == table.name && e.copy != "" })]
}

// custom returns a custom archive. Without offsets it is what a pipe gets.
func (d *syntheticDump) custom(withOffsets bool) []byte {
	const formatCustom, unknown, known, noData = 1, 1, 2, 3
	toc := func(offsets []int) []byte {
		return d.toc(formatCustom, func(p []byte, i int) []byte {
			state, offset := byte(known), offsets[i]
			if d.entries[i].block == nil {
				state = noData
			} else if !withOffsets {
				state, offset = unknown, 0
			}
			return binary.LittleEndian.AppendUint64(append(p, state), uint64(offset))
		})
	}
	offsets := make([]int, len(d.entries))
	archive := toc(offsets)
	for i, e := range d.entries {
		if e.block == nil {
			continue
		}
		blockType := byte(1)
		if e.kind == "BLOBS" {
			blockType = 3
		}
		offsets[i] = len(archive)
		archive = append(appendArchiveInt(append(archive, blockType), i+1), e.block()...)
	}
	copy(archive, toc(offsets))
	return archive
}

// file writes the custom archive, with offsets, and returns its path.
func (d *syntheticDump) file(t testing.TB) string {
	t.Helper()
	return writeFile(t, "synthetic.dump", d.custom(true))
}

// directoryTOC returns the toc.dat of a directory or tar archive.
func (d *syntheticDump) directoryTOC() []byte {
	const formatTar = 3
	return d.toc(formatTar, func(p []byte, i int) []byte { return appendArchiveStrings(p, d.entries[i].file) })
}

// directory writes a directory dump and returns its path.
func (d *syntheticDump) directory(t testing.TB) string {
	t.Helper()
	dir := filepath.Dir(writeFile(t, "toc.dat", d.directoryTOC()))
	for _, e := range d.entries {
		if e.file != "" {
			mustSucceed(t, os.WriteFile(d.pathIn(dir, &e), compressWith(d.codec, e.content), 0o600))
		}
	}
	return dir
}

// pathIn returns where a directory dump has an entry's data.
func (d *syntheticDump) pathIn(dir string, e *syntheticEntry) string {
	return filepath.Join(dir, e.file+map[string]string{"gzip": ".gz", "lz4": ".lz4", "zstd": ".zst"}[d.codec])
}

// tar returns a tar archive. The codec must be none.
func (d *syntheticDump) tar(t testing.TB) []byte {
	t.Helper()
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, e := range slices.Concat([]syntheticEntry{{file: "toc.dat", content: d.directoryTOC()}}, d.entries) {
		if e.file != "" {
			mustSucceed(t, w.WriteHeader(&tar.Header{Name: e.file, Size: int64(len(e.content)), Mode: 0o600}))
			_, err := w.Write(e.content)
			mustSucceed(t, err)
		}
	}
	mustSucceed(t, w.Close())
	return archive.Bytes()
}

// header returns all that comes before the count of entries.
func (d *syntheticDump) header(format byte) []byte {
	p := append([]byte("PGDMP"), 1, 16, 0, 4, 8, format, byte(slices.Index(syntheticCodecs, d.codec)))
	c := syntheticCreated
	for _, n := range []int{c.Second(), c.Minute(), c.Hour(), c.Day(), int(c.Month()) - 1, c.Year() - 1900, 0} {
		p = appendArchiveInt(p, n)
	}
	return appendArchiveStrings(p, "synthetic", "18.0", "18.0")
}

func (d *syntheticDump) toc(format byte, appendLocation func(p []byte, i int) []byte) []byte {
	const null, preData, data = -1, 2, 3
	p := appendArchiveInt(d.header(format), len(d.entries))
	for i, e := range d.entries {
		hasData, section := 0, preData
		if e.block != nil {
			hasData, section = 1, data
		}
		p = appendArchiveInt(appendArchiveInt(p, i+1), hasData)
		p = appendArchiveInt(appendArchiveStrings(p, "0", "0", e.name, e.kind), section)
		p = appendArchiveStrings(p, e.definition, "", e.copy, e.schema)
		p = appendArchiveInt(appendArchiveInt(appendArchiveInt(p, null), null), 0) // tablespace, access method, relkind
		p = appendArchiveStrings(p, "postgres", "false")
		if e.dependency != 0 {
			p = appendArchiveStrings(p, strconv.Itoa(e.dependency))
		}
		p = appendLocation(appendArchiveInt(p, null), i)
	}
	return p
}

// appendStream compresses content and cuts it into chunks like pg_dump's.
func (d *syntheticDump) appendStream(p, content []byte) []byte {
	chunks := bytes.Lines(content)
	switch d.codec {
	case "gzip":
		chunks = slices.Chunk(compressWith("zlib", content), 4096)
	case "lz4", "zstd":
		chunks = slices.Chunk(compressWith(d.codec, content), 64<<10)
	}
	for chunk := range chunks {
		p = append(appendArchiveInt(p, len(chunk)), chunk...)
	}
	return appendArchiveInt(p, 0)
}

func appendArchiveInt(p []byte, n int) []byte {
	sign := byte(0)
	if n < 0 {
		sign, n = 1, -n
	}
	return binary.LittleEndian.AppendUint32(append(p, sign), uint32(n))
}

func appendArchiveStrings(p []byte, texts ...string) []byte {
	for _, text := range texts {
		p = append(appendArchiveInt(p, len(text)), text...)
	}
	return p
}

// compressWith takes zlib or one of syntheticCodecs. As with pg_dump, lz4 and
// zstd get no checksum.
func compressWith(codec string, content []byte) []byte {
	var packed bytes.Buffer
	var w io.WriteCloser
	var err error
	switch codec {
	case "none":
		return content
	case "gzip":
		w = gzip.NewWriter(&packed)
	case "zlib":
		w = zlib.NewWriter(&packed)
	case "lz4":
		frame := lz4.NewWriter(&packed)
		w, err = frame, frame.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false))
	case "zstd":
		// The window of level 1, since checkpoints are several windows apart.
		w, err = zstd.NewWriter(&packed, zstd.WithEncoderCRC(false), zstd.WithWindowSize(512<<10), zstd.WithEncoderConcurrency(1))
	}
	if err == nil {
		_, err = w.Write(content)
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		panic(err) // only a wrong option can fail in memory
	}
	return packed.Bytes()
}

func mustSucceed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
