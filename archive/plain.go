package archive

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"slices"
	"strings"

	"pgarchfs/internal/charset"
	"pgarchfs/internal/script"
	"pgarchfs/internal/sqltext"
	"pgarchfs/internal/stream"
)

// openPlain opens SQL text, which has to be scanned once for its entries.
func (a *Archive) openPlain(f file, head []byte) error {
	text, err := script.Sniff(head)
	if err != nil {
		return err
	}
	if text.CRLF || text.UTF16 != script.NotUTF16 {
		f = a.derive(f, "clean", text.Clean)
	} else {
		f = f.from(text.Start)
	}
	s, err := a.scanText(f, script.Options{UTF8: text.UTF16 != script.NotUTF16})
	if err != nil {
		return err
	}
	a.Format, a.Codec, a.Globals = Plain, "none", s.Globals
	if len(a.Wrappers) > 0 {
		a.Codec = a.Wrappers[len(a.Wrappers)-1]
	}
	if s.Cluster {
		a.Format = Cluster
	}
	a.Warnings = append(a.Warnings, s.Warnings...)
	if s.Cut {
		a.damage = errPlainCut
	}
	if a.endUnknown = s.EndUnknown; s.LostLastLine {
		a.checks = append(a.checks, func() error {
			return stream.Cutf(`the file is cut short after its last entry: its \unrestrict is missing`)
		})
	}
	for i := range s.Databases {
		a.Databases = append(a.Databases, a.plainDatabase(f, &s.Databases[i], s.Cut && i == len(s.Databases)-1))
	}
	return nil
}

var errPlainCut = stream.Cutf("the dump ends early")

func (a *Archive) scanText(f file, o script.Options) (s *script.Script, err error) {
	name := f.childID("script")
	if stored := a.index.Get(name); stored != nil && gob.NewDecoder(bytes.NewReader(stored)).Decode(&s) == nil {
		return s, nil
	}
	if s, err = script.Scan(f, o); err != nil {
		return nil, err
	}
	var stored bytes.Buffer
	if name != "" && !s.Cut && gob.NewEncoder(&stored).Encode(s) == nil {
		a.index.Put(name, stored.Bytes())
	}
	return s, nil
}

// A plainLayout serves the extents that the scan found.
type plainLayout struct {
	file file
	// parts has more than one element for a table whose rows were split by hand,
	// and none for one whose rows were lost.
	parts   map[*Entry][]*script.Entry
	objects map[uint32]*script.LargeObject
}

func (a *Archive) plainDatabase(f file, source *script.Database, cut bool) *Database {
	d := &Database{
		Name: source.Name, ServerVersion: source.ServerVersion, DumpVersion: source.DumpVersion,
		Encoding: cmp.Or(source.Encoding, "UTF8"), Escapes: source.Escapes, archive: a, cut: cut,
	}
	d.charset = charset.Lookup(d.Encoding)
	l := plainLayout{f, map[*Entry][]*script.Entry{}, map[uint32]*script.LargeObject{}}
	add := func(e *Entry) *Entry {
		e.ID, e.database = len(d.Entries)+1, d
		d.Entries = append(d.Entries, e)
		return e
	}
	type rowsKey struct{ schema, name, copy string }
	rows := map[rowsKey]*Entry{}
	for i := range source.Entries {
		s := &source.Entries[i]
		key := rowsKey{s.Schema, s.Name, s.Copy}
		e := rows[key]
		if e == nil || s.Kind != KindTableData {
			e = add(plainEntry(s))
		}
		if s.HasData {
			e.data, l.parts[e] = &entryData{layout: l}, append(l.parts[e], s)
		}
		if s.Kind == KindTableData {
			rows[key] = e
		}
		for n := range s.Objects {
			l.objects[s.Objects[n].OID] = &s.Objects[n]
		}
		d.ownersBySession = d.ownersBySession || s.Kind == KindStatements && strings.Contains(s.Definition, "SET SESSION AUTHORIZATION '")
		d.qualified = d.qualified || s.Kind == "SEARCHPATH"
	}
	if cut {
		inserts := slices.ContainsFunc(d.Entries, func(e *Entry) bool { return e.HasRows() && e.Copy == "" })
		for _, table := range tablesLeftWithoutRows(d.Entries) {
			lost := add(&Entry{Kind: KindTableData, Schema: table.Schema, Name: table.Name, data: &entryData{layout: l}})
			if !inserts {
				lost.Copy = "COPY " + sqltext.Qualify(table.Schema, table.Name) + " FROM stdin;\n"
			}
		}
	}
	return d
}

func plainEntry(s *script.Entry) *Entry {
	e := &Entry{
		Kind: s.Kind, Schema: s.Schema, Owner: s.Owner, Name: s.Name, Definition: s.Definition, Copy: s.Copy,
		ownership: s.Ownership, tablespace: s.Tablespace, hasTablespace: s.HasTablespace,
		accessMethod: s.AccessMethod, partitioned: s.Partitioned,
	}
	if s.SearchPath != "" {
		e.searchPath = s.SearchPath + "\n"
	}
	return e
}

// tablesLeftWithoutRows returns the tables whose rows a cut has probably taken.
// They get data that cannot be read, so that they do not pass for having none.
func tablesLeftWithoutRows(entries []*Entry) (lost []*Entry) {
	hasRows := map[[2]string]bool{}
	for _, e := range entries {
		switch {
		case e.Kind == "CONSTRAINT" || e.Kind == "INDEX" || e.Kind == "FK CONSTRAINT":
			return nil // these come after all rows
		case e.HasRows():
			hasRows[[2]string{e.Schema, e.Name}] = true
		}
	}
	for _, e := range entries {
		if e.Kind == "TABLE" && !hasRows[[2]string{e.Schema, e.Name}] && !strings.Contains(e.Definition, "\nPARTITION BY ") {
			lost = append(lost, e)
		}
	}
	return lost
}

func (l plainLayout) rows(e *Entry) (stored, error) {
	s := stored{exact: true}
	var sections []file
	damage := errPlainCut
	for _, part := range l.parts[e] {
		if part.Unreadable != "" {
			return stored{}, stream.Cutf("%s", part.Unreadable)
		}
		if damage = nil; part.Cut {
			damage = stream.Cutf("the dump ends at byte %d, before the end of these rows", part.Data.End())
		}
		sections = append(sections, l.file.section("", part.Data.Offset, part.Data.Length))
		s.length, s.rows = s.length+part.Data.Length, s.rows+part.Rows
	}
	if len(sections) == 0 {
		return stored{}, damage
	}
	if s.file, s.counted = join(sections), damage == nil; damage != nil {
		s.file = s.file.cutAfter(damage)
	}
	return s, nil
}

// join makes one file of sections of another.
func join(sections []file) file {
	if len(sections) == 1 {
		return sections[0]
	}
	ends := make([]int64, len(sections))
	var total int64
	for i, section := range sections {
		size, _ := section.size() // the scan has read all of it
		total += size
		ends[i] = total
	}
	read := func(p []byte, off int64) (n int, err error) {
		for i, _ := slices.BinarySearch(ends, off+1); i < len(ends) && n < len(p); i++ {
			start := int64(0)
			if i > 0 {
				start = ends[i-1]
			}
			got, err := sections[i].ReadAt(p[n:], off+int64(n)-start)
			if n += got; err != nil && !errors.Is(err, io.EOF) {
				return n, err
			}
		}
		if n < len(p) {
			return n, io.EOF
		}
		return n, nil
	}
	return file{ReaderAt: readerAtFunc(read), size: knownSize(total), id: sections[0].childID("joined")}
}

func (l plainLayout) listObjects(e *Entry) (oids []uint32, err error) {
	for _, o := range l.parts[e][0].Objects {
		oids = append(oids, o.OID)
	}
	if l.parts[e][0].Cut {
		err = errPlainCut
	}
	return oids, err
}

func (l plainLayout) object(e *Entry, oid uint32) (stored, error) {
	o, ok := l.objects[oid]
	if !ok {
		return stored{}, errObjectLost(oid)
	}
	text := l.file.section("", o.Text.Offset, o.Text.Length)
	decode := script.ObjectBytes(io.NewSectionReader(text, 0, o.Text.Length), e.database.charset.Dialect(e.database.Escapes))
	return stored{file: text, length: o.Text.Length, decode: func(from stream.Checkpoint, w io.Writer, mark func(stream.Checkpoint)) error {
		err := decode(from, w, mark)
		if err == nil && o.Cut {
			return errPlainCut
		}
		return err
	}}, nil
}
