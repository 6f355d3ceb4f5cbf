package integration

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"

	"pgarchfs/internal/fixture"
)

func textWithCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func textInUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

const loginNoise = "Warning: Permanently added 'db' (ED25519) to the list of known hosts.\n" +
	"Defaulted container \"postgres\" out of: postgres, init\nIt's a private system; you're being watched.\n"

func TestResavedTextReadsLikeTheCleanFile(t *testing.T) {
	for _, name := range []string{"awkward-18.sql", "awkward-18-inserts.sql"} {
		clean, want := string(fixture.Read(t, name)), extractedTree(t, fixture.Path(name)).objects()
		for change, text := range map[string]string{
			"CRLF":           textWithCRLF(clean),
			"BOM":            "\uFEFF" + clean,
			"BOM and CRLF":   "\uFEFF" + textWithCRLF(clean),
			"PowerShell":     textInUTF16(binary.LittleEndian, textWithCRLF(clean)),
			"UTF-16BE":       textInUTF16(binary.BigEndian, clean),
			"noise":          loginNoise + clean,
			"noise and CRLF": textWithCRLF(loginNoise + clean),
		} {
			t.Run(name+"/"+change, func(t *testing.T) {
				mountedTree(t, writeFile(t, "backup", []byte(text))).objects().mustEqual(t, want)
			})
		}
	}
}

func TestNoiseAboveBinaryDumps(t *testing.T) {
	want := extractedTree(t, fixture.Path("awkward-18-gzip.dump")).objects()
	for name, dump := range map[string]string{
		"custom":    fixture.Path("awkward-18-gzip.dump"),
		"piped":     fixture.Path("awkward-18-piped.dump"),
		"tar":       fixture.Path("awkward-18.tar"),
		"plain.gz":  filtered(t, `gzip <"$1"`, fixture.Path("awkward-18.sql")),
		"custom.gz": filtered(t, `gzip <"$1"`, fixture.Path("awkward-18-none.dump")),
	} {
		t.Run(name, func(t *testing.T) {
			noisy := writeFile(t, "backup", append([]byte(loginNoise), readFile(t, dump)...))
			mountedTree(t, noisy).objects().mustEqual(t, want)
		})
	}
}

func TestCutPlainDumpKeepsItsIntactRows(t *testing.T) {
	mountpoint := newMountpoint(t)
	r := run(t, "mount", cutBefore(t, "shop.sql", "7.25"), mountpoint)
	unmountAtEnd(t, mountpoint)
	r.fails(t, 0, "warning")
	wantSame(t, "the whole table", string(readFile(t, mountpoint, "public/tables/customers/data.tsv")), shopCustomerRows)

	got, err := os.ReadFile(filepath.Join(mountpoint, "sales/tables/orders/data.tsv"))
	if !errors.Is(err, syscall.EIO) {
		t.Errorf("reading the cut table: %v, want EIO", err)
	}
	intact, _, _ := strings.Cut(shopOrderRows, "3\t1\tnew")
	wantSame(t, "the cut table", string(got), intact)
}

func TestStrangersAreRefusedByName(t *testing.T) {
	for name, content := range map[string]string{
		"MySQL":      "-- MySQL dump 10.13  Distrib 8.0.36\n/*!40101 SET NAMES utf8 */;\nCREATE TABLE `t` (`id` int) ENGINE=InnoDB;\n",
		"SQLite":     "PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\nCREATE TABLE t(id);\nCOMMIT;\n",
		"SQL Server": "USE [shop]\r\nGO\r\nCREATE TABLE [dbo].[t] (id int)\r\nGO\r\n",
		"zip":        "PK\x03\x04\x14\x00\x00\x00\x08\x00",
		"HTML":       "<!DOCTYPE html>\n<title>Sign in</title>\n",
		"encrypted":  "Salted__\x01\x82\x13\xF4\x05\x96\x07\xA8",
		"CSV":        "id,name\n1,Ada\n",
	} {
		t.Run(name, func(t *testing.T) {
			file := writeFile(t, "backup", []byte(content))
			// The file's folder is named after the test, so its path must not show.
			shell(t, `cd "${1%/*}" && pgarchfs mount backup mnt`, file).fails(t, 1, "not a PostgreSQL dump", name)
			shell(t, `gzip <"$1" | pgarchfs ls -`, file).fails(t, 1, "not a PostgreSQL dump", name)
			if _, err := os.Lstat(filepath.Join(filepath.Dir(file), "mnt")); err == nil {
				t.Error("a mountpoint was left behind")
			}
		})
	}
}
