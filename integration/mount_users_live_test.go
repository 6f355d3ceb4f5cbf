//go:build live

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
)

// sandboxPrelude runs in mount and process namespaces of the test's own, so
// that nothing it does shows on the machine or outlives the script.
const sandboxPrelude = `
set -eu
mount -t tmpfs -o mode=1777 tmpfs "$1"
cd "$1"
install -m 644 "$2" shop.dump
export XDG_CACHE_HOME=$PWD/cache XDG_STATE_HOME=$PWD/state
data=mnt/public/tables/customers/data.tsv

mknod -m 666 fuse c 10 229
mount --bind fuse /dev/fuse
install -m 644 /dev/null fuse.conf
mount --bind fuse.conf /etc/fuse.conf

as() { setpriv --reuid "$1" --regid "$(id -g "$1")" --clear-groups "${@:2}"; }
denied() { ! "$@" > out 2>&1 && grep -q 'Permission denied' out || { echo "not denied: $*" >&2; exit 9; }; }
hide_fusermount() {
	mkdir all some
	mount --bind /usr/bin all
	ln -s "$PWD"/all/* some
	rm some/fusermount*
	mount --bind some /usr/bin
}
`

func inSandbox(t *testing.T, script string) result {
	t.Helper()
	dir := t.TempDir()
	mustSucceed(t, os.Chmod(filepath.Dir(dir), 0o755))
	return finish(t, command(t, "unshare", "--mount", "--propagation", "private", "--pid", "--kill-child", "--mount-proc",
		"bash", "-c", sandboxPrelude+script, "bash", dir, fixture.Path("shop-gzip.dump")))
}

func TestMountingAsEachKindOfUser(t *testing.T) {
	for _, c := range []toolScript{
		{"root without fusermount3", `
			hide_fusermount
			pgarchfs mount shop.dump mnt
			cat $data
			denied as nobody cat $data
			pgarchfs unmount mnt`},
		{"root and umount", `
			pgarchfs mount shop.dump mnt
			cat $data
			umount mnt
			timeout 30 bash -c 'while [ -e mnt ]; do sleep 0.01; done'`},
		{"an ordinary user", `
			as nobody pgarchfs mount shop.dump mnt
			as nobody cat $data
			denied as daemon cat $data
			denied as daemon ls mnt
			denied as daemon cat mnt/.status
			as nobody pgarchfs unmount mnt
			[ ! -e mnt ]`},
		{"an ordinary user whose daemon was killed", `
			as nobody pgarchfs mount shop.dump mnt
			kill -9 "$(as nobody pgarchfs status mnt | awk '$1 == "process" { print $2 }')"
			while as nobody cat mnt/.status &> /dev/null; do sleep 0.01; done
			as nobody pgarchfs mount shop.dump mnt
			as nobody cat $data
			as nobody pgarchfs unmount mnt`},
		{"the index in a shared folder", `
			umask 0
			mkdir shared
			as nobody pgarchfs index shop.dump --index-dir shared
			records=$(find shared -type f)
			[ "$records" ]
			for record in $records; do denied as daemon cat "$record"; done
			as daemon pgarchfs mount shop.dump mnt --index-dir shared
			as daemon cat $data
			as daemon pgarchfs unmount mnt`},
		{"root allows others", `
			pgarchfs mount --allow-other shop.dump mnt
			as daemon cat $data
			pgarchfs unmount mnt`},
		{"an ordinary user allows others", `
			echo user_allow_other > fuse.conf
			as nobody pgarchfs mount --allow-other shop.dump mnt
			as daemon cat $data
			as nobody pgarchfs unmount mnt`},
	} {
		t.Run(c.name, func(t *testing.T) {
			const customers = "1\tAda\tada@example.com\n2\tBo\tbo@example.org\n3\tChen\t\\N\n"
			mustSucceed(t, compareBytes([]byte(inSandbox(t, c.script).ok(t)), []byte(customers)))
		})
	}
}

func TestMissingPrerequisitesAreExplained(t *testing.T) {
	const hideDevice = "mount -t tmpfs tmpfs /dev; mknod -m 666 /dev/null c 1 3; "
	for _, c := range []struct {
		name, script string
		words        []string
	}{
		{"no device, root", hideDevice + "pgarchfs mount shop.dump mnt", []string{"/dev/fuse is missing", "modprobe", "without FUSE"}},
		{"no device, user", hideDevice + "as nobody pgarchfs mount shop.dump mnt", []string{"/dev/fuse is missing", "without FUSE"}},
		{"a device for root alone", "chmod 600 fuse; as nobody pgarchfs mount shop.dump mnt", []string{"/dev/fuse", "without FUSE"}},
		{"no fusermount3", "hide_fusermount; as nobody pgarchfs mount shop.dump mnt", []string{"fusermount3 is missing", "fuse3 package", "without FUSE"}},
		{"others are not allowed", "as nobody pgarchfs mount --allow-other shop.dump mnt", []string{"user_allow_other"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := inSandbox(t, c.script+` || status=$?; [ ! -e mnt ] && as nobody pgarchfs cat shop.dump customers; exit $status`)
			r.fails(t, 1, c.words...)
			if !strings.Contains(r.stdout, "ada@example.com") {
				t.Errorf("the mountpoint is left, or cat fails too: %s", r.stderr)
			}
		})
	}
}
