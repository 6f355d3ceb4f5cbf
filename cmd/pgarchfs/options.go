package main

import (
	"cmp"
	"errors"
	"math"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"pgarchfs/blockcache"
	"pgarchfs/internal/rows"
)

// options are the flags that all commands share.
type options struct {
	format               rows.Format
	cacheSize, indexSize byteSize
	indexDir             string
	noIndex              bool
}

func newOptions(flags *pflag.FlagSet) *options {
	o := &options{cacheSize: blockcache.DefaultSize, indexSize: blockcache.DefaultIndexSize}
	flags.Var(&o.format, "format", "format of rows: tsv, csv or jsonl")
	flags.Var(&o.cacheSize, "cache-size", "memory for decoded data")
	flags.StringVar(&o.indexDir, "index-dir", "", "folder for the seek index (default $XDG_CACHE_HOME/pgarchfs)")
	flags.Var(&o.indexSize, "index-size", "size above which old indexes are dropped")
	flags.BoolVar(&o.noIndex, "no-index", false, "neither read nor store a seek index")
	return o
}

// indexPath is absolute, or empty if there is to be no index or no place for it.
func (o *options) indexPath() string {
	dir := cmp.Or(o.indexDir, userFolder("XDG_CACHE_HOME", ".cache"))
	if dir == "" {
		return ""
	}
	if dir, err := filepath.Abs(dir); err == nil && !o.noIndex {
		return dir
	}
	return ""
}

// userFolder is this program's folder below one of the XDG base folders, or
// empty if the user has no home. Under systemd, HOME is not set.
func userFolder(variable, belowHome string) string {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "pgarchfs")
	}
	home := os.Getenv("HOME")
	if home == "" {
		account, err := user.LookupId(strconv.Itoa(os.Getuid()))
		if err != nil {
			return ""
		}
		home = account.HomeDir
	}
	return filepath.Join(home, belowHome, "pgarchfs")
}

// A byteSize is a flag such as 256MiB.
type byteSize int64

func (s *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64 {
		return errors.New("want a size such as 256MiB")
	}
	*s = byteSize(n)
	return nil
}

func (s *byteSize) String() string { return humanize.IBytes(uint64(*s)) }

func (*byteSize) Type() string { return "size" }
