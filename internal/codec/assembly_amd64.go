package codec

import "golang.org/x/sys/cpu"

// useAssembly is a variable so that tests can run both forms of each loop.
var useAssembly = cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasAVX2

func sumBatch(p []byte) (plain, weighted uint64) {
	if useAssembly {
		return sumBatchAVX2(p)
	}
	return sumBatchInLanes(p)
}

func (z *inflater) commonSymbols(in *inflateInput, bit, end int) (newBit, newEnd, length int) {
	switch {
	case !useAssembly:
		return z.commonSymbolsInGo(in, bit, end)
	case z.width == 1:
		return byteSymbolsAVX2(z, in, bit, end)
	}
	return cellSymbolsAVX2(z, in, bit, end)
}

// startLZ4Block decodes a block into out from end on. It stops before the last
// sequence, or one that is not valid, and tells how far it got in each.
func startLZ4Block(out []byte, end int, block []byte) (newEnd, used int) {
	if useAssembly {
		return lz4SequencesAVX2(out, end, block)
	}
	return end, 0
}

//go:noescape
func sumBatchAVX2(p []byte) (plain, weighted uint64)

//go:noescape
func byteSymbolsAVX2(z *inflater, in *inflateInput, bit, end int) (newBit, newEnd, length int)

//go:noescape
func cellSymbolsAVX2(z *inflater, in *inflateInput, bit, end int) (newBit, newEnd, length int)

//go:noescape
func lz4SequencesAVX2(out []byte, end int, block []byte) (newEnd, used int)
