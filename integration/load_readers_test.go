package integration

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

var loadDuration = flag.Duration("load", 5*time.Second, "how long TestManyReaders keeps its readers at work")

// A readerLoad is 64 readers on one mount, a quarter of them processes.
type readerLoad struct {
	mountpoint string
	tables     []syntheticTable

	operations, finished, signalled, killed, streamed atomic.Int64
}

func (l *readerLoad) runFor(seed uint64, duration time.Duration) error {
	deadline := time.Now().Add(duration)
	readers, ctx := errgroup.WithContext(context.Background())
	for i := range uint64(64) {
		readers.Go(func() (err error) {
			random := rand.New(rand.NewPCG(seed, i))
			for err == nil && ctx.Err() == nil && time.Now().Before(deadline) {
				if table := l.tables[random.IntN(len(l.tables))]; i%4 == 0 {
					err = l.runChild(random, table)
				} else {
					const operations = 6
					err = exerciseTable(random, l.mountpoint, table, operations)
					l.operations.Add(operations)
				}
			}
			return err
		})
	}
	done := make(chan error, 1)
	go func() { done <- readers.Wait() }()
	select {
	case err := <-done:
		return err
	case <-time.After(duration + hangAfter):
		return errors.New("a reader hangs")
	}
}

// runChild has dd read a stretch, with or without the page cache, and signals
// it meanwhile. Even what a killed one has printed must be right.
func (l *readerLoad) runChild(random *rand.Rand, table syntheticTable) error {
	const block, count = 128 << 10, 8
	skip := random.IntN(len(table.rows)/block + 1)
	cmd := exec.Command("dd", "if="+table.in(l.mountpoint), fmt.Sprint("bs=", block), fmt.Sprint("skip=", skip), fmt.Sprint("count=", count),
		"iflag="+[]string{"direct", "nocache"}[random.IntN(2)])
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	signals := [][]unix.Signal{nil, {unix.SIGWINCH}, {unix.SIGSTOP, unix.SIGCONT}, {unix.SIGKILL}, {unix.SIGTERM}}[random.IntN(5)]
	for _, signal := range signals {
		time.Sleep(time.Duration(random.IntN(50_000)) * time.Microsecond)
		_ = cmd.Process.Signal(signal) // it may have ended
	}
	err, want := cmd.Wait(), bytesAt(table.rows, skip*block, count*block)
	switch {
	case cmd.ProcessState.ExitCode() == -1:
		l.killed.Add(1)
		want = bytesAt(want, 0, stdout.Len())
	case err != nil:
		return fmt.Errorf("%s, sent %v: %w: %s", cmd, signals, err, &stderr)
	case signals != nil:
		l.signalled.Add(1)
	default:
		l.finished.Add(1)
	}
	l.streamed.Add(int64(stdout.Len()))
	if err := compareBytes(stdout.Bytes(), want); err != nil {
		return fmt.Errorf("%s, sent %v: %w", cmd, signals, err)
	}
	return nil
}

// mixedDirectory writes a directory dump with a table in each codec.
func mixedDirectory(t *testing.T) (dir string, tables []syntheticTable) {
	for i, codec := range syntheticCodecs {
		tables = append(tables, syntheticTable{codec, syntheticRows(uint64(i), 8<<20+1001*i)})
	}
	d := synthesize("none", tables...)
	dir = filepath.Dir(writeFile(t, "toc.dat", d.directoryTOC()))
	for _, table := range tables {
		d.codec = table.name
		mustSucceed(t, os.WriteFile(d.pathIn(dir, d.data(table)), compressWith(d.codec, d.data(table).content), 0o600))
	}
	return dir, tables
}

func TestManyReaders(t *testing.T) {
	dir, tables := mixedDirectory(t)
	load := &readerLoad{mountpoint: mount(t, dir, "--cache-size", "4MiB"), tables: tables}
	type usage struct{ memoryMiB, goroutines, descriptors int }
	var warm usage
	const rounds = 4
	for round := range uint64(rounds) {
		mustSucceed(t, load.runFor(round, *loadDuration/rounds))
		time.Sleep(100 * time.Millisecond) // for the requests of killed readers to end
		state := stateOfMount(t, load.mountpoint)
		now := usage{memoryMiB(t, state.PID, "VmRSS"), state.Goroutines, countDescriptors(t, state.PID)}
		t.Logf("round %d: %+v, %d cache misses", round, now, state.Cache.Misses)
		if round == 0 {
			warm = now
		}
		// The slack is for garbage, parked decoders and idle request loops.
		if now.memoryMiB > warm.memoryMiB+64 || now.goroutines > warm.goroutines+32 || now.descriptors > warm.descriptors+8 {
			t.Errorf("the daemon grew from %+v to %+v", warm, now)
		}
		if state.Cache.Used > state.Cache.Budget {
			t.Errorf("the cache holds %d bytes, above its budget of %d", state.Cache.Used, state.Cache.Budget)
		}
	}
	t.Logf("%d operations by goroutines; processes: %d undisturbed, %d signalled, %d killed, %d MiB read; peak memory %d MiB",
		load.operations.Load(), load.finished.Load(), load.signalled.Load(), load.killed.Load(), load.streamed.Load()>>20,
		memoryMiB(t, stateOfMount(t, load.mountpoint).PID, "VmHWM"))
	checkWholeTables(t, load.mountpoint, tables...)
}
