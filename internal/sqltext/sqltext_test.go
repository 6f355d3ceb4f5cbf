package sqltext

import (
	"slices"
	"strings"
	"testing"
)

// sjis is the width of a character in Shift JIS.
func sjis(text string) int {
	if text[0] >= 0x81 && text[0] <= 0x9f || text[0] >= 0xe0 {
		return 2
	}
	return 1
}

func tokens(d Dialect, text string) (all []Token) {
	for lexer := d.Lex(text); ; {
		t := lexer.Scan()
		if t.Kind == End {
			return all
		}
		all = append(all, t)
	}
}

func TestTokens(t *testing.T) {
	for _, c := range []struct {
		dialect Dialect
		text    string
		want    []Token
	}{
		{Dialect{}, `a$b$ $1 $x$ $$ ' $x$`, []Token{{Word, "a$b$"}, {Symbol, "$"}, {Number, "1"}, {DollarString, "$x$ $$ ' $x$"}}},
		{Dialect{}, `'a''b\' E'\'' "x""y"`, []Token{{String, `'a''b\'`}, {String, `E'\''`}, {QuotedName, `"x""y"`}}},
		{Dialect{Escapes: true}, `'a\'b' B'1\'`, []Token{{String, `'a\'b'`}, {String, `B'1\'`}}},
		{Dialect{Escapes: true, Width: sjis}, "'\x95\\' \x95\\x", []Token{{String, "'\x95\\'"}, {Word, "\x95\\x"}}},
		{Dialect{}, "/* a /* ' */ b */-- '\n\\c ';\n-1.5e-3e", []Token{
			{Comment, "/* a /* ' */ b */"}, {Comment, "-- '"}, {Command, `\c ';`}, {Symbol, "-"}, {Number, "1.5e-3"}, {Word, "e"},
		}},
		{Dialect{}, `x 'it''`, []Token{{Word, "x"}, {Unclosed, `'it''`}}},
		{Dialect{}, `$a$ $b$`, []Token{{Unclosed, `$a$ $b$`}}},
	} {
		if got := tokens(c.dialect, c.text); !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %v\nwant %v", c.text, got, c.want)
		}
	}
}

func TestQuoteName(t *testing.T) {
	for name, want := range map[string]string{
		"orders": "orders", "_a1": "_a1", "name": "name", "user": `"user"`, "select": `"select"`,
		"Orders": `"Orders"`, "1a": `"1a"`, `a"b`: `"a""b"`, "é": `"é"`, "": `""`,
	} {
		if got := QuoteName(name); got != want {
			t.Errorf("QuoteName(%q) = %s, want %s", name, got, want)
		}
	}
}

func TestRestricted(t *testing.T) {
	if got := Restricted("SELECT 1;\n"); got != "SELECT 1;\n" {
		t.Errorf("got %q", got)
	}
	lines := strings.Split(Restricted("\\! id\n"), "\n")
	if key, ok := strings.CutPrefix(lines[0], `\restrict `); !ok || lines[1] != `\! id` || lines[2] != `\unrestrict `+key {
		t.Errorf("got %q", lines)
	}
}

func FuzzLexer(f *testing.F) {
	f.Add("CREATE TABLE \"a\".b ($x$ $x$, E'\\'', 1e5) /* c */ -- d\n\\e", false)
	f.Add("'\x95\\'", true)
	f.Fuzz(func(t *testing.T, text string, escapes bool) {
		d := Dialect{Escapes: escapes}
		rest := text
		for _, token := range tokens(Dialect{Escapes: escapes, Width: sjis}, text) {
			var ok bool
			if rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " \t\n\v\f\r"), token.Text); !ok || token.Text == "" {
				t.Fatalf("%v is not what comes next", token)
			}
		}
		// Whatever is quoted stays one token, and a comment stays comments.
		lexer := d.Lex(Qualify("s", text))
		if name := lexer.Name(); !slices.Equal(name, []string{"s", text}) {
			t.Errorf("the name comes back as %q", name)
		}
		if got := tokens(d, d.QuoteLiteral(text)); len(got) != 1 || got[0].Kind != String {
			t.Errorf("the literal comes back as %v", got)
		}
		if lexer = d.Lex(CommentOut(text)); lexer.Next().Kind != End {
			t.Errorf("%q is not all comment", lexer.Text)
		}
	})
}
