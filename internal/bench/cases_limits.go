package main

import "fmt"

func peakMemory(shop database) []comparison {
	const defaultCache, allowance = 256 * mebibyte, 128 * mebibyte
	const mountHere = `
		"$PROGRAM" mount -f --index-dir "$INDEX" "$DUMP" "$MNT" &>/dev/null &
		until findmnt -M "$MNT" >/dev/null; do kill -0 $!; sleep 0.01; done`
	// Each of the readers takes its own eighth of the largest table.
	const eightReaders = `
		mebibytes=$(($(stat -c %s "$FILE") / 8 / 2**20 + 1))
		seq 0 $mebibytes $((7 * mebibytes)) | xargs -P 8 -I @ dd if="$FILE" of=/dev/null bs=1M skip=@ count=$mebibytes`
	// Small reads all over the table fill the cache, and keep many decoders alive.
	const eightScattered = `
		shuf -n 2000 -i 0-$(($(stat -c %s "$FILE") / 4096)) | xargs -P 8 -I @ dd if="$FILE" of=/dev/null bs=4k skip=@ count=1`
	const peak = `
		echo $(($(awk '/^VmHWM/ {print $2}' /proc/$!/status) * 1024))`
	c := comparison{name: "memory/eight-readers", inBytes: true, ours: side{run: printed(mountHere + eightReaders + peak)}, peer: limit(defaultCache + allowance)}
	scattered := c
	scattered.name, scattered.ours.run = "memory/eight-scattered-readers", printed(mountHere+eightScattered+peak)
	return append(eachCodec(c, shop.custom, within, all(1)), eachCodec(scattered, shop.custom, within, all(1))...)
}

func indexSize(shop database) []comparison {
	return eachCodec(comparison{
		name: "index/size", inBytes: true,
		ours: side{index: makeIndex, run: printed(`du -sb "$INDEX" | cut -f 1`)},
		peer: side{label: "the dump", run: printed(`stat -c %s "$DUMP"`)},
	}, shop.custom, within, perCodec{0.05, 0.15, 0.05})
}

// scaling compares throughput at a larger scale with that at the standard one.
func scaling(shop database) []comparison {
	if shop.scale <= standardScale {
		return nil
	}
	standard := shop
	standard.scale = standardScale
	factor := float64(shop.scale) / standardScale

	var cases []comparison
	for _, job := range []struct {
		name string
		run  action
	}{
		{"first-grep", timed(mount, grepFile+` >"$OUT"`)}, // the counts differ, and grep stops early on /dev/null
		{"cat", firstCat.run},
	} {
		for _, codec := range codecs {
			cases = append(cases, comparison{
				name: "scaling/" + job.name + "/" + codec, dump: shop.custom(codec), target: faster(0.8),
				ours: side{run: job.run},
				peer: side{label: fmt.Sprintf("%g times scale %d", factor, standardScale), dump: standard.custom(codec), run: scaled(factor, job.run)},
			})
		}
	}
	return cases
}
