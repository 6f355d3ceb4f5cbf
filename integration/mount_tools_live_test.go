//go:build live

package integration

import (
	"testing"
)

func TestOtherToolsAsFirstReader(t *testing.T) {
	checkToolsAsFirstReader(t, []toolScript{
		{"rg", `rg --no-mmap -b 'lost lost|last' "$1" | cksum`},
		{"rg --mmap", `rg --mmap -b 'lost lost|last' "$1" | cksum`},
		{"rsync", `rsync "$1" "$2/copy" && cksum < "$2/copy"`},
		{"awk", `awk 1 "$1" | cksum`},
	})
}

func TestRsyncFailsOnCutDumps(t *testing.T) {
	checkToolsFailOnCutDumps(t, toolScript{"rsync", `rsync "$1" "$2/copy"`})
}
