package rows

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pgarchfs/internal/stream"
)

func columnsNamed(names ...string) []Column {
	columns := []Column{}
	for _, name := range names {
		name, generated := strings.CutSuffix(name, "*")
		columns = append(columns, Column{Name: name, Generated: generated})
	}
	return columns
}

func convert(text string, t Table, f Format) (string, error) {
	var out strings.Builder
	err := Convert(strings.NewReader(text), t, f)(stream.Checkpoint{}, &out, nil)
	return out.String(), err
}

// wantCut fails unless err is damage with that text, or nil for no text.
func wantCut(t *testing.T, err error, text string) {
	t.Helper()
	if text == "" && err != nil || text != "" && (!errors.Is(err, stream.ErrCut) || !strings.Contains(err.Error(), text)) {
		t.Errorf("got error %v, want %q", err, text)
	}
}

type conversionCase struct {
	name, text, want, err string
	table                 Table
}

func (c conversionCase) run(t *testing.T, f Format) {
	t.Run(c.name, func(t *testing.T) {
		got, err := convert(c.text, c.table, f)
		if got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		wantCut(t, err, c.err)
	})
}

// randomRows returns rows whose odd characters fall at every place in a stride.
func randomRows(count, fields int) [][]*string {
	pieces := []string{`"`, ",", `\`, "\n", "\r", "\t", "\v", "\x01", "'", `\.`, `\N`, "é", "東", ");\n", "#", "a", "some plain words"}
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([][]*string, count)
	for i := range rows {
		rows[i] = make([]*string, fields)
		for j := range fields {
			if random.IntN(8) == 0 {
				continue
			}
			text := strings.Repeat("x", random.IntN(3)*random.IntN(40))
			for range random.IntN(3) * random.IntN(4) {
				text += pieces[random.IntN(len(pieces))]
			}
			rows[i][j] = &text
		}
	}
	return rows
}

// checkAgainstReference compares both formats with rows, and returns the error.
func checkAgainstReference(t *testing.T, text string, table Table, rows [][]*string) error {
	t.Helper()
	got, csvErr := convert(text, table, CSV)
	if want := referenceCSV(table.Columns, rows); got != want {
		t.Fatalf("CSV (-want +got), with error %v:\n%.2000s", csvErr, cmp.Diff(want, got))
	}
	got, jsonErr := convert(text, table, JSONL)
	if fmt.Sprint(jsonErr) != fmt.Sprint(csvErr) || strings.Count(got, "\n") != len(rows) {
		t.Fatalf("JSON has %d rows and %v, CSV %d and %v", strings.Count(got, "\n"), jsonErr, len(rows), csvErr)
	}
	for line := range strings.Lines(got) {
		var object map[string]*string
		if err := json.Unmarshal([]byte(line), &object); err != nil || len(object) != len(table.Columns) {
			t.Fatalf("JSON line %q: %v", line, err)
		}
		for i, c := range table.Columns {
			if got, want := object[c.Name], rows[0][i]; (got == nil) != (want == nil) || got != nil && *got != *want {
				t.Fatalf("JSON line %.200q has a wrong %s", line, c.Name)
			}
		}
		rows = rows[1:]
	}
	return csvErr
}

// eachShape runs test on the same rows of three columns in each kind of dump.
func eachShape(t *testing.T, rows [][]*string, test func(t *testing.T, text string, table Table)) {
	const bare, listed = "INSERT INTO t VALUES", "INSERT INTO t (a, b, c) VALUES"
	for name, text := range map[string]string{
		"copy":          asCopy(rows),
		"inserts":       asInserts(rows, 1, bare),
		"one statement": asInserts(rows, len(rows), listed),
		"mixed heads":   asInserts(rows, 700, listed, bare),
	} {
		t.Run(name, func(t *testing.T) {
			test(t, text, Table{Columns: columnsNamed("a", "b", "c"), Inserts: name != "copy"})
		})
	}
}

func TestRandomAndLongRows(t *testing.T) {
	rows := randomRows(8000, 3)
	long, quotes := strings.Repeat("a 'long'\nvalue", 100_000), strings.Repeat(`"`, 700_000)
	rows[4000][1], rows[4001][0] = &long, &quotes
	eachShape(t, rows, func(t *testing.T, text string, table Table) {
		wantCut(t, checkAgainstReference(t, text, table, rows), "")
	})
}

func TestResume(t *testing.T) {
	rows := randomRows(50_000, 3)
	eachShape(t, rows, func(t *testing.T, text string, table Table) {
		for _, f := range []Format{CSV, JSONL} {
			// The last row is bad, to show that its number survives.
			s := Convert(strings.NewReader(text+"x\n"), table, f)
			var whole strings.Builder
			var marks []stream.Checkpoint
			wantCut(t, s(stream.Checkpoint{}, &whole, func(c stream.Checkpoint) { marks = append(marks, c) }), "row 50001:")
			if len(marks) < 2 || len(marks) > whole.Len()/checkpointSpacing {
				t.Fatalf("%d checkpoints in %d bytes", len(marks), whole.Len())
			}
			for _, from := range marks {
				var rest strings.Builder
				wantCut(t, s(from, &rest, nil), "row 50001:")
				if rest.String() != whole.String()[from.Offset:] {
					t.Errorf("%v resumed at %d differs", f, from.Offset)
				}
			}
		}
	})
}

// A failingSource gives err in place of io.EOF.
type failingSource struct {
	text string
	err  error
}

func (s failingSource) ReadAt(p []byte, offset int64) (int, error) {
	n, err := strings.NewReader(s.text).ReadAt(p, offset)
	if err != nil {
		err = s.err
	}
	return n, err
}

func TestSourceFails(t *testing.T) {
	rows := randomRows(20, 3)
	eachShape(t, rows, func(t *testing.T, text string, table Table) {
		for _, cause := range []error{errors.New("no signal"), stream.Cutf("cut"), fmt.Errorf("lost: %w", io.EOF)} {
			var out strings.Builder
			err := Convert(failingSource{text[:len(text)-3], cause}, table, CSV)(stream.Checkpoint{}, &out, nil)
			if !errors.Is(err, cause) || stream.IsDamage(err) != stream.IsDamage(cause) {
				t.Errorf("got error %v, want %v", err, cause)
			}
			if out.String() != referenceCSV(table.Columns, rows[:19]) {
				t.Errorf("before %v, got %q", cause, out.String())
			}
		}
		err := Convert(failingSource{text + "x\n", stream.Corruptf("bad sum")}, table, CSV)(stream.Checkpoint{}, io.Discard, nil)
		if !errors.Is(err, stream.ErrCorrupt) {
			t.Errorf("a bad row hid corruption: %v", err)
		}
	})
}

func TestWriterFails(t *testing.T) {
	eachShape(t, randomRows(10_000, 3), func(t *testing.T, text string, table Table) {
		r, w := io.Pipe()
		r.Close()
		err := Convert(strings.NewReader(text), table, CSV)(stream.Checkpoint{}, w, nil)
		if !errors.Is(err, io.ErrClosedPipe) || stream.IsDamage(err) {
			t.Errorf("got error %v", err)
		}
	})
}

func TestFormatFlag(t *testing.T) {
	var f Format
	for _, want := range []Format{JSONL, CSV, TSV} {
		if err := f.Set(want.String()); err != nil || f != want {
			t.Errorf("Set(%q) gave %v, %v", want, f, err)
		}
	}
	if f.Set("xml") == nil {
		t.Error("xml was accepted")
	}
}
