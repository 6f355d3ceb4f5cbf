package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pgarchfs/fusefs"
	"pgarchfs/internal/printable"
)

// completeTables completes table names after the first skip arguments, which
// are paths. The first of them is the dump.
func (o *options) completeTables(skip int) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) < skip {
			return nil, cobra.ShellCompDirectiveDefault
		}
		// Pressing Tab must not drain a pipe or start a download.
		if info, err := os.Stat(args[0]); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		d, err := o.open(args[0])
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		defer d.close() //nolint:errcheck // an index that is not stored only costs time
		for _, t := range d.Tables {
			for _, name := range t.Spellings() {
				// The shell's protocol has no way to carry control characters.
				if strings.HasPrefix(name, prefix) && printable.Line(name) == name {
					names = append(names, name)
					break
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func completeMountpoints(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	mountpoints, _ := fusefs.Mountpoints()
	return mountpoints, cobra.ShellCompDirectiveDefault
}
