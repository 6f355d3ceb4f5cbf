package rows

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"pgarchfs/internal/stream"
)

// sampleRows returns rows of numbers and a time, and then the given text.
func sampleRows(text string) [][]*string {
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([][]*string, 100_000)
	for i := range rows {
		line := fmt.Sprintf("%d\t%d\t2021-01-01 00:00:10.%d+00\t%s", i, random.IntN(1e6), random.IntN(1e6), text[random.IntN(20):])
		for field := range strings.SplitSeq(line, "\t") {
			rows[i] = append(rows[i], &field)
		}
	}
	return rows
}

func BenchmarkRows(b *testing.B) {
	words := sampleRows("please leave the parcel at the café on the second floor")
	for _, sample := range []struct {
		name, text string
		inserts    bool
	}{
		{"words", asCopy(words), false},
		{"json", asCopy(sampleRows(`{"ms": 214, "ok": true, "path": "/products/26490", "agent": "Firefox/131.0 (X11; Linux)", "action": "view"}`)), false},
		{"inserts", asInserts(words, 1, "INSERT INTO sales.orders VALUES"), true},
	} {
		text, table := []byte(sample.text), Table{Columns: columnsNamed("id", "customer", "at", "note"), Inserts: sample.inserts}
		run := func(name string, pass func() error) {
			b.Run(sample.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					if err := pass(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		for _, f := range []Format{CSV, JSONL} {
			run(f.String(), func() error { return Convert(bytes.NewReader(text), table, f)(stream.Checkpoint{}, io.Discard, nil) })
		}
		run("check", func() error {
			c := Check(table)
			_, _ = c.Write(text) // Close reports the error.
			return c.Close()
		})
	}
}
