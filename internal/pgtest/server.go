// Package pgtest runs throwaway PostgreSQL servers for tests, for the fixture
// maker and for the benchmark.
//
// The programs of each version are in $PGARCHFS_TOOLS/pg<version>/bin. A server
// listens only on a Unix socket in its own temporary folder. Its superuser is
// postgres, its encoding UTF8, its locale C and its time zone UTC.
package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Versions lists the PostgreSQL versions under test, oldest first.
var Versions = []string{"9.6", "13", "17", Latest}

// Latest is the newest of Versions.
const Latest = "18"

const (
	toolsVariable = "PGARCHFS_TOOLS"
	superuser     = "postgres"
	// startTimeout leaves room for a machine busy with other test packages.
	startTimeout = 2 * time.Minute
)

// Server is a running PostgreSQL server. All methods but Stop may be called in
// parallel.
type Server struct {
	Version string
	Host    string // the folder that holds the socket and the cluster

	process *os.Process
	exited  chan struct{}
}

// Tool returns the path of one of a version's programs, such as pg_restore.
// Without $PGARCHFS_TOOLS the path holds that name, so running it fails with
// an error that shows what is missing.
func Tool(version, program string) string {
	tools := os.Getenv(toolsVariable)
	if tools == "" {
		tools = "/$" + toolsVariable + " is not set"
	}
	return filepath.Join(tools, "pg"+version, "bin", program)
}

// Launch creates a cluster and returns once its server accepts connections.
func Launch(version string) (*Server, error) {
	if _, err := os.Stat(Tool(version, "postgres")); err != nil {
		return nil, fmt.Errorf("pgtest: %s must name a folder that holds pg%s/bin: %w", toolsVariable, version, err)
	}
	dir, err := os.MkdirTemp("", "pgtest")
	if err != nil {
		return nil, err
	}
	s := &Server{Version: version, Host: dir}
	if err := s.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("pgtest: starting PostgreSQL %s: %w", version, err), s.Stop())
	}
	return s, nil
}

// Stop ends the server and deletes its data.
func (s *Server) Stop() error {
	if s.process != nil {
		// SIGQUIT is the immediate shutdown, which skips the last checkpoint.
		if err := s.process.Signal(syscall.SIGQUIT); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
		<-s.exited
	}
	return os.RemoveAll(s.Host)
}

func (s *Server) start() error {
	owner, err := chooseOwner(s.Host)
	if err != nil {
		return err
	}
	asOwner := func(program string, args ...string) *exec.Cmd {
		cmd := s.Command(program, append(args, "-D", filepath.Join(s.Host, "data"))...)
		cmd.Dir = s.Host
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
		endWithParent(cmd.SysProcAttr)
		return cmd
	}
	if _, err := Output(asOwner("initdb", "-N", "-A", "trust", "-U", superuser, "-E", "UTF8", "--locale=C")); err != nil {
		return err
	}

	log, err := os.Create(filepath.Join(s.Host, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	postgres := asOwner("postgres", "-k", s.Host,
		"--listen_addresses=",
		"--fsync=off",
		"--full_page_writes=off",
		"--synchronous_commit=off",
		"--autovacuum=off",
		"--timezone=UTC",
		// pg_dump locks all tables in one transaction: room for 100,000.
		"--max_locks_per_transaction=1024",
	)
	postgres.Stderr = log
	if err := postgres.Start(); err != nil {
		return err
	}
	s.process, s.exited = postgres.Process, make(chan struct{})
	go func() {
		defer close(s.exited)
		_ = postgres.Wait() // the log tells more than the exit status
	}()

	if err := s.awaitReady(); err != nil {
		text, readErr := os.ReadFile(log.Name())
		return errors.Join(fmt.Errorf("%w; its log:\n%s", err, text), readErr)
	}
	return nil
}

func (s *Server) awaitReady() error {
	deadline := time.After(startTimeout)
	for s.Command("pg_isready").Run() != nil {
		select {
		case <-s.exited:
			return errors.New("the server exited")
		case <-deadline:
			return fmt.Errorf("the server is not ready after %v", startTimeout)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// chooseOwner hands dir to the user nobody if we are root, as whom PostgreSQL
// refuses to run. Nil stands for the current user.
func chooseOwner(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}
