//go:build !amd64

package codec

var useAssembly = false

func sumBatch(p []byte) (plain, weighted uint64) { return sumBatchInLanes(p) }

func (z *inflater) commonSymbols(in *inflateInput, bit, end int) (newBit, newEnd, length int) {
	return z.commonSymbolsInGo(in, bit, end)
}

func startLZ4Block(_ []byte, end int, _ []byte) (newEnd, used int) { return end, 0 }
