package main

import (
	"github.com/spf13/cobra"

	"pgarchfs/fusefs"
)

func newUnmountCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unmount MOUNTPOINT",
		Aliases: []string{"umount"},
		Short:   "Unmount a dump",
		Long: `Unmount a dump, and wait until its index is saved. This also clears a mount whose
process was killed. Plain umount and fusermount3 -u work too.`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeMountpoints,
		RunE: func(_ *cobra.Command, args []string) error {
			path, err := resolve(args[0])
			if err != nil {
				return err
			}
			return fusefs.Unmount(path)
		},
	}
}
