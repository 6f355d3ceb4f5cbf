package main

import (
	"context"
	"errors"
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
		database, wanted = t.Database, append(wanted, t.Table)
	}
	plan := restore.NewPlan(database.Set, wanted)
	for _, e := range plan.Needs() {
		fmt.Fprintln(os.Stderr, printable.Line(fmt.Sprintf("pgarchfs: the script needs %s %s, which it does not create",
			strings.ToLower(e.Kind), e.FullName())))
	}
	for _, caveat := range plan.Caveats() {
		warn(caveat)
	}
	keepHeapNearCache()
	err := toStdout(func(w io.Writer) error { return plan.Write(ctx, w, withOwner) })
	if err == nil && database.Database.IsCut() {
		return errors.New("the rows are whole, but the dump is cut short, so the script may lack indexes, constraints, triggers and grants")
	}
	return err
}
