// Command pgarchfs mounts PostgreSQL dumps, and gets tables out of them,
// without a server. docs/commands.md is its manual.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"pgarchfs/internal/printable"
	"pgarchfs/internal/source"
)

// Exit statuses.
const (
	exitOK          = 0
	exitFailure     = 1 // damage included
	exitUsage       = 2
	exitInterrupted = 130 // as the shell reports a death by SIGINT
)

var (
	// errReported is a failure whose causes have been printed.
	errReported    = errors.New("failed")
	errInterrupted = errors.New("interrupted")
)

// version is set by the linker.
var version = "devel"

func main() { os.Exit(run(os.Args)) }

func run(argv []string) int {
	// A closed pipe is then an error, and the index still gets saved.
	signal.Ignore(syscall.SIGPIPE)
	// Opening a dump makes little garbage; see keepHeapNearCache.
	debug.SetGCPercent(400)

	root, args := newRootCommand(), argv[1:]
	if strings.HasPrefix(filepath.Base(argv[0]), "mount.") {
		root = newMountHelper()
	}
	root.SetArgs(args)
	root.SilenceErrors, root.SilenceUsage = true, true
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }

	command, err := root.ExecuteC()
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE):
		return exitOK
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	case errors.Is(err, errReported):
	case !started:
		message := err.Error()
		for _, argument := range args {
			message = strings.ReplaceAll(message, argument, source.Redact(argument))
		}
		fmt.Fprintf(os.Stderr, "pgarchfs: %s\nRun '%s --help' for usage.\n", message, command.CommandPath())
		return exitUsage
	default:
		complain(err)
	}
	return exitFailure
}

// complain prints an error, which may hold text from a dump.
func complain(err error) { fmt.Fprintln(os.Stderr, "pgarchfs:", printable.Line(err.Error())) }

func warn(text string) { fmt.Fprintln(os.Stderr, "pgarchfs: warning:", printable.Line(text)) }

// extraCommands are added by files with build tags.
var extraCommands []*cobra.Command

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pgarchfs",
		Short: "Read PostgreSQL dumps as files, without a server",
		Long: `pgarchfs mounts a PostgreSQL dump as a read-only folder, or gets tables out of it
directly. Only mount, unmount and status need FUSE.

DUMP is a path, - for standard input, or an http, https or s3 URL. It may be a
custom, directory or tar archive, plain SQL or a pg_dumpall file, compressed as
a whole or not; the format is told from the content.

The exit status is 0 for success, 1 for failure or damage, 2 for wrong usage.`,
		Example: `  pgarchfs mount shop.dump mnt
  grep -r ada@example.com mnt/public
  cp mnt/sales/tables/orders/data.tsv orders.tsv
  pgarchfs unmount mnt`,
		Version: version,
	}
	o := newOptions(root.PersistentFlags())
	_ = root.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"tsv", "csv", "jsonl"}, cobra.ShellCompDirectiveNoFileComp))
	root.AddCommand(
		newMountCommand(o), newUnmountCommand(), newStatusCommand(), newLsCommand(o), newCatCommand(o),
		newExtractCommand(o), newSQLCommand(o), newIndexCommand(o), newVerifyCommand(o))
	root.AddCommand(extraCommands...)
	return root
}
