package codec

import (
	"bytes"
	"slices"

	"pgarchfs/internal/stream"
)

const (
	// zstdWindowsApart keeps packed checkpoints under 15% of the stored bytes.
	zstdWindowsApart = 8
	// zstdStateLen counts the window byte and the checksum flag, which come
	// before the window in a checkpoint.
	zstdStateLen = 2
)

// A zstdMarker finds checkpoints inside a frame, which zstd does not provide
// for. A decoder can start at a block, given the window as a dictionary, if
// the block inherits no entropy table and no repeat offset. Its headers show
// the first, and a trial decode the second.
//
// A later block could in theory still use a repeat offset from before the
// checkpoint, so callers compare resumed output with hashes of the first run.
type zstdMarker struct {
	frame      *zstdFrame
	windowSize int
	// ring holds the last output, oldest byte at wrap, but only from a window
	// before the next checkpoint is due.
	ring []byte
	wrap int
	// candidate holds if the decoder's next output equals trial.
	candidate stream.Checkpoint
	trial     bytes.Buffer
	onTrial   bool
}

func (m *zstdMarker) spacing() int64 {
	return max(storedSpacing, zstdWindowsApart*int64(m.windowSize))
}

func (m *zstdMarker) beforeBlock(block []byte, compressed bool) {
	f := m.frame
	m.onTrial = false
	if !compressed || len(m.ring) < m.windowSize || !f.due(m.spacing()) || !bringsOwnTables(block[3:]) {
		return
	}
	head := []byte{f.windowByte, 0}
	if f.hasChecksum {
		head[1] = 1
	}
	state := append(m.candidate.State[:0], f.in.position().prefix(head)...)
	state = append(append(slices.Grow(state, len(m.ring)), m.ring[m.wrap:]...), m.ring[:m.wrap]...)
	m.candidate = stream.Checkpoint{Offset: f.offset, State: state}

	frame := append(bareZstdHeader(f.windowByte), block...)
	frame[len(frame)-len(block)] |= 1 // the last block
	m.trial.Reset()
	m.onTrial = runZstd(&m.trial, bytes.NewReader(frame), state[len(state)-len(m.ring):]) == nil
}

func (m *zstdMarker) afterBlock(output []byte) {
	if m.onTrial && bytes.Equal(output, m.trial.Bytes()) {
		m.frame.report(m.candidate)
		m.candidate, m.ring, m.wrap = stream.Checkpoint{}, m.ring[:0], 0
	}
	m.onTrial = false
	if !m.frame.due(m.spacing() - int64(m.windowSize) - int64(len(output))) {
		return
	}
	fits := min(len(output), m.windowSize-len(m.ring))
	m.ring = append(slices.Grow(m.ring, m.windowSize-len(m.ring)), output[:fits]...)
	for output = output[fits:]; len(output) > 0; {
		n := copy(m.ring[m.wrap:], output)
		m.wrap, output = (m.wrap+n)%len(m.ring), output[n:]
	}
}

// bareZstdHeader starts a frame that states neither size nor checksum.
func bareZstdHeader(windowByte byte) []byte {
	return append(le.AppendUint32(nil, zstdMagic), 0, windowByte)
}

// bringsOwnTables reports whether a compressed block describes its Huffman
// table and all three FSE tables (RFC 8878, section 3.1.1.3), so that neither
// it nor a later block needs those of an earlier one.
func bringsOwnTables(block []byte) bool {
	const huffmanLiterals, repeatMode = 2, 3
	if len(block) < 8 || block[0]&3 != huffmanLiterals {
		return false
	}
	// The header holds 4 bits of type and format, then two sizes of one width.
	width := [...]int{10, 10, 14, 18}[block[0]>>2&3]
	literalsLen := (4+2*width)/8 + int(le.Uint64(block)>>(4+width)&(1<<width-1))
	if len(block) < literalsLen+4 {
		return false
	}
	sequences := block[literalsLen:]
	modes := sequences[1]
	switch {
	case sequences[0] == 0:
		return false
	case sequences[0] == 255:
		modes = sequences[3]
	case sequences[0] >= 128:
		modes = sequences[2]
	}
	return modes>>6 != repeatMode && modes>>4&3 != repeatMode && modes>>2&3 != repeatMode
}
