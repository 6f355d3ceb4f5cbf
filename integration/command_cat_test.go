package integration

import (
	"testing"

	"pgarchfs/internal/fixture"
)

func TestCatTakesPathsAndNames(t *testing.T) {
	dump := fixture.Path("awkward-18-gzip.dump")
	for name, want := range map[string]string{
		"names/tables/a%2Fb/data.tsv": "names a/b\n",
		"names/tables/a%2Fb":          "names a/b\n",
		"names.a/b":                   "names a/b\n",
		"Case":                        "names Case\n",
		"case":                        "names case\n",
		"dotted.name":                 "names dotted.name\n",
		`names."dotted.name"`:         "names dotted.name\n",
		"Заказы":                      "names Заказы\n",
		"public.empty":                "",
		"_large_objects/100002":       "a small object",
	} {
		wantSame(t, name, run(t, "cat", dump, name).ok(t), want)
	}
	wantSame(t, "two tables", run(t, "cat", fixture.Path("shop.tar"), "orders", "customers").ok(t), shopOrderRows+shopCustomerRows)
	wantSame(t, "with its database", run(t, "cat", fixture.Path("awkward-18-dumpall.sql"), "shop.sales.orders").ok(t), shopOrderRows)
}

func TestCatExplainsANameItCannotUse(t *testing.T) {
	for _, test := range []struct {
		dump, name string
		words      []string
	}{
		{"awkward-18.sql", "oders", []string{"near", "sales.orders"}},
		{"awkward-18.sql", "public.orders", []string{"near", "sales.orders"}},
		{"awkward-18.sql", "sales/tables/order/data.tsv", []string{"sales/tables/orders/data.tsv"}},
		{"awkward-18.sql", "readings", []string{"partitioned", "public.readings_2023"}},
		{"awkward-18.sql", "sales/tables", []string{"folder"}},
		{"awkward-18-dumpall.sql", "sales.orders", []string{"ambiguous", "awkward.sales.orders", "shop.sales.orders"}},
	} {
		r := run(t, "cat", fixture.Path(test.dump), "decoy_rows", test.name)
		r.fails(t, 1, test.words...)
		wantSame(t, "output before the error", r.stdout, "")
	}
}

func TestCatOfACutTableFailsAfterItsIntactRows(t *testing.T) {
	r := run(t, "cat", cutBefore(t, "shop.sql", "7.25"), "orders")
	r.fails(t, 1, "sales.orders")
	wantSame(t, "rows", r.stdout, "1\t1\tshipped\t19.90\t2024-03-01\n2\t2\tpaid\t250.00\t2024-03-02\n")
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	dump := largeDump("lz4").file(t)
	for _, script := range []string{`pgarchfs cat "$1" large`, `pgarchfs cat --format csv "$1" large`, `pgarchfs sql "$1" large`} {
		r := shell(t, script+` | head -c 1`, dump)
		wantSame(t, script, []int{r.code, len(r.stdout), len(r.stderr)}, []int{0, 1, 0})
	}
}

func TestFailedOutputIsAnError(t *testing.T) {
	for _, arguments := range []string{`cat "$1" orders`, `sql "$1" orders`, `ls "$1"`, `ls -l "$1"`, `verify "$1"`} {
		shell(t, "pgarchfs "+arguments+" >/dev/full", fixture.Path("shop.sql")).fails(t, 1, "no space left")
	}
}
