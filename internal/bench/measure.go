package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// section is a table of the report.
type section struct {
	title string
	cases []comparison
}

// comparison is a case: one job done by two sides, which must print the same.
type comparison struct {
	name       string
	dump       dump
	ours, peer side
	target     target
	truth      dump // a further file that an action reads
	inBytes    bool // the figures are sizes, not seconds, and one run is enough
}

// side is one way to do a job. Its strings are scripts and may be empty.
type side struct {
	label  string // names a peer in the report
	dump   dump   // if a peer's is not that of the comparison
	index  string // fills $INDEX once for all runs; without it, each starts with none
	before string // prepares each run
	run    action // nil for a peer that is not installed
	check  string // follows the first run, and prints what to compare beside the run's output
}

func (c comparison) dumpOf(s side) dump {
	if s.dump != (dump{}) {
		return s.dump
	}
	return c.dump
}

// dumps lists the files that must exist before the comparison runs.
func (c comparison) dumps() []dump {
	return slices.DeleteFunc([]dump{c.dump, c.peer.dump, c.truth}, func(d dump) bool { return d == dump{} })
}

// result holds the medians of a comparison. An absent peer has zero.
type result struct {
	comparison
	ourFigure, peerFigure float64
	err                   error
}

// contestant is a side at work.
type contestant struct {
	side
	workspace *workspace
	figures   []float64
	output    string // of the first run, which the others must repeat
	checked   string // what the check printed
}

// measure runs the sides in turn, so that a noisy machine slows both alike.
func (b *bench) measure(ctx context.Context, c comparison) (r result) {
	r.comparison = c
	ours, peer := &contestant{side: c.ours}, &contestant{side: c.peer}
	contestants := []*contestant{peer, ours}
	if peer.run == nil {
		contestants = contestants[1:]
	}
	for _, each := range contestants {
		if each.workspace, r.err = b.newWorkspace(c.dumpOf(each.side)); r.err != nil {
			return r
		}
		defer func() { r.err = errors.Join(r.err, each.workspace.remove()) }()
	}

	runs := b.runs
	if c.inBytes {
		runs = 1
	}
	for i := range runs {
		for _, each := range contestants {
			if r.err = each.runOnce(ctx, i == 0); r.err != nil {
				return r
			}
		}
		if got, want := ours.output+ours.checked, peer.output+peer.checked; got != want && peer.run != nil {
			r.err = fmt.Errorf("pgarchfs printed %.200q, but its peer %.200q", got, want)
			return r
		}
	}
	r.ourFigure, r.peerFigure = median(ours.figures), median(peer.figures)
	return r
}

func (c *contestant) runOnce(ctx context.Context, first bool) error {
	const (
		emptyIndex = `rm -rf "$INDEX"; mkdir -pm 700 "$INDEX" "$MNT"`
		warmCache  = `find "$DUMP" -type f -exec cat {} + >/dev/null`
		// A virtual machine may hand freed memory back to its host, and then take
		// a second per gigabyte to touch it again. That is no cost of either side.
		warmMemory = `dd if=/dev/zero of=/dev/null bs=1500M count=1 status=none`
	)
	w := c.workspace
	if first || c.index == "" {
		if _, err := w.run(ctx, lines(emptyIndex, warmCache, c.index)); err != nil {
			return err
		}
		if err := w.tidy(); err != nil {
			return err
		}
	}
	if _, err := w.run(ctx, lines(c.before, warmMemory)); err != nil {
		return err
	}
	s, err := c.run(ctx, w)
	if err != nil {
		return err
	}
	c.figures = append(c.figures, s.figure)
	if first {
		c.output = s.output
		c.checked, err = w.run(ctx, c.check)
	} else if s.output != c.output {
		err = fmt.Errorf("one run printed %.200q, another %.200q", c.output, s.output)
	}
	return errors.Join(err, w.tidy())
}

func median(figures []float64) float64 {
	n := len(figures)
	if n == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}
