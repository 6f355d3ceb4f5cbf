package archive

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"pgarchfs/blockcache"
)

// A Format is one of the ways to lay out a dump.
type Format string

// The formats.
const (
	Custom    Format = "custom"
	Directory Format = "directory"
	Tar       Format = "tar"
	Plain     Format = "plain"
	Cluster   Format = "pg_dumpall"
)

// An Archive is an open dump.
type Archive struct {
	// Name is the dump's location, without credentials.
	Name string
	// Size is that of the dump's file, or of a directory dump's toc.dat.
	Size   int64
	Format Format
	// Version is zero for plain SQL.
	Version Version
	// Codec is what pg_dump compressed the data with: none, gzip, lz4 or zstd.
	Codec string
	// Wrappers lists what was taken off to reach the dump, outermost first.
	Wrappers []string
	// Created is the archive's own time, taken to be in the local zone since
	// it has none. For plain SQL it is the file's time.
	Created time.Time

	Databases []*Database
	// Globals is the SQL for the roles and tablespaces of a pg_dumpall file.
	Globals string
	// Warnings tells what is odd about the dump as a whole, such as an early end.
	Warnings []string

	scan       scanMeter
	options    Options
	cache      *blockcache.Cache
	index      *blockcache.Index
	closers    []io.Closer
	checks     []func() error // of the parts that belong to no entry
	damage     error          // that Open found
	endUnknown bool           // nothing in it marks its end
	// checksummed is true if a wrapper's checksum vouched for every byte.
	checksummed bool
}

// Options configure Open. The zero value is fine.
type Options struct {
	// Cache holds decoded blocks and the seek index, and is the caller's to
	// close after the archive. If it is nil, the archive has a cache of its
	// own that stores no index.
	Cache *blockcache.Cache
	// Progress, if not nil, is called while Open has to read a whole file, as
	// for plain SQL or a pipe. The total is -1 if it is not known.
	Progress func(done, total int64)
}

// Open opens the dump at a location: the path of a file, a folder or its
// toc.dat; "-" for standard input; or an http, https or s3 URL.
func Open(location string, o Options) (*Archive, error) {
	a := &Archive{options: o, cache: o.Cache}
	if a.cache == nil {
		a.cache = blockcache.New(blockcache.Options{})
		a.closers = append(a.closers, a.cache)
	}
	if err := a.open(location); err != nil {
		_ = a.Close()
		return nil, err
	}
	return a, nil
}

// Close releases the dump's files.
func (a *Archive) Close() error {
	var errs []error
	for _, c := range slices.Backward(a.closers) {
		errs = append(errs, c.Close())
	}
	return errors.Join(errs...)
}

// Check looks for damage outside the entries, such as a lost end of the file.
// Reading each Content to its end finds the rest.
func (a *Archive) Check() error {
	err := a.damage
	for _, check := range append(slices.Clip(a.checks), a.checkObjectLists) {
		if err == nil {
			err = check()
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", a.Name, err)
	}
	return nil
}

// IsCut reports whether Open found that the dump ends early. Plain SQL may
// then have lost entries of which nothing tells.
func (a *Archive) IsCut() bool { return a.damage != nil }

// BlindSpots tells what damage no check can find in this dump, beside changed
// bytes in a Content that has no checksum.
func (a *Archive) BlindSpots() (spots []string) {
	if !a.checksummed {
		spots = append(spots, "names and definitions carry no checksum")
	}
	if a.endUnknown {
		spots = append(spots, "the file has none of pg_dump's banners, so a cut between two statements looks whole")
	}
	isObjects := func(e *Entry) bool { return e.Kind == KindLargeObjects }
	if a.Format == Directory && a.Codec != "gzip" && slices.ContainsFunc(a.Databases[0].Entries, isObjects) {
		spots = append(spots, "a large object's file that was emptied, or that is not compressed and was cut, looks whole")
	}
	return spots
}

// IsIndexed reports whether what is found out about the dump gets stored.
func (a *Archive) IsIndexed() bool { return a.index != nil }

// noteDamage records damage that is found while opening, and is not fatal.
func (a *Archive) noteDamage(err error) {
	a.Warnings = append(a.Warnings, err.Error())
	a.damage = err
}
