//go:build live

package integration

import (
	"path"
	"slices"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
	"pgarchfs/internal/pgtest"
)

func (s liveServer) isAtLeast(version string) bool {
	return slices.Index(pgtest.Versions, s.Version) >= slices.Index(pgtest.Versions, version)
}

func testEveryFormat(t *testing.T, s liveServer, truth fixture.Contents) {
	scripts := map[string]string{
		"tar":             `pg_dump awkward -Ft -f "$1"`,
		"tar to a pipe":   `pg_dump awkward -Ft | cat >"$1"`,
		"unpacked tar":    `mkdir "$1"; pg_dump awkward -Ft | tar -xC "$1"`,
		"plain":           `pg_dump awkward >"$1"`,
		"parallel":        `pg_dump awkward -Fd -j2 -f "$1"`,
		"gzipped by hand": `pg_dump awkward -Fd -Z0 -f "$1"; gzip -1 "$1"/*`,
		"lz4 by hand":     `pg_dump awkward -Fd -Z0 -f "$1"; lz4 -qm --rm "$1"/*`,
		"zstd by hand":    `pg_dump awkward -Fd -Z0 -f "$1"; zstd -q --rm "$1"/*`,
	}
	codecs := []string{"0", "1"}
	if s.isAtLeast("17") {
		codecs = append(codecs, "lz4", "zstd", "zstd:long")
	}
	for _, codec := range codecs {
		dump := "pg_dump awkward -Z " + codec
		scripts["file "+codec] = dump + ` -Fc -f "$1"`
		scripts["pipe "+codec] = dump + ` -Fc | cat >"$1"`
		scripts["redirect "+codec] = dump + ` -Fc >"$1"`
		scripts["directory "+codec] = dump + ` -Fd -f "$1"`
		scripts["plain "+codec] = dump + ` -Fp -f "$1"`
	}
	reference := s.dump(t, `pg_dump awkward -Fc -f "$1"`)
	want := withoutPublicSchema(mountedTree(t, reference).objects())
	want.mustHold(t, truth, "tsv")
	mountedTree(t, reference, "--format", "csv").mustHold(t, truth, "csv")
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			withoutPublicSchema(extractedTree(t, s.dump(t, script)).objects()).mustEqual(t, want)
		})
	}
}

func testDumpOptions(t *testing.T, s liveServer, truth fixture.Contents) {
	options := []string{"--clean", "--clean --if-exists --create", "--verbose", "--data-only", "--data-only --disable-triggers", "--schema-only"}
	if s.isAtLeast("13") {
		options = append(options, "--load-via-partition-root")
	}
	if s.isAtLeast("18") {
		s.SQL(t, fixture.Awkward, "ANALYZE sales.orders")
		options = append(options, "--statistics")
	}
	inTables := func(name string) bool {
		return strings.Contains(name, "/tables/") && path.Ext(name) == ".sql" && !strings.Contains(name, "/statistics_data/")
	}
	definitions := extractedTree(t, s.dump(t, `pg_dump awkward -Fc -f "$1"`)).where(inTables)
	for _, option := range options {
		for _, format := range []string{"-Fc -Z0", "-Fp"} {
			t.Run(option+" "+format, func(t *testing.T) {
				files := extractedTree(t, s.dump(t, `pg_dump awkward -f "$1" `+option+" "+format))
				if option == "--schema-only" {
					files.mustHold(t, fixture.Contents{}, "tsv")
				} else {
					files.mustHold(t, truth, "tsv")
				}
				if !strings.HasPrefix(option, "--data-only") {
					files.where(inTables).mustEqual(t, definitions)
				}
			})
		}
	}
}
