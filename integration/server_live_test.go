//go:build live

package integration

import (
	"crypto/rand"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
	"pgarchfs/internal/pgtest"
)

// A liveServer is a server with the means to dump and compare its databases.
type liveServer struct{ *pgtest.Server }

func serverWith(t testing.TB, version string, databases ...string) liveServer {
	t.Helper()
	s := pgtest.Start(t, version)
	for _, database := range databases {
		mustSucceed(t, fixture.Load(s, database))
	}
	return liveServer{s}
}

// shell runs a script that finds this server and its programs.
func (s liveServer) shell(t testing.TB, script string, args ...string) result {
	t.Helper()
	cmd := command(t, "bash", append([]string{"-eo", "pipefail", "-c", `PATH=$0:$PATH; ` + script, pgtest.Tool(s.Version, "")}, args...)...)
	cmd.Dir, cmd.Env = t.TempDir(), s.Env()
	return finish(t, cmd)
}

// dump returns the path that a script writes to as $1.
func (s liveServer) dump(t testing.TB, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "backup")
	s.shell(t, script, path).ok(t)
	return path
}

func (s liveServer) newDatabase(t testing.TB) string {
	t.Helper()
	name := "db" + strings.ToLower(rand.Text())
	s.SQL(t, "postgres", "CREATE DATABASE "+name)
	return name
}

func (s liveServer) contents(t testing.TB, database string) fixture.Contents {
	t.Helper()
	contents, err := fixture.Inspect(s.Server, database)
	mustSucceed(t, err)
	return contents
}

var restrictLine = regexp.MustCompile(`(?m)^\\(un)?restrict \w+\n`)

// script returns pg_dump's output without its random key.
func (s liveServer) script(t testing.TB, database string, flags ...string) string {
	t.Helper()
	return restrictLine.ReplaceAllString(string(s.Run(t, "pg_dump", append(flags, database)...)), "")
}

// TestAwkwardDatabase shares a server of each version among the checks that
// need one, since it takes longer to set up than most of them run.
func TestAwkwardDatabase(t *testing.T) {
	for _, version := range pgtest.Versions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s := serverWith(t, version, fixture.Awkward)
			mustSucceed(t, fixture.Enlarge(s.Server))
			truth := s.contents(t, fixture.Awkward)
			t.Run("formats", func(t *testing.T) { testEveryFormat(t, s, truth) })
			t.Run("options", func(t *testing.T) { testDumpOptions(t, s, truth) })
			for format, flags := range map[string]string{"archive": "-Fc", "plain": "-Fp"} {
				dump := s.dump(t, `pg_dump awkward -f "$1" `+flags)
				t.Run("reload/"+format, func(t *testing.T) { testReload(t, s, dump, truth) })
				t.Run("definitions/"+format, func(t *testing.T) { testEachDefinitionRuns(t, s, dump) })
				if version == pgtest.Versions[0] || version == pgtest.Latest {
					t.Run("sql/"+format, func(t *testing.T) { testRestoreTables(t, s, dump) })
				}
			}
		})
	}
}
