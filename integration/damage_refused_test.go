package integration

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
)

func TestRuinedDumpsAreNotMounted(t *testing.T) {
	throughTerminal := func(name string) []byte { return bytes.ReplaceAll(fixture.Read(t, name), []byte("\n"), []byte("\r\n")) }
	dump := fixture.Read(t, "shop-gzip.dump")
	wide := []byte{0xff, 0xfe}
	for _, b := range dump {
		wide = append(wide, b, 0)
	}
	newer := slices.Clone(dump)
	newer[6] = 17
	encrypted := make([]byte, 5000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(encrypted) // it never fails
	for _, c := range []struct {
		name    string
		content []byte
		words   []string
	}{
		{"terminal, gzip", throughTerminal("shop-gzip.dump"), []string{"terminal"}},
		{"terminal, none", throughTerminal("awkward-18-none.dump"), []string{"terminal"}},
		{"terminal, piped", throughTerminal("awkward-18-piped.dump"), []string{"terminal"}},
		{"terminal, tar", throughTerminal("shop.tar"), []string{"terminal"}},
		{"terminal, wrapped", bytes.ReplaceAll(compressWith("gzip", fixture.Read(t, "awkward-18.sql")), []byte("\n"), []byte("\r\n")), []string{"terminal"}},
		{"UTF-16", wide, []string{"PowerShell", "pg_dump -f"}},
		{"no bytes", nil, []string{"empty"}},
		{"newer", newer, []string{"1.17", "1.7 to 1.16"}},
		{"random bytes", encrypted, []string{"not a", "dump"}},
		{"openssl", slices.Concat([]byte("Salted__"), encrypted), []string{"encrypted"}},
		{"cut in the TOC", dump[:1000], []string{"table of contents"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			mountpoint, path := newMountpoint(t), writeFile(t, "input", c.content)
			unmountAtEnd(t, mountpoint)
			r := run(t, "mount", path, mountpoint)
			r.stderr = strings.ReplaceAll(r.stderr, path, "FILE") // the path holds the test's name
			r.fails(t, 1, append(c.words, "FILE")...)
			if !isAbsent(mountpoint) {
				t.Error("the mountpoint is left")
			}
		})
	}
}
