package archive

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"pgarchfs/internal/codec"
	"pgarchfs/internal/stream"
)

const tarBlock = 512

// A tarIndex finds the members of a tar file. It walks the headers only as
// far as it is asked to.
type tarIndex struct {
	file file

	mu      sync.Mutex
	next    int64 // of the next header
	members map[string]extent
	ended   bool
	damage  error // what the walk ended with
}

// openTar opens pg_dump's tar format, a directory dump in a tar file, or a tar
// file whose only member is a dump.
func (a *Archive) openTar(f file) error {
	t := &tarIndex{file: f, members: map[string]extent{}}
	a.checks = append(a.checks, t.check)
	if err := t.step(); err != nil {
		return err
	}
	name, format := tocName, Tar
	if _, first := t.members[tocName]; !first {
		var err error
		if name, err = t.findDump(); err != nil {
			return err
		}
		a.Wrappers, format = append(a.Wrappers, "tar"), Directory
	}
	main := t.section(name)
	if !isTOCName(name) {
		return a.openFile(main)
	}
	return a.openMembers(main, format, func(member string) (file, codec.Codec, error) {
		return t.find(path.Join(path.Dir(name), member))
	})
}

func isTOCName(name string) bool {
	for _, suffix := range suffixes {
		if path.Base(name) == tocName+suffix.text {
			return true
		}
	}
	return false
}

// findDump picks the member that stands for the dump in a hand-made tar file.
func (t *tarIndex) findDump() (string, error) {
	if err := t.check(); err != nil && !stream.IsDamage(err) {
		return "", err
	}
	tocs, others := map[string]string{}, []string{}
	for name := range t.members {
		if isTOCName(name) {
			if other := tocs[path.Dir(name)]; other == "" || name < other {
				tocs[path.Dir(name)] = name
			}
		} else if !strings.HasPrefix(path.Base(name), "._") { // macOS adds these
			others = append(others, name)
		}
	}
	for _, name := range tocs {
		if len(tocs) > 1 {
			return "", fmt.Errorf("the tar file holds %d directory dumps; unpack the one you want", len(tocs))
		}
		return name, nil
	}
	if len(others) == 1 {
		return others[0], nil
	}
	return "", errors.Join(fmt.Errorf("the tar file is not a dump: it holds %d files and no %s", len(others), tocName), t.damage)
}

func (t *tarIndex) section(name string) file {
	return t.file.section(name, t.members[name].start, t.members[name].length)
}

func (t *tarIndex) find(name string) (file, codec.Codec, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		for _, suffix := range suffixes {
			if _, ok := t.members[name+suffix.text]; ok {
				return t.section(name + suffix.text), suffix.codec, nil
			}
		}
		switch {
		case t.damage != nil:
			return file{}, codec.None, fmt.Errorf("looking for %s: %w", name, t.damage)
		case t.ended:
			return file{}, codec.None, fs.ErrNotExist
		}
		if err := t.step(); err != nil {
			return file{}, codec.None, err
		}
	}
}

// check walks to the end, and returns any damage on the way.
func (t *tarIndex) check() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for !t.ended {
		if err := t.step(); err != nil {
			return err
		}
	}
	return t.damage
}

// step reads the next member's header. Its error is one of reading.
func (t *tarIndex) step() error {
	var readErr error
	rest := io.NewSectionReader(readerAtFunc(func(p []byte, off int64) (n int, err error) {
		n, readErr = readFull(t.file, p, off)
		return n, readErr
	}), t.next, 1<<62)
	header, err := tar.NewReader(rest).Next()
	switch {
	case isEnd(readErr):
		t.ended, t.damage = true, stream.Cutf("the tar file is cut short, near byte %d", t.next)
	case readErr != nil:
		return readErr
	case err == io.EOF:
		t.ended = true
	case err != nil && !errors.Is(err, tar.ErrInsecurePath), header.Size >= 1<<60:
		t.ended, t.damage = true, stream.Cutf("the tar header at byte %d is not valid", t.next)
	default:
		headerLen, _ := rest.Seek(0, io.SeekCurrent)
		t.add(header, t.next+headerLen)
	}
	return nil
}

func (t *tarIndex) add(header *tar.Header, start int64) {
	name := path.Clean(header.Name)
	_, sparse := header.PAXRecords["GNU.sparse.major"]
	switch {
	case sparse || header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.size"] != "":
		t.ended, t.damage = true, stream.Cutf("%s is a sparse member of the tar file, which has to be unpacked to read it", name)
	case header.Typeflag == tar.TypeReg:
		t.members[name] = extent{start, header.Size}
	case header.Typeflag == tar.TypeLink:
		if target, ok := t.members[path.Clean(header.Linkname)]; ok {
			t.members[name] = target
		}
	}
	t.next = (start + header.Size + tarBlock - 1) / tarBlock * tarBlock
}
