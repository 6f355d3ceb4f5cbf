package pgtest

import (
	"os/exec"
	"testing"
)

// Start launches a server that is stopped when the test ends.
func Start(t testing.TB, version string) *Server {
	t.Helper()
	s, err := Launch(version)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Run returns the output of Command, or fails the test.
func (s *Server) Run(t testing.TB, program string, args ...string) []byte {
	t.Helper()
	return mustOutput(t, s.Command(program, args...))
}

// SQL returns the output of Psql, or fails the test.
func (s *Server) SQL(t testing.TB, database, script string) []byte {
	t.Helper()
	return mustOutput(t, s.Psql(database, script))
}

func mustOutput(t testing.TB, cmd *exec.Cmd) []byte {
	t.Helper()
	out, err := Output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return out
}
