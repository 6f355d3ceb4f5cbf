package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"pgarchfs/archive"
	"pgarchfs/internal/tree"
)

func newCatCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "cat DUMP NAME...",
		Short: "Print tables or files of a dump",
		Long: `Print tables or files of a dump, from the first byte on.

NAME is a path in the tree, schema.table, or the name of a table if it is unique.`,
		Example: `  pgarchfs cat shop.dump sales.orders | grep 2026-12-24
  pgarchfs cat --format csv shop.dump customers > customers.csv
  pgarchfs cat shop.dump _dump/schema.sql`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: o.completeTables(1),
		RunE:              o.withDump(cat),
	}
}

func cat(ctx context.Context, d *dump, names []string) error {
	var files []*tree.Node
	for _, name := range names {
		file, err := d.FindFile(name)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	keepHeapNearCache()
	return toStdout(func(w io.Writer) error {
		for _, file := range files {
			if err := catFile(ctx, d, w, file); err != nil {
				return err
			}
		}
		return nil
	})
}

func catFile(ctx context.Context, d *dump, w io.Writer, file *tree.Node) error {
	// Behind a pipe may be a program that prints to the same terminal.
	if info, err := os.Stdout.Stat(); file.Data != nil && err == nil && info.Mode().IsRegular() {
		stop := d.showScan()
		content, err := file.Data.Content()
		stop()
		if err != nil {
			return err
		}
		defer showReading("reading", []*archive.Content{content})()
	}
	return file.Copy(ctx, w)
}
