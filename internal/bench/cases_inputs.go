package main

func withoutOffsets(shop database) []comparison {
	const (
		catLast     = `pgarchfs cat "$DUMP" sales.zones`
		restoreLast = `pg_restore -a -t zones -f - "$DUMP" | rows`
		evict       = `dd if="$DUMP" iflag=nocache count=0` // POSIX_FADV_DONTNEED on the whole file
	)
	restore := side{label: "pg_restore", run: timed(restoreLast)}
	return []comparison{
		{name: "piped/last-table", dump: shop.piped(), ours: side{run: timed(catLast)}, peer: restore, target: faster(8)},
		{name: "piped/last-table-again", dump: shop.piped(), ours: side{index: catLast, run: timed(catLast)}, peer: restore, target: faster(50)},
		{
			name: "piped/out-of-file-cache", dump: shop.piped(), target: faster(0.8),
			ours: side{before: evict, run: timed(catLast + discard), check: catLast},
			peer: side{label: "cat", before: evict, run: timed(`cat "$DUMP"` + discard), check: restoreLast},
		},
	}
}

func plainSQL(shop database) []comparison {
	const unzipTable = `zcat -f "$DUMP" | rows "$SCHEMA.$TABLE"`
	firstMount := side{run: timed(mount), check: fileDigest}
	laterMount := side{index: mount, run: timed(mount)}
	return []comparison{
		{
			name: "plain/first-mount", dump: shop.plain(), ours: firstMount, target: within(3),
			peer: side{label: "`wc -l`", run: timed(`wc -l "$DUMP"` + discard), check: unzipTable + digest},
		},
		{
			name: "plain/first-mount-gz", dump: shop.plainGzip(), ours: firstMount, target: within(0.5),
			peer: side{label: "`gzip -dc`", run: timed(`gzip -dc "$DUMP"` + discard), check: unzipTable + digest},
		},
		{name: "plain/later-mount", dump: shop.plain(), ours: laterMount, peer: limit(0.1), target: within(1)},
		{name: "plain/later-mount-gz", dump: shop.plainGzip(), ours: laterMount, peer: limit(0.1), target: within(1)},
		{
			name: "plain/one-table-gz", dump: shop.plainGzip(), target: faster(5),
			ours: side{index: makeIndex, run: timed(catTable + discard), check: catTable + digest},
			peer: side{label: "`zcat | sed -n`", run: timed(unzipTable + discard), check: unzipTable + digest},
		},
	}
}

func overHTTP(shop database) []comparison {
	const catRemote = `pgarchfs cat "$URL" "$SCHEMA.$TABLE"`
	local := firstCat
	local.label = "pgarchfs on the file"
	smallFetch := limit(4 * mebibyte)
	smallFetch.check = `pg_restore -a -t zones -f - "$DUMP" | rows`
	return []comparison{
		{
			name: "remote/small-table", dump: shop.custom("gzip"), inBytes: true, target: within(1),
			ours: side{run: fetched(`pgarchfs cat "$URL" sales.zones`)}, peer: smallFetch,
		},
		{
			name: "remote/large-table", dump: shop.custom("gzip"), target: faster(0.7),
			ours: side{run: timed(catRemote + discard), check: forget + catRemote + digest}, peer: local,
		},
		{
			// The table must be downloaded once. A tenth more covers the TOC and read-ahead.
			name: "remote/first-grep", dump: shop.custom("gzip"), inBytes: true, target: within(1.1),
			ours: side{run: fetched(`pgarchfs mount --cache-size 1GiB "$URL" "$MNT"`+discard, grepFile)},
			peer: side{
				label: "the table's stored size", dump: shop.directory("gzip"),
				run: printed(`stat -c %s "$(largest_file)"`), check: restoreRows + count,
			},
		},
	}
}
