package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// genericOptions are for mount(8) or systemd, or change nothing on a mount
// that is always read-only and has no devices or programs.
var genericOptions = strings.Fields(`defaults ro rw auto noauto user users nouser owner group nofail _netdev comment
	suid nosuid dev nodev exec noexec atime noatime relatime nodiratime async`)

// newMountHelper is the program under the names mount.pgarchfs and
// mount.fuse.pgarchfs, which mount(8) runs for a line in fstab.
func newMountHelper() *cobra.Command {
	settings := pflag.NewFlagSet("", pflag.ContinueOnError)
	m := &mountOptions{options: newOptions(settings)}
	settings.BoolVar(&m.allowOther, "allow-other", false, "")
	var list []string
	var sloppy, fake bool
	command := &cobra.Command{
		Use:   "mount.pgarchfs DUMP MOUNTPOINT [-o OPTION,...]",
		Short: "Mount a dump for mount(8)",
		Long:  "The options are the flags of pgarchfs mount, with _ for -: allow_other,cache_size=1GiB.",
		Args: cobra.MatchAll(cobra.ExactArgs(2), func(*cobra.Command, []string) error {
			for _, option := range list {
				name, value, hasValue := strings.Cut(option, "=")
				if slices.Contains(genericOptions, name) || strings.HasPrefix(strings.ToLower(name), "x-") {
					continue
				}
				if !hasValue {
					value = "true"
				}
				if err := settings.Set(strings.ReplaceAll(name, "_", "-"), value); err != nil && !sloppy {
					return fmt.Errorf("option %s: %w", option, err)
				}
			}
			return nil
		}),
		RunE: func(_ *cobra.Command, args []string) error {
			if fake {
				return nil
			}
			return m.mount(args[0], args[1])
		},
	}
	flags := command.Flags()
	flags.StringSliceVarP(&list, "options", "o", nil, "mount options")
	flags.BoolVarP(&sloppy, "sloppy", "s", false, "ignore unknown options")
	flags.BoolVarP(&fake, "fake", "f", false, "do not mount")
	flags.BoolP("no-mtab", "n", false, "ignored")
	flags.BoolP("verbose", "v", false, "ignored")
	flags.StringP("types", "t", "", "ignored")
	return command
}
