package codec

import (
	"bytes"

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
	// recent is the last output, but only from a window before the next
	// checkpoint is due. It becomes that checkpoint's state.
	recent []byte
	// The block at candidate holds if the decoder's next output equals trial.
	candidate Position
	trial     bytes.Buffer
	onTrial   bool
}

func (m *zstdMarker) spacing() int64 {
	return max(storedSpacing, zstdWindowsApart*int64(m.windowSize))
}

// stateLen counts a position and what follows it in a checkpoint.
func (m *zstdMarker) stateLen() int { return positionLen + zstdStateLen + m.windowSize }

func (m *zstdMarker) beforeBlock(block []byte, compressed bool) {
	f := m.frame
	m.onTrial = false
	if !compressed || len(m.recent) < m.stateLen() || !f.due(m.spacing()) || !bringsOwnTables(block[3:]) {
		return
	}
	frame := append(bareZstdHeader(f.windowByte), block...)
	frame[len(frame)-len(block)] |= 1 // the last block
	m.trial.Reset()
	m.candidate = f.in.position()
	m.onTrial = runZstd(&m.trial, bytes.NewReader(frame), m.recent[len(m.recent)-m.windowSize:]) == nil
}

func (m *zstdMarker) afterBlock(output []byte) {
	f := m.frame
	if m.onTrial && bytes.Equal(output, m.trial.Bytes()) {
		head := []byte{f.windowByte, 0}
		if f.hasChecksum {
			head[1] = 1
		}
		state := m.recent[len(m.recent)-m.stateLen():]
		copy(state, m.candidate.prefix(head))
		f.report(stream.Checkpoint{Offset: f.offset, State: state})
		m.recent = nil
	}
	m.onTrial = false
	if !f.due(m.spacing() - int64(m.stateLen()+len(output))) {
		return
	}
	if m.recent == nil {
		m.recent = make([]byte, 0, m.stateLen()+m.windowSize/4+2*maxZstdBlock)
	}
	if len(m.recent)+len(output) > cap(m.recent) {
		m.recent = append(m.recent[:0], m.recent[len(m.recent)-m.stateLen():]...)
	}
	m.recent = append(m.recent, output...)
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
