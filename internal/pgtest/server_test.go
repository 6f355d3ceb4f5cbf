//go:build live

package pgtest

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestEveryVersionServesAndStops(t *testing.T) {
	t.Setenv("PGDATABASE", "inherited")
	for _, version := range Versions {
		t.Run(version, func(t *testing.T) {
			s := Start(t, version)
			got := string(s.SQL(t, "postgres", "SHOW server_encoding; SHOW listen_addresses; SHOW server_version;"))
			if want := "UTF8\n\n" + version + "."; !strings.HasPrefix(got, want) {
				t.Errorf("settings are %q, want %q...", got, want)
			}
			s.Run(t, "pg_dump")
			if _, err := Output(s.Psql("postgres", "SELECT 1/0; SELECT 1;")); err == nil || !strings.Contains(err.Error(), "division by zero") {
				t.Errorf("a failing script gave %v", err)
			}
			if err := s.Stop(); err != nil {
				t.Fatal(err)
			}
			if _, err := os.Stat(s.Host); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the server's folder after Stop: %v", err)
			}
		})
	}
}

func TestMissingToolsAreNamed(t *testing.T) {
	t.Setenv(toolsVariable, "")
	if _, err := Launch(Latest); err == nil || !strings.Contains(err.Error(), toolsVariable+" is not set") {
		t.Errorf("Launch gave %v", err)
	}
}
