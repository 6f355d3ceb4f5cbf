package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"pgarchfs/internal/pgtest"
)

//go:embed sql
var databaseScripts embed.FS

// database is what one of the files in sql/ creates at some scale.
type database struct {
	name          string
	scale         int
	schema, table string // the largest table
	word          string // in few rows of that table, and long, so that grep itself costs little
}

func (db database) folder() string { return fmt.Sprintf("%s-%d", db.name, db.scale) }

// dump is a database in one form. It is made once and kept in the -dir folder,
// so delete a database's folder after changing its SQL.
type dump struct {
	database
	file   string
	recipe string // a script that writes it to $OUT
}

func (d dump) relativePath() string { return filepath.Join(d.folder(), d.file) }

func (db database) custom(codec string) dump {
	return dump{db, codec + ".dump", `pg_dump -Fc -f "$OUT" -Z ` + codec}
}

func (db database) directory(codec string) dump {
	return dump{db, codec + ".dir", `pg_dump -Fd -f "$OUT" -Z ` + codec}
}

func (db database) directoryWithLZ4TOC() dump {
	return dump{db, "lz4-toc.dir", `pg_dump -Fd -f "$OUT"; lz4 -q --rm "$OUT/toc.dat" "$OUT/toc.dat.lz4"`}
}

func (db database) piped() dump {
	return dump{db, "piped.dump", `pg_dump -Fc -Z none | cat >"$OUT"`}
}

func (db database) plain() dump { return dump{db, "plain.sql", `pg_dump -f "$OUT"`} }

func (db database) plainGzip() dump { return dump{db, "plain.sql.gz", `pg_dump -Z gzip -f "$OUT"`} }

// rows is no dump, but the true bytes of the largest table's data file.
func (db database) rows() dump {
	return dump{db, "rows.tsv", `pg_dump -a -t "$SCHEMA.$TABLE" | rows >"$OUT"`}
}

// makeDumps writes the dumps that the cases need and that are not there yet.
// All servers are gone before anything is timed.
func (b *bench) makeDumps(ctx context.Context, cases []comparison) error {
	missing := map[database][]dump{}
	for _, c := range cases {
		for _, d := range c.dumps() {
			if _, err := os.Stat(filepath.Join(b.dir, d.relativePath())); err != nil && !slices.Contains(missing[d.database], d) {
				missing[d.database] = append(missing[d.database], d)
			}
		}
	}
	for db, dumps := range missing {
		if err := b.loadAndDump(ctx, db, dumps); err != nil {
			return fmt.Errorf("making the dumps of %s: %w", db.folder(), err)
		}
	}
	return nil
}

func (b *bench) loadAndDump(ctx context.Context, db database, dumps []dump) error {
	script, err := databaseScripts.ReadFile("sql/" + db.name + ".sql")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(b.dir, db.folder()), 0o755); err != nil {
		return err
	}
	return withServer(func(server *pgtest.Server) error {
		log.Println("loading", db.folder())
		load := shell{env: append(server.Env(), "SQL="+string(script), fmt.Sprint("SCALE=", db.scale))}
		if _, err := load.run(ctx, `psql -Xq -v ON_ERROR_STOP=1 -v scale="$SCALE" <<<"$SQL" >/dev/null`); err != nil {
			return err
		}
		for _, d := range dumps {
			log.Println("writing", d.relativePath())
			if err := b.writeDump(ctx, server, d); err != nil {
				return err
			}
		}
		return nil
	})
}

// writeDump renames last, so that an interrupted run leaves no half dump.
func (b *bench) writeDump(ctx context.Context, server *pgtest.Server, d dump) error {
	w, err := b.newWorkspace(d)
	if err != nil {
		return err
	}
	_, err = w.connectedTo(server).run(ctx, d.recipe+`; sync -f "$OUT"; mv "$OUT" "$DUMP"`)
	return errors.Join(err, w.remove())
}

func withServer(use func(*pgtest.Server) error) error {
	server, err := pgtest.Launch(pgtest.Latest)
	if err != nil {
		return err
	}
	return errors.Join(use(server), server.Stop())
}
