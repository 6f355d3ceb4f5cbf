package main

const (
	extract    = `pgarchfs extract "$DUMP" "$OUT"`
	copyMount  = mount + `; cp -r "$MNT" "$OUT"`
	restoreAll = `pg_restore -f "$OUT" "$DUMP"`
	// pg_dump and the shell both put tables in the order of their names.
	extractedRows = `cat "$OUT"/*/tables/*/data.tsv` + digest
	restoredRows  = `rows <"$OUT"` + digest
)

func wholeJobs(shop database) []comparison {
	const catCSV = `pgarchfs cat --format csv "$DUMP" "$SCHEMA.$TABLE"`
	gzip := shop.custom("gzip")
	return []comparison{
		{
			name: "jobs/extract", dump: gzip, target: faster(3),
			ours: side{run: timed(extract), check: extractedRows},
			peer: side{label: "`pg_restore -f`", run: timed(restoreAll), check: restoredRows},
		},
		{
			name: "jobs/verify", dump: gzip, target: faster(3),
			ours: side{run: timed(`pgarchfs verify "$DUMP"` + discard)},
			peer: side{label: "`pg_restore -f /dev/null`", run: timed(`pg_restore -f /dev/null "$DUMP"`)},
		},
		{
			name: "jobs/csv-against-tsv", dump: gzip, target: within(1.5),
			ours: side{run: timed(catCSV + discard)},
			peer: side{label: "pgarchfs as TSV", run: firstCat.run},
		},
		{
			name: "jobs/csv-against-server", dump: gzip, target: faster(10),
			ours: side{run: timed(catCSV + ` >"$OUT"`), check: `cat "$OUT"` + digest},
			peer: side{label: "restore and COPY", check: `cat "$OUT"` + digest, run: timedOnServer(
				`psql -Xqc "CREATE SCHEMA $SCHEMA"`,
				`pg_restore -d postgres -t "$TABLE" "$DUMP"`,
				`psql -Xqc "COPY $SCHEMA.$TABLE TO STDOUT (FORMAT csv, HEADER)" >"$OUT"`,
			)},
		},
	}
}

func manySmallFiles(tables, objects database) []comparison {
	const (
		extractedObjects = `find "$OUT/_large_objects" -type f -print0 | sort -z | xargs -0 cat` + digest
		restoredObjects  = `grep -F lowrite "$OUT" | cut -d "'" -f 2 | tr -d '\\x\n' | tr a-f A-F | basenc -d --base16` + digest
	)
	var cases []comparison
	for _, each := range []struct {
		database
		ourCheck, peerCheck string
	}{{tables, extractedRows, restoredRows}, {objects, extractedObjects, restoredObjects}} {
		restore := side{label: "`pg_restore -f`", run: timed(restoreAll), check: each.peerCheck}
		cases = append(cases,
			comparison{name: each.name + "/copy-mount", dump: each.custom("gzip"), ours: side{run: timed(copyMount), check: each.ourCheck}, peer: restore},
			comparison{name: each.name + "/extract", dump: each.custom("gzip"), ours: side{run: timed(extract), check: each.ourCheck}, peer: restore},
		)
	}
	return cases
}
