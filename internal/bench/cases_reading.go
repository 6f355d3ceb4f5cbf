package main

import (
	"os/exec"
	"slices"
)

func largestTable(name string, form func(string) dump) []comparison {
	const bare = catTable + ` --no-index`
	catTargets := perCodec{3, 1.5, 2.5, 3}
	indexedGrep := side{index: makeIndex, run: firstGrep.run, check: fileDigest}
	restore := side{
		label: "`pg_restore -f /dev/null`",
		run:   timed(`pg_restore -a -t "$TABLE" -f /dev/null "$DUMP"`),
		check: restoredDigest,
	}
	return slices.Concat(
		eachCodec(comparison{name: name + "/first-grep", ours: firstGrep, peer: restoreGrep}, form, faster, firstGrepTargets),
		eachCodec(comparison{name: name + "/indexed-grep", ours: indexedGrep, peer: restoreGrep}, form, faster, indexedGrepTargets),
		eachCodec(comparison{name: name + "/cat", ours: side{run: timed(bare + discard), check: bare + digest}, peer: restore}, form, faster, catTargets),
		eachCodec(comparison{name: name + "/cat-and-index", ours: firstCat, peer: restore}, form, faster, catTargets),
	)
}

func randomAccess(shop database) []comparison {
	const ratarmount = `ratarmount --index-file "$INDEX/sqlite" "$(largest_file)" "$MNT"`
	ours := side{index: makeIndex, before: mount, run: randomReads(`echo "$FILE"`, shop.rows())}
	_, notInstalled := exec.LookPath("ratarmount")

	cases := eachCodec(comparison{name: "shop/random-read", ours: ours, truth: shop.rows()}, shop.custom, faster, perCodec{10, 12, 40, 1})
	for i, codec := range codecs {
		switch peer := &cases[i].peer; {
		case codec == "none":
			*peer = ours
			peer.label, peer.dump = "pgarchfs on lz4", shop.custom("lz4")
		case notInstalled == nil:
			*peer = side{
				label: "ratarmount", dump: shop.directory(codec),
				index: ratarmount, before: ratarmount, run: randomReads(`echo "$MNT"/*`, shop.rows()),
			}
		}
	}
	return cases
}

func moreGrep(shop database) []comparison {
	second := comparison{
		name: "shop/second-grep",
		ours: side{before: lines(mount, grepFile), run: timed(grepFile)},
		peer: side{label: "grep on a plain file", dump: shop.rows(), run: timed(`grep -cF "$WORD" "$DUMP"`)},
	}
	recursive := comparison{
		name: "shop/recursive-grep",
		ours: side{run: timed(mount, `grep -rhF "$WORD" "$MNT"`+digest)},
		peer: side{label: "`pg_restore -a | grep`", run: timed(`pg_restore -a -f - "$DUMP" | grep -F "$WORD"` + digest)},
	}
	// Only root can widen the kernel's read-ahead, so this undoes that.
	const asOtherUser = `ahead=/sys/class/bdi/$(mountpoint -d "$MNT")/read_ahead_kb; [ ! -w "$ahead" ] || echo 128 >"$ahead"`
	unprivileged := comparison{
		name: "shop/indexed-grep-not-root",
		ours: side{index: makeIndex, run: timed(mount, asOtherUser, grepFile), check: fileDigest},
		peer: restoreGrep,
	}
	return slices.Concat(
		eachCodec(unprivileged, shop.custom, faster, indexedGrepTargets),
		eachCodec(second, shop.custom, within, all(1.2)),
		eachCodec(recursive, shop.custom, faster, firstGrepTargets),
	)
}

func lookingAround(shop, toc database) []comparison {
	ls := side{run: timed(`pgarchfs ls "$DUMP" | grep -c 'data\.tsv$'`)}
	// pg_restore takes minutes on a compressed TOC, so it always gets the plain one.
	list := side{label: "`pg_restore -l`, plain TOC", dump: toc.directory("gzip"), run: timed(`pg_restore -l "$DUMP" | grep -c 'TABLE DATA'`)}
	return []comparison{{
		name: "browse/mount-find-ls-head", dump: shop.custom("gzip"), target: faster(8),
		ours: side{run: timed(mount, `find "$MNT"`+discard, `ls -l --color=always "$MNT"/*/tables`+discard, `head "$FILE"`)},
		peer: side{label: "pg_restore of that table", run: timed(restoreRows + discard), check: restoreRows + ` | rows | sed -n 1,10p`},
	},
		{name: "toc/ls", dump: toc.directory("gzip"), ours: ls, peer: list, target: faster(1)},
		{name: "toc/ls-lz4", dump: toc.directoryWithLZ4TOC(), ours: ls, peer: list, target: within(1.25)},
	}
}
