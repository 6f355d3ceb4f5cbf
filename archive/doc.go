// Package archive reads PostgreSQL dumps in place, without a server.
//
// [Open] tells the format from the content. It reads pg_dump's custom,
// directory and tar archives (versions 1.7 to 1.16), plain SQL, and pg_dumpall
// files; compressed as a whole or not; from a path, a pipe or a URL.
//
// An [Archive] holds one [Database], or several if it is from pg_dumpall. A
// database is a list of entries in restore order. Most are a definition, which
// [Entry.SQL] renders. A table's rows and a large object's bytes are a
// [Content], which is an io.ReaderAt that decodes only what is read.
//
// Names, definitions and rows are the dump's own bytes, in its encoding.
//
// Damage is never a short read: it is an error that matches [ErrCut] or
// [ErrCorrupt], and names the file, the entry and the offset.
//
// All methods may be called in parallel.
package archive

import "pgarchfs/internal/stream"

// The two kinds of damage.
var (
	// ErrCut means that what was read is right, but the rest is lost.
	ErrCut = stream.ErrCut
	// ErrCorrupt means that what was read before may be wrong too.
	ErrCorrupt = stream.ErrCorrupt
)
