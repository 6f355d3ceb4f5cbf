package archive

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"pgarchfs/internal/codec"
	"pgarchfs/internal/source"
	"pgarchfs/internal/stream"
)

const tocName = "toc.dat"

// suffixes are those that any file of a directory dump may have, in the order
// in which pg_restore tries them.
var suffixes = []struct {
	text  string
	codec codec.Codec
}{{"", codec.None}, {".gz", codec.Gzip}, {".lz4", codec.LZ4}, {".zst", codec.Zstd}}

// A memberLayout finds data in files by name, in a folder or a tar archive.
type memberLayout struct {
	archive *Archive
	// find returns the file of that name with the first suffix that exists,
	// and that suffix's codec. Its error matches fs.ErrNotExist if none does.
	find  func(name string) (file, codec.Codec, error)
	stray map[*Entry]bool
}

func (a *Archive) openDirectory(folder source.Folder, name string) error {
	a.closers = append(a.closers, folder)
	src, _, err := openWithSuffix(folder, name)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("the folder is not a dump: it has no " + tocName)
	} else if err != nil {
		return err
	}
	if err := a.openIndex(src); err != nil {
		return err
	}
	return a.openMembers(a.fromSource(src, name), Directory, func(name string) (file, codec.Codec, error) {
		src, suffix, err := openWithSuffix(folder, name)
		if err != nil {
			return file{}, codec.None, err
		}
		f := a.fromSource(src, name+suffixes[suffix].text)
		f.secret = func() ([]byte, error) { return fingerprint(src) }
		return f, suffixes[suffix].codec, nil
	})
}

func openWithSuffix(folder source.Folder, name string) (f source.File, suffix int, err error) {
	for suffix = range suffixes {
		if f, err = folder.Open(name + suffixes[suffix].text); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return f, suffix, err
}

func (a *Archive) openMembers(tocFile file, format Format, find func(string) (file, codec.Codec, error)) error {
	f, err := a.unpacked(tocFile)
	var t *toc
	if err == nil {
		t, err = readTOC(f)
	}
	if err == nil {
		_, err = f.size() // for the checksum, if it was compressed
	}
	if err == nil && t.custom {
		err = errors.New("it is a custom archive, not the table of contents of a directory dump")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", tocFile.name, err)
	}
	a.adopt(t, format, memberLayout{a, find, strayNames(t.entries)})
	return nil
}

// strayNames finds the tables whose file name, which pg_dump makes of the ID,
// has been damaged into that of another table.
func strayNames(entries []*Entry) map[*Entry]bool {
	var odd []*Entry
	ids := map[int]bool{}
	for _, e := range entries {
		if id, ok := idOfFile(e); ok && id != e.ID {
			odd = append(odd, e)
		} else if ok {
			ids[id] = true
		}
	}
	stray := map[*Entry]bool{}
	for _, e := range odd {
		id, _ := idOfFile(e)
		stray[e] = ids[id]
	}
	return stray
}

func idOfFile(e *Entry) (int, bool) {
	if !e.HasRows() {
		return 0, false
	}
	id, err := strconv.Atoi(strings.TrimSuffix(e.data.file, ".dat"))
	return id, err == nil
}

// unpacked undoes any compression by hand of the TOC or of a list.
func (a *Archive) unpacked(f file) (file, error) {
	head, err := f.head(64)
	if c := codec.Detect(head); c != codec.None {
		f.id = "" // it is read once, from start to end
		return a.decompress(f, c), err
	}
	return f, err
}

func (l memberLayout) open(name string) (stored, error) {
	// pg_dump writes no other names, and these could lead anywhere.
	if name == "" || name[0] == '.' || strings.ContainsAny(name, "/\\\x00") {
		return stored{}, stream.Corruptf("%q is not the name of a file in the dump", name)
	}
	f, c, err := l.find(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = stream.Cutf("the file %s is missing", name)
	}
	if err != nil {
		return stored{}, err
	}
	size, err := f.size()
	if errors.Is(err, ErrCut) {
		err = nil // reading will meet it
	}
	return stored{file: f, length: size, exact: true, codec: c}, err
}

func (l memberLayout) rows(e *Entry) (stored, error) {
	if l.stray[e] {
		return stored{}, stream.Corruptf("the table of contents gives it %s, which is another table's file", e.data.file)
	}
	s, err := l.open(e.data.file)
	if s.ending = endingOf(e); err != nil || s.codec == codec.None {
		return s, err
	}
	// Like pg_restore, take a .gz file that is not compressed. The check of
	// the ending keeps a damaged one from passing for that.
	head, err := s.file.head(64)
	if found := codec.Detect(head); found != codec.None || s.codec == codec.Gzip && isText(head) {
		s.codec = found
	}
	return s, err
}

// isText tells rows from a gzip header with a damaged magic number.
func isText(head []byte) bool {
	return len(head) >= len(copyTrailer) && !strings.ContainsAny(string(head), "\x00\x08")
}

func (l memberLayout) object(_ *Entry, oid uint32) (stored, error) {
	s, err := l.open(objectFile(oid))
	if s.length == 0 && s.codec != codec.Gzip {
		s.codec = codec.None // pg_dump writes no lz4 or zstd frame for an empty object
	}
	return s, err
}

func objectFile(oid uint32) string { return fmt.Sprintf("blob_%d.dat", oid) }

// listObjects reads lines of the form "OID blob_OID.dat". The file name in the
// TOC is often false, so the list's own name is derived.
func (l memberLayout) listObjects(e *Entry) (oids []uint32, err error) {
	name := "blobs.toc"
	if l.archive.Version >= withRelkind {
		name = fmt.Sprintf("blobs_%d.toc", e.ID)
	}
	s, err := l.open(name)
	if err != nil {
		return nil, err
	}
	list, err := l.archive.unpacked(s.file)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewReader(io.NewSectionReader(list, 0, 1<<62))
	for {
		line, err := lines.ReadSlice('\n')
		if err == io.EOF && len(line) == 0 {
			return oids, nil
		}
		number, file, _ := strings.Cut(strings.TrimRight(string(line), "\r\n"), " ")
		oid, ok := parseOID(number)
		switch {
		case err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull):
			return oids, err
		case err != nil || !ok || file != objectFile(oid):
			return oids, stream.Cutf("line %d of %s is not valid", len(oids)+1, name)
		}
		oids = append(oids, oid)
	}
}
