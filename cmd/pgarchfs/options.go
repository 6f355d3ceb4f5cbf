package main

import (
	"errors"
	"math"
	"os"
	"path/filepath"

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
	dir := o.indexDir
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(cache, "pgarchfs")
	}
	if dir, err := filepath.Abs(dir); err == nil && !o.noIndex {
		return dir
	}
	return ""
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
