package archive

import (
	"bufio"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/ulikunitz/xz"

	"pgarchfs/internal/codec"
	"pgarchfs/internal/source"
	"pgarchfs/internal/stream"
)

// MaxWrappers bounds how many compressors and tar files may be nested around a
// dump. Backup scripts reach three; a file that unpacks to itself has no end.
const MaxWrappers = 8

var errStrayTOC = errors.New("this is the toc.dat of a directory dump, whose data is in the files beside it")

func (a *Archive) open(location string) error {
	place, err := source.Open(location)
	if err != nil {
		return err
	}
	a.Name = place.Name
	switch {
	case place.Folder != nil:
		err = a.openDirectory(place.Folder, tocName)
	case place.Pipe != nil:
		defer place.Pipe.Close()
		if place.File, err = a.spool(place.Pipe, a.options.Progress); err == nil {
			err = a.openSource(place.File)
		}
	default:
		a.closers = append(a.closers, place.File)
		if err = a.openSource(place.File); errors.Is(err, errStrayTOC) {
			err = a.openBesideTOC(location)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", a.Name, err)
	}
	return nil
}

func (a *Archive) openBesideTOC(location string) error {
	folder, name, err := source.OpenParent(location)
	if err != nil {
		return err
	}
	a.Wrappers = nil
	return a.openDirectory(folder, name)
}

// openIndex finds the index that belongs to the dump whose main file is f.
func (a *Archive) openIndex(f source.File) (err error) {
	// A web server need not tell the time.
	if a.Size, a.Created = f.Info().Size, cmp.Or(f.Info().ModTime, time.Now()); f.Info().Version != "" {
		a.index, err = a.cache.Index(func() ([]byte, error) { return fingerprint(f) })
	}
	return err
}

func (a *Archive) openSource(src source.File) error {
	if err := a.openIndex(src); err != nil {
		return err
	}
	f := a.fromSource(src, "")
	if report := a.options.Progress; report != nil {
		var opened atomic.Bool
		defer opened.Store(true)
		stored := f.ReaderAt
		f.ReaderAt = readerAtFunc(func(p []byte, off int64) (int, error) {
			if !opened.Load() {
				report(off, src.Info().Size)
			}
			return stored.ReadAt(p, off)
		})
	}
	return a.openFile(f)
}

// openFile opens a file of any format, taking off wrappers one by one.
func (a *Archive) openFile(f file) error {
	if len(a.Wrappers) > MaxWrappers {
		return fmt.Errorf("the file is wrapped more than %d times", MaxWrappers)
	}
	head, err := f.head(headLen)
	if err != nil {
		return err
	}
	noise := noiseBeforeBinary(head)
	f, head = f.from(int64(noise)), head[noise:]
	switch kind := sniff(head); kind {
	case emptyFile:
		_, err := f.size()
		return errors.Join(errors.New("the file is empty"), err)
	case utf16Archive:
		return errUTF16
	case binaryArchive:
		err = a.openCustom(f)
	case tarFile:
		err = a.openTar(f)
	case seekableWrapper:
		err = a.unwrap(f, codec.Detect(head), head)
	case xzFile, bzip2File:
		err = a.unpack(f, kind)
	default:
		return a.openPlain(f, head)
	}
	if err != nil && wentThroughTerminal(head) {
		return errTerminal
	}
	return err
}

// unwrap reads a compressed file in place.
func (a *Archive) unwrap(f file, c codec.Codec, head []byte) error {
	a.Wrappers = append(a.Wrappers, c.String())
	inner := a.decompress(f, c)
	if err := a.openFile(inner); err != nil {
		return err
	}
	// The checksum is at the very end, and covers every entry. Waiting for it
	// now keeps a damaged file from serving wrong rows with no error.
	switch _, err := inner.size(); {
	case errors.Is(err, ErrCut):
		a.noteDamage(fmt.Errorf("the %s file is damaged at its end: %w", c, err))
	case err != nil:
		return err
	default:
		a.checksummed = a.checksummed || c.HasChecksum(head)
	}
	return nil
}

func (a *Archive) decompress(f file, c codec.Codec) file {
	return a.derive(f, c.String(), func(r io.ReaderAt) stream.Stream { return c.Stream(codec.Whole(r)) })
}

// unpack copies out a file whose compression allows no checkpoints.
func (a *Archive) unpack(f file, kind fileKind) (err error) {
	a.Wrappers = append(a.Wrappers, string(kind))
	var r io.Reader = bufio.NewReaderSize(io.NewSectionReader(f, 0, 1<<62), 1<<18)
	if kind == bzip2File {
		r = bzip2.NewReader(r)
	} else if r, err = xz.NewReader(r); err != nil {
		return fmt.Errorf("the %s file is damaged: %w", kind, err)
	}
	unpacked, err := a.spool(r, nil)
	if err != nil {
		return err
	}
	a.checksummed = a.checksummed || a.damage == nil
	inner := a.fromSource(unpacked, "")
	inner.id = f.childID(string(kind))
	return a.openFile(inner)
}

// spool makes a file of a stream. One that ends early is kept, as a cut dump.
func (a *Archive) spool(r io.Reader, progress func(done, total int64)) (source.File, error) {
	if progress != nil {
		r = io.TeeReader(r, &progressWriter{report: progress})
	}
	f, err := source.Spool("the input", r)
	if f != nil {
		a.closers = append(a.closers, f)
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, ErrCut) {
			a.noteDamage(stream.Cutf("%w", err))
			err = nil
		}
	}
	return f, err
}

type progressWriter struct {
	done   int64
	report func(done, total int64)
}

func (w *progressWriter) Write(p []byte) (int, error) {
	w.done += int64(len(p))
	w.report(w.done, -1)
	return len(p), nil
}
