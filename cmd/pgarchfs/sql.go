package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pgarchfs/internal/printable"
	"pgarchfs/internal/restore"
	"pgarchfs/internal/tables"
	"pgarchfs/internal/tree"
)

func newSQLCommand(o *options) *cobra.Command {
	var noOwner bool
	command := &cobra.Command{
		Use:   "sql DUMP NAME...",
		Short: "Print a psql script that restores some tables",
		Long: `Print a psql script that restores the named tables: their rows, owned sequences
and their values, defaults, indexes, constraints, triggers, policies, comments,
grants and partitions. It is one transaction, and drops nothing.

Standard error lists what else the tables need, such as types and the tables
that their foreign keys refer to.`,
		Example:           "  pgarchfs sql shop.dump sales.orders | psql shop",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: o.completeTables(1),
		RunE: o.withDump(func(ctx context.Context, d *dump, names []string) error {
			return printSQL(ctx, d, names, !noOwner)
		}),
	}
	command.Flags().BoolVar(&noOwner, "no-owner", false, "leave the tables to the user who runs the script")
	return command
}

func printSQL(ctx context.Context, d *dump, names []string, withOwner bool) error {
	var database *tree.Database
	var wanted []*tables.Table
	for _, name := range names {
		t, err := d.FindTable(name)
		if err != nil {
			return err
		}
		if database != nil && t.Database != database {
			return fmt.Errorf("%s is in another database than %s; a script restores to one", t, names[0])
		}
		if t.Definition == nil {
			warn(fmt.Sprintf("the dump has no definition of %s, so the table must exist already", t))
		} else if len(t.Files) == 0 && len(t.Set.Partitions()[t.Table]) == 0 {
			warn(fmt.Sprintf("the dump has no rows for %s", t))
		}
		database, wanted = t.Database, append(wanted, t.Table)
	}
	plan := restore.NewPlan(database.Set, wanted)
	for _, e := range plan.Needs() {
		fmt.Fprintln(os.Stderr, printable.Line(fmt.Sprintf("pgarchfs: the script needs %s %s, which it does not create",
			strings.ToLower(e.Kind), e.FullName())))
	}
	if plan.HasLooseStatements() {
		warn("statements outside pg_dump's entries name these tables, and are not in the script; see _dump/schema.sql")
	}
	keepHeapNearCache()
	return toStdout(func(w io.Writer) error { return plan.Write(ctx, w, withOwner) })
}
