package script_test

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pgarchfs/archive"
	"pgarchfs/internal/charset"
	"pgarchfs/internal/fixture"
	"pgarchfs/internal/script"
	"pgarchfs/internal/stream"
)

// shared is what an entry must have in common with the archive's.
type shared struct{ Kind, Schema, Name, Owner, Definition, Copy, Data string }

func mustScan(t testing.TB, text string) *script.Script {
	t.Helper()
	s, err := script.Scan(strings.NewReader(text), script.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func slice(text string, e script.Extent) string { return text[e.Offset:e.End()] }

// normalized leaves out what pg_restore prints only on request or in another form.
func normalized(entries []shared) []shared {
	entries = slices.DeleteFunc(entries, func(e shared) bool {
		return strings.HasPrefix(e.Kind, "DATABASE") || e.Kind == script.Statements ||
			e.Schema == "" && (strings.HasPrefix(e.Name, "DATABASE ") || strings.TrimPrefix(e.Name, "SCHEMA ") == "public")
	})
	for i, e := range entries {
		if e.Kind == "ACL" && strings.HasPrefix(e.Name, "LARGE OBJECTS") {
			entries[i].Definition, _, _ = strings.Cut(e.Definition, "\n")
		}
	}
	slices.SortStableFunc(entries, func(a, b shared) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
	return entries
}

func fromScript(text string, db script.Database) (entries []shared) {
	for _, e := range db.Entries {
		entries = append(entries, shared{e.Kind, e.Schema, e.Name, e.Owner, e.Definition, e.Copy, slice(text, e.Data)})
	}
	return normalized(entries)
}

func fromArchive(t *testing.T, path string) (entries []shared) {
	t.Helper()
	a, err := archive.Open(path, archive.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	for _, e := range a.Databases[0].Entries {
		var data bytes.Buffer
		if e.HasRows() {
			rows, err := e.Rows()
			if err != nil {
				t.Fatal(err)
			}
			if _, err := rows.WriteTo(&data); err != nil {
				t.Fatal(err)
			}
		}
		entries = append(entries, shared{e.Kind, e.Schema, e.Name, e.Owner, e.Definition, e.Copy, data.String()})
	}
	return normalized(entries)
}

func objectBytes(text string, db script.Database, o script.LargeObject) stream.Stream {
	section := io.NewSectionReader(strings.NewReader(text), o.Text.Offset, o.Text.Length)
	return script.ObjectBytes(section, charset.Lookup(db.Encoding).Dialect(db.Escapes))
}

func objectsOf(t *testing.T, text string, db script.Database) map[uint32]fixture.Digest {
	t.Helper()
	objects := map[uint32]fixture.Digest{}
	for _, e := range db.Entries {
		for _, o := range e.Objects {
			var data bytes.Buffer
			if err := objectBytes(text, db, o)(stream.Checkpoint{}, &data, nil); err != nil || o.Cut || o.Size != int64(data.Len()) {
				t.Errorf("object %+v: %d bytes, %v", o, data.Len(), err)
			}
			objects[o.OID] = fixture.Sum(data.Bytes())
		}
	}
	return objects
}

func databaseNamed(t *testing.T, s *script.Script, name string) script.Database {
	t.Helper()
	for _, db := range s.Databases {
		if db.Name == name || !s.Cluster {
			return db
		}
	}
	t.Fatalf("no database %q", name)
	return script.Database{}
}

func TestSameAsArchive(t *testing.T) {
	for _, c := range []struct{ plain, custom, database string }{
		{"awkward-18.sql", "awkward-18-gzip.dump", fixture.Awkward},
		{"awkward-18-dumpall.sql", "awkward-18-gzip.dump", fixture.Awkward},
		{"awkward-18-inserts.sql", "awkward-18-inserts.dump", fixture.Awkward},
		{"awkward-13.sql", "awkward-13-gzip.dump", fixture.Awkward},
		{"awkward-9.6.sql", "awkward-9.6-gzip.dump", fixture.Awkward},
		{"shop.sql", "shop-gzip.dump", fixture.Shop},
		{"latin1.sql", "latin1-gzip.dump", fixture.Latin1},
		{"win1251.sql", "win1251-gzip.dump", fixture.Win1251},
		{"sjis.sql", "sjis-gzip.dump", fixture.SJIS},
	} {
		t.Run(c.plain, func(t *testing.T) {
			text := string(fixture.Read(t, c.plain))
			s := mustScan(t, text)
			if s.Cut || s.Warnings != nil {
				t.Errorf("cut %v, warnings %q", s.Cut, s.Warnings)
			}
			db := databaseNamed(t, s, c.database)
			// The two dumps with INSERTs spell them differently.
			ignored := cmpopts.IgnoreFields(shared{})
			if strings.Contains(c.plain, "inserts") {
				ignored = cmpopts.IgnoreFields(shared{}, "Data")
			}
			if diff := gocmp.Diff(fromArchive(t, fixture.Path(c.custom)), fromScript(text, db), ignored); diff != "" {
				t.Errorf("-archive +script:\n%s", diff)
			}
			for _, e := range db.Entries {
				if e.Kind == script.Statements || e.Cut || e.Unreadable != "" {
					t.Errorf("unexpected entry %+v", e)
				}
			}

			truth := fixture.Truth(t, c.database)
			if got := objectsOf(t, text, db); len(got)+len(truth.LargeObjects) > 0 && !gocmp.Equal(got, truth.LargeObjects) {
				t.Errorf("large objects: %s", gocmp.Diff(truth.LargeObjects, got))
			}
			for _, table := range truth.Tables {
				for _, e := range db.Entries {
					if e.HasData && e.Schema == table.Schema && e.Name == table.Name && e.Rows != int64(table.Rows) {
						t.Errorf("%q has %d rows, want %d", e.Name, e.Rows, table.Rows)
					}
				}
			}
			for _, size := range []int{1, 7, 100, 4099} {
				if small, err := script.ScanWindow(strings.NewReader(text), size); err != nil || !gocmp.Equal(s, small) {
					t.Errorf("a window of %d changes the result: %v\n%s", size, err, gocmp.Diff(s, small))
				}
			}
		})
	}
}
