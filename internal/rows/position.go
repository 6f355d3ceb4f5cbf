package rows

import (
	"encoding/binary"
	"errors"
)

// A position is the start of a row in a table's text: a checkpoint's state.
type position struct {
	offset int64
	rows   int64 // before it
	// head is the first INSERT up to its values, which decides the columns.
	head string
	// inStatement is true if the row follows another under that same head.
	inStatement bool
}

// positionSize is the length of an encoded position without its head.
const positionSize = 8 + 8 + 1

func (p position) encode() []byte {
	state := make([]byte, positionSize, positionSize+len(p.head))
	binary.LittleEndian.PutUint64(state, uint64(p.offset))
	binary.LittleEndian.PutUint64(state[8:], uint64(p.rows))
	if p.inStatement {
		state[16] = 1
	}
	return append(state, p.head...)
}

var errCheckpoint = errors.New("not a checkpoint of this conversion")

func decodePosition(state []byte) (position, error) {
	if len(state) == 0 {
		return position{}, nil
	}
	if len(state) < positionSize {
		return position{}, errCheckpoint
	}
	return position{
		offset:      int64(binary.LittleEndian.Uint64(state)),
		rows:        int64(binary.LittleEndian.Uint64(state[8:])),
		inStatement: state[16] != 0,
		head:        string(state[positionSize:]),
	}, nil
}
