package pgtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Command prepares one of the server's own programs, such as pg_dump, to
// connect to it as the superuser.
func (s *Server) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(Tool(s.Version, program), args...)
	cmd.Env = s.Env()
	return cmd
}

// Env returns an environment in which any client connects to this server. It
// drops inherited PG variables, which could lead to somebody's real one.
func (s *Server) Env() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "PG") && !strings.HasPrefix(v, "PGARCHFS_")
	})
	return append(env, "PGHOST="+s.Host, "PGUSER="+superuser)
}

// Psql prepares psql to run script in a database and stop at the first error.
// It prints only results: a line per row, with | between the columns. The
// client encoding is the database's unless the script sets another.
func (s *Server) Psql(database, script string, args ...string) *exec.Cmd {
	cmd := s.Command("psql", append([]string{"-XqAt", "-v", "ON_ERROR_STOP=1", "-d", database}, args...)...)
	cmd.Stdin = strings.NewReader(script)
	return cmd
}

// Output runs cmd and returns its standard output, unless that already leads
// elsewhere. An error holds the command line and its standard error.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
	}
	return stdout.Bytes(), nil
}
