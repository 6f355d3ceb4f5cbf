//go:build live

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
	"pgarchfs/internal/pgtest"
)

// documentedRecipes returns the script under each heading of the page.
func documentedRecipes(t testing.TB) map[string]string {
	recipes := map[string]string{}
	for _, section := range strings.Split(string(readFile(t, "../docs/recipes.md")), "\n## ")[1:] {
		title, text, _ := strings.Cut(section, "\n")
		_, text, _ = strings.Cut(text, "```sh\n")
		recipes[title], _, _ = strings.Cut(text, "```")
	}
	return recipes
}

// A recipeRun is a folder with shop.dump in it, and a script to run there.
type recipeRun struct {
	server      liveServer
	dir, script string
}

func (r recipeRun) run(t testing.TB) result {
	t.Helper()
	return r.server.shell(t, `cd "$1"; sh -c "$2"`, r.dir, r.script)
}

var recipeChecks = map[string]func(*testing.T, recipeRun){
	"Find a row": func(t *testing.T, r recipeRun) {
		wantSame(t, "output", r.run(t).ok(t), "mnt/public/tables/customers/data.tsv:1\tAda\tada@example.com\n")
	},
	"Restore one table": func(t *testing.T, r recipeRun) {
		r.run(t).ok(t)
		wantSame(t, "pg_dump", r.server.script(t, "recovered", "-t", "*.orders", "-t", "customers"), r.server.script(t, fixture.Shop, "-t", "sales.orders"))
	},
	"Query with DuckDB": func(t *testing.T, r recipeRun) {
		want := r.server.SQL(t, fixture.Shop, `COPY (SELECT name, count(*) AS orders, sum(total) AS total
			FROM sales.orders JOIN customers c ON c.id = customer_id GROUP BY 1 ORDER BY 1) TO stdout (FORMAT csv, HEADER)`)
		wantSame(t, "output", r.run(t).ok(t), string(want))
	},
	"Diff two dumps": func(t *testing.T, r recipeRun) {
		r.server.shell(t, `
			psql -Xqc "INSERT INTO customers VALUES (4, 'Dee')" shop
			pg_dump -Fc -f "$1/yesterday.dump" shop
			psql -Xqc "DELETE FROM customers WHERE id = 4" shop`, r.dir).ok(t)
		wantSame(t, "output", r.run(t).ok(t),
			"diff -r -x _dump old/public/tables/customers/data.tsv new/public/tables/customers/data.tsv\n4d3\n< 4\tDee\t\\N\n")
	},
	"Check backups from cron": func(t *testing.T, r recipeRun) {
		shell(t, `cd "$1" && mkdir backups`, r.dir).ok(t)
		r.run(t).fails(t, 1)
		shell(t, `cd "$1" && cp shop.dump backups/tuesday`, r.dir).ok(t)
		whole := r.run(t)
		wantSame(t, "output for a whole dump", whole.ok(t)+whole.stderr, "")
		shell(t, `cd "$1" && head -c -10 shop.dump >backups/monday`, r.dir).ok(t)
		cut := r.run(t)
		cut.fails(t, 1)
		wantWords(t, cut.stdout, "backups/monday: DAMAGED")
	},
	"Load everything from the tree": func(t *testing.T, r recipeRun) {
		r.run(t).ok(t)
		wantSame(t, "pg_dump", r.server.script(t, "copy"), r.server.script(t, fixture.Shop))
	},
}

func TestRecipes(t *testing.T) {
	recipes, server := documentedRecipes(t), serverWith(t, pgtest.Latest, fixture.Shop)
	wantSame(t, "number of recipes", len(recipes), len(recipeChecks))
	dump := server.Run(t, "pg_dump", "-Fc", fixture.Shop)
	for title, check := range recipeChecks {
		t.Run(title, func(t *testing.T) {
			if recipes[title] == "" {
				t.Fatal("the page has no such recipe")
			}
			dir := filepath.Dir(writeFile(t, "shop.dump", dump))
			check(t, recipeRun{server, dir, recipes[title]})
			for _, name := range []string{"mnt", "old", "new"} {
				if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
					t.Errorf("%s is left behind", name)
					unmountAtEnd(t, filepath.Join(dir, name))
				}
			}
		})
	}
}
