package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"pgarchfs/internal/pgtest"
)

// prelude defines the words that scripts have beside the variables of their
// workspace. With pipefail, a grep that counts nothing fails its case.
const prelude = `set -euo pipefail
export LC_ALL=C PATH=$POSTGRES_BIN:$PATH
pgarchfs() { "$PROGRAM" "$1" --index-dir "$INDEX" "${@:2}"; }
rows() { sed -n "/^COPY ${1-}.* FROM stdin;\$/,/^\\\\\\.\$/{//!p}"; }
largest_file() { ls -Sd "$DUMP"/* | sed -n 1p; }
`

// cleanupTimeout is ample for a daemon to save its index and exit.
const cleanupTimeout = time.Minute

// shell runs bash scripts in an environment.
type shell struct{ env []string }

// run returns what script prints. Cancelling ctx ends all its processes.
func (s shell) run(ctx context.Context, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "bash", "-c", `eval "$PRELUDE"; `+script)
	cmd.Env = append(slices.Clip(s.env), "PRELUDE="+prelude, "POSTGRES_BIN="+pgtest.Tool(pgtest.Latest, ""))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = cleanupTimeout
	out, err := pgtest.Output(cmd)
	return string(out), err
}

// workspace is a scratch folder, and a shell whose variables name it and a dump.
type workspace struct {
	shell
	bench     *bench
	scratch   string
	variables []string
}

func (b *bench) newWorkspace(d dump) (*workspace, error) {
	scratch, err := os.MkdirTemp(b.dir, "scratch")
	if err != nil {
		return nil, err
	}
	mountpoint := filepath.Join(scratch, "mnt")
	variables := []string{
		"PROGRAM=" + b.program,
		"DUMP=" + filepath.Join(b.dir, d.relativePath()),
		"URL=" + b.remote.URL + "/" + d.relativePath(),
		"SCHEMA=" + d.schema,
		"TABLE=" + d.table,
		"WORD=" + d.word,
		"MNT=" + mountpoint,
		"FILE=" + filepath.Join(mountpoint, d.schema, "tables", d.table, "data.tsv"),
		"INDEX=" + filepath.Join(scratch, "index"),
		"OUT=" + filepath.Join(scratch, "out"), // does not exist when a run starts
	}
	return &workspace{shell{append(os.Environ(), variables...)}, b, scratch, variables}, nil
}

func (w *workspace) connectedTo(server *pgtest.Server) shell {
	return shell{append(server.Env(), w.variables...)}
}

// tidy unmounts, also after Ctrl-C. It waits for the daemon to exit, which would
// otherwise take processor time from the next run.
func (w *workspace) tidy() error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	_, err := w.run(ctx, `
		until
			if findmnt -M "$MNT"; then fusermount3 -uz "$MNT" || true; fi
			! pgrep -f "$MNT"
		do sleep 0.01; done
		if [ -e "$OUT" ]; then chmod -R u+w "$OUT"; rm -r "$OUT"; fi`)
	return err
}

func (w *workspace) remove() error {
	return errors.Join(w.tidy(), os.RemoveAll(w.scratch))
}

// lines joins scripts into one.
func lines(scripts ...string) string { return strings.Join(scripts, "\n") }
