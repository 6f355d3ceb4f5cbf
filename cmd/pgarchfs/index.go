package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func newIndexCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "index DUMP",
		Short: "Make the seek index now, so that later mounts never wait",
		Long: `Read every table and large object once, on all cores, and store their sizes and
checkpoints. Other commands do the same for what they read, as they go.`,
		Example: "  pgarchfs index shop.dump",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
			if o.indexPath() == "" {
				return errors.New("index needs a folder to store the index in: give --index-dir, and not --no-index")
			}
			return nil
		}),
		RunE: o.withDump(makeIndex),
	}
}

func makeIndex(ctx context.Context, d *dump, _ []string) error {
	if !d.Archive.IsIndexed() {
		return fmt.Errorf("%s: nothing tells whether it is the same next time, as with a pipe, so it gets no index", d.Archive.Name)
	}
	files, err := d.dataFiles(nil)
	if err != nil {
		return err
	}
	errs := d.forEachFile(ctx, "indexing", files, func(i int) error {
		_, err := files[i].Data.Measure(ctx)
		return err
	})
	if err := d.cache.Close(); err != nil {
		errs = append(errs, fmt.Errorf("the index could not be stored: %w", err))
	}
	return complainOfAll(ctx, errs)
}
