package integration

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
)

// committedDumps returns the names that match a pattern, but for pg_dumpall files.
func committedDumps(t testing.TB, pattern string) (names []string) {
	t.Helper()
	paths, err := filepath.Glob(fixture.Path(pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no dump matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		if name := filepath.Base(path); !strings.Contains(name, "dumpall") {
			names = append(names, name)
		}
	}
	return names
}

// truthOfDump returns what the server held when it wrote a committed dump.
func truthOfDump(t testing.TB, name string) fixture.Contents {
	truth := fixture.Truth(t, name[:strings.IndexAny(name, "-.")])
	if strings.HasPrefix(name, "awkward-9.6") {
		truth.Tables = slices.DeleteFunc(truth.Tables, func(table fixture.Table) bool {
			return strings.HasPrefix(table.Name, "readings") || strings.HasSuffix(table.Name, "generated")
		})
	}
	return truth
}

// withoutTypesTable drops public.types, some of whose values an INSERT spells
// in another way than COPY. TestCSVLoadsToTheSameValues covers it.
func withoutTypesTable(files fileTree, truth fixture.Contents) (fileTree, fixture.Contents) {
	truth.Tables = slices.DeleteFunc(slices.Clone(truth.Tables), func(table fixture.Table) bool {
		return table.Name == "types" || table.Name == "child" // its boolean
	})
	return files.where(func(name string) bool {
		return !strings.HasPrefix(name, "public/tables/types/") && !strings.HasPrefix(name, "public/tables/child/")
	}), truth
}

func TestFixturesHoldWhatTheServerHeld(t *testing.T) {
	for _, name := range committedDumps(t, "*") {
		t.Run(name, func(t *testing.T) {
			truth, csv := truthOfDump(t, name), mountedTree(t, fixture.Path(name), "--format", "csv")
			if strings.Contains(name, "inserts") {
				csv, truth = withoutTypesTable(csv, truth)
			} else {
				mountedTree(t, fixture.Path(name)).mustHold(t, truth, "tsv")
			}
			csv.mustHold(t, truth, "csv")
		})
	}
}

func TestFixturesGiveOneTreeInEveryFormat(t *testing.T) {
	for _, database := range []string{"shop", "awkward-18", "awkward-13", "awkward-9.6", "latin1", "win1251", "sjis"} {
		want := extractedTree(t, fixture.Path(database+"-gzip.dump")).objects()
		for _, name := range committedDumps(t, database+"*") {
			if !strings.Contains(name, "inserts") {
				t.Run(name, func(t *testing.T) {
					withoutPublicSchema(extractedTree(t, fixture.Path(name)).objects()).mustEqual(t, withoutPublicSchema(want))
				})
			}
		}
	}
}

// withoutPublicSchema drops the entries that pg_dump 9.6 keeps in an archive
// but never prints.
func withoutPublicSchema(files fileTree) fileTree {
	return files.where(func(name string) bool {
		return name != "_database/schemas/public.sql" && name != "_database/comments/SCHEMA public.sql"
	})
}

func TestDumpallHasATreePerDatabase(t *testing.T) {
	mountpoint := mount(t, fixture.Path("awkward-18-dumpall.sql"))
	wantWords(t, string(readFile(t, mountpoint, "_globals.sql")), "CREATE ROLE clerk;", `CREATE ROLE "odd ""role""";`)
	for database, archive := range map[string]string{
		"awkward": "awkward-18-gzip.dump", "shop": "shop-gzip.dump", "latin1": "latin1-gzip.dump", "win1251": "win1251-gzip.dump",
	} {
		files := treeIn(t, filepath.Join(mountpoint, database))
		files.mustHold(t, fixture.Truth(t, database), "tsv")
		files.objects().mustEqual(t, extractedTree(t, fixture.Path(archive)).objects())
	}
}

func TestAwkwardNamesHaveTheirPaths(t *testing.T) {
	files := mountedTree(t, fixture.Path("awkward-18-gzip.dump"))
	for name, text := range map[string]string{
		"names/tables/a%2Fb/data.tsv":                                "names a/b\n",
		"names/tables/a%252Fb/data.tsv":                              "names a%2Fb\n",
		"names/tables/new%0Aline/data.tsv":                           `names new\nline`,
		"names/tables/%1B[31mred/data.tsv":                           "names \x1B[31mred\n",
		"names/tables/%2Ehidden/data.tsv":                            "names .hidden\n",
		"names/tables/Case/data.tsv":                                 "names Case\n",
		"names/tables/case/data.tsv":                                 "names case\n",
		"names/tables/注文/data.tsv":                                   "names 注文\n",
		"%2E./tables/%2E./data.tsv":                                  ".. ..\n",
		"%5Fdump/tables/info.json/data.tsv":                          "_dump info.json\n",
		"names/tables/new%0Aline/indexes/index%2Fon%0Atwo lines.sql": "CREATE INDEX \"index/on\ntwo lines\"",
		"names/tables/a/constraints/b c.sql":                         `ADD CONSTRAINT "b c"`,
		"names/tables/a b/constraints/c.sql":                         "ADD CONSTRAINT c ",
		"public/functions/total(text, text).sql":                     "SELECT $1 || $2",
		"sales/tables/orders/triggers/orders_trim.sql":               "CREATE TRIGGER orders_trim",
		"_database/extensions/citext.sql":                            "CREATE EXTENSION",
		"_large_objects/4294967295":                                  "the highest OID",
	} {
		if !strings.Contains(files[name], text) {
			t.Errorf("%s holds %q, want %q in it", name, files[name], text)
		}
	}
	for prefix, want := range map[string]int{"public/operators/%2F+%2F": 2, "public/functions/long_signature(": 1} {
		wantSame(t, prefix, len(files.where(func(name string) bool { return strings.HasPrefix(name, prefix) })), want)
	}
}

func TestJSONLinesHoldExactValues(t *testing.T) {
	escapes := []string{
		"", " ", `\N`, "NULL", `\.`, `\`, `ends with \`, `\\n`, `\101\x41`, "\b\t\n\v\f\r", "\x01\x1B[31m\x7F", "a\r\nb",
		"\n\\.\n", `"`, `say "hi", then go`, ",", "'", ");\nINSERT INTO public.empty VALUES (1);", "$$ -- /*", "größe 東京 😀", "\uFEFF\u2028",
	}
	afterNull := []*string{nil}
	for i := range escapes {
		afterNull = append(afterNull, &escapes[i])
	}
	for _, test := range []struct {
		dumps, table, column string
		want                 []*string
	}{
		{"awkward-18*.sql", "public/tables/escapes", "value", afterNull},
		{"awkward-*-gzip.dump", "names/tables/columns", "two\nlines", []*string{new("4")}},
		{"shop*.dump", "sales/tables/orders", "total", []*string{new("19.90"), new("250.00"), new("7.25"), new("42.00")}},
		{"latin1*", "küche/tables/café", "größe", []*string{new("crème brûlée"), new("ÿ\t\"Å\", \\ñ"), new(""), nil}},
		{"sjis*", "ソ/tables/表", "機能", []*string{new("表"), new("表n ソt 能N 十."), new("表\\ソ\t能\n十"), new(`"ｱｲｳ", 表'十`), new(""), nil}},
	} {
		for _, name := range committedDumps(t, test.dumps) {
			var got []*string
			for line := range strings.Lines(run(t, "cat", "--format", "jsonl", fixture.Path(name), test.table+"/data.jsonl").ok(t)) {
				var row map[string]*string
				mustSucceed(t, json.Unmarshal([]byte(line), &row))
				got = append(got, row[test.column])
			}
			wantSame(t, name, got, test.want)
		}
	}
}

func TestUnconvertibleByteNamesItsRow(t *testing.T) {
	dump := editedShop(t, "\tBo\t", "\tB\xFF\t")
	wantSame(t, "rows", run(t, "cat", dump, "customers").ok(t), strings.Replace(shopCustomerRows, "Bo", "B\xFF", 1))
	for _, format := range []string{"csv", "jsonl"} {
		run(t, "cat", "--format", format, dump, "customers").fails(t, 1, "row 2")
	}
}
