package printable

import (
	"strings"
	"testing"
)

func TestEscaping(t *testing.T) {
	const text = "a\tcafé 東京\n\x1b[2J\x07\xff\u009b\u202e\r"
	if got, want := Line(text), `a\x09café 東京\x0a\x1b[2J\x07\xff\xc2\x9b\xe2\x80\xae\x0d`; got != want {
		t.Errorf("Line = %s, want %s", got, want)
	}
	var out strings.Builder
	w := NewWriter(&out)
	for i := range len(text) {
		if _, err := w.Write([]byte{text[i]}); err != nil {
			t.Fatal(err)
		}
	}
	if want := "a\tcafé 東京\n" + `\x1b[2J\x07\xff\xc2\x9b\xe2\x80\xae\x0d`; w.Close() != nil || out.String() != want {
		t.Errorf("a byte at a time: got %s, want %s", out.String(), want)
	}
}
