package fusefs

import (
	"io"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgarchfs/archive"
	"pgarchfs/blockcache"
	"pgarchfs/internal/fixture"
	"pgarchfs/internal/rows"
	"pgarchfs/internal/tree"
)

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	cache := blockcache.New(blockcache.Options{})
	defer cache.Close()
	a, err := archive.Open(fixture.Path("shop-gzip.dump"), archive.Options{Cache: cache})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	layout := tree.New(a, rows.TSV)
	// Opening the table now panics in a goroutine of ours, and looking up
	// schema.sql in one of go-fuse's.
	const table, schema = "sales/tables/orders/data.tsv", "_dump/schema.sql"
	broken, _ := layout.Lookup(table)
	broken.Data = &tree.Data{}
	a.Databases[0].Entries = append(a.Databases[0].Entries, nil)

	mountpoint := t.TempDir()
	server, err := Mount(layout, mountpoint, Options{Cache: cache, Log: log.New(io.Discard, "", 0)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := server.Close(); err != nil {
			t.Fatal(err)
		}
		<-server.Done()
	}()
	for _, step := range [][2]string{{table, "Input/output error"}, {schema, "Input/output error"}, {"public/tables/customers/data.tsv", "ada@example.com"}} {
		output, _ := exec.Command("env", "LC_ALL=C", "cat", filepath.Join(mountpoint, step[0])).CombinedOutput()
		if !strings.Contains(string(output), step[1]) {
			t.Errorf("cat %s gives %q, want %q", step[0], output, step[1])
		}
	}
	if status, err := ReadStatus(mountpoint); err != nil || len(status.Faults) == 0 || !strings.Contains(status.Faults[0].Cause, "internal error") {
		t.Errorf("the status has the faults %v, and error %v", status.Faults, err)
	}
}
