// Package script finds the entries of a plain SQL dump or a pg_dumpall file.
//
// A plain dump is what pg_restore prints for an archive, and Scan undoes that
// printing: it gives the entries, texts and data bytes that the archive of the
// same database holds. Sniff and Clean first undo what happened to the file
// after it was written.
//
// Bodies, literals, names and rows can hold perfect copies of a header or a
// COPY block, so the text is read as psql reads it, once and from the start.
package script

// The kinds of entry that have a meaning here. The set is open.
const (
	// Statements holds SQL that belongs to no entry of the archive.
	Statements = "STATEMENTS"

	kindTable        = "TABLE"
	kindTableData    = "TABLE DATA"
	kindBlobs        = "BLOBS"
	kindBlobMetadata = "BLOB METADATA"
	kindDatabase     = "DATABASE"
)

// A Script is the content of a file. It is plain data, fit for encoding/gob.
type Script struct {
	// Cluster is true for a pg_dumpall file, and for any other that fills
	// several databases. Otherwise there is exactly one database.
	Cluster bool
	// Globals is the SQL of a pg_dumpall file that is outside any database.
	Globals string
	// GlobalsEncoding and GlobalsEscapes say how Globals is read.
	GlobalsEncoding string
	GlobalsEscapes  bool

	Databases []Database
	Warnings  []string
	// Cut is true if the file ends early, so that entries may be missing.
	Cut bool
	// LostLastLine is true if it ends after its closing banner, but before the
	// \unrestrict that should follow.
	LostLastLine bool
	// EndUnknown is true if it has no banner or \restrict to show where it should end.
	EndUnknown bool
}

// A Database holds entries that are all read with the same settings.
type Database struct {
	// Name is empty unless the file creates the database or connects to it.
	// Where a file changes the encoding or the way of quoting among the objects
	// of one database, the later ones form another, named like "shop (2)".
	Name                       string
	ServerVersion, DumpVersion string
	// Encoding is empty if the file states none.
	Encoding string
	// Escapes is true when standard_conforming_strings is off.
	Escapes bool
	Entries []Entry
}

// An Entry matches one entry of an archive's table of contents.
type Entry struct {
	// Kind, Schema, Name and Owner are the archive's desc, namespace, tag and
	// owner: raw bytes, empty for none.
	Kind, Schema, Name, Owner string
	// Definition is the archive's defn, except that the ACL of a group of large
	// objects is repeated for each of them. It never holds a psql command.
	Definition string
	// Ownership holds the ALTER ... OWNER TO statements that follow the
	// definition, each ending ";\n".
	Ownership string

	// Tablespace is empty for the default one if HasTablespace is true.
	Tablespace    string
	HasTablespace bool
	AccessMethod  string
	Partitioned   bool
	WithOIDs      bool
	// SearchPath is the statement, with no newline after it, that sets the path
	// for names that are not qualified. Current dumps need none.
	SearchPath string

	// Copy is the COPY statement, ending ";\n". It is empty for INSERT data.
	Copy string
	// HasData is true for TABLE DATA and BLOBS.
	HasData bool
	// Data covers COPY rows without their trailer, or INSERT statements with
	// the blank lines that close them.
	Data Extent
	// Rows counts COPY lines or INSERT tuples.
	Rows int64
	// Unreadable, if not empty, says why Data must not be served as rows.
	Unreadable string
	// Cut is true if the dump ends in this entry. Definition and Data then hold
	// the whole statements or rows before the cut.
	Cut bool
	// Objects are those of a BLOBS entry.
	Objects []LargeObject
}

// An Extent is a range of the clean text.
type Extent struct{ Offset, Length int64 }

// End returns the offset of the first byte after e.
func (e Extent) End() int64 { return e.Offset + e.Length }

// A LargeObject is spelled by the lowrite statements in Text, which
// ObjectBytes decodes to Size bytes. If it is Cut, it had more.
type LargeObject struct {
	OID  uint32
	Text Extent
	Size int64
	Cut  bool
}
