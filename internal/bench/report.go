package main

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// target bounds the ratio of a comparison. The zero value asks for nothing.
type target struct {
	bound   float64
	ceiling bool
}

// faster asks that the peer's figure be at least n times ours.
func faster(n float64) target { return target{bound: n} }

// within asks that our figure be at most n times the peer's.
func within(n float64) target { return target{bound: n, ceiling: true} }

func (t target) String() string {
	switch {
	case t.bound == 0:
		return "none"
	case t.ceiling:
		return fmt.Sprint("≤ ", t.bound)
	default:
		return fmt.Sprint("≥ ", t.bound)
	}
}

// verdict gives the ratio, with a mark if it misses the target.
func (r result) verdict() string {
	switch {
	case r.err != nil:
		return "**failed**"
	case r.peerFigure == 0:
		return "no peer"
	}
	ratio := r.peerFigure / r.ourFigure
	missed := ratio < r.target.bound
	if r.target.ceiling {
		ratio = r.ourFigure / r.peerFigure
		missed = ratio > r.target.bound
	}
	if missed {
		return fmt.Sprintf("%.3g **miss**", ratio)
	}
	return fmt.Sprintf("%.3g", ratio)
}

func (r result) format(figure float64) string {
	switch {
	case figure == 0:
		return ""
	case r.inBytes:
		return humanize.IBytes(uint64(figure))
	default:
		return fmt.Sprintf("%.3g s", figure)
	}
}

func printMethod(ctx context.Context, runs int) error {
	hardware, err := shell{os.Environ()}.run(ctx, `
		echo -n "$(nproc) cores of $(lscpu | sed -n 's/^Model name: *//p'), "
		echo -n "$(free -g | awk '/^Mem/ {print $2}') GiB of memory, $(uname -sr), $(pg_restore --version)"`)
	if err != nil {
		return err
	}
	fmt.Printf("%s. Times are medians of %d alternating runs, with the dump in the file cache.\n", hardware, runs)
	fmt.Println("With a target of ≥, the ratio is the peer's figure over ours; with ≤, ours over the peer's.")
	return nil
}

func formatSection(title string, results []result) string {
	rows := [][]string{{"Case", "pgarchfs", "Peer", "The peer is", "Ratio", "Target"}}
	for _, r := range results {
		rows = append(rows, []string{r.name, r.format(r.ourFigure), r.format(r.peerFigure), r.peer.label, r.verdict(), r.target.String()})
	}
	return "\n### " + title + "\n" + formatTable(codecGrid(results)) + formatTable(rows)
}

// codecGrid sums up the cases named JOB/CODEC, with a row for each job.
func codecGrid(results []result) [][]string {
	rows := [][]string{append([]string{"Ratio (target)"}, codecs[:]...)}
	for _, r := range results {
		job, column := path.Dir(r.name), slices.Index(codecs[:], path.Base(r.name))
		if column < 0 {
			continue
		}
		if rows[len(rows)-1][0] != job {
			rows = append(rows, append([]string{job}, make([]string, len(codecs))...))
		}
		rows[len(rows)-1][1+column] = fmt.Sprintf("%s (%v)", r.verdict(), r.target)
	}
	return rows
}

// formatTable writes Markdown, or nothing if there is only a header.
func formatTable(rows [][]string) string {
	if len(rows) < 2 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\n")
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		for _, cell := range row {
			fmt.Fprintf(&text, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		text.WriteString("|\n")
	}
	return text.String()
}
