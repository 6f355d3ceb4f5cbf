package rows

// markBlocks sets a bit in marks for each byte of text, which is whole blocks.
// It needs only SSE2, which every amd64 processor has.
//
//go:noescape
func markBlocks(marks, text []byte)
