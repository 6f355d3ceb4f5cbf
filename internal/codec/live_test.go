//go:build live

package codec

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"pgarchfs/internal/stream"
)

// patchwork returns stretches that each lead an encoder to other choices.
func patchwork(size int) []byte {
	random := rand.New(rand.NewPCG(2, uint64(size)))
	b := sample(1000)
	for len(b) < size {
		kind, alphabet, period := random.IntN(7), 1+random.IntN(1<<random.IntN(9)), 1+random.IntN(70)
		for end := len(b) + 1<<random.IntN(20); len(b) < end; {
			switch kind {
			case 0:
				b = append(b, byte(random.IntN(alphabet)))
			case 1:
				b = append(b, byte(random.ExpFloat64()*float64(period)))
			case 2:
				b = append(b, b[len(b)-period])
			case 3:
				b = fmt.Appendf(b, "%08d\t%02d\tconstant\t%d\n", len(b)/40, random.IntN(alphabet), random.IntN(2))
			case 4:
				from := random.IntN(len(b))
				b = append(append(b, b[from:min(len(b), from+3+random.IntN(period*alphabet))]...), '|')
			case 5:
				from := len(b) - 4 - random.IntN(900)
				b = append(b, b[from:from+3]...)
			case 6:
				b = append(b, sample(end-len(b))...)
			}
		}
	}
	return b[:size]
}

// The programs are built on the libraries that pg_dump uses.
func TestTheRealEncoders(t *testing.T) {
	for codec, commands := range map[Codec][]string{
		Gzip: {"gzip -1", "gzip -6"},
		LZ4:  {"lz4 -B4 -BD --no-frame-crc", "lz4 -B4 -BD -9", "lz4 -B7 --fast=9"},
		Zstd: {
			"zstd --fast=5", "zstd -1 --no-check", "zstd -3", "zstd -6 --long=22", "zstd -12 --zstd=wlog=17",
			"zstd -17 --zstd=wlog=20,mml=3", "zstd -5 --zstd=wlog=10", "zstd -4 --target-compressed-block-size=2000",
		},
	} {
		for _, command := range commands {
			t.Run(command, func(t *testing.T) {
				for _, size := range []int{0, 1, 300, 70_000, 8 << 20} {
					checkRealEncoder(t, codec, command, patchwork(size))
				}
			})
		}
	}
}

func checkRealEncoder(t *testing.T, c Codec, command string, data []byte) {
	words := strings.Fields(command)
	encode := exec.Command(words[0], append(words[1:], "-c")...)
	encode.Stdin = bytes.NewReader(data)
	stored, err := encode.Output()
	if err != nil {
		t.Fatal(err)
	}
	s := c.Stream(Whole(bytes.NewReader(stored)))
	starts := []stream.Checkpoint{{}}
	for i := 0; i < len(starts); i++ {
		var mark func(stream.Checkpoint)
		if i == 0 {
			mark = func(c stream.Checkpoint) { starts = append(starts, c) }
		}
		var out bytes.Buffer
		if err := s(starts[i], &out, mark); err != nil || !bytes.Equal(out.Bytes(), data[starts[i].Offset:]) {
			t.Errorf("%d bytes from offset %d: got %d and error %v", len(data), starts[i].Offset, out.Len(), err)
		}
	}
}
