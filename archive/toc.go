package archive

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"pgarchfs/internal/charset"
)

// MaxEntries bounds a table of contents. Up to version 1.15 it has an entry
// for each large object, so real ones reach millions.
const MaxEntries = 50_000_000

// States of a custom archive's offset.
const (
	offsetUnknown = 1
	offsetKnown   = 2
	offsetNoData  = 3
)

// A toc is the header and the entries of a binary archive.
type toc struct {
	header
	entries    []*Entry
	start, end int64 // of the entry count and the entries
}

func readTOC(f file) (*toc, error) {
	r := newTOCReader(f, 0, numbers{})
	t := &toc{header: r.header(), start: r.offset}
	t.entries = r.entries(&t.header, false)
	t.end = r.offset
	return t, r.err
}

// entries follows ReadToc in pg_backup_archiver.c. A second copy at the end of
// a file lacks the definitions of statistics.
func (r *tocReader) entries(h *header, secondCopy bool) []*Entry {
	count := r.int()
	if count < 0 || count > MaxEntries {
		r.fail(fmt.Errorf("a count of %d entries is above the limit of %d, or negative", count, MaxEntries))
	}
	var entries []*Entry
	var slab []Entry // the count is not trusted, so memory is taken as entries come
	var dependencies []int
	for len(entries) < count && r.err == nil {
		if len(slab) == 0 {
			slab, dependencies = make([]Entry, min(512, count-len(entries))), nil
		}
		e := &slab[0]
		slab, entries = slab[1:], append(entries, e)
		hasData := r.fields(e, h.version, secondCopy)

		first := len(dependencies)
		for text, more := r.optional(); more; text, more = r.optional() {
			if id, err := strconv.Atoi(text); err == nil && h.version >= withTableOID {
				dependencies = append(dependencies, id)
			}
		}
		e.Dependencies = dependencies[first:len(dependencies):len(dependencies)]
		r.location(e, h, hasData)
	}
	return entries
}

func (r *tocReader) fields(e *Entry, v Version, secondCopy bool) (hasData bool) {
	if e.ID = r.int(); e.ID <= 0 {
		r.fail(fmt.Errorf("an entry has the ID %d", e.ID))
	}
	hasData = r.int() != 0
	if v >= withTableOID {
		r.string()
	}
	r.string() // the object's OID
	e.Name, e.Kind = r.string(), r.string()
	if v >= withSection {
		r.int()
	}
	if !secondCopy || !strings.HasSuffix(e.Kind, "STATISTICS DATA") {
		e.Definition = r.string()
	}
	e.drop, e.Copy, e.Schema = r.string(), r.string(), r.string()
	if v >= withTablespace {
		e.tablespace, e.hasTablespace = r.optional()
	}
	if v >= withAccessMethod {
		e.accessMethod = r.string()
	}
	if v >= withRelkind {
		e.partitioned = r.int() == 'p'
	}
	e.Owner = r.string()
	if v >= withOIDFlag {
		r.string()
	}
	return hasData
}

// location reads where the entry's data is. Any sign of data counts, so that
// one damaged field cannot make a table's rows vanish without an error.
func (r *tocReader) location(e *Entry, h *header, hasData bool) {
	var data entryData
	if h.custom {
		state, offset := r.byte(), littleEndian(r.bytes(h.numbers.offsetSize))
		switch {
		case state < offsetUnknown || state > offsetNoData || offset > math.MaxInt64/2:
			r.fail(fmt.Errorf("entry %d has an offset that is not valid", e.ID))
		case state == offsetKnown:
			data.offset, hasData = int64(offset), true
		}
	} else {
		data.file = r.string()
	}
	if hasData || e.Kind == KindTableData {
		e.data = &entryData{offset: data.offset, file: data.file}
	}
}

// adopt makes a table of contents the archive's.
func (a *Archive) adopt(t *toc, format Format, l layout) {
	d := &Database{
		Name: t.database, ServerVersion: t.serverVersion, DumpVersion: t.dumpVersion,
		Encoding: "SQL_ASCII", Escapes: true, Entries: t.entries, archive: a,
	}
	for _, e := range t.entries {
		e.database = d
		if e.data != nil {
			e.data.layout = l
		}
		switch e.Kind {
		case "ENCODING":
			d.Encoding = settingValue(e.Definition)
		case "STDSTRINGS":
			d.Escapes = settingValue(e.Definition) != "on"
		case "SEARCHPATH":
			d.qualified = true
		}
	}
	d.charset = charset.Lookup(d.Encoding)
	a.Format, a.Version, a.Codec, a.Created = format, t.version, t.codec.String(), t.created
	a.Databases = []*Database{d}
}

// settingValue takes the value out of SET name = 'value';.
func settingValue(statement string) string {
	_, rest, _ := strings.Cut(statement, "'")
	value, _, _ := strings.Cut(rest, "'")
	return value
}
