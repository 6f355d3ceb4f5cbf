package integration

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFailedChecksumFailsAllReads(t *testing.T) {
	table := syntheticTable{"doubtful", syntheticRows(8, 12<<20)}
	d := synthesize("gzip", table, lastTable)

	const lastChunkLen, sizeFieldLen = 5, 4
	custom, block := d.custom(true), d.data(table).block()
	custom[bytes.Index(custom, block)+len(block)-lastChunkLen-1] ^= 1
	dir := d.directory(t)
	file := d.pathIn(dir, d.data(table))
	member := readFile(t, file)
	member[len(member)-sizeFieldLen-1] ^= 1
	mustSucceed(t, os.WriteFile(file, member, 0o600))

	for format, dump := range map[string]string{"custom": writeFile(t, "flipped.dump", custom), "directory": dir} {
		for _, finder := range []toolScript{{"wc -c", `wc -c "$1"`}, {"grep", `grep -c x "$1"`}, {"read", `head -n 99999999 "$1" > /dev/null`}} {
			t.Run(format+"/"+finder.name, func(t *testing.T) {
				index := t.TempDir()
				mountpoint := mount(t, dump, "--index-dir", index)
				early := openDescriptor(t, table.in(mountpoint))
				mustSucceed(t, checkPread(early, table.rows, 0, 100_000))
				if r := shell(t, finder.script, table.in(mountpoint)); r.code == 0 {
					t.Fatalf("the reader succeeds: %s", r.stdout)
				}
				for _, offset := range []int{0, 6 << 20} {
					waitUntil(t, "cached pages give EIO", func() bool { return errors.Is(checkPread(early, table.rows, offset, 10), unix.EIO) })
				}
				for _, mountpoint := range []string{mountpoint, mount(t, dump, "--index-dir", index)} {
					shell(t, `stat "$1"`, table.in(mountpoint))
					if n := checkEndsInEIO(t, mountpoint, table); n > 0 {
						t.Errorf("%d bytes can still be read", n)
					}
					checkWholeTables(t, mountpoint, lastTable)
				}
			})
		}
	}
}

func TestInvalidUTF8IsServedUnchanged(t *testing.T) {
	table := syntheticTable{"odd", []byte("1\tcaf\xe9\t\xff\xfe\n2\t\xed\xa0\x80\t\xc3\n")}
	for _, codec := range syntheticCodecs {
		checkWholeTables(t, mount(t, synthesize(codec, table).file(t)), table)
	}
}

func TestNothingOutsideADirectoryDumpIsRead(t *testing.T) {
	secret := syntheticTable{"secret", []byte("1\tprivate\toutside\n")}
	outside := writeFile(t, "outside.dat", synthesize("none", secret).data(secret).content)
	relative := filepath.Join("..", filepath.Base(filepath.Dir(outside)), "outside.dat") // temporary folders are siblings
	for _, c := range []struct{ name, file, link, target string }{
		{"relative name", relative, "", ""},
		{"absolute name", outside, "", ""},
		{"relative link", "link.dat", "link.dat", relative},
		{"absolute link", "link.dat", "link.dat", outside},
		{"linked folder", "folder/outside.dat", "folder", filepath.Dir(outside)},
	} {
		d := synthesize("none", firstTable, secret)
		dir := d.directory(t)
		d.data(secret).file = c.file
		mustSucceed(t, os.WriteFile(filepath.Join(dir, "toc.dat"), d.directoryTOC(), 0o600))
		if c.link != "" {
			mustSucceed(t, os.Symlink(c.target, filepath.Join(dir, c.link)))
		}
		t.Run(c.name, func(t *testing.T) {
			mountpoint := mount(t, dir)
			if n := checkEndsInEIO(t, mountpoint, secret); n > 0 {
				t.Errorf("%d bytes were read from outside", n)
			}
			checkWholeTables(t, mountpoint, firstTable)
		})
	}
}
