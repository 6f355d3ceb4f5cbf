package archive_test

import (
	"fmt"
	"io"
	"log"
	"strings"

	"pgarchfs/archive"
)

func Example() {
	dump, err := archive.Open("../internal/fixture/testdata/dumps/shop-gzip.dump", archive.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dump.Close()

	for _, entry := range dump.Databases[0].Entries {
		if !entry.HasRows() {
			continue
		}
		var text strings.Builder
		rows, err := entry.Rows()
		if err == nil {
			// rows is an io.ReaderAt, so any part could be read instead.
			_, err = io.Copy(&text, io.NewSectionReader(rows, 0, 1<<20))
		}
		fmt.Println(entry.FullName(), strings.Count(text.String(), "\n"), err)
	}
	// Output:
	// public.customers 3 <nil>
	// sales.orders 4 <nil>
}
