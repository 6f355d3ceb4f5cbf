package archive

import (
	"fmt"

	"pgarchfs/internal/charset"
)

// A Database is the dump of one database.
type Database struct {
	// Name is empty if the dump does not tell, as plain SQL usually does not.
	Name string
	// ServerVersion and DumpVersion are free text, such as "18.6".
	ServerVersion, DumpVersion string
	// Encoding is PostgreSQL's name for the encoding of all text in the dump.
	Encoding string
	// Escapes is true if standard_conforming_strings is off for its SQL.
	Escapes bool
	// Entries are in an order in which they can be created.
	Entries []*Entry

	archive *Archive
	cut     bool
	charset *charset.Charset
	// qualified is true if its SQL names every schema, as it does from 1.13 on.
	qualified bool
	// ownersBySession is true if it changes user where other dumps say OWNER TO.
	ownersBySession bool
	declarations    lazy[map[string][]*Entry]
}

// IsCut reports whether the dump ends early in a way that may have taken
// entries with it, as only plain SQL can.
func (d *Database) IsCut() bool { return d.cut }

// Kinds of entry that this package treats in a way of their own. There are
// many more, and new releases add to them.
const (
	KindTableData    = "TABLE DATA"
	KindLargeObjects = "BLOBS"
	// KindStatements is SQL in a plain dump that fits no other entry.
	KindStatements = "STATEMENTS"

	kindBlob         = "BLOB"
	kindBlobMetadata = "BLOB METADATA"
)

// An Entry is one item of a dump's table of contents.
type Entry struct {
	// ID is unique in the database, but not the same from dump to dump.
	ID int
	// Kind is pg_dump's "desc", such as TABLE or FK CONSTRAINT.
	Kind string
	// Schema and Owner are empty if the object has none.
	Schema, Owner string
	// Name is pg_dump's "tag". It need not be unique.
	Name string
	// Definition is the text that the dump holds. SQL makes a script of it.
	Definition string
	// Copy is the COPY statement for a table's rows. It is empty if they are
	// INSERT statements.
	Copy string
	// Dependencies are IDs, not all of which need be in the dump. Plain SQL
	// has none.
	Dependencies []int

	database      *Database
	drop          string
	ownership     string // as a plain dump spells it
	searchPath    string // likewise
	tablespace    string
	accessMethod  string
	hasTablespace bool
	partitioned   bool
	data          *entryData // nil if there is none
}

// entryData is the part of an entry that only tables and large objects have.
type entryData struct {
	layout  layout
	offset  int64  // in a custom archive; 0 until it is known
	file    string // in a directory or tar archive
	content lazy[*Content]
	objects lazy[objectList]
}

// A layout finds the data of entries in one format.
type layout interface {
	// rows locates the rows of a table.
	rows(e *Entry) (stored, error)
	// listObjects gives the OIDs of a BLOBS entry, as far as it can.
	listObjects(e *Entry) ([]uint32, error)
	// object locates one of them.
	object(e *Entry, oid uint32) (stored, error)
}

// Tablespace is empty for the default one.
func (e *Entry) Tablespace() string { return e.tablespace }

// HasRows reports whether e holds a table's rows.
func (e *Entry) HasRows() bool { return e.data != nil && e.Kind != KindLargeObjects }

// Rows returns the rows of a table: COPY text without its \. line, or INSERT
// statements if e.Copy is empty. In a custom archive without offsets it may
// have to scan for them. Damage is reported when the Content is read.
func (e *Entry) Rows() (*Content, error) {
	if !e.HasRows() {
		return nil, fmt.Errorf("%s holds no rows", e)
	}
	return e.data.content.get(func() (*Content, error) {
		s, err := e.data.layout.rows(e)
		return e.database.archive.newContent(e.String(), s, err)
	})
}

// FullName gives the entry's schema and name for messages, in UTF-8 if it can.
func (e *Entry) FullName() string {
	name := e.Name
	if e.Schema != "" {
		name = e.Schema + "." + name
	}
	if text, n := e.database.charset.AppendUTF8(nil, []byte(name)); n == len(name) {
		return string(text)
	}
	return name
}

func (e *Entry) String() string { return fmt.Sprintf("entry %d (%s %s)", e.ID, e.Kind, e.FullName()) }
