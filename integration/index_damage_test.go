package integration

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDamagedIndexCostsOnlyTime(t *testing.T) {
	other := syntheticTable{largeTable().name, syntheticRows(99, 9<<20)}
	for _, codec := range []string{"gzip", "lz4", "zstd"} {
		dump, good, foreign := largeDump(codec).file(t), t.TempDir(), t.TempDir()
		run(t, "index", dump, "--index-dir", good).ok(t)
		run(t, "index", synthesize(codec, firstTable, other, lastTable).file(t), "--index-dir", foreign).ok(t)
		own, others := storedIndexFiles(t, good), storedIndexFiles(t, foreign)
		if len(own) < 2 {
			t.Fatalf("the index is only %q", own)
		}
		flip := func(content []byte, at int) []byte {
			content[at] ^= 4
			return content
		}
		for name, damage := range map[string]func(i int, content []byte) []byte{
			"first bit":  func(_ int, p []byte) []byte { return flip(p, 0) },
			"middle bit": func(_ int, p []byte) []byte { return flip(p, len(p)/2) },
			"last bit":   func(_ int, p []byte) []byte { return flip(p, len(p)-1) },
			"checkpoints alone": func(i int, p []byte) []byte {
				for at := 100; i == 0 && at < len(p)*3/4; at += 1000 {
					flip(p, at)
				}
				return p
			},
			"halved":  func(_ int, p []byte) []byte { return p[:len(p)/2] },
			"emptied": func(int, []byte) []byte { return nil },
			"swapped": func(i int, _ []byte) []byte { return readFile(t, own[(i+1)%len(own)]) },
			"foreign": func(i int, _ []byte) []byte { return readFile(t, others[i%len(others)]) },
		} {
			t.Run(codec+"/"+name, func(t *testing.T) {
				index := t.TempDir()
				mustSucceed(t, os.CopyFS(index, os.DirFS(good)))
				for i, file := range own {
					mustSucceed(t, os.WriteFile(index+strings.TrimPrefix(file, good), damage(i, readFile(t, file)), 0o600))
				}
				checkSeeksWithIndex(t, dump, index)
			})
		}
	}
}

func TestIndexRemovedWhileMounted(t *testing.T) {
	dump, index := largeDump("zstd").file(t), t.TempDir()
	run(t, "index", dump, "--index-dir", index).ok(t)
	mountpoint := mount(t, dump, "--index-dir", index, "--cache-size", "1MiB")
	checkTableSize(t, mountpoint, largeTable())
	mustSucceed(t, os.RemoveAll(index))
	mustSucceed(t, checkPread(openDescriptor(t, largeTable().in(mountpoint)), largeTable().rows, 15<<20, 1<<20))
	checkWholeTables(t, mountpoint, largeTable())
}

// Not even root can make a folder below a file.
func TestUnwritableIndexCostsOnlyTime(t *testing.T) {
	checkSeeksWithIndex(t, largeDump("gzip").file(t), filepath.Join(writeFile(t, "file", nil), "index"))
}

// One byte changes far from the ends of the file, and its size and time do not.
func TestStaleIndexIsNotUsed(t *testing.T) {
	d := largeDump("none")
	custom, dir := d.file(t), d.directory(t)
	edit := func(p []byte) []byte { return bytes.Replace(p, []byte("100001\t"), []byte("100002\t"), 1) }
	for dump, file := range map[string]string{custom: custom, dir: d.pathIn(dir, d.data(largeTable()))} {
		index := t.TempDir()
		run(t, "index", dump, "--index-dir", index).ok(t)
		info, err := os.Stat(file)
		mustSucceed(t, err)
		mustSucceed(t, os.WriteFile(file, edit(readFile(t, file)), 0o600))
		mustSucceed(t, os.Chtimes(file, info.ModTime(), info.ModTime()))
		checkWholeTables(t, mount(t, dump, "--index-dir", index), syntheticTable{largeTable().name, edit(largeTable().rows)})
	}
}
