package archive

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"pgarchfs/internal/codec"
	"pgarchfs/internal/stream"
)

// Types of block in a custom archive (pg_backup_custom.c):
//
//	Byte 1, Int ID, chunks                     a table
//	Byte 3, Int ID, { Int OID, chunks }, Int 0  large objects
const (
	tableBlock   = 1
	objectsBlock = 3
)

// A customLayout finds the blocks of a custom archive. If the archive has no
// offsets, one scan serves all readers and goes only as far as they need.
type customLayout struct {
	archive *Archive
	file    file
	toc     *toc
	// blocks are the entries with data, in the order of their blocks.
	blocks []*Entry

	// scanning is held through a scan, which mu is not, so that entries that
	// are found already do not wait for it.
	scanning sync.Mutex
	window   *window
	passed   int // how many of blocks the scan has found
	prepared bool

	mu      sync.Mutex // guards each entry's offset too
	offsets []int64    // of all known blocks, in order
	walks   map[*Entry]*objectWalk
}

func (a *Archive) openCustom(f file) error {
	t, err := readTOC(f)
	if err != nil {
		return err
	}
	if !t.custom {
		return errStrayTOC
	}
	l := &customLayout{archive: a, file: f, toc: t, walks: map[*Entry]*objectWalk{}}
	l.window = newWindow(a.scan.through(f))
	ids := map[int]bool{}
	for _, e := range t.entries {
		if e.data == nil {
			continue
		}
		if ids[e.ID] {
			return stream.Corruptf("the table of contents is damaged: two entries have the ID %d", e.ID)
		}
		ids[e.ID], l.blocks = true, append(l.blocks, e)
		if e.data.offset != 0 {
			l.offsets = append(l.offsets, e.data.offset)
		}
	}
	slices.Sort(l.offsets)
	a.adopt(t, Custom, l)
	a.checks = append(a.checks, l.checkEnd)
	return nil
}

func (l *customLayout) blockHeaderLen() int64 { return int64(1 + l.toc.numbers.intLen()) }

func (l *customLayout) rows(e *Entry) (stored, error) {
	start, err := l.locate(e)
	if err != nil {
		return stored{}, err
	}
	s := l.chunksAt(start)
	if e.Copy != "" || s.codec == codec.None {
		s.ending = endingOf(e)
	}
	return s, nil
}

// chunksAt takes the chunks at start to reach to the next known block.
func (l *customLayout) chunksAt(start int64) stored {
	s := stored{file: l.file, start: start, codec: l.toc.codec, framing: &l.toc.numbers}
	size, _ := l.file.size() // known since Open, which reported any error
	l.mu.Lock()
	defer l.mu.Unlock()
	if i, _ := slices.BinarySearch(l.offsets, start); i < len(l.offsets) && l.offsets[i] <= size {
		size, s.exact = l.offsets[i], true
	}
	s.length = max(0, size-start)
	return s
}

// locate returns the offset just after the header of e's block.
func (l *customLayout) locate(e *Entry) (int64, error) {
	offset := l.offsetOf(e)
	if offset == 0 {
		if err := l.scanFor(e); err != nil {
			return 0, err
		}
		offset = l.offsetOf(e)
	}
	return offset + l.blockHeaderLen(), l.checkBlock(newWindow(l.file), offset, e)
}

func (l *customLayout) offsetOf(e *Entry) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return e.data.offset
}

// checkBlock makes sure that e's block starts at offset.
func (l *customLayout) checkBlock(w *window, offset int64, e *Entry) error {
	p, err := w.at(offset, int(l.blockHeaderLen()))
	if err != nil {
		return err
	}
	kind := byte(tableBlock)
	if e.Kind == KindLargeObjects {
		kind = objectsBlock
	}
	if id, ok := l.toc.numbers.int(p[1:]); !ok || id != e.ID || p[0] != kind {
		return stream.Corruptf("the data of entry %d does not start at byte %d, where it should", e.ID, offset)
	}
	return nil
}

// scanFor insists that blocks come in the order of the TOC, as pg_dump writes
// them. Otherwise one flipped bit in an ID would give a table another's rows.
func (l *customLayout) scanFor(wanted *Entry) error {
	l.scanning.Lock()
	defer l.scanning.Unlock()
	if !l.prepared {
		l.prepared = true
		l.recallOffsets()
	}
	defer l.archive.scan.begin()()
	for l.offsetOf(wanted) == 0 {
		e := l.blocks[l.passed]
		offset, err := l.endOf(l.passed)
		if err == nil {
			err = l.checkBlock(l.window, offset, e)
		}
		if err != nil {
			if stream.IsDamage(err) {
				// Scanning again would only cost time for each lost entry.
				l.window = newWindow(readerAtFunc(func([]byte, int64) (int, error) { return 0, err }))
			}
			return fmt.Errorf("looking for its data: %w", err)
		}
		l.found(e, offset)
		l.archive.index.Put(offsetName(e), binary.AppendVarint(nil, offset))
	}
	return nil
}

func (l *customLayout) found(e *Entry, offset int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.data.offset == 0 {
		e.data.offset = offset
		i, _ := slices.BinarySearch(l.offsets, offset)
		l.offsets = slices.Insert(l.offsets, i, offset)
	}
	l.passed++
}

// endOf returns the offset after the first n blocks.
func (l *customLayout) endOf(n int) (int64, error) {
	if n == 0 {
		return l.toc.end, nil
	}
	e := l.blocks[n-1]
	if e.Kind == KindLargeObjects {
		return l.walkOf(e, l.offsetOf(e)+l.blockHeaderLen()).finish()
	}
	return skipChunks(l.window, l.toc.numbers, l.offsetOf(e)+l.blockHeaderLen())
}

func offsetName(e *Entry) string { return fmt.Sprint("offset ", e.ID) }

// recallOffsets takes offsets from the second TOC, or else from the index.
// Blocks are in TOC order, so the scan can go on from the last of them.
func (l *customLayout) recallOffsets() {
	second := l.secondTOC()
	for i, e := range l.toc.entries {
		if e.data == nil {
			continue
		}
		offset, _ := binary.Varint(l.archive.index.Get(offsetName(e)))
		if second != nil {
			offset = second[i].data.offset
		}
		if offset == 0 {
			return
		}
		l.found(e, offset)
	}
}
