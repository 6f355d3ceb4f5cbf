package integration

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pgarchfs/internal/fixture"
)

// A fileTree holds the content of files by their paths.
type fileTree map[string]string

// treeIn reads every file below dir.
func treeIn(t testing.TB, dir string) fileTree {
	t.Helper()
	files := fileTree{}
	mustSucceed(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(readFile(t, dir, name))
		}
		return err
	}))
	return files
}

// mountedTree reads a whole dump through a mount.
func mountedTree(t testing.TB, dump string, flags ...string) fileTree {
	t.Helper()
	return treeIn(t, mount(t, dump, flags...))
}

// extractedTree reads a whole dump without FUSE.
func extractedTree(t testing.TB, dump string, flags ...string) fileTree {
	t.Helper()
	dir := t.TempDir()
	run(t, append([]string{"extract", "--no-index", dump, dir}, flags...)...).ok(t)
	return treeIn(t, dir)
}

// where returns the files whose paths pass a test.
func (files fileTree) where(keep func(name string) bool) fileTree {
	kept := maps.Clone(files)
	maps.DeleteFunc(kept, func(name, _ string) bool { return !keep(name) })
	return kept
}

// objects leaves out what tells of the dump and not of the database. Plain SQL
// has no entry for the database itself.
func (files fileTree) objects() fileTree {
	return files.where(func(name string) bool {
		return !strings.HasPrefix(name, "_dump/") && !strings.HasPrefix(name, "_database/databases/")
	})
}

// data keeps the rows and the large objects.
func (files fileTree) data() fileTree {
	return files.where(func(name string) bool {
		return strings.HasPrefix(path.Base(name), "data.") || strings.HasPrefix(name, "_large_objects/")
	})
}

func (files fileTree) paths() []string { return slices.Sorted(maps.Keys(files)) }

func (files fileTree) mustEqual(t testing.TB, want fileTree) {
	t.Helper()
	if len(want) == 0 {
		t.Fatal("there is nothing to compare with")
	}
	wantSame(t, "paths", files.paths(), want.paths())
	for _, name := range want.paths() {
		if got, ok := files[name]; ok && got != want[name] {
			t.Fatalf("%s has %d bytes, want %d:\n%.500s\nwant\n%.500s", name, len(got), len(want[name]), got, want[name])
		}
	}
}

// mustHold checks that the data files are those of the server, and no others.
// format is tsv or csv.
func (files fileTree) mustHold(t testing.TB, contents fixture.Contents, format string) {
	t.Helper()
	got, want := map[string]fixture.Digest{}, map[string]fixture.Digest{}
	for name, content := range files.data() {
		got[name] = fixture.Sum([]byte(content))
	}
	for _, table := range contents.Tables {
		digest := table.Text
		if format == "csv" {
			digest = table.CSV
		}
		want[folderOfTable(table.Schema, table.Name)+"/data."+format] = digest
	}
	for oid, digest := range contents.LargeObjects {
		want[fmt.Sprint("_large_objects/", oid)] = digest
	}
	wantSame(t, "data files", got, want)
}

// folderOfTable applies the documented rules for names.
func folderOfTable(schema, table string) string {
	escape := func(name string, reserved bool) (escaped string) {
		for i, c := range name {
			if c == '/' || c == '%' || c < ' ' || c == 0x7F || i == 0 && (c == '.' || reserved) {
				escaped += fmt.Sprintf("%%%02X", c)
			} else {
				escaped += string(c)
			}
		}
		return escaped
	}
	reserved := slices.Contains([]string{"_dump", "_database", "_large_objects"}, schema)
	return escape(schema, reserved) + "/tables/" + escape(table, false)
}

func wantSame[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.2500s", what, diff)
	}
}

func wantWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%.2000s", word, text)
		}
	}
}

// The rows of the database fixture.Shop.
const (
	shopCustomerRows = "1\tAda\tada@example.com\n2\tBo\tbo@example.org\n3\tChen\t\\N\n"
	shopOrderRows    = "1\t1\tshipped\t19.90\t2024-03-01\n2\t2\tpaid\t250.00\t2024-03-02\n" +
		"3\t1\tnew\t7.25\t2024-03-05\n4\t3\tnew\t42.00\t2024-03-08\n"
)

// editedShop returns the path of shop.sql with one text replaced.
func editedShop(t testing.TB, from, to string) string {
	t.Helper()
	before, after, found := strings.Cut(string(fixture.Read(t, "shop.sql")), from)
	if !found {
		t.Fatalf("shop.sql lacks %q", from)
	}
	return writeFile(t, "edited.sql", []byte(before+to+after))
}

// cutBefore returns the path of a committed dump that ends just before a text.
func cutBefore(t testing.TB, name, text string) string {
	t.Helper()
	before, _, found := strings.Cut(string(fixture.Read(t, name)), text)
	if !found {
		t.Fatalf("%s lacks %q", name, text)
	}
	return writeFile(t, name, []byte(before))
}
