package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"pgarchfs/internal/printable"
	"pgarchfs/internal/source"
)

func newVerifyCommand(o *options) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "verify DUMP",
		Short: "Read all of a dump and report any damage",
		Long: `Read all of a dump, on all cores, and check its framing, checksums, trailers and
files, and the number of fields in each row. Name each damaged entry with its
cause, and exit with 1 if there is any. The index is never used.`,
		Example: "  pgarchfs verify shop.dump",
		Args:    cobra.ExactArgs(1),
		PreRun:  func(*cobra.Command, []string) { o.noIndex = true },
	}
	verify := o.withDump(func(ctx context.Context, d *dump, _ []string) error {
		r, err := verifyDump(ctx, d)
		if err != nil {
			return err
		}
		return r.print(asJSON)
	})
	command.RunE = func(command *cobra.Command, args []string) error {
		err := verify(command, args)
		if asJSON && err != nil && !errors.Is(err, errReported) && !errors.Is(err, errInterrupted) {
			// A script gets its JSON even if the dump cannot be opened.
			_ = (&report{Dump: source.Redact(args[0]), Damaged: []damage{{Cause: err.Error()}}, Notes: []string{}}).print(true)
		}
		return err
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

type report struct {
	Dump         string   `json:"dump"`
	OK           bool     `json:"ok"`
	Tables       int      `json:"tables"`
	Rows         int64    `json:"rows"`
	LargeObjects int      `json:"large_objects"`
	Damaged      []damage `json:"damaged"`
	// Unchecked counts the tables and large objects that have no checksum.
	Unchecked int      `json:"without_checksum"`
	Notes     []string `json:"notes"`
}

type damage struct {
	Path  string `json:"path"` // empty for the file as a whole
	Cause string `json:"cause"`
}

func verifyDump(ctx context.Context, d *dump) (*report, error) {
	files, err := d.dataFiles(nil)
	if err != nil {
		return nil, err
	}
	counts, checksummed := make([]int64, len(files)), make([]bool, len(files))
	errs := d.forEachFile(ctx, "verifying", files, func(i int) (err error) {
		counts[i], checksummed[i], err = files[i].Data.Verify()
		return err
	})
	r := &report{Dump: d.Archive.Name, Damaged: []damage{}, Notes: []string{}}
	for i, file := range files {
		if r.Rows += counts[i]; file.Table == nil {
			r.LargeObjects++
		} else if file == file.Table.Files[0] {
			r.Tables++
		}
		if errs[i] != nil {
			r.Damaged = append(r.Damaged, damage{file.Path(), errs[i].Error()})
		} else if !checksummed[i] {
			r.Unchecked++
		}
	}
	if err := d.Archive.Check(); err != nil {
		r.Damaged = append(r.Damaged, damage{Cause: err.Error()})
	}
	r.OK = len(r.Damaged) == 0
	if r.Unchecked > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d of %d tables and large objects carry no checksum (pg_dump writes one only with gzip), "+
			"so a changed byte in them may go unnoticed", r.Unchecked, len(files)))
	}
	r.Notes = append(r.Notes, d.Archive.BlindSpots()...)
	return r, ctx.Err()
}

func (r *report) print(asJSON bool) error {
	var err error
	if asJSON {
		err = printJSON(r)
	} else {
		err = toStdout(r.writeText)
	}
	if !r.OK {
		return errReported // even behind a closed pipe
	}
	return err
}

func (r *report) writeText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, d := range r.Damaged {
		if d.Path != "" {
			d.Path += ": "
		}
		fmt.Fprintln(out, "damaged:", printable.Line(d.Path+d.Cause))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, "note:", note)
	}
	verdict := "ok"
	if !r.OK {
		verdict = "DAMAGED in " + english.Plural(len(r.Damaged), "place", "")
	}
	fmt.Fprintf(out, "%s: %s; %s, %s, %s\n", printable.Line(r.Dump), verdict, english.Plural(r.Tables, "table", ""),
		english.Plural(int(r.Rows), "row", ""), english.Plural(r.LargeObjects, "large object", ""))
	return out.Flush()
}
