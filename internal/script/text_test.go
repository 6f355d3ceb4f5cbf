package script_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"pgarchfs/internal/script"
	"pgarchfs/internal/sqltext"
	"pgarchfs/internal/stream"
)

func toUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func toCRLF(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func drain(s stream.Stream) (string, error) {
	var out strings.Builder
	err := s(stream.Checkpoint{}, &out, nil)
	return out.String(), err
}

func TestResavedText(t *testing.T) {
	const noise = "Warning: Permanently added 'db' (é) to the list.\r\nDo not use this host\n-----\npg_dump: last built-in OID is 16383\n"
	dump := opening + "COMMENT ON TABLE t IS 'é😀\r\n\r\r\n\r';\n" + closing
	for name, c := range map[string]struct{ file, want string }{
		"clean":              {dump, dump},
		"BOM":                {"\uFEFF" + dump, dump},
		"CRLF":               {toCRLF(dump), dump},
		"CRLF twice":         {toCRLF(toCRLF(dump)), dump},
		"UTF-16LE":           {toUTF16(toCRLF(noise+dump), binary.LittleEndian), dump},
		"UTF-16BE":           {toUTF16(dump, binary.BigEndian), dump},
		"UTF-16 with no BOM": {toUTF16(dump, binary.LittleEndian)[2:], dump},
		"noise":              {noise + dump, dump},
		"noise above CRLF":   {"hello\n" + toCRLF(dump), dump},
		"prompt":             {"Password: " + dump, dump},
		"SQL above":          {"hello\n-- mine\nDROP SCHEMA s\n CASCADE;\n" + dump, "-- mine\nDROP SCHEMA s\n CASCADE;\n" + dump},
		"command above":      {"\\c shop\n" + dump, "\\c shop\n" + dump},
		"no banner":          {toCRLF("COPY t FROM stdin;\n`GO`\nGO\n"), "COPY t FROM stdin;\n`GO`\nGO\n"},
		"cluster":            {noise + cluster, cluster},
	} {
		form, err := script.Sniff([]byte(c.file))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for size := 1; size < 40; size++ {
			if got, err := drain(form.CleanWindow(strings.NewReader(c.file), size)); err != nil || got != c.want {
				t.Fatalf("%s, window %d: %q, %v", name, size, got, err)
			}
		}
		for n := int(form.Start); n < len(c.file); n++ {
			got, err := drain(form.CleanWindow(failing{c.file[:n], stream.Cutf("no more")}, 64))
			if !errors.Is(err, stream.ErrCut) || !strings.HasPrefix(c.want, got) {
				t.Fatalf("%s, cut at %d: %q, %v", name, n, got, err)
			}
		}
	}
}

func TestBadUTF16(t *testing.T) {
	for file, want := range map[string]error{
		"a\x00\x00\xD8b\x00": stream.ErrCorrupt,
		"a\x00\x00\xDC":      stream.ErrCorrupt,
		"a\x00\x00\xD8":      stream.ErrCut,
		"a\x00b":             stream.ErrCut,
	} {
		if got, err := drain(script.Text{UTF16: script.LittleEndian}.Clean(strings.NewReader(file))); got != "a" || !errors.Is(err, want) {
			t.Errorf("%q gives %q, %v", file, got, err)
		}
	}
}

var strangers = map[string]string{
	"": "empty",
	"-- MySQL dump 10.13\n--\n/*!40101 SET NAMES utf8 */;\n":                   "MySQL",
	"/*M!999999\\- enable the sandbox mode */\n":                               "MariaDB",
	"CREATE TABLE `t` (a text);\nINSERT INTO `t` VALUES ('\n" + opening + "')": "MySQL",
	"PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n":                           "SQLite dump",
	"SQLite format 3\x00\x10\x00":                                              "SQLite database",
	toUTF16("USE [master]\r\nGO\r\n", binary.LittleEndian):                     "SQL Server",
	"CREATE TABLE \"HR\".\"T\" (a VARCHAR2(5));\n":                             "Oracle",
	"\n<!DOCTYPE html>\n<pre>\n" + opening:                                     "HTML",
	"<?xml version=\"1.0\"?>\n<Error><Code>AccessDenied</Code></Error>":        "XML",
	`{"message":"Not Found"}`:                                                  "JSON",
	"PK\x03\x04\x14\x00" + opening:                                             "zip",
	"-----BEGIN PGP MESSAGE-----\n":                                            "PGP",
	"\x8C\x0D\x04\x09\x03":                                                     "PGP",
	"age-encryption.org/v1\n":                                                  "age",
	"Salted__\x01\x02":                                                         "openssl",
	toUTF16("PGDMP\x01\x0E", binary.LittleEndian):                              "PowerShell",
	"id,name\n1,ada\n":                                                         "CSV",
	"pg_dump: error: connection failed\n":                                      "error messages",
	"CREATE TABLE t (a int);\n":                                                "no sign",
	"Dear reader\n":                                                            "other text",
	"\x7FELF\x02\x00\n" + opening:                                              "binary",
	"\x93\xF1\x02":                                                             "binary",
}

func TestStrangersAreNamed(t *testing.T) {
	for file, name := range strangers {
		if _, err := script.Sniff([]byte(file)); !errors.Is(err, script.ErrNotDump) || !strings.Contains(err.Error(), name) {
			t.Errorf("%q: %v, want %s", file, err, name)
		}
	}
}

func objectText(text string, escapes bool) stream.Stream {
	return script.ObjectBytes(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), sqltext.Dialect{Escapes: escapes})
}

func TestObjectBytes(t *testing.T) {
	for _, c := range []struct {
		literal string
		escapes bool
		want    string
		err     error
	}{
		{`'\x00fF'`, false, "\x00\xFF", nil},
		{`'\\x41'`, true, "A", nil},
		{`'\\x41'`, false, `\x41`, nil},
		{`'a\377''\\'`, false, "a\xFF'\\", nil},
		{`'\\001\\\\'`, true, "\x01\\", nil},
		{`'\x4'`, false, "", stream.ErrCorrupt},
		{`'\xZZ'`, false, "", stream.ErrCorrupt},
		{`'\400'`, false, "", stream.ErrCorrupt},
		{`'\x41' || 'b'`, false, "", stream.ErrCorrupt},
		{`'\x41`, false, "", stream.ErrCut},
	} {
		got, err := drain(objectText("\nSELECT pg_catalog.lowrite(0, "+c.literal+");", c.escapes))
		if got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s gives %q, %v", c.literal, got, err)
		}
	}
}

func TestCheckpoints(t *testing.T) {
	data := make([]byte, 7<<19)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	var calls strings.Builder
	for rest := data; len(rest) > 0; rest = rest[16384:] {
		fmt.Fprintf(&calls, "SELECT lowrite(0, '\\x%x');\n", rest[:16384])
	}
	lines := strings.Repeat("😀\r\né\n", 400_000)
	resaved := script.Text{Start: 2, UTF16: script.BigEndian, CRLF: true}
	for want, s := range map[string]stream.Stream{
		string(data): objectText(calls.String(), false),
		lines:        resaved.Clean(strings.NewReader(toUTF16(toCRLF(lines), binary.BigEndian))),
	} {
		points := []stream.Checkpoint{{}}
		if err := s(stream.Checkpoint{}, io.Discard, func(c stream.Checkpoint) { points = append(points, c) }); err != nil || len(points) < 3 {
			t.Fatalf("%d checkpoints, %v", len(points), err)
		}
		for _, from := range points {
			var got bytes.Buffer
			if err := s(from, &got, nil); err != nil || got.String() != want[from.Offset:] {
				t.Errorf("from %d: %d bytes, %v", from.Offset, got.Len(), err)
			}
		}
	}
}
