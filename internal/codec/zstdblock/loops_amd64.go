package zstdblock

import "golang.org/x/sys/cpu"

// useAssembly is a variable so that tests can run both forms of each loop.
var useAssembly = cpu.X86.HasBMI1 && cpu.X86.HasBMI2

func decodeRounds(d *huffmanDecoder, rounds int) {
	if useAssembly {
		decodeRoundsBMI2(d, rounds)
	} else {
		decodeRoundsInGo(d, rounds)
	}
}

func decodeCommon(d *sequenceDecoder, out []sequence) int {
	if useAssembly {
		return decodeCommonBMI2(d, out)
	}
	return decodeCommonInGo(d, out)
}

func appendCommon(w *Window, sequences []sequence, literals []byte, limit int) (done, used int) {
	if useAssembly {
		return appendCommonSSE2(w, sequences, literals, limit)
	}
	return appendCommonInGo(w, sequences, literals, limit)
}

//go:noescape
func decodeRoundsBMI2(d *huffmanDecoder, rounds int)

//go:noescape
func decodeCommonBMI2(d *sequenceDecoder, out []sequence) int

//go:noescape
func appendCommonSSE2(w *Window, sequences []sequence, literals []byte, limit int) (done, used int)
