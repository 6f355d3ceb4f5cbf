package main

import "slices"

// The steps that several cases share. The shell's prelude and the workspace
// define their words and variables.
const (
	mount       = `pgarchfs mount "$DUMP" "$MNT"` + discard
	makeIndex   = `pgarchfs index "$DUMP"`
	grepFile    = `grep -cF "$WORD" "$FILE"`
	catTable    = `pgarchfs cat "$DUMP" "$SCHEMA.$TABLE"`
	restoreRows = `pg_restore -a -t "$TABLE" -f - "$DUMP"`
	count       = ` | grep -cF "$WORD"`
	digest      = ` | sha256sum`
	discard     = ` >/dev/null`

	fileDigest     = `cat "$FILE"` + digest
	restoredDigest = restoreRows + ` | rows` + digest
	// forget makes a check take the path that was timed, the one without an index.
	forget = `rm -rf "$INDEX"; `
)

const mebibyte = 1 << 20

var codecs = [...]string{"gzip", "zstd", "lz4", "none"}

// perCodec holds a number for each of codecs.
type perCodec [len(codecs)]float64

var (
	firstGrepTargets   = perCodec{2, 1.3, 1.5, 1.5}
	indexedGrepTargets = perCodec{3.5, 2, 2, 2}

	firstGrep   = side{run: timed(mount, grepFile), check: fileDigest}
	restoreGrep = side{label: "`pg_restore | grep -c`", run: timed(restoreRows + count), check: restoredDigest}
	firstCat    = side{run: timed(catTable + discard), check: forget + catTable + digest}
)

func allSections(scale int) []section {
	var (
		shop    = database{"shop", scale, "audit", "events", "355b17f2-3ea1-c3fb-a117-39693029590b"}
		narrow  = database{"narrow", scale, "public", "readings", "1700004242"}
		wide    = database{"wide", scale, "public", "documents", "document 42\t"}
		tables  = database{name: "tables", scale: scale}
		objects = database{name: "objects", scale: scale}
		toc     = database{name: "toc", scale: scale}
	)
	return []section{
		{"The largest table", slices.Concat(largestTable("shop", shop.custom), randomAccess(shop))},
		{"Directory dumps", largestTable("directory", shop.directory)},
		{"Narrow numeric rows", largestTable("narrow", narrow.custom)},
		{"Wide rows of text and bytea", largestTable("wide", wide.custom)},
		{"More grep", moreGrep(shop)},
		{"Looking around", lookingAround(shop, toc)},
		{"A dump without offsets", withoutOffsets(shop)},
		{"Memory, index size and scaling", slices.Concat(peakMemory(shop), indexSize(shop), scaling(shop))},
		{"Plain SQL", plainSQL(shop)},
		{"Over HTTP, with 30 ms added to each request", overHTTP(shop)},
		{"Extract, verify and CSV", wholeJobs(shop)},
		{"Many small files", manySmallFiles(tables, objects)},
	}
}

// eachCodec repeats a comparison for the codecs that have a bound.
func eachCodec(c comparison, form func(codec string) dump, kind func(float64) target, bounds perCodec) []comparison {
	var cases []comparison
	for i, codec := range codecs {
		if bounds[i] != 0 {
			each := c
			each.name, each.dump, each.target = c.name+"/"+codec, form(codec), kind(bounds[i])
			cases = append(cases, each)
		}
	}
	return cases
}

func all(bound float64) perCodec { return perCodec{bound, bound, bound, bound} }
