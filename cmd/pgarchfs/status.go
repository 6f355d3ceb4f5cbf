package main

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"pgarchfs/blockcache"
	"pgarchfs/fusefs"
	"pgarchfs/internal/printable"
)

func newStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "status [MOUNTPOINT]",
		Short:             "Show mounts, their passes under way, their cache and their errors",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeMountpoints,
		RunE: func(_ *cobra.Command, args []string) error {
			mountpoints, err := mountpointsFor(args)
			if err != nil {
				return err
			}
			return toStdout(func(w io.Writer) error {
				out := bufio.NewWriter(w)
				if len(mountpoints) == 0 {
					fmt.Fprintln(out, "no dump is mounted")
				}
				for _, mountpoint := range mountpoints {
					printStatus(out, mountpoint)
				}
				return out.Flush()
			})
		},
	}
}

func mountpointsFor(args []string) ([]string, error) {
	if len(args) == 0 {
		return fusefs.Mountpoints()
	}
	path, err := resolve(args[0])
	if err != nil {
		return nil, err
	}
	return []string{path}, fusefs.CheckMounted(path)
}

func printStatus(w io.Writer, mountpoint string) {
	fmt.Fprintln(w, printable.Line(mountpoint))
	line := func(label, text string) { fmt.Fprintf(w, "  %-8s %s\n", label, printable.Line(text)) }
	s, err := fusefs.ReadStatus(mountpoint)
	switch {
	case fusefs.IsStale(err):
		line("stale", "its process has ended; pgarchfs unmount clears it")
		line("log", logPath(mountpoint))
		return
	case err != nil:
		line("unknown", err.Error())
		return
	}
	line("dump", fmt.Sprintf("%s (%s, codec %s)", s.Dump, s.Format, s.Codec))
	line("process", fmt.Sprint(s.PID))
	if s.Log != "" {
		line("log", s.Log)
	}
	line("cache", fmt.Sprintf("%s of %s used; %d hits, %d misses", size(s.Cache.Used), size(s.Cache.Budget), s.Cache.Hits, s.Cache.Misses))
	for _, pass := range s.Cache.Passes {
		line("pass", describePass(pass))
	}
	for _, warning := range s.Warnings {
		line("warning", warning)
	}
	for _, fault := range s.Faults {
		line("error", fmt.Sprintf("%s %s: %s", fault.Time.Format(time.DateTime), fault.Path, fault.Cause))
	}
}

func describePass(p blockcache.Pass) string {
	text := fmt.Sprintf("%s: %s so far", p.Name, size(p.Decoded))
	if p.Done > 0 && p.Total > 0 {
		left := time.Duration(p.Seconds * float64(p.Total-p.Done) / float64(p.Done) * float64(time.Second))
		text += fmt.Sprintf(", %d%%, about %s left", 100*p.Done/p.Total, left.Round(time.Second))
	}
	return text
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
