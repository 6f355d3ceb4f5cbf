package blockcache_test

import (
	"fmt"
	"io"
	"strconv"

	"pgarchfs/blockcache"
)

// A stream of numbered lines needs only the next number to resume.
func Example() {
	lines := func(from blockcache.Checkpoint, w io.Writer, mark func(blockcache.Checkpoint)) error {
		n, _ := strconv.Atoi(string(from.State))
		for offset := from.Offset; n < 200_000; n++ {
			if mark != nil && n%50_000 == 0 {
				mark(blockcache.Checkpoint{Offset: offset, State: []byte(strconv.Itoa(n))})
			}
			written, err := fmt.Fprintf(w, "line %06d\n", n)
			if err != nil {
				return err
			}
			offset += int64(written)
		}
		return nil
	}

	cache := blockcache.New(blockcache.Options{Size: 1 << 20})
	defer cache.Close()
	file := cache.Open(blockcache.Source{Stream: lines})
	line := make([]byte, 12)
	for _, n := range []int64{199_999, 7} {
		if _, err := file.ReadAt(line, 12*n); err == nil {
			fmt.Printf("%s", line)
		}
	}
	// Output:
	// line 199999
	// line 000007
}
