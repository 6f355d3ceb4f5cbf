package codec

// updateAdler32 adds p to an Adler-32 checksum (RFC 1950, section 8.2).
// It sums eight bytes at a time in 16-bit lanes, because hash/adler32 goes
// byte by byte and would take a third as long as inflating does.
func updateAdler32(sum uint32, p []byte) uint32 {
	const (
		modulus = 65521
		stride  = 16 * 8 // 16 running totals of bytes still fit a lane
		batch   = 1 << 20
		bytes16 = 0x00ff00ff00ff00ff
		pairs32 = 0x0000ffff0000ffff
	)
	a, b := uint64(sum&0xffff), uint64(sum>>16)
	for len(p) >= stride {
		for range min(len(p), batch) / stride {
			// Whole words are summed too, carries and all: taking the odd bytes'
			// sums out of theirs leaves those of the even bytes.
			var words, odd, wordTotals, oddTotals uint64
			add := func(word uint64) {
				wordTotals, oddTotals = wordTotals+words, oddTotals+odd
				words, odd = words+word, odd+word>>8&bytes16
			}
			for block, i := (*[stride]byte)(p), 0; i < stride; i += 32 {
				add(le.Uint64(block[i:]))
				add(le.Uint64(block[i+8:]))
				add(le.Uint64(block[i+16:]))
				add(le.Uint64(block[i+24:]))
			}
			// A lane of totals is at most 510 * (0+1+...+15).
			even, totals := words-odd<<8, wordTotals-oddTotals<<8+oddTotals
			// Multiplying gathers a weighted sum of the lanes at the top. A
			// byte's weight is its distance from the end of its word.
			b += stride*a + 8*((totals&pairs32+totals>>16&pairs32)*(1<<32|1)>>32)
			b += (even&pairs32*(8<<32|4) + even>>16&pairs32*(6<<32|2)) >> 32
			b += (odd&pairs32*(7<<32|3) + odd>>16&pairs32*(5<<32|1)) >> 32
			a += (even + odd) * 0x0001000100010001 >> 48
			p = p[stride:]
		}
		a, b = a%modulus, b%modulus
	}
	for _, c := range p {
		a += uint64(c)
		b += a
	}
	return uint32(b%modulus<<16 | a%modulus)
}
