//go:build live

package script_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pgarchfs/internal/fixture"
	"pgarchfs/internal/pgtest"
	"pgarchfs/internal/script"
	"pgarchfs/internal/stream"
)

// lossyNames makes objects whose headers do not tell their names. A ~ stands
// for a newline.
const lossyNames = `
DROP SCHEMA "-" CASCADE;
CREATE ROLE "-"; CREATE ROLE "r~r"; CREATE ROLE "o; Tablespace: x";
CREATE SCHEMA "-" AUTHORIZATION "-"; CREATE SCHEMA "s~s" AUTHORIZATION "r~r";
CREATE SCHEMA "; Type: VIEW; Schema: q; Owner: z";
CREATE TABLE "; Type: VIEW; Schema: q; Owner: z".t (a int PRIMARY KEY);
CREATE TABLE "; Type: VIEW; Schema: q; Owner: z".empty ();
ALTER TABLE "; Type: VIEW; Schema: q; Owner: z".t OWNER TO "o; Tablespace: x";
CREATE TABLE "-"."-" (a serial PRIMARY KEY); ALTER TABLE "-"."-" OWNER TO "-";
CREATE INDEX "- -" ON "-"."-" (a); COMMENT ON TABLE "-"."-" IS 'x'; COMMENT ON SCHEMA "-" IS 'y';
GRANT USAGE ON SCHEMA "-" TO "r~r"; GRANT SELECT ON "-"."-" TO "r~r" WITH GRANT OPTION;
SET SESSION AUTHORIZATION "r~r"; GRANT SELECT ON "-"."-" TO PUBLIC; RESET SESSION AUTHORIZATION;
ALTER DEFAULT PRIVILEGES FOR ROLE "-" GRANT SELECT ON TABLES TO PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA "-" GRANT SELECT ON TABLES TO PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA "s~s" GRANT SELECT ON TABLES TO PUBLIC;
CREATE TABLE "s~s"."a b" (a int); CREATE TABLE "s~s"."s s" (a int);
CREATE TABLE "s~s"."a~b" ("c~d" serial CONSTRAINT "k~k" PRIMARY KEY, e int);
ALTER TABLE "s~s"."a~b" OWNER TO "r~r";
INSERT INTO "s~s"."a b" VALUES (1); INSERT INTO "-"."-" VALUES (2), (3);
ALTER TABLE "s~s"."a b" ADD CONSTRAINT "f~k" FOREIGN KEY (a) REFERENCES "s~s"."a~b" NOT VALID;
ALTER TABLE "s~s"."a~b" ADD CONSTRAINT "n~v" CHECK (e > 0) NOT VALID;
CREATE INDEX "i~i" ON "s~s"."a~b" (e);
ALTER TABLE "s~s"."a~b" ENABLE ROW LEVEL SECURITY; CREATE POLICY "p~p" ON "s~s"."a~b" USING (true);
CREATE RULE "u~u" AS ON DELETE TO "s~s"."a~b" DO (INSERT INTO "-"."-" VALUES (1); INSERT INTO "-"."-" VALUES (4));
CREATE TYPE "s~s"."t~t" AS ENUM ('a');
CREATE FUNCTION "s~s"."f~(f"("x~x" "s~s"."t~t") RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION "-".g() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER "g~g" BEFORE INSERT ON "s~s"."a~b" FOR EACH ROW EXECUTE PROCEDURE "-".g();
CREATE CAST ("s~s"."t~t" AS int) WITH FUNCTION "s~s"."f~(f"("s~s"."t~t");
CREATE AGGREGATE "s~s"."a~g"(int) (sfunc = int4pl, stype = int);
CREATE OPERATOR "s~s".### (leftarg = int, rightarg = int, procedure = int4pl);
CREATE FOREIGN DATA WRAPPER "w~w"; CREATE SERVER "v~v" FOREIGN DATA WRAPPER "w~w";
CREATE USER MAPPING FOR "r~r" SERVER "v~v"; CREATE FOREIGN TABLE "s~s"."f~t" (a int) SERVER "v~v";
CREATE MATERIALIZED VIEW "s~s"."m~v" AS SELECT 1 AS a;
COMMENT ON COLUMN "s~s"."a~b"."c~d" IS 'x'; COMMENT ON CONSTRAINT "k~k" ON "s~s"."a~b" IS 'x';
COMMENT ON FUNCTION "s~s"."f~(f"("s~s"."t~t") IS 'x'; GRANT SELECT ("c~d") ON "s~s"."a~b" TO PUBLIC;
SELECT lo_create(701), lo_create(702); GRANT SELECT, UPDATE ON LARGE OBJECT 701, 702 TO "-";
`

func TestLiveOptions(t *testing.T) {
	for _, version := range pgtest.Versions {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			server := pgtest.Start(t, version)
			if err := fixture.Load(server, fixture.Awkward); err != nil {
				t.Fatal(err)
			}
			server.SQL(t, fixture.Awkward, strings.ReplaceAll(lossyNames, "~", "\n"))
			truth, err := fixture.Inspect(server, fixture.Awkward)
			if err != nil {
				t.Fatal(err)
			}
			// Each case has options for both dumps, and after a bar, for the plain one only.
			cases := []string{
				"|", "|--verbose --clean --if-exists", "|--create --clean", "|--use-set-session-authorization",
				"--quote-all-identifiers|", "--inserts|", "--data-only|--disable-triggers", "--column-inserts|--verbose",
				"--schema-only --binary-upgrade|--create", "|--no-owner",
			}
			if version != "9.6" {
				cases = append(cases, "|pg_restore --verbose --single-transaction -f -",
					"--load-via-partition-root|", "--load-via-partition-root --rows-per-insert=7 --on-conflict-do-nothing|")
			}
			if version == pgtest.Latest {
				cases = append(cases, "--statistics|")
			}
			for _, options := range cases {
				both, plainOnly, _ := strings.Cut(options, "|")
				custom := filepath.Join(t.TempDir(), "custom")
				dumped := server.Run(t, "pg_dump", append(strings.Fields(both), "-Fc", fixture.Awkward)...)
				if err := os.WriteFile(custom, dumped, 0o600); err != nil {
					t.Fatal(err)
				}
				want := fromArchive(t, custom)
				program, args := "pg_dump", append(strings.Fields(both+" "+plainOnly), fixture.Awkward)
				if rest, ok := strings.CutPrefix(plainOnly, "pg_restore"); ok {
					program, args = "pg_restore", append(strings.Fields(rest), custom)
				}
				text := string(server.Run(t, program, args...))
				s := mustScan(t, text)
				if s.Cut || s.Cluster || s.Warnings != nil {
					t.Fatalf("%s: cut %v, cluster %v, warnings %q", options, s.Cut, s.Cluster, s.Warnings)
				}
				ignored := cmpopts.IgnoreFields(shared{})
				if both == "--data-only" || plainOnly == "--no-owner" { // no statement spells the owners
					ignored = cmpopts.IgnoreFields(shared{}, "Owner")
				}
				if diff := cmp.Diff(want, fromScript(text, s.Databases[0]), ignored); diff != "" {
					t.Errorf("%s: -archive +script:\n%s", options, diff)
				}
				if got := objectsOf(t, text, s.Databases[0]); !strings.Contains(both, "schema-only") && !cmp.Equal(got, truth.LargeObjects) {
					t.Errorf("%s: large objects: %s", options, cmp.Diff(truth.LargeObjects, got))
				}
				for _, e := range s.Databases[0].Entries {
					if e.Kind == script.Statements && plainOnly == "" {
						t.Errorf("%s: loose statements %q", options, e.Definition)
					}
				}
			}
			checkCluster(t, server)
		})
	}
}

func checkCluster(t *testing.T, server *pgtest.Server) {
	const odd = `o'dd "d\b`
	server.SQL(t, "postgres", `CREATE DATABASE "o'dd ""d\b"; ALTER DATABASE "o'dd ""d\b" SET work_mem = '5MB';`)
	server.SQL(t, fixture.Awkward, "ALTER DATABASE awkward SET standard_conforming_strings = off;")
	alone := string(server.Run(t, "pg_dump", fixture.Awkward))
	aloneDB := mustScan(t, alone).Databases[0]
	for _, options := range [][]string{nil, {"--clean", "--verbose"}} {
		text := string(server.Run(t, "pg_dumpall", options...))
		s := mustScan(t, text)
		var names []string
		for _, db := range s.Databases {
			names = append(names, db.Name)
		}
		slices.Sort(names)
		if want := []string{fixture.Awkward, odd, "postgres", "template1"}; !s.Cluster || s.Cut || !slices.Equal(names, want) {
			t.Fatalf("%q: cluster %v, cut %v, databases %q", options, s.Cluster, s.Cut, names)
		}
		db := databaseNamed(t, s, fixture.Awkward)
		if diff := cmp.Diff(fromScript(alone, aloneDB), fromScript(text, db)); diff != "" || !db.Escapes {
			t.Errorf("%q: escapes %v, -pg_dump +pg_dumpall:\n%s", options, db.Escapes, diff)
		}
		if len(objectsOf(t, text, db)) == 0 || !strings.Contains(s.Globals, "CREATE ROLE clerk;") || strings.Contains(s.Globals, "\n\\") {
			t.Errorf("%q: no large objects, or wrong globals:\n%s", options, s.Globals)
		}
	}
}

// TestCorpus counts by lines, which is right for files that hold no decoys.
func TestCorpus(t *testing.T) {
	copyBlock := regexp.MustCompile(`(?ms)^COPY [^\n]* FROM stdin;\n(.*?)^\\\.$`)
	for _, name := range []string{
		"cloudsql-types-plain.out", "countries-postgis-crlf-plain.backup", "dvdrental-dumpall-latin9.sql",
		"northwind-bom-edited.sql", "northwind-inserts.sql", "northwind-restrict.sql", "pagila-schema-partitions.sql",
	} {
		t.Run(name, func(t *testing.T) {
			file, err := os.ReadFile(filepath.Join("../../../shared/corpus", name))
			if err != nil {
				t.Fatal(err)
			}
			form, err := script.Sniff(file)
			if err != nil {
				t.Fatal(err)
			}
			var clean strings.Builder
			if err := form.Clean(bytes.NewReader(file))(stream.Checkpoint{}, &clean, nil); err != nil {
				t.Fatal(err)
			}
			text := clean.String()
			s := mustScan(t, text)
			if s.Cut || s.Warnings != nil {
				t.Errorf("cut %v, warnings %q", s.Cut, s.Warnings)
			}
			wantRows := strings.Count(text, "\nINSERT INTO ")
			for _, block := range copyBlock.FindAllStringSubmatch(text, -1) {
				wantRows += strings.Count(block[1], "\n")
			}
			rows, tables := 0, 0
			for _, db := range s.Databases {
				for _, e := range db.Entries {
					rows += int(e.Rows)
					if e.Kind == "TABLE" {
						tables++
					}
					if e.Kind == script.Statements {
						t.Logf("loose: %.300q", e.Definition)
					}
					if e.Cut || e.Unreadable != "" {
						t.Errorf("damaged entry %+v", e)
					}
				}
			}
			if wantTables := strings.Count(text, "\nCREATE TABLE "); rows != wantRows || tables != wantTables {
				t.Errorf("%d rows in %d tables, want %d in %d", rows, tables, wantRows, wantTables)
			}
		})
	}
}
