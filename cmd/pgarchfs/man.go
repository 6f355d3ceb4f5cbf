//go:build man

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// The generator is behind a tag to keep its Markdown library out of the program.
func init() {
	extraCommands = append(extraCommands, &cobra.Command{
		Use: "man DIR", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			root := command.Root()
			root.DisableAutoGenTag, root.CompletionOptions.HiddenDefaultCmd = true, true
			return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "pgarchfs " + version}, args[0])
		},
	})
}
