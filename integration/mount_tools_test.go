package integration

import (
	"testing"
)

// A toolScript reads the file $1, and may write into the folder $2.
type toolScript struct{ name, script string }

// checkToolsAsFirstReader gives each tool a new mount in each codec, and expects
// what the tool prints for an ordinary file.
func checkToolsAsFirstReader(t *testing.T, tools []toolScript) {
	plain := writeFile(t, "data.tsv", largeTable().rows)
	dumps := map[string]string{}
	for _, codec := range syntheticCodecs {
		dumps[codec] = largeDump(codec).file(t)
	}
	for _, tool := range tools {
		t.Run(tool.name, func(t *testing.T) {
			want := shell(t, tool.script, plain, t.TempDir()).ok(t)
			for _, codec := range syntheticCodecs {
				t.Run(codec, func(t *testing.T) {
					got := shell(t, tool.script, largeTable().in(mount(t, dumps[codec])), t.TempDir()).ok(t)
					mustSucceed(t, compareBytes([]byte(got), []byte(want)))
				})
			}
		})
	}
}

func TestBaseToolsAsFirstReader(t *testing.T) {
	checkToolsAsFirstReader(t, []toolScript{
		{"cp", `cp "$1" "$2/copy" && cksum < "$2/copy"`},
		{"grep", `grep -b -e 'lost lost' -e last "$1" | cksum`},
		{"tar", `tar -C "${1%/*}" -cf - data.tsv | tar -xOf - | cksum`},
		{"wc -c", `wc -c < "$1"`},
		{"tail", `tail -n 3000 "$1"`},
		{"tac", `tac "$1" | cksum`},
		{"dd", `dd if="$1" bs=100003 skip=150 status=none | cksum`},
		{"dd past the end", `dd if="$1" bs=1M skip=21 status=none`},
		{"dd direct", `dd if="$1" bs=1M iflag=direct status=none | cksum`},
	})
}
