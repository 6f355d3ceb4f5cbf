// Package tree lays a dump out as folders and files, for the mount and for
// every command. docs/tree.md describes the layout. It knows nothing of FUSE.
package tree

import (
	"context"
	"io"
	"iter"
	"slices"
	"strings"

	"pgarchfs/archive"
)

// A Node is a folder or a file. Its methods may be called in parallel.
type Node struct {
	Name   string
	Parent *Node
	// ID is 1 for the root. It is the same each time a dump is opened, and
	// rises in the order of a walk through each folder.
	ID uint64
	// Table is set on a table's folder and on its data file.
	Table *Table
	// Data is set on a file of rows or a large object. Other files have Text.
	Data *Data

	children []*Node        // sorted by name
	objects  *objectFolder  // set if children are listed on first use
	entry    *archive.Entry // whose definition this is
	database *Database      // of entry
	text     func() string  // for the files that sum up the dump
}

// IsDir reports whether n is a folder.
func (n *Node) IsDir() bool { return n.Data == nil && n.entry == nil && n.text == nil }

// Text returns the content of a file that has no Data.
func (n *Node) Text() string {
	if n.entry != nil {
		return n.database.definition(n.entry)
	}
	return n.text()
}

// Copy writes a file's content to w, for a caller that will not read it again.
func (n *Node) Copy(ctx context.Context, w io.Writer) error {
	if n.Data == nil {
		_, err := io.WriteString(w, n.Text())
		return err
	}
	f, err := n.Data.Open()
	if err == nil {
		err = f.CopyOnce(ctx, w)
	}
	return err
}

// Children returns what is in a folder, sorted by name. Only a folder of large
// objects may have to wait, or fail.
func (n *Node) Children() ([]*Node, error) {
	if n.objects != nil {
		return n.objects.list(n)
	}
	return n.children, nil
}

// MayWait reports whether Children may have to read the dump.
func (n *Node) MayWait() bool { return n.objects != nil && !n.objects.listed.Load() }

// Child returns the child of that name, or nil.
func (n *Node) Child(name string) (*Node, error) {
	children, err := n.Children()
	i, found := slices.BinarySearchFunc(children, name, func(c *Node, name string) int { return n.compare(c.Name, name) })
	if !found {
		return nil, err
	}
	return children[i], nil
}

// compare orders names, those of large objects as numbers.
func (n *Node) compare(a, b string) int {
	if n.objects != nil && len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

// Path returns the path from the root, which is empty for the root itself.
func (n *Node) Path() string { return string(n.AppendPath(make([]byte, 0, 96))) }

// AppendPath appends Path to b.
func (n *Node) AppendPath(b []byte) []byte {
	switch {
	case n.Parent == nil:
		return b
	case n.Parent.Parent != nil:
		b = append(n.Parent.AppendPath(b), '/')
	}
	return append(b, n.Name...)
}

// Files yields the files at or below n, in order. A folder that cannot be
// listed yields its error.
func (n *Node) Files() iter.Seq2[*Node, error] {
	return func(yield func(*Node, error) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node, error) bool) bool {
	if !n.IsDir() {
		return yield(n, nil)
	}
	children, err := n.Children()
	if err != nil {
		return yield(n, err)
	}
	for _, child := range children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}
