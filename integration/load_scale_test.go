package integration

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// checkCrowdedFolder mounts a dump, lists a folder that must hold exactly names,
// and reads the files that every stride-th of them stands for.
func checkCrowdedFolder(t *testing.T, dump, folder string, names []string, stride int, file func(name string) (path string, want []byte)) {
	lap := time.Now()
	logLap := func(what string) {
		t.Logf("%s: %v", what, time.Since(lap).Round(time.Millisecond))
		lap = time.Now()
	}
	mountpoint := mount(t, dump)
	logLap("mount")
	pid := stateOfMount(t, mountpoint).PID
	t.Logf("memory when mounted: %d MiB", memoryMiB(t, pid, "VmRSS"))
	listed := strings.Fields(shell(t, `ls -U "$1/$2"`, mountpoint, folder).ok(t))
	logLap("ls")
	if slices.Sort(listed); !slices.Equal(listed, slices.Sorted(slices.Values(names))) {
		t.Errorf("the %d names listed are not the %d wanted", len(listed), len(names))
	}
	for i := len(names) - 1; i >= 0; i -= stride {
		path, want := file(names[i])
		mustSucceed(t, compareBytes(readFile(t, mountpoint, folder, path), want))
	}
	logLap(fmt.Sprintf("reading %d files", len(names)/stride))
	descriptors := countDescriptors(t, pid)
	t.Logf("peak memory: %d MiB; open files: %d", memoryMiB(t, pid, "VmHWM"), descriptors)
	if descriptors > 200 {
		t.Errorf("%d files are open", descriptors)
	}
}

func TestQuarterMillionLargeObjects(t *testing.T) {
	var oids []int
	var names []string
	for i := range 250_000 {
		oids, names = append(oids, 20_000+3*i), append(names, strconv.Itoa(20_000+3*i))
	}
	d := synthesize("none")
	d.addLargeObjects(oids, func(oid int) []byte { return fmt.Append(nil, "object ", oid) })
	for _, withOffsets := range []bool{true, false} {
		t.Run(fmt.Sprint("offsets ", withOffsets), func(t *testing.T) {
			checkCrowdedFolder(t, writeFile(t, "objects.dump", d.custom(withOffsets)), "_large_objects", names, 499,
				func(name string) (string, []byte) { return name, []byte("object " + name) })
		})
	}
}

func TestHundredThousandTables(t *testing.T) {
	file := func(name string) (string, []byte) { return name + "/data.tsv", []byte("1\t" + name + "\trow\n") }
	var tables []syntheticTable
	var names []string
	for i := range 100_000 {
		name := fmt.Sprint("t", i)
		_, rows := file(name)
		tables, names = append(tables, syntheticTable{name, rows}), append(names, name)
	}
	t.Run("custom", func(t *testing.T) {
		checkCrowdedFolder(t, synthesize("none", tables...).file(t), "public/tables", names, 199, file)
	})
	t.Run("directory with more files than may be open", func(t *testing.T) {
		checkCrowdedFolder(t, synthesize("none", tables[:1500]...).directory(t), "public/tables", names[:1500], 1, file)
	})
}
