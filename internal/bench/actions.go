package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"pgarchfs/internal/pgtest"
)

// action is the measured part of a run.
type action func(context.Context, *workspace) (sample, error)

type sample struct {
	figure float64 // seconds or bytes
	output string
}

// timed measures how long some scripts take together.
func timed(scripts ...string) action {
	return func(ctx context.Context, w *workspace) (sample, error) {
		return w.time(ctx, lines(scripts...))
	}
}

// timedOnServer is timed with a new, empty server, whose start is not counted.
func timedOnServer(scripts ...string) action {
	return func(ctx context.Context, w *workspace) (s sample, err error) {
		err = withServer(func(server *pgtest.Server) (err error) {
			s, err = w.connectedTo(server).time(ctx, lines(scripts...))
			return err
		})
		return s, err
	}
}

func (s shell) time(ctx context.Context, script string) (sample, error) {
	start := time.Now()
	output, err := s.run(ctx, script)
	return sample{time.Since(start).Seconds(), output}, err
}

// printed takes the number that script prints as the figure.
func printed(script string) action {
	return func(ctx context.Context, w *workspace) (sample, error) {
		output, err := w.run(ctx, script)
		if err != nil {
			return sample{}, err
		}
		figure, err := strconv.ParseFloat(strings.TrimSpace(output), 64)
		return sample{figure: figure}, err
	}
}

// fetched measures how many bytes some scripts download from $URL.
func fetched(scripts ...string) action {
	return func(ctx context.Context, w *workspace) (sample, error) {
		before := w.bench.remote.sent.Load()
		output, err := w.run(ctx, lines(scripts...))
		return sample{float64(w.bench.remote.sent.Load() - before), output}, err
	}
}

// scaled multiplies the figure of an action.
func scaled(factor float64, a action) action {
	return func(ctx context.Context, w *workspace) (sample, error) {
		s, err := a(ctx, w)
		s.figure *= factor
		return s, err
	}
}

// limit is the peer of a case whose target is a fixed figure.
func limit(figure float64) side {
	return side{label: "the limit", run: printed(fmt.Sprint("echo ", figure))}
}

// randomReads measures the mean time of a 4 KiB read, at the same offsets on
// every side, in the file whose path script prints. It checks each against truth.
func randomReads(script string, truth dump) action {
	const (
		readSize = 4 << 10
		reads    = 40 // few enough that they seldom share a cached block
	)
	return func(ctx context.Context, w *workspace) (sample, error) {
		path, err := w.run(ctx, script)
		if err != nil {
			return sample{}, err
		}
		file, err := os.Open(strings.TrimSpace(path))
		if err != nil {
			return sample{}, err
		}
		defer file.Close()
		trueFile, err := os.Open(filepath.Join(w.bench.dir, truth.relativePath()))
		if err != nil {
			return sample{}, err
		}
		defer trueFile.Close()
		info, err := trueFile.Stat()
		if err != nil {
			return sample{}, err
		}

		random := rand.New(rand.NewPCG(1, 2))
		got, want := make([]byte, readSize), make([]byte, readSize)
		var spent time.Duration
		for i := 0; i < reads && ctx.Err() == nil; i++ {
			offset := random.Int64N(info.Size()/readSize) * readSize
			start := time.Now()
			if _, err := file.ReadAt(got, offset); err != nil {
				return sample{}, err
			}
			spent += time.Since(start)
			if _, err := trueFile.ReadAt(want, offset); err != nil {
				return sample{}, err
			}
			if !bytes.Equal(got, want) {
				return sample{}, fmt.Errorf("%s has wrong bytes at offset %d", file.Name(), offset)
			}
		}
		return sample{figure: spent.Seconds() / reads}, ctx.Err()
	}
}
