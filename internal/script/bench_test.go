package script_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"pgarchfs/internal/script"
	"pgarchfs/internal/stream"
)

// numbered repeats text with each # standing for the count so far.
func numbered(text string, times int) string {
	var out strings.Builder
	for i := range times {
		out.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return out.String()
}

const benchRow = "#\t\\N\t2024-01-01 10:00:00+00\t\\N\tsome words of text, and then some more\t\\N\t12.50\n"

func BenchmarkScan(b *testing.B) {
	for name, text := range map[string]string{
		"copy":    "COPY t FROM stdin;\n" + numbered(benchRow, 1_000_000) + "\\.\n",
		"inserts": numbered("INSERT INTO sales.orders VALUES (#, NULL, '2024-01-01 10:00:00+00', 'some words of text, and then some more', 12.50);\n", 500_000),
		"tables": numbered(header("t#", "TABLE", "s")+"CREATE TABLE s.t# (\n    id integer NOT NULL,\n    name text\n);\n\n\nALTER TABLE s.t# OWNER TO me;\n\n", 100_000) +
			numbered(header("t#", "TABLE DATA", "s")+"COPY s.t# (id, name) FROM stdin;\n1\ta\n\\.\n\n\n", 100_000),
		"objects": numbered(header("#", "BLOB", "-")+"SELECT pg_catalog.lo_create('#');\n\n\nALTER LARGE OBJECT # OWNER TO me;\n\n", 250_000) +
			numbered("SELECT pg_catalog.lo_open('#', 131072);\nSELECT pg_catalog.lowrite(0, '\\x0102');\nSELECT pg_catalog.lo_close(0);\n\n", 250_000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				mustScan(b, text)
			}
		})
	}
}

func BenchmarkClean(b *testing.B) {
	text := toCRLF(numbered(benchRow, 500_000))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if err := (script.Text{CRLF: true}).Clean(strings.NewReader(text))(stream.Checkpoint{}, io.Discard, nil); err != nil {
			b.Fatal(err)
		}
	}
}
