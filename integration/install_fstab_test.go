//go:build live

package integration

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
)

// The tests in this file are parts of TestInstallPackage, which installs the mount helper.

// installExample returns the code block of a language in docs/install.md, with
// paths that exist in place of the example's.
func installExample(t *testing.T, language, mountpoint string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(readFile(t, "../docs/install.md"))
	if block == nil {
		t.Fatalf("docs/install.md has no %s example", language)
	}
	return strings.NewReplacer(
		"/backups/shop.dump", fixture.Path("shop-gzip.dump"),
		"/mnt/shop", mountpoint,
		"/var/cache/pgarchfs", t.TempDir(),
	).Replace(string(block[1]))
}

// nobodyCanRead starts inside the mount, since the folders above it are private.
func nobodyCanRead(t *testing.T, mountpoint string) bool {
	t.Helper()
	return shell(t, `cd "$1" && setpriv --reuid=nobody --regid=nogroup --clear-groups cat public/tables/customers/data.tsv`, mountpoint).code == 0
}

func shopFstabLine(mountpoint, kind, options string) string {
	return fmt.Sprintln(fixture.Path("shop-gzip.dump"), mountpoint, kind, options, 0, 0)
}

func testFstabLines(t *testing.T) {
	mountpoint := t.TempDir()
	for _, c := range []struct {
		name, line, cache string
		public            bool
	}{
		{"documented", installExample(t, "fstab", mountpoint), "1.0 GiB", true},
		{"private", shopFstabLine(mountpoint, "pgarchfs", "defaults,cache_size=48MiB"), "48 MiB", false},
		{"subtype", shopFstabLine(mountpoint, "fuse.pgarchfs", "ro,allow_other,cache_size=32MiB,no_index,_netdev,x-systemd.automount"), "32 MiB", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			fstab := writeFile(t, "fstab", []byte(c.line))
			unmountAtEnd(t, mountpoint)
			shell(t, `mount -T "$1" "$2"`, fstab, mountpoint).ok(t)
			checkShopMounted(t, mountpoint)
			if status := run(t, "status", mountpoint).ok(t); !strings.Contains(status, "of "+c.cache) {
				t.Errorf("the cache is not %s:\n%s", c.cache, status)
			}
			if got := nobodyCanRead(t, mountpoint); got != c.public {
				t.Errorf("another user can read the mount: %v, want %v", got, c.public)
			}
			// mount -a must see that the line is mounted already.
			shell(t, `mount -T "$1" -a && umount "$2" && ! mountpoint "$2"`, fstab, mountpoint).ok(t)
		})
	}
}

func testFstabBadOption(t *testing.T) {
	mountpoint := t.TempDir()
	fstab := writeFile(t, "fstab", []byte(shopFstabLine(mountpoint, "pgarchfs", "cache_sise=1GiB")))
	unmountAtEnd(t, mountpoint)
	shell(t, `mount -T "$1" "$2"`, fstab, mountpoint).fails(t, 2, "cache_sise")
}

func testSystemdUnit(t *testing.T) {
	mountpoint := t.TempDir()
	unit := installExample(t, "ini", mountpoint)
	name := strings.TrimSpace(shell(t, `systemd-escape --path --suffix=mount "$1"`, mountpoint).ok(t))
	// An unknown setting is only a warning, which names the unit.
	if r := shell(t, `systemd-analyze verify "$1"`, writeFile(t, name, []byte(unit))); r.code != 0 || strings.Contains(r.stderr, name) {
		t.Errorf("systemd-analyze verify: exit status %d: %s", r.code, r.stderr)
	}

	settings := map[string]string{}
	for line := range strings.Lines(unit) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[key] = value
	}
	// The arguments are those of systemd's src/core/mount.c, and there is no HOME.
	asSystemd := func(name string, args ...string) {
		cmd := command(t, filepath.Join("/bin", name), args...)
		cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
		finish(t, cmd).ok(t)
	}
	unmountAtEnd(t, mountpoint)
	asSystemd("mount", settings["What"], settings["Where"], "-t", settings["Type"], "-o", settings["Options"])
	checkShopMounted(t, mountpoint)
	if !nobodyCanRead(t, mountpoint) {
		t.Error("another user cannot read the mount")
	}
	asSystemd("umount", settings["Where"], "-c")
	shell(t, `! mountpoint "$1"`, mountpoint).ok(t)
}
