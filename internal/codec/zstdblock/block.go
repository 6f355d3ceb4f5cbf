// Package zstdblock decodes the blocks of a zstd frame (RFC 8878, section
// 3.1.1.2) in three steps, of which the dearest needs no other block:
//
//	Block.Parse    in order    reads the headers, and notes the tables in force
//	Block.Decode   any order   undoes the entropy coding
//	Window.Append  in order    copies literals and matches to the output
//
// It exists because the libraries decode a frame on one core, no faster than
// pg_restore does, and cannot resume inside one.
package zstdblock

import (
	"encoding/binary"
	"errors"
	"slices"
)

const (
	// HeaderLen is the length of a block's header.
	HeaderLen = 3
	// MaxSize is the most bytes that a block stores or stands for.
	MaxSize = 128 << 10
	// slack follows every buffer, so that loops may load and store whole words.
	slack = 128
)

var le = binary.LittleEndian

var (
	errBlockType = errors.New("a block is of no known type")
	errBlockSize = errors.New("a block is larger than the format allows")
	errSections  = errors.New("the parts of a block do not fit its size")
	errNoTable   = errors.New("a block uses a table that was never given")
	errTable     = errors.New("a table is not valid")
	errLiterals  = errors.New("the literals of a block cannot be decoded")
	errSequences = errors.New("the sequences of a block cannot be decoded")
	errOffset    = errors.New("a match refers to bytes outside the window")
)

// An encoding says how a block's content, or its literals, are stored.
type encoding uint8

const (
	raw encoding = iota
	oneByte
	compressed
	treeless // for literals only: compressed, with the last table
)

// A Header says what follows it in the frame.
type Header struct {
	// Last is true for the frame's last block.
	Last     bool
	encoding encoding
	size     int
}

// ParseHeader reads the first HeaderLen bytes of p.
func ParseHeader(p []byte) (Header, error) {
	h := Header{Last: p[0]&1 != 0, encoding: encoding(p[0] >> 1 & 3), size: int(p[0])>>3 | int(le.Uint16(p[1:]))<<5}
	switch {
	case h.encoding == treeless:
		return h, errBlockType
	case h.size > MaxSize:
		return h, errBlockSize
	}
	return h, nil
}

// ContentLen is the number of bytes that the block stores after its header.
func (h Header) ContentLen() int {
	if h.encoding == oneByte {
		return 1
	}
	return h.size
}

// Tables describes the entropy tables that a block may inherit. A frame starts
// with the zero value.
type Tables struct {
	Huffman weights
	Fields  [fieldCount]distribution
}

// A Block is one block on its way from stored bytes to output. It can be used
// again for another, and then keeps its buffers.
type Block struct {
	content []byte
	tables  Tables

	section       literalsSection
	sequenceCount int
	sequenceBits  []byte

	literals, literalBuf []byte
	sequences            []sequence
	// The first inheriting sequences, and repeats, may hold inherited offsets.
	inheriting int
	repeats    repeats
}

// Parse takes a copy of a block's content, and updates the frame's tables.
func (b *Block) Parse(h Header, content []byte, t *Tables) error {
	b.content = append(slices.Grow(b.content[:0], len(content)+slack), content...)
	b.sequenceCount = 0
	defer func() { b.tables = *t }()
	if h.encoding != compressed {
		b.section = literalsSection{encoding: h.encoding, size: h.size, data: b.content}
		return nil
	}
	rest, err := b.section.parse(b.content, &t.Huffman)
	if err != nil {
		return err
	}
	return b.parseSequences(rest, t)
}

// Decode prepares a parsed block for Window.Append. Different blocks may be
// decoded at once.
func (b *Block) Decode() error {
	if err := b.decodeLiterals(); err != nil {
		return err
	}
	return b.decodeSequences()
}
