package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"pgarchfs/fusefs"
	"pgarchfs/internal/printable"
	"pgarchfs/internal/source"
)

type mountOptions struct {
	*options
	foreground, allowOther bool
}

func newMountCommand(o *options) *cobra.Command {
	m := &mountOptions{options: o}
	command := &cobra.Command{
		Use:   "mount DUMP [MOUNTPOINT]",
		Short: "Mount a dump as a read-only folder",
		Long: `Mount a dump as a read-only folder, and go to the background once it is ready.

A missing mountpoint is created, and removed again after unmounting. By default
it is named after the dump. SIGINT and SIGTERM unmount.`,
		Example: `  pgarchfs mount shop.dump mnt
  gpg -d shop.dump.gpg | pgarchfs mount - mnt
  pgarchfs mount --format csv s3://backups/shop.dump mnt`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error { return m.run(args) },
	}
	command.Flags().BoolVarP(&m.foreground, "foreground", "f", false, "stay in the foreground, and log to standard error")
	command.Flags().BoolVar(&m.allowOther, "allow-other", false, "let every user read the mount")
	return command
}

func (m *mountOptions) run(args []string) error {
	if len(args) == 2 {
		return m.mount(args[0], args[1])
	}
	mountpoint := defaultMountpoint(args[0])
	if !isDaemon() {
		fmt.Fprintln(os.Stderr, "pgarchfs: mounting at", printable.Line(mountpoint))
	}
	return m.mount(args[0], mountpoint)
}

func (m *mountOptions) mount(location, mountpoint string) error {
	if !m.foreground && !isDaemon() {
		return startDaemon(location)
	}
	if location = daemonLocation(location); location != "-" && !source.IsURL(location) {
		var err error
		if location, err = filepath.Abs(location); err != nil {
			return err
		}
	}
	mountpoint, err := checkMountpoint(mountpoint, location)
	if err != nil {
		return err
	}
	d, err := m.open(location)
	if err != nil {
		return err
	}
	logger := log.New(os.Stderr, "", log.LstdFlags)
	defer func() {
		if err := d.close(); err != nil {
			logger.Print("the index could not be stored: ", printable.Line(err.Error()))
		}
		dropEmptyLog(mountpoint)
	}()
	return m.serve(d, mountpoint, logger)
}

func (m *mountOptions) serve(d *dump, mountpoint string, logger *log.Logger) error {
	ctx, stop := interruptible()
	defer stop()
	remove, err := makeFolder(mountpoint)
	if err != nil {
		return err
	}
	defer remove()
	o := fusefs.Options{AllowOther: m.allowOther, Cache: d.cache, Log: logger}
	if isDaemon() {
		o.LogPath = logPath(mountpoint)
	}
	server, err := fusefs.Mount(d.Tree, mountpoint, o)
	if err != nil {
		return err
	}
	if isDaemon() {
		if err := detach(o.LogPath); err != nil {
			return errors.Join(err, server.Close())
		}
	}
	keepHeapNearCache()
	select {
	case <-server.Done():
		return nil
	case <-ctx.Done():
		return server.Close()
	}
}
