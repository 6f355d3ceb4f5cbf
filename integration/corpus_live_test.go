//go:build live

package integration

import (
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
	"pgarchfs/internal/pgtest"
)

const (
	// corpusDir holds dumps that other people published.
	corpusDir     = "../../shared/corpus"
	corpusDamaged = "northwind-1.14-utf16-damaged.dump"
)

func corpusRestore(t testing.TB, args ...string) result {
	t.Helper()
	return finish(t, command(t, pgtest.Tool(pgtest.Latest, "pg_restore"), args...))
}

// corpusDumps sorts the intact dumps by whether pg_restore can list them.
func corpusDumps(t testing.TB) (archives, scripts []string) {
	paths, _ := filepath.Glob(filepath.Join(corpusDir, "*"))
	for _, dump := range paths {
		switch name := filepath.Base(dump); {
		case name == "SOURCES.md", name == corpusDamaged:
		case corpusRestore(t, "-l", dump).code == 0:
			archives = append(archives, dump)
		default:
			scripts = append(scripts, dump)
		}
	}
	if len(archives) == 0 || len(scripts) == 0 {
		t.Fatalf("%s lacks its dumps", corpusDir)
	}
	return archives, scripts
}

var (
	listedTableData = regexp.MustCompile(`(?m)^\d+; \d+ \d+ TABLE DATA (\S+) (\S+) .*$`)
	copyHeader      = regexp.MustCompile(`(?m)^COPY (\S+) .*FROM stdin;\n`)
)

// rowsOfCopy returns the rows at the start of text, up to the end mark.
func rowsOfCopy(text string) string {
	return text[:strings.Index("\n"+text, "\n\\.\n")]
}

func TestCorpusArchivesEqualPgRestore(t *testing.T) {
	archives, _ := corpusDumps(t)
	for _, dump := range archives {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			files := mountedTree(t, dump).data()
			entries := listedTableData.FindAllStringSubmatch(corpusRestore(t, "-l", dump).ok(t), -1)
			wantSame(t, "number of data files", len(files), len(entries))
			for _, entry := range entries {
				folder := folderOfTable(entry[1], entry[2])
				script := corpusRestore(t, "-L", writeFile(t, "list", []byte(entry[0]+"\n")), "-f", "-", dump).ok(t)
				name, want := folder+"/data.tsv", ""
				if at := copyHeader.FindStringIndex(script); at != nil {
					want = rowsOfCopy(script[at[1]:])
				} else {
					_, inserts, _ := strings.Cut(script, "; Type: TABLE DATA; ")
					_, inserts, _ = strings.Cut(inserts, "\n--\n")
					inserts, _, _ = strings.Cut(inserts, "--\n-- PostgreSQL database dump complete")
					name, want = folder+"/data.sql", strings.TrimSpace(inserts)
					files[name] = strings.TrimSpace(files[name])
				}
				if got, ok := files[name]; !ok || got != want {
					t.Errorf("%s (found: %t) holds\n%.300s\nwant\n%.300s", name, ok, got, want)
				}
			}
		})
	}
}

func TestCorpusScriptsHaveTheRowsThatPsqlLoads(t *testing.T) {
	_, scripts := corpusDumps(t)
	server := pgtest.Start(t, pgtest.Latest)
	for i, dump := range scripts {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			got := map[string]int{}
			for name, content := range mountedTree(t, dump, "--format", "jsonl") {
				if path.Base(name) == "data.jsonl" && content != "" {
					got[path.Dir(name)] = strings.Count(content, "\n")
				}
			}
			switch filepath.Base(dump) {
			case "countries-postgis-crlf-plain.backup": // needs PostGIS 1.3
				wantSame(t, "rows", got, countCopyRows(t, dump, "public/tables/"))
			case "dvdrental-dumpall-latin9.sql": // needs a LATIN9 locale
				wantSame(t, "rows", got, countCopyRows(t, dump, "dvdrental/public/tables/"))
			default:
				wantSame(t, "rows", got, countLoadedRows(t, server, "corpus"+strconv.Itoa(i), dump))
			}
		})
	}
}

// countCopyRows counts the lines of the COPY blocks that have any.
func countCopyRows(t testing.TB, dump, folder string) map[string]int {
	counts, text := map[string]int{}, strings.ReplaceAll(string(readFile(t, dump)), "\r\n", "\n")
	for _, at := range copyHeader.FindAllStringSubmatchIndex(text, -1) {
		if rows := rowsOfCopy(text[at[1]:]); rows != "" {
			counts[folder+strings.TrimPrefix(text[at[2]:at[3]], "public.")] = strings.Count(rows, "\n")
		}
	}
	return counts
}

// countLoadedRows counts the rows of the tables that psql gives any.
func countLoadedRows(t testing.TB, server *pgtest.Server, database, dump string) map[string]int {
	server.SQL(t, "postgres", "CREATE DATABASE "+database)
	server.SQL(t, database, "CREATE SCHEMA northwind")       // one dump takes it for granted
	server.Run(t, "psql", "-Xq", "-d", database, "-f", dump) // goes on after errors, such as a missing role
	contents, err := fixture.Inspect(server, database)
	mustSucceed(t, err)
	counts := map[string]int{}
	for _, table := range contents.Tables {
		if table.Rows > 0 {
			counts[folderOfTable(table.Schema, table.Name)] = table.Rows
		}
	}
	return counts
}

func TestCorpusArchiveInUTF16IsRefused(t *testing.T) {
	run(t, "mount", filepath.Join(corpusDir, corpusDamaged), newMountpoint(t)).fails(t, 1, "PowerShell", "pg_dump -f")
}

// The headers of this dump say public, and its search_path says northwind.
func TestCorpusStatementsOutweighStaleHeaders(t *testing.T) {
	dump := filepath.Join(corpusDir, "northwind-bom-edited.sql")
	for name := range extractedTree(t, dump) {
		if strings.HasPrefix(name, "public/") {
			t.Errorf("%s belongs to northwind", name)
		}
	}
	wantWords(t, run(t, "sql", dump, "orders").ok(t), "ADD CONSTRAINT pk_orders ", "ADD CONSTRAINT fk_orders_customers ")
}
