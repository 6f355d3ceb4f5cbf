//go:build !amd64

package zstdblock

var useAssembly = false

func decodeRounds(d *huffmanDecoder, rounds int) { decodeRoundsInGo(d, rounds) }

func decodeCommon(d *sequenceDecoder, out []sequence) int { return decodeCommonInGo(d, out) }

func appendCommon(w *Window, sequences []sequence, literals []byte, limit int) (done, used int) {
	return appendCommonInGo(w, sequences, literals, limit)
}
