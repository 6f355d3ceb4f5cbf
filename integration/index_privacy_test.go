package integration

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestIndexIsPrivateAndUnreadable(t *testing.T) {
	index := filepath.Join(t.TempDir(), "new", "index")
	for _, codec := range syntheticCodecs {
		shell(t, `umask 0; pgarchfs index "$1" --index-dir "$2"`, largeDump(codec).file(t), index).ok(t)
	}
	if modes := shell(t, `find "$1" -printf '%y %m\n' | sort -u`, index).ok(t); modes != "d 700\nf 600\n" {
		t.Errorf("the modes are %q", modes)
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	mustSucceed(t, err)
	defer decoder.Close()
	for _, file := range storedIndexFiles(t, index) {
		stored := readFile(t, file)
		views := [][]byte{stored}
		for i := range stored {
			if bytes.HasPrefix(stored[i:], []byte("\x28\xb5\x2f\xfd")) {
				decoded, _ := decoder.DecodeAll(stored[i:], nil) // whatever comes before an error counts
				views = append(views, decoded)
			}
		}
		for _, view := range views {
			if bytes.Contains(view, []byte(syntheticPhrase)) {
				t.Errorf("rows can be read from %s", file)
			}
		}
		// Rows in any other disguise short of encryption would not be this even.
		var counts [256]int
		for _, b := range stored {
			counts[b]++
		}
		if len(stored) > 100_000 && slices.Max(counts[:]) > len(stored)/256*3/2 {
			t.Errorf("the bytes of %s do not look random", file)
		}
	}
}
