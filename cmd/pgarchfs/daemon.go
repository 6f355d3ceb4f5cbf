package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"pgarchfs/internal/source"
)

// To go to the background, the program runs itself again. The child keeps the
// terminal and standard input until it has mounted, so that its progress and
// errors are seen and Ctrl-C reaches it, and then says so on standard output.
const (
	// daemonVariable marks the child and holds the dump's location, since
	// anyone can see a signed URL on a command line.
	daemonVariable = "PGARCHFS_DAEMON_DUMP"
	readyMessage   = "ready\n"
)

func isDaemon() bool { return os.Getenv(daemonVariable) != "" }

func daemonLocation(argument string) string { return cmp.Or(os.Getenv(daemonVariable), argument) }

// startDaemon returns once the child has mounted the dump or has failed.
func startDaemon(location string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	child := exec.Command(program)
	child.Args = slices.Clone(os.Args)
	if i := slices.Index(child.Args[1:], location); i >= 0 {
		child.Args[1+i] = source.Redact(location)
	}
	child.Env = append(os.Environ(), daemonVariable+"="+location)
	child.Stdin, child.Stderr = os.Stdin, os.Stderr
	defer stop()
	answer, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = child.Process.Signal(syscall.SIGTERM) })()
	if message, _ := io.ReadAll(answer); string(message) == readyMessage {
		return nil
	}
	switch err := child.Wait(); {
	case ctx.Err() != nil:
		return errInterrupted
	case child.ProcessState.ExitCode() == exitFailure:
		return errReported
	default:
		return fmt.Errorf("the background process ended before it had mounted: %w", err)
	}
}

// detach tells the parent that the mount is ready, and lets go of all that the
// parent's caller may wait for.
func detach(logPath string) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	log := null // a mount is worth more than its log; status still shows errors
	_ = os.MkdirAll(filepath.Dir(logPath), 0o700)
	if f, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		defer f.Close()
		log = f
	}
	_, sessionErr := unix.Setsid()
	_, readyErr := io.WriteString(os.Stdout, readyMessage)
	return errors.Join(sessionErr, readyErr, os.Chdir("/"),
		unix.Dup2(int(log.Fd()), unix.Stderr), unix.Dup2(int(null.Fd()), unix.Stdin), unix.Dup2(int(null.Fd()), unix.Stdout))
}

// logPath follows from the mountpoint, so that the log of a process that died
// can be found. It is empty if the user has no home.
func logPath(mountpoint string) string {
	dir := userFolder("XDG_STATE_HOME", ".local/state")
	if dir == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(mountpoint))
	return filepath.Join(dir, fmt.Sprintf("%.40s-%x.log", filepath.Base(mountpoint), sum[:4]))
}

func dropEmptyLog(mountpoint string) {
	if info, err := os.Stat(logPath(mountpoint)); err == nil && info.Size() == 0 {
		_ = os.Remove(logPath(mountpoint))
	}
}
