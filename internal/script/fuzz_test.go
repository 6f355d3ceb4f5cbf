package script_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"pgarchfs/internal/script"
	"pgarchfs/internal/sqltext"
	"pgarchfs/internal/stream"
)

func FuzzScan(f *testing.F) {
	f.Add(whole, uint8(3))
	f.Add(cluster, uint8(9))
	for _, c := range scanCases {
		f.Add(c.text, uint8(0))
	}
	f.Fuzz(checkScan)
}

// TestShuffledLines reaches orders of headers and statements that changing
// single bytes hardly does.
func TestShuffledLines(t *testing.T) {
	all := whole + cluster
	for _, c := range scanCases {
		all += c.text + "\n"
	}
	lines := strings.SplitAfter(all, "\n")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(12) {
			at := random.IntN(len(lines))
			text.WriteString(strings.Join(lines[at:min(at+1+random.IntN(5), len(lines))], ""))
		}
		checkScan(t, text.String(), uint8(random.IntN(64)))
	}
}

func checkScan(t *testing.T, text string, size uint8) {
	s, err := script.ScanWindow(strings.NewReader(text), len(text)+1)
	if err != nil || !s.Cluster && len(s.Databases) != 1 {
		t.Fatalf("%+v, %v", s, err)
	}
	if small, err := script.ScanWindow(strings.NewReader(text), int(size)+1); err != nil || !reflect.DeepEqual(s, small) {
		t.Fatalf("the window changes the result: %v\n%+v\n%+v", err, s, small)
	}
	for _, db := range s.Databases {
		for _, e := range db.Entries {
			if rows := slice(text, e.Data); e.Copy != "" && int64(strings.Count(rows, "\n")) != e.Rows {
				t.Errorf("%d rows in %q", e.Rows, rows)
			}
			for _, o := range e.Objects {
				if data, err := drain(objectBytes(text, db, o)); err == nil && !o.Cut && int64(len(data)) != o.Size {
					t.Errorf("%+v has %d bytes", o, len(data))
				}
			}
			// Without these settings, every entry is read in the zero dialect.
			if lower := strings.ToLower(text); !strings.Contains(lower, "_conforming_") && !strings.Contains(lower, "_encoding") && !strings.Contains(lower, "names") {
				requireNoCommand(t, e.Definition+"\n"+e.Ownership+e.Copy+e.SearchPath)
			}
		}
	}
}

func requireNoCommand(t *testing.T, sql string) {
	lex := sqltext.Dialect{}.Lex(sql)
	for token := lex.Next(); token.Kind != sqltext.End; token = lex.Next() {
		if token.Kind == sqltext.Command || token.Kind == sqltext.Unclosed {
			t.Fatalf("%q in %q", token.Text, sql)
		}
	}
}

func FuzzSniff(f *testing.F) {
	f.Add("noise\n" + whole)
	for file := range strangers {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		form, err := script.Sniff([]byte(file))
		if err != nil && !errors.Is(err, script.ErrNotDump) || form.Start < 0 || form.Start > int64(len(file)) {
			t.Fatalf("%+v, %v", form, err)
		}
	})
}

func FuzzClean(f *testing.F) {
	f.Add("a\r\r\n\r", uint8(0), true, uint8(0))
	f.Add("\r\x00\n\x00\x3D\xD8\x00\xDE", uint8(1), false, uint8(2))
	f.Fuzz(func(t *testing.T, file string, order uint8, two bool, size uint8) {
		form := script.Text{UTF16: script.ByteOrder(order % 3), CRLF: true, TwoCRs: two}
		want, wantErr := drain(form.CleanWindow(strings.NewReader(file), len(file)+1))
		got, err := drain(form.CleanWindow(strings.NewReader(file), int(size)+1))
		if (err == nil) != (wantErr == nil) || !errors.Is(err, stream.ErrCorrupt) && got != want {
			t.Fatalf("%q, %v; in one read %q, %v", got, err, want, wantErr)
		}
		if form.UTF16 == script.NotUTF16 && !two && got != strings.ReplaceAll(file, "\r\n", "\n") {
			t.Fatalf("%q", got)
		}
	})
}

func FuzzObjectBytes(f *testing.F) {
	f.Add(`SELECT lowrite(0, '\x00ff');`, false)
	f.Add(`SELECT pg_catalog.lowrite(0, 'a\\001''');`, true)
	f.Fuzz(func(t *testing.T, text string, escapes bool) {
		if data, err := drain(objectText(text, escapes)); err != nil && !stream.IsDamage(err) || len(data) > len(text) {
			t.Fatalf("%d bytes, %v", len(data), err)
		}
	})
}
