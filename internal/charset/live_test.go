//go:build live

package charset

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgarchfs/internal/pgtest"
)

// candidates returns every text of one or two bytes that does not start with
// ASCII, and the longer ones that an encoding may have.
func candidates(c *Charset) (texts [][]byte) {
	for first := 0x80; first <= 0xFF; first++ {
		texts = append(texts, []byte{byte(first)})
		for second := 1; second <= 0xFF && (c.width != nil || c.IsUTF8()); second++ {
			texts = append(texts, []byte{byte(first), byte(second)})
			if c.name == "EUC_JP" {
				texts = append(texts, []byte{singleShift3, byte(first), byte(second)})
			}
		}
	}
	if c.name == "GB18030" {
		// All of the Basic Multilingual Plane, and a sample of the rest.
		for n := range 126 * 10 * 126 * 10 {
			if n < 41_000 || n%97 == 0 {
				texts = append(texts, []byte{byte(0x81 + n/12600), byte('0' + n/1260%10), byte(0x81 + n/10%126), byte('0' + n%10)})
			}
		}
	}
	return texts
}

// mayRefuse reports whether the package is allowed to refuse a text that the
// server converts.
func mayRefuse(c *Charset, converted string) bool {
	r, _ := utf8.DecodeRuneInString(converted)
	return c.mapping == asciiOnly || c.name == "BIG5" && r == utf8.RuneError || c.name == "GB18030" && unicode.Is(unicode.Co, r)
}

func TestEveryCharacterEqualsTheServers(t *testing.T) {
	server := pgtest.Start(t, pgtest.Latest)
	server.SQL(t, "postgres", `CREATE FUNCTION to_utf8(text bytea, encoding name) RETURNS bytea LANGUAGE plpgsql AS $$
		BEGIN RETURN convert(text, encoding, 'UTF8'); EXCEPTION WHEN OTHERS THEN RETURN NULL; END $$`)
	names := server.SQL(t, "postgres", "SELECT pg_encoding_to_char(n) FROM generate_series(0, 63) n")
	for name := range strings.FieldsSeq(string(names)) {
		t.Run(name, func(t *testing.T) {
			c := Lookup(name)
			if !slices.Contains(charsets, c) || c.Name() != name {
				t.Fatalf("unknown, or known as %s", c.Name())
			}
			for alias := range strings.FieldsSeq(c.aliases) {
				got := server.SQL(t, "postgres", fmt.Sprintf("SELECT pg_encoding_to_char(pg_char_to_encoding('%s'))", alias))
				if string(got) != name+"\n" {
					t.Errorf("the server takes %s for %s", alias, got)
				}
			}
			texts := candidates(c)
			var script strings.Builder
			script.WriteString("CREATE TEMP TABLE t (n serial, hex text);\nCOPY t (hex) FROM stdin;\n")
			for _, text := range texts {
				fmt.Fprintf(&script, "%x\n", text)
			}
			fmt.Fprintf(&script, "\\.\nSELECT encode(to_utf8(decode(hex, 'hex'), '%s'), 'hex') FROM t ORDER BY n", name)
			answers := strings.Split(string(server.SQL(t, "postgres", script.String())), "\n")
			for i, text := range texts {
				want, err := hex.DecodeString(answers[i])
				if err != nil {
					t.Fatal(err)
				}
				got, n := c.AppendUTF8(nil, text)
				if n < len(text) {
					got = nil
				}
				if string(got) != string(want) && (got != nil || !mayRefuse(c, string(want))) {
					t.Errorf("%X gives %+q, and %+q on the server", text, got, want)
				}
			}
		})
	}
}
