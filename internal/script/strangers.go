package script

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// openings tell files apart by their first bytes, in lower case.
var openings = []struct {
	name     string
	prefixes []string
}{
	{"a pg_dump archive that was re-encoded as text, as a PowerShell redirect does; write it with pg_dump -f", []string{"pgdmp"}},
	{"a SQLite database", []string{"sqlite format 3\x00"}},
	{"a SQL Server backup", []string{"tape\x00", "mssqlbak"}},
	{"an Oracle export", []string{"\x03\x00\x01export:v", "\x03\x03iexport:v"}},
	{"a zip file", []string{"pk\x03\x04", "pk\x05\x06"}},
	{"a 7-Zip file", []string{"7z\xBC\xAF"}},
	{"a RAR file", []string{"rar!\x1A"}},
	{"a PDF document", []string{"%pdf-"}},
	{"a file encrypted with PGP; decrypt it first", []string{
		"-----begin pgp message", "\x8C\x0D\x04", "\x8C\x2E\x04", "\x84\x5E\x03",
		"\x85\x01\x0C\x03", "\x85\x01\x8C\x03", "\x85\x02\x0C\x03",
	}},
	{"a file encrypted with age; decrypt it first", []string{"age-encryption.org/", "-----begin age encrypted"}},
	{"a file encrypted with openssl; decrypt it first", []string{"salted__", "u2fsdgvkx1"}},
	{"a Git LFS pointer; fetch the file itself with git lfs pull", []string{"version https://git-lfs"}},
	{"an HTML page", []string{"<!doctype html", "<html", "<head", "<body"}},
	{"an XML document, perhaps a server's error message", []string{"<?xml", "<error"}},
}

func byOpening(text string) string {
	const longest = 32
	text = strings.TrimLeft(text, " \t\r\n")
	lower := []byte(text[:min(len(text), longest)])
	for i, c := range lower {
		if c >= 'A' && c <= 'Z' {
			lower[i] = c | 0x20
		}
	}
	for _, opening := range openings {
		for _, prefix := range opening.prefixes {
			if strings.HasPrefix(string(lower), prefix) {
				return opening.name
			}
		}
	}
	return ""
}

const postgres = "PostgreSQL"

// products has a pattern for the SQL of each product. They are compiled on
// demand, since a file with a banner needs none of them.
var products = sync.OnceValue(func() map[string]*regexp.Regexp {
	compile := func(signs ...string) *regexp.Regexp {
		return regexp.MustCompile("(?im)" + strings.Join(signs, "|"))
	}
	return map[string]*regexp.Regexp{
		"a MySQL or MariaDB dump": compile(`^-- (MySQL|MariaDB|phpMyAdmin SQL) dump`, `^/\*M?!\d{5}`,
			"^(CREATE|DROP|INSERT|LOCK|USE) [a-z ]*`", `\) ENGINE ?=`, `\bAUTO_INCREMENT\b`),
		"a SQLite dump": compile(`^PRAGMA \w`, `\bsqlite_sequence\b`, `\bAUTOINCREMENT\b`),
		"a SQL Server script": compile(`^GO\r*$`, `^SET (ANSI_NULLS|IDENTITY_INSERT|NOCOUNT)\b`, `\[dbo\]\.`,
			`^USE \[`),
		"an Oracle script": compile(`\bVARCHAR2\b`, `^REM INSERTING`, `^SET DEFINE OFF`, `\bNUMBER\(\d`),
		postgres: compile(`^SET (statement_timeout|client_encoding|standard_conforming_strings|search_path)\b`,
			`\bpg_catalog\.`, `\bFROM stdin\b`, `; Type: [A-Z ]+; Schema: `, ` OWNER TO `, `^\\(c|connect|restrict) `,
			`^-- Dumped (by pg_dump|from database) `, `^CREATE EXTENSION `, `\bLANGUAGE '?plpgsql\b`, `'::\w`,
			`^INSERT INTO "?\w+"?\.["\w]`, `^CREATE TABLE "?public"?\.`,
			`\w"? (bigserial|serial|bytea|jsonb|timestamptz|character varying)\b`),
	}
})

// byContent names the product whose sign comes first, since data further down
// can hold anything.
func byContent(text string) (name string) {
	first := len(text)
	for product, signs := range products() {
		if at := signs.FindStringIndex(text); at != nil && (at[0] < first || at[0] == first && product < name) {
			name, first = product, at[0]
		}
	}
	return name
}

// describeText names a text that shows no sign of any product.
func describeText(text string, isSQL bool) string {
	text = strings.TrimSpace(text)
	line := text[:lineLength(text)]
	switch {
	case isSQL:
		return "SQL with no sign of PostgreSQL"
	case !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r < '\t' }):
		return "binary data"
	case strings.HasPrefix(line, "pg_dump: "), strings.HasPrefix(line, "pg_dumpall: "):
		return "the error messages of pg_dump"
	case strings.HasPrefix(line, "{"), strings.HasPrefix(line, "[{"), strings.TrimSpace(line) == "[":
		return "JSON, perhaps a server's error message"
	case isTabular(text, ","), isTabular(text, "\t"), isTabular(text, ";"):
		return "CSV or other rows of text"
	}
	return "some other text"
}

// isTabular reports whether the first two lines have equally many separators.
func isTabular(text, separator string) bool {
	first, rest, _ := strings.Cut(text, "\n")
	fields := strings.Count(first, separator)
	return fields > 0 && fields == strings.Count(rest[:lineLength(rest)], separator)
}
