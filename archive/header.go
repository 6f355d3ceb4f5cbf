package archive

import (
	"errors"
	"fmt"
	"time"

	"pgarchfs/internal/codec"
)

const magic = "PGDMP"

// A Version is an archive format's major number times 256, plus its minor one.
type Version uint16

// The versions that this package reads, from PostgreSQL 7.3 to 18.
const (
	OldestVersion Version = 0x100 + 7
	NewestVersion Version = 0x100 + 16
)

// The versions that changed the format, as pg_backup_archiver.h lists them.
const (
	withTableOID     Version = 0x100 + 8 // and dependencies are dump IDs
	withOIDFlag      Version = 0x100 + 9
	withTablespace   Version = 0x100 + 10 // and the two version strings
	withSection      Version = 0x100 + 11
	withAccessMethod Version = 0x100 + 14
	withAlgorithm    Version = 0x100 + 15
	withRelkind      Version = 0x100 + 16 // and a list file per BLOBS entry
)

func (v Version) String() string { return fmt.Sprintf("%d.%d", v>>8, v&0xff) }

// Values of the header's format byte.
const (
	formatCustom    = 1
	formatTar       = 3 // directories have it too
	formatDirectory = 5
)

// A header is what comes before the entries (ReadHead in pg_backup_archiver.c).
type header struct {
	version Version
	numbers numbers
	custom  bool
	codec   codec.Codec
	created time.Time

	database, serverVersion, dumpVersion string
}

func (r *tocReader) header() header {
	var h header
	if r.take(len(magic)) != magic {
		r.fail(errors.New("it does not start with " + magic))
	}
	h.version = Version(r.byte())<<8 | Version(r.byte())
	r.byte() // the revision
	if r.err == nil && (h.version < OldestVersion || h.version > NewestVersion) {
		r.err = fmt.Errorf("the archive has version %s, and only versions %s to %s can be read", h.version, OldestVersion, NewestVersion)
	}
	h.numbers = numbers{intSize: int(r.byte()), offsetSize: int(r.byte())}
	if !h.numbers.valid() {
		r.fail(fmt.Errorf("integers of %d bytes and offsets of %d are not valid", h.numbers.intSize, h.numbers.offsetSize))
		return h
	}
	r.numbers = h.numbers
	switch format := r.byte(); format {
	case formatCustom:
		h.custom = true
	case formatTar, formatDirectory:
	default:
		r.fail(fmt.Errorf("format %d is not known", format))
	}
	h.codec = r.compression(h.version)

	second, minute, hour, day, month, year := r.int(), r.int(), r.int(), r.int(), r.int(), r.int()
	r.int() // whether it was summer time
	h.created = time.Date(1900+year, time.Month(1+month), day, hour, minute, second, 0, time.Local)
	h.database = r.string()
	if h.version >= withTablespace {
		h.serverVersion, h.dumpVersion = r.string(), r.string()
	}
	return h
}

// compression gives the codec of a custom archive, where gzip means zlib.
func (r *tocReader) compression(v Version) codec.Codec {
	if v < withAlgorithm {
		if level := r.int(); level == 0 {
			return codec.None
		}
		return codec.Zlib
	}
	codecs := []codec.Codec{codec.None, codec.Zlib, codec.LZ4, codec.Zstd}
	algorithm := int(r.byte())
	if algorithm >= len(codecs) {
		r.fail(fmt.Errorf("compression method %d is not known", algorithm))
		return codec.None
	}
	return codecs[algorithm]
}
