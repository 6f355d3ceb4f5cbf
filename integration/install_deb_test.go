//go:build live

package integration

import (
	"debug/elf"
	"os"
	"strings"
	"testing"
)

// packagePaths are where the package and an install by hand would collide.
var packagePaths = []string{"/usr/bin/pgarchfs", "/sbin/mount.pgarchfs", "/sbin/mount.fuse.pgarchfs"}

// installPackage builds the .deb, and has it on this machine until the test ends.
func installPackage(t *testing.T) {
	t.Helper()
	for _, path := range packagePaths {
		if _, err := os.Lstat(path); err == nil {
			t.Fatalf("this test would replace and then remove %s; uninstall pgarchfs first", path)
		}
	}
	clone := cloneProject(t)
	makeIn(t, clone, "deb")
	t.Cleanup(func() {
		shell(t, `dpkg --purge pgarchfs`).ok(t)
		for _, path := range packagePaths {
			if _, err := os.Lstat(path); err == nil {
				t.Errorf("purging left %s", path)
			}
		}
	})
	// Slim images of Debian tell dpkg to leave out man pages.
	shell(t, `dpkg --path-include='*' --install "$1"/dist/pgarchfs_"$2"_*.deb`, clone, installVersion).ok(t)
}

func TestInstallPackage(t *testing.T) {
	installPackage(t)
	// The shells and mount(8) must find the installed program, not the harness's.
	t.Setenv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")

	t.Run("program", func(t *testing.T) { checkInstalledProgram(t, "/usr/bin/pgarchfs") })
	t.Run("static", testPackageIsStatic)
	t.Run("fstab", testFstabLines)
	t.Run("fstab with a bad option", testFstabBadOption)
	t.Run("systemd", testSystemdUnit)

	for _, c := range []struct{ name, script, want string }{
		{"recommends", `dpkg-query -W -f '${Recommends}' pgarchfs`, "fuse3"},
		{"copyright", `cat /usr/share/doc/pgarchfs/copyright`, "The pgarchfs authors"},
		{"man page", `man pgarchfs`, "pgarchfs " + installVersion},
		{"man page of a command", `man pgarchfs-mount`, "--allow-other"},
		{"bash completion", `source /usr/share/bash-completion/bash_completion
			_completion_loader pgarchfs
			COMP_LINE='pgarchfs ver' COMP_POINT=12 COMP_WORDS=(pgarchfs ver) COMP_CWORD=1
			__start_pgarchfs
			echo "${COMPREPLY[@]}"`, "verify"},
		{"zsh completion", `zsh -fc 'autoload compinit && compinit -uD && echo $_comps[pgarchfs]'`, "_pgarchfs"},
		{"fish completion", `HOME=$1 fish -c 'complete -C "pgarchfs ver"'`, "verify"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := shell(t, c.script, t.TempDir()).ok(t); !strings.Contains(got, c.want) {
				t.Errorf("the output lacks %q:\n%s", c.want, got)
			}
		})
	}
}

func testPackageIsStatic(t *testing.T) {
	file, err := elf.Open("/usr/bin/pgarchfs")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC {
			t.Errorf("the program has a %v segment", segment.Type)
		}
	}
}
