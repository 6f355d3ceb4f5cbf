package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
)

func decodeOutput[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}

func TestLsListsWhatAMountHolds(t *testing.T) {
	dump := fixture.Path("awkward-18-gzip.dump")
	want, listed := mountedTree(t, dump).paths(), fileTree{}
	paths := decodeOutput[[]string](t, run(t, "ls", "--json", dump).ok(t))
	for _, name := range paths {
		listed[name] = ""
	}
	wantSame(t, "paths", listed.paths(), want)
	wantSame(t, "text", run(t, "ls", dump).ok(t), strings.Join(paths, "\n")+"\n")
}

func TestLsPatterns(t *testing.T) {
	const (
		orders    = "sales/tables/orders/data.tsv sales/tables/orders/indexes/orders_placed_idx.sql sales/tables/orders/table.sql"
		dataFiles = "public/tables/customers/data.tsv sales/tables/orders/data.tsv"
	)
	dump := fixture.Path("shop-gzip.dump")
	for patterns, want := range map[string]string{
		"orders":                orders,
		"sales.orders":          orders,
		"sales.o*":              orders,
		"sales/tables/":         orders,
		"ord?r[a-z] orders":     orders,
		"*/tables/*/data.tsv":   dataFiles,
		"*.tsv":                 "_dump/toc.tsv " + dataFiles,
		"_large_objects":        "_large_objects/16403",
		"sales/views sales/v*s": "sales/views/open_orders.sql",
	} {
		got := run(t, append([]string{"ls", dump}, strings.Fields(patterns)...)...).ok(t)
		wantSame(t, patterns, strings.Fields(got), strings.Fields(want))
	}
	run(t, "ls", dump, "orders", "nothing*").fails(t, 1, "nothing*")
	run(t, "ls", dump, "[").fails(t, 1, "pattern")
}

func TestLsLongAlignsAndAddsUp(t *testing.T) {
	customers, orders := len(shopCustomerRows), len(shopOrderRows)
	want := "  ROWS  BYTES  STORED  TABLE\n" +
		fmt.Sprintf("%6d%7d%8[2]d  public.customers\n", 3, customers) +
		fmt.Sprintf("%6d%7d%8[2]d  sales.orders\n", 4, orders) +
		fmt.Sprintf("%6d%7d%8[2]d  total\n", 7, customers+orders)
	wantSame(t, "listing", run(t, "ls", "-l", fixture.Path("shop.sql")).ok(t), want)
}

type listedTable struct {
	Schema, Name, Path, Error string
	Rows, Bytes               *int64
	StoredBytes               *int64 `json:"stored_bytes"`
}

func TestLsLongCountsLikeTheServer(t *testing.T) {
	type size struct{ Rows, Bytes int64 }
	for _, format := range []string{"tsv", "csv"} {
		got, want := map[[3]string]size{}, map[[3]string]size{}
		for _, table := range fixture.Truth(t, fixture.Awkward).Tables {
			path := folderOfTable(table.Schema, table.Name) + "/data." + format
			want[[3]string{table.Schema, table.Name, path}] = size{int64(table.Rows), map[string]int64{"tsv": table.Text.Size, "csv": table.CSV.Size}[format]}
		}
		listing := run(t, "ls", "-l", "--json", "--format", format, fixture.Path("awkward-18-zstd.dump")).ok(t)
		for _, table := range decodeOutput[[]listedTable](t, listing) {
			got[[3]string{table.Schema, table.Name, table.Path}] = size{*table.Rows, *table.Bytes}
		}
		wantSame(t, format, got, want)
	}
}

func TestLsLongGivesTheSizeOfAStoredFile(t *testing.T) {
	dump := fixture.Path("shop-gzip.dir")
	stored := shell(t, `wc -c <"$(zgrep -l shipped "$1"/*.dat.gz)"`, dump).ok(t)
	tables := decodeOutput[[]listedTable](t, run(t, "ls", "-l", "--json", dump, "orders").ok(t))
	wantSame(t, "stored bytes", fmt.Sprintln(*tables[0].StoredBytes), stored)
}

func TestLsLongGuessesNoSizeForACutTable(t *testing.T) {
	r := run(t, "ls", "-l", "--json", cutBefore(t, "shop.sql", "7.25"), "orders")
	r.fails(t, 1, "sales.orders")
	if table := decodeOutput[[]listedTable](t, r.stdout)[0]; table.Rows != nil || table.Bytes != nil || table.Error == "" {
		t.Errorf("the cut table is listed as %s", r.stdout)
	}
}
