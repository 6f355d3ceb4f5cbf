package archive

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"pgarchfs/internal/stream"
)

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
	// If another dump was appended to the file, this TOC is that one's.
	if i := slices.IndexFunc(second, func(e *Entry) bool { return e.data != nil }); i < 0 || second[i].data.offset != l.toc.end {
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

// checkEnd finds a file that was cut inside its second TOC, or that goes on
// with another dump.
func (l *customLayout) checkEnd() error {
	l.scanning.Lock()
	defer l.scanning.Unlock()
	if n := len(l.blocks); n > 0 && l.offsetOf(l.blocks[n-1]) == 0 {
		return nil // never asked for, or reported as lost
	}
	end, err := l.endOf(len(l.blocks))
	if stream.IsDamage(err) {
		return nil // the entry reports it
	} else if err != nil {
		return err
	}
	size, _ := l.file.size()
	for _, at := range []int64{end, end + l.secondTOCLen()} {
		if next, _ := l.file.from(at).head(len(magic)); string(next) == magic {
			return errors.New("another dump was appended to this one, as >> does, and only the first is read")
		}
	}
	count, _ := l.file.from(l.toc.start).head(l.toc.numbers.intLen())
	after, err := l.file.from(end).head(len(count))
	if len(after) > 0 && bytes.HasPrefix(count, after) && size-end < l.secondTOCLen() {
		return stream.Cutf("the file is cut short after its data, inside the second copy of its table of contents")
	}
	return err
}
