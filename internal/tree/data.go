package tree

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"pgarchfs/archive"
	"pgarchfs/blockcache"
	"pgarchfs/internal/rows"
	"pgarchfs/internal/stream"
)

// Data is the content of a file that is read from the dump: the rows of a
// table, or a large object.
type Data struct {
	// Entry is the TABLE DATA or BLOBS entry that it comes from.
	Entry *archive.Entry
	// Next is the data file that a walk through the tree meets next, or nil.
	Next *Node

	table  *Table
	object *archive.LargeObject
	lost   error // set if it stands for large objects that cannot be listed
	format rows.Format

	mu   sync.Mutex
	file atomic.Pointer[blockcache.File]
}

// Content returns the bytes as the dump holds them.
func (d *Data) Content() (*archive.Content, error) {
	switch {
	case d.lost != nil:
		return nil, d.lost
	case d.object != nil:
		return d.object.Content()
	}
	return d.Entry.Rows()
}

// Open returns the file's bytes. It may have to look for them in the dump.
func (d *Data) Open() (*blockcache.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if f := d.Opened(); f != nil {
		return f, nil
	}
	content, err := d.Content()
	if err != nil {
		return nil, err
	}
	f := content.File
	if d.format != rows.TSV {
		f = content.Derive(d.format.String(), d.converted(content))
	}
	d.file.Store(f)
	return f, nil
}

// Opened returns what Open returned before, or nil. It does not wait.
func (d *Data) Opened() *blockcache.File { return d.file.Load() }

func (d *Data) converted(content *archive.Content) stream.Stream {
	return func(from stream.Checkpoint, w io.Writer, mark func(stream.Checkpoint)) error {
		shape, err := d.table.Shape(d.Entry)
		if err != nil {
			return stream.Cutf("%s: %w", d.Entry, err)
		}
		err = rows.Convert(content.Once(), shape, d.format)(from, w, mark)
		if errors.Is(err, stream.ErrCut) {
			// A bad row may be the first sign of what a checksum will show.
			if _, deeper := content.Summarize(context.Background()); errors.Is(deeper, stream.ErrCorrupt) {
				err = deeper
			}
		}
		if err != nil {
			return fmt.Errorf("%s as %s: %w", d.table, d.format, err)
		}
		return nil
	}
}

// Measures are the sizes of a data file.
type Measures struct {
	Rows        int64 // 0 for a large object
	Bytes       int64 // of the file
	StoredBytes int64 // in the dump
}

// Measure makes all passes over the data that the index does not spare.
func (d *Data) Measure(ctx context.Context) (m Measures, err error) {
	file, err := d.Open()
	if err != nil {
		return m, err
	}
	size, known, err := file.Known()
	if !known {
		var summary blockcache.Summary
		summary, err = file.Summarize(ctx)
		size = summary.Size
	}
	if err != nil {
		return m, err
	}
	content, err := d.Content()
	if m.Bytes = size; err == nil && d.table != nil {
		m.Rows, err = d.countRows(ctx, content)
	}
	if err == nil {
		m.StoredBytes, err = content.StoredSize()
	}
	return m, err
}

func (d *Data) countRows(ctx context.Context, content *archive.Content) (int64, error) {
	if count, known := content.KnownRows(); known {
		return count, nil
	}
	if d.Entry.Copy != "" {
		summary, err := content.Summarize(ctx)
		return summary.Lines, err
	}
	if count, n := binary.Varint(content.Recall("rows")); n > 0 {
		return count, nil
	}
	count, err := d.checkRows(func(w io.Writer) error {
		_, err := content.Copy(ctx, w)
		return err
	})
	if err == nil {
		content.Remember("rows", binary.AppendVarint(nil, count))
	}
	return count, err
}

// Verify reads the data afresh. It returns the number of rows and whether a
// checksum vouches for them, or the damage.
func (d *Data) Verify() (count int64, checksummed bool, err error) {
	content, err := d.Content()
	switch {
	case err != nil:
	case d.table == nil:
		err = content.Verify(io.Discard)
	default:
		count, err = d.checkRows(content.Verify)
	}
	if err == nil {
		checksummed, err = content.HasChecksum()
	}
	return count, checksummed, err
}

func (d *Data) checkRows(read func(io.Writer) error) (int64, error) {
	shape, err := d.table.Shape(d.Entry)
	if err != nil {
		return 0, err
	}
	checker := rows.Check(shape)
	if err = read(checker); err == nil {
		err = checker.Close()
	}
	return checker.Rows(), err
}

// An objectFolder lists large objects on first use, since an old archive has
// to be scanned for them.
type objectFolder struct {
	entries []*archive.Entry
	firstID uint64
	next    *Node // the data file after the folder

	mu     sync.Mutex
	listed atomic.Bool
}

func (f *objectFolder) list(folder *Node) ([]*Node, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listed.Load() {
		return folder.children, nil
	}
	var files []*Node
	for _, e := range f.entries {
		objects, err := e.LargeObjects()
		if err != nil && !stream.IsDamage(err) {
			return nil, err
		}
		for i := range objects {
			o := &objects[i]
			files = append(files, &Node{
				Name: strconv.FormatUint(uint64(o.OID), 10), ID: f.firstID + uint64(o.OID), Data: &Data{Entry: e, object: o},
			})
		}
		if err != nil {
			// A file that cannot be read, so that no copy of the folder passes for whole.
			files = append(files, &Node{
				Name: fmt.Sprint("lost-from-entry-", e.ID), ID: f.firstID + 1<<32 + uint64(e.ID), Data: &Data{Entry: e, lost: err},
			})
		}
	}
	slices.SortStableFunc(files, func(a, b *Node) int { return folder.compare(a.Name, b.Name) })
	files = slices.CompactFunc(files, func(a, b *Node) bool { return a.Name == b.Name })
	next := f.next
	for _, file := range slices.Backward(files) {
		file.Parent, file.Data.Next, next = folder, next, file
	}
	folder.children = files
	f.listed.Store(true)
	return files, nil
}
