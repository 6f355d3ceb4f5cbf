package archive

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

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

	// scanning is held through a scan, which mu is not, so that entries that
	// are found already do not wait for it.
	scanning sync.Mutex
	window   *window
	last     *Entry // whose block is the last that was found
	prepared bool

	mu      sync.Mutex // guards each entry's offset too
	byID    map[int]*Entry
	offsets []int64 // of all known blocks, in order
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
	l := &customLayout{archive: a, file: f, toc: t, window: newWindow(f), byID: map[int]*Entry{}, walks: map[*Entry]*objectWalk{}}
	for _, e := range t.entries {
		if e.data == nil {
			continue
		}
		if l.byID[e.ID] != nil {
			return stream.Corruptf("the table of contents is damaged: two entries have the ID %d", e.ID)
		}
		if l.byID[e.ID] = e; e.data.offset != 0 {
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
	if e.Copy != "" {
		s.ending = copyEnding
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
	found, err := l.blockAt(&window{r: l.file}, offset)
	if err == nil && found != e {
		err = stream.Corruptf("byte %d should start its data, but starts that of entry %d", offset, found.ID)
	}
	return offset + l.blockHeaderLen(), err
}

func (l *customLayout) offsetOf(e *Entry) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return e.data.offset
}

// blockAt returns the entry whose block starts at offset.
func (l *customLayout) blockAt(w *window, offset int64) (*Entry, error) {
	p, err := w.at(offset, int(l.blockHeaderLen()))
	if err != nil {
		return nil, err
	}
	id, ok := l.toc.numbers.int(p[1:])
	e, want := l.byID[id], byte(tableBlock)
	if e != nil && e.Kind == KindLargeObjects {
		want = objectsBlock
	}
	if !ok || e == nil || p[0] != want {
		return nil, stream.Corruptf("no data block starts at byte %d", offset)
	}
	return e, nil
}

func (l *customLayout) scanFor(wanted *Entry) error {
	l.scanning.Lock()
	defer l.scanning.Unlock()
	if !l.prepared {
		l.prepared = true
		l.recallOffsets()
	}
	for l.offsetOf(wanted) == 0 {
		offset, err := l.endOf(l.last)
		var e *Entry
		if err == nil {
			e, err = l.blockAt(l.window, offset)
		}
		if err != nil {
			if stream.IsDamage(err) {
				// Scanning again would only cost time for each lost entry.
				l.window = newWindow(failing{err})
			}
			return fmt.Errorf("looking for its data: %w", err)
		}
		l.found(e, offset)
		l.archive.index.Put(offsetName(e), binary.AppendVarint(nil, offset))
	}
	return nil
}

type failing struct{ err error }

func (f failing) ReadAt([]byte, int64) (int, error) { return 0, f.err }

func (l *customLayout) found(e *Entry, offset int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.data.offset == 0 {
		e.data.offset = offset
		i, _ := slices.BinarySearch(l.offsets, offset)
		l.offsets = slices.Insert(l.offsets, i, offset)
	}
	l.last = e
}

// endOf returns the offset after e's block, or after the TOC if e is nil.
func (l *customLayout) endOf(e *Entry) (int64, error) {
	switch {
	case e == nil:
		return l.toc.end, nil
	case e.Kind == KindLargeObjects:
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

// secondTOC returns the entries with offsets that pg_dump appends when its
// output is redirected and it means to rewrite the first ones, or nil.
func (l *customLayout) secondTOC() []*Entry {
	size, _ := l.file.size()
	start := size - l.secondTOCLen()
	if start < l.toc.end {
		return nil
	}
	r := newTOCReader(l.file, start, l.toc.numbers)
	second := r.entries(&l.toc.header, true)
	same := func(a, b *Entry) bool {
		return a.ID == b.ID && a.Kind == b.Kind && a.Name == b.Name && (a.data == nil) == (b.data == nil)
	}
	if r.err != nil || r.offset != size || !slices.EqualFunc(l.toc.entries, second, same) {
		return nil
	}
	return second
}

func (l *customLayout) secondTOCLen() int64 {
	length := l.toc.end - l.toc.start
	for _, e := range l.toc.entries {
		if strings.HasSuffix(e.Kind, "STATISTICS DATA") {
			length -= int64(l.toc.numbers.intLen() + len(e.Definition))
		}
	}
	return length
}

// checkEnd finds a file that was cut inside its second TOC.
func (l *customLayout) checkEnd() error {
	l.scanning.Lock()
	defer l.scanning.Unlock()
	var last *Entry
	for _, e := range l.byID {
		if l.offsetOf(e) == 0 {
			return nil // never asked for, or reported as lost
		}
		if last == nil || l.offsetOf(e) > l.offsetOf(last) {
			last = e
		}
	}
	end, err := l.endOf(last)
	if stream.IsDamage(err) {
		return nil // the entry reports it
	} else if err != nil {
		return err
	}
	size, _ := l.file.size()
	count, _ := l.file.from(l.toc.start).head(l.toc.numbers.intLen())
	after, err := l.file.from(end).head(len(count))
	if len(after) > 0 && bytes.HasPrefix(count, after) && size-end < l.secondTOCLen() {
		return stream.Cutf("the file is cut short after its data, inside the second copy of its table of contents")
	}
	return err
}
