package codec

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 {
		sumBatch = sumBatchAVX2
	}
}

//go:noescape
func sumBatchAVX2(p []byte) (plain, weighted uint64)
