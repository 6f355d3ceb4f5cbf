package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"pgarchfs/internal/printable"
	"pgarchfs/internal/tree"
)

const patternHelp = `A PATTERN is a table's name or a path in the tree, and may have the wildcards
*, ? and [...]. A folder stands for all that is in it, and a table for its
partitions too.`

func newLsCommand(o *options) *cobra.Command {
	var long, asJSON bool
	command := &cobra.Command{
		Use:   "ls DUMP [PATTERN...]",
		Short: "List the files or the tables of a dump",
		Long:  "List the paths of a dump's files. With -l, list its tables and their sizes,\nwhich reads each table once unless the index knows it.\n\n" + patternHelp,
		Example: `  pgarchfs ls shop.dump 'sales/tables/*/data.tsv'
  pgarchfs ls -l shop.dump 'sales.*'`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: o.completeTables(1),
		RunE: o.withDump(func(ctx context.Context, d *dump, patterns []string) error {
			files, err := d.Select(patterns)
			switch {
			case err != nil:
				return err
			case long:
				return listTables(ctx, d, files, asJSON)
			}
			return listPaths(files, asJSON)
		}),
	}
	command.Flags().BoolVarP(&long, "long", "l", false, "list tables with their rows, bytes and stored bytes")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func listPaths(files []*tree.Node, asJSON bool) error {
	if asJSON {
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = file.Path()
		}
		return printJSON(paths)
	}
	return toStdout(func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 64<<10)
		for _, file := range files {
			_, _ = out.Write(append(file.AppendPath(out.AvailableBuffer()), '\n')) // Flush has the error
		}
		return out.Flush()
	})
}

type tableListing struct {
	Table       string `json:"table"`
	Schema      string `json:"schema"`
	Name        string `json:"name"`
	Path        string `json:"path"`
	Rows        *int64 `json:"rows"` // these three are null for a damaged table
	Bytes       *int64 `json:"bytes"`
	StoredBytes *int64 `json:"stored_bytes"`
	Error       string `json:"error,omitempty"`
}

func listTables(ctx context.Context, d *dump, files []*tree.Node, asJSON bool) error {
	files = slices.DeleteFunc(files, func(n *tree.Node) bool { return n.Table == nil })
	listings := make([]tableListing, len(files))
	errs := d.forEachFile(ctx, "counting", files, func(i int) error {
		file := files[i]
		parts := file.Table.Parts()
		l := &listings[i]
		*l = tableListing{Table: file.Table.String(), Schema: parts[len(parts)-2], Name: parts[len(parts)-1], Path: file.Path()}
		m, err := file.Data.Measure(ctx)
		if err != nil {
			l.Error = err.Error()
		} else {
			l.Rows, l.Bytes, l.StoredBytes = &m.Rows, &m.Bytes, &m.StoredBytes
		}
		return err
	})
	err := ctx.Err()
	switch {
	case err != nil:
	case asJSON:
		err = printJSON(listings)
	default:
		err = toStdout(func(w io.Writer) error { return printListings(w, listings) })
	}
	if err != nil {
		return err
	}
	return complainOfAll(ctx, errs)
}

func printListings(w io.Writer, listings []tableListing) error {
	buffered := bufio.NewWriter(w)
	out := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(out, "ROWS\tBYTES\tSTORED\t  TABLE")
	var totals [3]int64
	for _, l := range listings {
		for column, n := range []*int64{l.Rows, l.Bytes, l.StoredBytes} {
			cell := "?"
			if n != nil {
				totals[column] += *n
				cell = strconv.FormatInt(*n, 10)
			}
			fmt.Fprint(out, cell, "\t")
		}
		fmt.Fprintln(out, " ", printable.Line(l.Table))
	}
	fmt.Fprintf(out, "%d\t%d\t%d\t  total\n", totals[0], totals[1], totals[2])
	_ = out.Flush() // buffered keeps the error
	return buffered.Flush()
}

func printJSON[T any](value T) error {
	return toStdout(func(w io.Writer) error {
		out := json.NewEncoder(w)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		return out.Encode(value)
	})
}
