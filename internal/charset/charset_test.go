package charset

import (
	"testing"
	"unicode/utf8"
)

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{
		"UTF8": "UTF8", "utf-8": "UTF8", "UNICODE": "UTF8", "WIN": "WIN1251", "ALT": "WIN866", "KOI8": "KOI8R",
		"TCVN": "WIN1258", "ISO-8859-15": "LATIN9", "iso_8859_5": "ISO_8859_5", "Shift_JIS": "SJIS", "EBCDIC": "EBCDIC", "": "",
	} {
		if got := Lookup(name).Name(); got != want {
			t.Errorf("Lookup(%q) is %q, want %q", name, got, want)
		}
	}
}

func TestAppendUTF8(t *testing.T) {
	for _, c := range []struct{ encoding, text, want, left string }{
		{"UTF8", "é\uFFFD\xed\xa0\x80", "é\uFFFD", "\xed\xa0\x80"},
		{"SQL_ASCII", "é\xe9", "é", "\xe9"},
		{"LATIN1", "more than a word\x80\xe9", "more than a word\u0080é", ""},
		{"WIN1252", "\x80\x81", "€", "\x81"},
		{"SJIS", "\xb1\x95\\a\x95", "ｱ表a", "\x95"},
		{"EUC_JP", "\x8e\xb1\x8f\xf4\xfb\xa4\xa2", "ｱ髙あ", ""},
		{"EUC_KR", "\xb0\xa1\x81\x41", "가", "\x81\x41"},
		{"GB18030", "\x94\x39\xfc\x36\x94\x39", "😀", "\x94\x39"},
		{"BIG5", "\xa4\x40\xa1\x5a", "一", "\xa1\x5a"},
		{"EUC_TW", "a\xc4\xa1", "a", "\xc4\xa1"},
		{"EBCDIC", "aé", "a", "é"},
	} {
		got, n := Lookup(c.encoding).AppendUTF8([]byte(">"), []byte(c.text))
		if string(got) != ">"+c.want || c.text[n:] != c.left {
			t.Errorf("%s %q: got %q and left %q", c.encoding, c.text, got, c.text[n:])
		}
	}
}

func TestNilIsUTF8(t *testing.T) {
	var c *Charset
	got, n := c.AppendUTF8(nil, []byte("é\xff"))
	if d := c.Dialect(true); c.Name() != "UTF8" || string(got) != "é" || n != 2 || d.Width != nil || !d.Escapes {
		t.Errorf("got %s, %q, %d and %v", c.Name(), got, n, d)
	}
}

func TestDialectStepsOverCharacters(t *testing.T) {
	embeds := map[string]bool{"SJIS": true, "SHIFT_JIS_2004": true, "BIG5": true, "GBK": true, "GB18030": true, "UHC": true, "JOHAB": true}
	for _, c := range charsets {
		l := c.Dialect(true).Lex("'\x95\\' x'")
		if got := l.Next().Text == "'\x95\\'"; got != embeds[c.name] {
			t.Errorf("%s takes a backslash for a second byte: %t", c.name, got)
		}
	}
}

func FuzzAppendUTF8(f *testing.F) {
	for i := range charsets {
		f.Add(uint8(i), []byte("plain text\xb0\xa1\x81\x30\x81\x30\x8f\xb0\xa1"))
	}
	f.Fuzz(func(t *testing.T, which uint8, text []byte) {
		c := charsets[int(which)%len(charsets)]
		got, n := c.AppendUTF8(nil, text)
		again, m := c.AppendUTF8(nil, text[:n])
		_, further := c.AppendUTF8(nil, text[n:])
		if !utf8.Valid(got) || m != n || string(again) != string(got) || further != 0 {
			t.Fatalf("%s: %q gave %q after %d bytes", c.name, text, got, n)
		}
	})
}
