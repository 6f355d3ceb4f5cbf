//go:build live

package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pgarchfs/internal/fixture"
)

// installVersion is the tag of a clone, and so the version of what it builds.
const installVersion = "9.8.7"

// cloneProject clones the last commit into a folder outside the checkout.
func cloneProject(t *testing.T) string {
	t.Helper()
	clone := t.TempDir()
	shell(t, `git clone --quiet --no-tags "file://$(git rev-parse --show-toplevel)" "$1" && git -C "$1" tag "v$2"`,
		clone, installVersion).ok(t)
	return clone
}

// makeIn runs make as a user would: without the settings of the make that runs
// the tests, and with Go's usual build cache.
func makeIn(t *testing.T, clone string, args ...string) string {
	t.Helper()
	return shell(t, `env -u MAKEFLAGS -u PREFIX -u DESTDIR -u XDG_CACHE_HOME make -C "$@"`, append([]string{clone}, args...)...).ok(t)
}

// checkShopMounted compares the tables of a mount of the shop database with the server's.
func checkShopMounted(t *testing.T, mountpoint string) {
	t.Helper()
	for _, table := range fixture.Truth(t, "shop").Tables {
		if rows := readFile(t, mountpoint, table.Schema, "tables", table.Name, "data.tsv"); fixture.Sum(rows) != table.Text {
			t.Errorf("%s has the wrong rows:\n%s", table.Name, rows)
		}
	}
}

// checkInstalledProgram checks the program's version, and mounts a dump with it.
func checkInstalledProgram(t *testing.T, path string) {
	t.Helper()
	if got, want := shell(t, `"$1" --version`, path).ok(t), "pgarchfs version "+installVersion+"\n"; got != want {
		t.Errorf("--version printed %q, want %q", got, want)
	}
	mountpoint := newMountpoint(t)
	unmountAtEnd(t, mountpoint)
	shell(t, `"$1" mount "$2" "$3"`, path, fixture.Path("shop-gzip.dump"), mountpoint).ok(t)
	checkShopMounted(t, mountpoint)
	shell(t, `"$1" unmount "$2"`, path, mountpoint).ok(t)
}

// installedFiles lists the files and links in a folder, but for the subcommands' man pages.
func installedFiles(t *testing.T, dir string) []string {
	t.Helper()
	return strings.Fields(shell(t, `find "$1" -type l -printf '%P=%l\n' -o -type f ! -name 'pgarchfs-*.1' -printf '%P\n' | LC_ALL=C sort`, dir).ok(t))
}

func TestInstallFromClone(t *testing.T) {
	clone := cloneProject(t)

	t.Run("demo twice", func(t *testing.T) {
		demo := filepath.Join(clone, "demo")
		unmountAtEnd(t, demo)
		for range 2 {
			if output := makeIn(t, clone, "demo"); !strings.Contains(output, "data.tsv:1\tAda\tada@example.com") {
				t.Errorf("the demo shows no row:\n%s", output)
			}
			checkShopMounted(t, demo)
		}
		makeIn(t, clone, "clean")
		if left := shell(t, `git -C "$1" status --porcelain --ignored`, clone).ok(t); left != "" {
			t.Errorf("make clean left:\n%s", left)
		}
	})

	t.Run("prefix", func(t *testing.T) {
		prefix := filepath.Join(t.TempDir(), "my tools")
		makeIn(t, clone, "install", "PREFIX="+prefix)
		checkInstalledProgram(t, filepath.Join(prefix, "bin", "pgarchfs"))
		shell(t, `"$1"/sbin/mount.pgarchfs --help && man -M "$1"/share/man pgarchfs-mount`, prefix).ok(t)
		makeIn(t, clone, "uninstall", "PREFIX="+prefix)
		if left := shell(t, `find "$1" ! -type d`, prefix).ok(t); left != "" {
			t.Errorf("make uninstall left:\n%s", left)
		}
	})

	// sudo's PATH usually lacks Go.
	t.Run("staged, without Go", func(t *testing.T) {
		stage := t.TempDir()
		makeIn(t, clone)
		failingGo := filepath.Dir(writeFile(t, "go", []byte("#!/bin/sh\nexit 1\n")))
		shell(t, `chmod +x "$1"/go`, failingGo).ok(t)
		t.Setenv("PATH", failingGo+":/usr/bin:/bin")
		makeIn(t, clone, "install", "DESTDIR="+stage)
		want := []string{
			"sbin/mount.fuse.pgarchfs=/usr/local/bin/pgarchfs",
			"sbin/mount.pgarchfs=/usr/local/bin/pgarchfs",
			"usr/local/bin/pgarchfs",
			"usr/local/share/bash-completion/completions/pgarchfs",
			"usr/local/share/fish/vendor_completions.d/pgarchfs.fish",
			"usr/local/share/man/man1/pgarchfs.1",
			"usr/local/share/zsh/site-functions/_pgarchfs",
		}
		if diff := cmp.Diff(want, installedFiles(t, stage)); diff != "" {
			t.Errorf("installed files (-want +got):\n%s", diff)
		}
	})
}
