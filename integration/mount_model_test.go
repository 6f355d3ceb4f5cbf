package integration

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// A modelHandle is an open file, beside what it must contain and where it must be.
type modelHandle struct {
	fd, position int
	content      []byte
}

func (h *modelHandle) randomOperation(random *rand.Rand) error {
	offset, length := random.IntN(len(h.content)+10_000), 1+random.IntN(1<<random.IntN(20))
	switch random.IntN(12) {
	case 0:
		var stat unix.Stat_t
		if err := unix.Fstat(h.fd, &stat); err != nil || stat.Size != int64(len(h.content)) {
			return errors.Join(err, fmt.Errorf("fstat gives %d, want %d", stat.Size, len(h.content)))
		}
	case 1:
		h.position = offset
		if at, err := unix.Seek(h.fd, int64(offset-len(h.content)), io.SeekEnd); err != nil || at != int64(offset) {
			return errors.Join(err, fmt.Errorf("lseek gives %d, want %d", at, offset))
		}
	case 2, 3, 4: // or else the kernel would soon answer everything itself
		return unix.Fadvise(h.fd, 0, 0, unix.FADV_DONTNEED)
	case 5, 6, 7:
		buf := make([]byte, length)
		n, err := unix.Read(h.fd, buf)
		if err != nil {
			return err
		}
		h.position += n
		return compareBytes(buf[:n], bytesAt(h.content, h.position-n, length))
	default:
		return checkPread(h.fd, h.content, offset, length)
	}
	return nil
}

// exerciseTable opens a table and makes a number of random operations on it.
func exerciseTable(random *rand.Rand, mountpoint string, table syntheticTable, operations int) error {
	fd, err := unix.Open(table.in(mountpoint), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err == nil {
		defer unix.Close(fd)
	}
	handle := modelHandle{fd: fd, content: table.rows}
	for i := 0; i < operations && err == nil; i++ {
		err = handle.randomOperation(random)
	}
	if err != nil {
		return fmt.Errorf("table %s: %w", table.name, err)
	}
	return nil
}

func TestRandomOperationsMatchModel(t *testing.T) {
	tables := []syntheticTable{{"empty", nil}, firstTable, {"even", syntheticRows(4, 2<<20)}, {"odd", syntheticRows(5, 7<<20+13)}}
	for _, codec := range syntheticCodecs {
		t.Run(codec, func(t *testing.T) {
			mountpoint := mount(t, synthesize(codec, tables...).file(t), "--cache-size", "1MiB")
			var readers errgroup.Group
			for seed := range uint64(4) {
				readers.Go(func() error {
					random := rand.New(rand.NewPCG(seed, 0))
					for range 16 {
						if err := exerciseTable(random, mountpoint, tables[random.IntN(len(tables))], 12); err != nil {
							return fmt.Errorf("seed %d: %w", seed, err)
						}
					}
					return nil
				})
			}
			mustSucceed(t, readers.Wait())
		})
	}
}
