package codec

const (
	adlerModulus = 65521
	// adlerStride is 16 words, whose running totals still fit a 16-bit lane.
	adlerStride = 128
	// adlerBatch keeps the sums within 32-bit lanes.
	adlerBatch = 1 << 20
)

// updateAdler32 adds p to an Adler-32 checksum (RFC 1950, section 8.2).
// hash/adler32 goes byte by byte, and would take a third as long as inflating.
func updateAdler32(sum uint32, p []byte) uint32 {
	a, b := uint64(sum&0xffff), uint64(sum>>16)
	for len(p) >= adlerStride {
		n := min(len(p), adlerBatch) &^ (adlerStride - 1)
		plain, weighted := sumBatch(p[:n])
		a, b, p = (a+plain)%adlerModulus, (b+uint64(n)*a+weighted)%adlerModulus, p[n:]
	}
	for _, c := range p {
		a += uint64(c)
		b += a
	}
	return uint32(b%adlerModulus<<16 | a%adlerModulus)
}

// sumBatchInLanes returns the sum of the bytes of some whole strides, and the
// sum of each times its distance from the end. It takes eight bytes at a time,
// in 16-bit lanes.
func sumBatchInLanes(p []byte) (plain, weighted uint64) {
	const (
		bytes16 = 0x00ff00ff00ff00ff
		pairs32 = 0x0000ffff0000ffff
	)
	for ; len(p) >= adlerStride; p = p[adlerStride:] {
		var even, odd, totals uint64
		for i := 0; i < adlerStride; i += 8 {
			word := le.Uint64(p[i:])
			totals += even + odd
			even, odd = even+word&bytes16, odd+word>>8&bytes16
		}
		// Multiplying gathers a weighted sum of the lanes at the top.
		weighted += adlerStride*plain + 8*((totals&pairs32+totals>>16&pairs32)*(1<<32|1)>>32)
		weighted += (even&pairs32*(8<<32|4) + even>>16&pairs32*(6<<32|2)) >> 32
		weighted += (odd&pairs32*(7<<32|3) + odd>>16&pairs32*(5<<32|1)) >> 32
		plain += (even + odd) * 0x0001000100010001 >> 48
	}
	return plain, weighted
}
