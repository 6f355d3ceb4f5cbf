package rows

import (
	"slices"
	"strings"
	"testing"
)

func check(text string, t Table, size int) (int64, error) {
	c := Check(t)
	for piece := range slices.Chunk([]byte(text), size) {
		if _, err := c.Write(piece); err != nil {
			break // Close must report it again.
		}
	}
	err := c.Close()
	return c.Rows(), err
}

func TestCheck(t *testing.T) {
	const into = "INSERT INTO t "
	two := Table{Columns: columnsNamed("a", "g*", "b")}
	for _, c := range []struct {
		name, text string
		table      Table
		rows       int64
		err        string
	}{
		{"empty", "", two, 0, ""},
		{"whole", "1\t\xff\n\t\\t\n", two, 2, ""},
		{"no columns", "\n\n", Table{}, 2, ""},
		{"too many", "1\t2\n1\t2\t3\n", two, 1, "row 2: expected 2 fields, found 3"},
		{"unlike the first", "1\t2\n1\n", Table{}, 1, "row 2: expected 2 fields, found 1"},
		{"unfinished", "1\t2\n1\t2", two, 1, "row 2: the data ends"},
		{"inserts", into + "VALUES (1, ');\n'), (now(), ARRAY[1,2]);\n" + into + "(a) VALUES ('\xff');\n\n", insertsInto("a", "b"), 3, ""},
		{"too few values", into + "VALUES (1);\n", insertsInto("a", "b"), 0, "row 1: expected 2 fields, found 1"},
		{"values unlike the first", into + "VALUES (1), (1, 2);\n", Table{Inserts: true}, 1, "row 2: expected 1 field"},
		{"missing value", into + "VALUES (1, );\n", insertsInto("a", "b"), 0, "row 1: expected a value"},
		{"ends after a comma", into + "VALUES\n(1),\n", insertsInto("a"), 1, "row 2: the data ends"},
		{"open quote", into + "VALUES ('x);\n", insertsInto("a"), 0, "row 1: the data ends"},
		{"too wide", into + "VALUES (" + strings.Repeat("1,", maxColumns+1), Table{Inserts: true}, 0, "more than"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, size := range []int{1, 2, 7, 1 << 20} {
				rows, err := check(c.text, c.table, size)
				if wantCut(t, err, c.err); rows != c.rows {
					t.Errorf("in pieces of %d: got %d rows, want %d", size, rows, c.rows)
				}
			}
		})
	}
}

func TestCheckLongRow(t *testing.T) {
	rows := randomRows(3000, 3)
	long := strings.Repeat("line\n", 400_000)
	rows[5][0] = &long
	eachShape(t, rows, func(t *testing.T, text string, table Table) {
		if count, err := check(text, table, 13); count != 3000 || err != nil {
			t.Errorf("got %d rows and %v", count, err)
		}
	})
}
