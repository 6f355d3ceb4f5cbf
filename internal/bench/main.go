// Bench times the built pgarchfs beside its peers and prints Markdown tables of
// the ratios and their targets.
//
//	go run ./internal/bench -program bin/pgarchfs -dir DIR [-scale 10] [-runs 5] [-only regexp]
//
// It needs Linux, PostgreSQL in $PGARCHFS_TOOLS, bash, the GNU tools, procps,
// lz4 and fusermount3. It uses ratarmount if that is on PATH. The exit status
// is 1 if a case fails or gives wrong output; a missed target is only marked.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

// standardScale is the scale that the targets are set for.
const standardScale = 10

// bench holds what all cases share.
type bench struct {
	program string
	dir     string
	runs    int
	remote  *remote
}

func main() {
	log.SetFlags(0)
	var b bench
	only := regexp.MustCompile("")
	flag.StringVar(&b.program, "program", "bin/pgarchfs", "the pgarchfs to measure")
	flag.StringVar(&b.dir, "dir", "", "the folder that keeps the dumps between runs (required)")
	flag.IntVar(&b.runs, "runs", 5, "how many runs each median is taken from")
	flag.TextVar(only, "only", only, "run only the cases whose names match this `regexp`")
	scale := flag.Int("scale", standardScale, "the size of the data; each unit adds 100 MB to the shop database")
	list := flag.Bool("list", false, "print the names of the cases instead of running them")
	flag.Parse()

	sections := choose(allSections(*scale), only)
	if *list {
		for _, c := range casesOf(sections) {
			fmt.Println(c.name)
		}
		return
	}
	if b.dir == "" || b.runs < 1 || *scale < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := b.run(sections); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(sections []section) (err error) {
	if len(sections) == 0 {
		return errors.New("no case matches -only; -list prints their names")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	b.remote = serve(b.dir)
	defer b.remote.Close()
	if err := b.makeDumps(ctx, casesOf(sections)); err != nil {
		return err
	}

	if err := printMethod(ctx, b.runs); err != nil {
		return err
	}
	var failures []error
	for _, s := range sections {
		var results []result
		for _, c := range s.cases {
			log.Println("running", c.name)
			r := b.measure(ctx, c)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if r.err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", c.name, r.err))
			}
			results = append(results, r)
		}
		fmt.Print(formatSection(s.title, results))
	}
	return errors.Join(failures...)
}

// choose keeps the cases whose names match, and the sections that have any.
func choose(sections []section, only *regexp.Regexp) []section {
	var chosen []section
	for _, s := range sections {
		s.cases = slices.DeleteFunc(s.cases, func(c comparison) bool { return !only.MatchString(c.name) })
		if len(s.cases) > 0 {
			chosen = append(chosen, s)
		}
	}
	return chosen
}

func casesOf(sections []section) []comparison {
	var cases []comparison
	for _, s := range sections {
		cases = append(cases, s.cases...)
	}
	return cases
}
