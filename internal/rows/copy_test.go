package rows

import (
	"fmt"
	"strings"
	"testing"

	"pgarchfs/internal/charset"
)

func TestCopyToCSV(t *testing.T) {
	one, two := Table{Columns: columnsNamed("a")}, Table{Columns: columnsNamed("a", "b")}
	in := func(encoding string, names ...string) Table {
		return Table{Columns: columnsNamed(names...), Charset: charset.Lookup(encoding)}
	}
	for _, c := range []conversionCase{
		{"no rows", "", "a,b\n", "", two},
		{"null and empty", "\\N\t\n\t\\\\N\n", "a,b\n,\"\"\n\"\",\\N\n", "", two},
		{"lone end marker", "\\\\.\n\\\\..\n\\N\n\n", "a\n\"\\.\"\n\\..\n\n\"\"\n", "", one},
		{"end marker beside another", "\\\\.\tx\n", "a,b\n\\.,x\n", "", two},
		{"header", "", "\"a,b\",\"\"\"\",c d\n", "", in("UTF8", "a,b", `"`, "g*", "c d")},
		{"no columns", "\n\n", "\n\n\n", "", Table{}},
		{"escapes by number", `\101\x42\1034\xg\q\303\251` + "\n", "a\nABC4xgqé\n", "", one},
		{"escaped tab", "x\\\ty\n", "a\nx\ty\n", "", one},
		{"LATIN1", "\xe9,\n\\351\n", "é\n\"é,\"\né\n", "", in("LATIN1", "\xe9")},
		{"SJIS", "\x95\\n\t\x95\\\n\x95\\\\101\t\\\x95\\\n", "a,b\n表n,表\n表A,表\n", "", in("SJIS", "a", "b")},

		{"too few", "1\t2\n3\n", "a,b\n1,2\n", "row 2: expected 2 fields, found 1", two},
		{"too many", "1\t2\t3\n", "a\n", "row 1: expected 1 field, found 3", one},
		{"unnamed", "1\n", "\n", "row 1: the dump does not name", Table{}},
		{"unfinished", "1\n2", "a\n1\n", "row 2: the data ends", one},
		{"bad UTF-8", "1\t2\n3\t\xff\n", "a,b\n1,2\n", `row 2: column "b": cannot convert the character that starts with byte 0xff from UTF8`, two},
		{"unassigned byte", "\x98\n", "a\n", "0x98 from WIN1251", in("WIN1251", "a")},
		{"half a character", "\x95\tx\n", "a,b\n", `row 1: column "a"`, in("SJIS", "a", "b")},
		{"byte escape in SJIS", "\\261\n", "a\n", "unknown encoding", in("SJIS", "a")},
		{"bad name", "", "", "name of column", in("UTF8", "\xff")},
		{"zero byte", "\\0\n", "a\n", "zero byte", one},
		{"carriage return", "1\r\n", "a\n", "carriage return", one},
		{"escaped line end", "1\\\n2\n", "a\n", "backslash ends the line", one},
		{"end of data", "\\.\n", "a\n", "marks the end", one},
	} {
		c.run(t, CSV)
	}
}

func TestCopyToJSON(t *testing.T) {
	for _, c := range []conversionCase{
		{"values", "\\N\t\n1\t\"\\\\\\n\n<é>\t\\v\x1f\n", `{"a":null,"\"":""}
{"a":"1","\"":"\"\\\n"}
{"a":"<é>","\"":"\u000b\u001f"}
`, "", Table{Columns: columnsNamed("a", `"`)}},
		{"no columns", "\n\n", "{}\n{}\n", "", Table{}},
	} {
		c.run(t, JSONL)
	}
}

// Rows in which every field grows as much as it can must fit the buffer.
func TestGrowth(t *testing.T) {
	var table Table
	for i := range 1600 {
		table.Columns = append(table.Columns, Column{Name: fmt.Sprintf("%063d", i)})
	}
	for _, field := range []string{"", `"`, `\N`} {
		text := strings.Repeat(strings.Repeat(field+"\t", 1599)+field+"\n", 12)
		rows, _ := referenceRows(text, 1600)
		wantCut(t, checkAgainstReference(t, text, table, rows), "")
	}
}

func FuzzCopy(f *testing.F) {
	for fields := range uint8(3) {
		f.Add(asCopy(randomRows(3, int(fields)+1)), fields)
	}
	f.Add("\\x41\\101\\\t\\N\t\\\\.\n\xff\n", uint8(1))
	f.Fuzz(func(t *testing.T, text string, fields uint8) {
		table := Table{Columns: columnsNamed("a", "b", "c")[:fields%3+1]}
		rows, whole := referenceRows(text, len(table.Columns))
		want := ""
		if !whole {
			want = fmt.Sprintf("row %d:", len(rows)+1)
		}
		wantCut(t, checkAgainstReference(t, text, table, rows), want)
	})
}

func TestMarks(t *testing.T) {
	// Every byte stands beside every other.
	var text []byte
	for pair := range 1 << 16 {
		text = append(text, byte(pair>>8), byte(pair))
	}
	for name, mark := range map[string]func(marks, text []byte){"blocks": markBlocks, "words": markWords} {
		marks := make([]byte, len(text)/8)
		mark(marks, text)
		for i, c := range text {
			if want := c < ' ' || c == '"' || c == ',' || c == '\\'; want != (marks[i/8]>>(i%8)&1 == 1) {
				t.Fatalf("%s: wrong mark for byte %#x at %d", name, c, i)
			}
		}
	}
}
