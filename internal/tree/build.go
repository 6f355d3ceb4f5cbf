package tree

import (
	"slices"
	"strings"
	"sync"

	"pgarchfs/archive"
	"pgarchfs/internal/charset"
	"pgarchfs/internal/restore"
	"pgarchfs/internal/rows"
	"pgarchfs/internal/tables"
)

// The names at the top of a database's tree that are not schemas.
const (
	dumpFolder     = "_dump"
	databaseFolder = "_database"
	objectsFolder  = "_large_objects"
	globalsFile    = "_globals.sql"
)

// A Tree is a dump as folders and files.
type Tree struct {
	Archive   *archive.Archive
	Root      *Node
	Databases []*Database
	// Tables are in the order of their paths.
	Tables []*Table
	// Nodes counts the folders and files, without the large objects.
	Nodes uint64
}

// A Database is the part of a tree that one database has.
type Database struct {
	*tables.Set
	Root *Node

	archive  *archive.Archive
	preamble string
	nodes    []*Node // by the index of the entry
}

// A Table is a table's folder.
type Table struct {
	*tables.Table
	Database *Database
	Folder   *Node
	// Files are its data files: one, or none if the dump has no rows for it.
	Files []*Node
}

// New lays out a dump, with rows in the given format. It reads no data.
func New(a *archive.Archive, format rows.Format) *Tree {
	t := &Tree{Archive: a, Root: &Node{}}
	b := &builder{tree: t, format: format, folders: map[folderKey]*Node{}, rawNames: map[*Node]string{}}
	if a.Format == archive.Cluster {
		t.Root.add(&Node{Name: globalsFile, text: sync.OnceValue(func() string { return restore.Globals(a) })})
	}
	for _, d := range a.Databases {
		root := t.Root
		if a.Format == archive.Cluster {
			root = b.folder(t.Root, d.Name, charset.Lookup(d.Encoding), globalsFile)
		}
		t.Databases = append(t.Databases, b.addDatabase(root, d))
	}
	b.finish(t.Root)
	return t
}

type builder struct {
	tree     *Tree
	format   rows.Format
	folders  map[folderKey]*Node
	rawNames map[*Node]string // of the folders whose names are not as in the dump
	kinds    map[string]string

	lastData    *Node
	lastObjects *objectFolder
}

type folderKey struct {
	parent *Node
	name   string
}

func (n *Node) add(child *Node) *Node {
	child.Parent, n.children = n, append(n.children, child)
	return child
}

// folder returns the folder for a name from the dump, and makes it if need be.
func (b *builder) folder(parent *Node, raw string, cs *charset.Charset, reserved ...string) *Node {
	key := folderKey{parent, raw}
	if b.folders[key] == nil {
		b.folders[key] = b.newFolder(parent, raw, cs, reserved...)
	}
	return b.folders[key]
}

func (b *builder) newFolder(parent *Node, raw string, cs *charset.Charset, reserved ...string) *Node {
	n := parent.add(&Node{Name: escapeName(raw, cs, slices.Contains(reserved, raw))})
	if n.Name != raw {
		b.rawNames[n] = raw
	}
	return n
}

// kindFolder needs no map, as a folder has few kinds.
func (b *builder) kindFolder(parent *Node, kind string) *Node {
	name, ok := b.kinds[kind]
	if !ok {
		if b.kinds == nil {
			b.kinds = map[string]string{}
		}
		name = escapeName(kindFolderName(kind), nil, false)
		b.kinds[kind] = name
	}
	const few = 64
	for _, child := range parent.children[:min(few, len(parent.children))] {
		if child.Name == name {
			return child
		}
	}
	if len(parent.children) >= few {
		return b.folder(parent, kindFolderName(kind), nil)
	}
	return parent.add(&Node{Name: name})
}

func (b *builder) addDatabase(root *Node, source *archive.Database) *Database {
	d := &Database{
		Set: tables.Of(source), Root: root,
		archive: b.tree.Archive, preamble: source.Preamble(), nodes: make([]*Node, len(source.Entries)),
	}
	summaries := root.add(&Node{Name: dumpFolder})
	summaries.add(&Node{Name: "info.json", text: sync.OnceValue(d.info)})
	summaries.add(&Node{Name: "toc.tsv", text: sync.OnceValue(d.toc)})
	schemaFile := summaries.add(&Node{Name: "schema.sql", text: sync.OnceValue(d.schema)})

	schemaless := sync.OnceValue(func() *Node { return root.add(&Node{Name: databaseFolder}) })
	objects := sync.OnceValue(func() *Node { return root.add(&Node{Name: objectsFolder, objects: &objectFolder{}}) })
	schemaFolder := func(schema string) *Node {
		if schema == "" {
			return schemaless()
		}
		return b.folder(root, schema, d.Charset, dumpFolder, databaseFolder, objectsFolder)
	}
	folders := make(map[*tables.Table]*Table, len(d.Tables))
	for _, source := range d.Tables {
		folder := b.newFolder(b.kindFolder(schemaFolder(source.Schema), "TABLE"), source.Name.Name, d.Charset)
		folder.Table = &Table{Table: source, Database: d, Folder: folder}
		folders[source] = folder.Table
	}

	for i, e := range source.Entries {
		switch owner, sequence := d.Owner(e); {
		case e.Kind == archive.KindStatements:
			d.nodes[i] = schemaFile
		case e.Kind == archive.KindLargeObjects:
			d.nodes[i] = objects()
			objects().objects.entries = append(objects().objects.entries, e)
		case owner != nil && !sequence:
			d.nodes[i] = b.addToTable(folders[owner], e)
		default:
			d.nodes[i] = b.kindFolder(schemaFolder(e.Schema), e.Kind).add(d.definitionNode(e, e.Name))
		}
	}
	return d
}

func (d *Database) definitionNode(e *archive.Entry, name string) *Node {
	return &Node{Name: escapeName(name, d.Charset, false) + ".sql", entry: e, database: d}
}

func (b *builder) addToTable(t *Table, e *archive.Entry) *Node {
	switch {
	case e.Kind == "TABLE":
		return t.Folder.add(&Node{Name: "table.sql", entry: e, database: t.Database})
	case e.HasRows():
		name := "data." + b.format.String()
		if e.Copy == "" && b.format == rows.TSV {
			name = "data.sql"
		}
		file := t.Folder.add(&Node{Name: name, Table: t, Data: &Data{Entry: e, table: t, format: b.format}})
		t.Files = append(t.Files, file)
		return file
	}
	return b.kindFolder(t.Folder, e.Kind).add(t.Database.definitionNode(e, t.LocalName(e)))
}

// finish settles the names below n, and numbers and links the nodes in order.
func (b *builder) finish(n *Node) {
	t := b.tree
	t.Nodes++
	n.ID = t.Nodes
	switch {
	case n.Data != nil:
		if b.lastData != nil {
			b.lastData.Data.Next = n
		}
		if b.lastObjects != nil {
			b.lastObjects.next = n
		}
		b.lastData, b.lastObjects = n, nil
	case n.Table != nil:
		t.Tables = append(t.Tables, n.Table)
	case n.objects != nil:
		// Room for every OID, and for a file of lost objects per entry.
		n.objects.firstID, b.lastObjects = n.ID<<33, n.objects
	}
	b.settleNames(n.children)
	for _, child := range n.children {
		b.finish(child)
	}
}

func sortByName(nodes []*Node) {
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
}
