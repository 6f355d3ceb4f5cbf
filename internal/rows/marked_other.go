//go:build !amd64

package rows

func markBlocks(marks, text []byte) { markWords(marks, text) }
