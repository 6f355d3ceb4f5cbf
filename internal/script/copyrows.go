package script

import (
	"bytes"
	"encoding/binary"
)

// copyRows describes the lines that follow a COPY statement.
type copyRows struct {
	// data covers the whole lines before the end mark or the end of the text.
	data  Extent
	count int64
	// closed is true if the end mark was met, and crlf if CR LF follows it.
	closed, crlf bool
}

// skipRows consumes lines up to and including the one that is exactly `\.`.
// It keeps at most three bytes in view, however long a row is.
func (w *window) skipRows() (copyRows, error) {
	rows := copyRows{data: Extent{Offset: w.offset()}}
	for {
		text := w.unread()
		at := indexEndMark(text)
		found := at >= 0
		if !found {
			at = len(text)
			if !w.eof && bytes.HasSuffix(text, []byte{'\\'}) {
				at--
			}
		}
		if lines := bytes.Count(text[:at], []byte{'\n'}); lines > 0 {
			rows.count += int64(lines)
			rows.data.Length = w.offset() + int64(bytes.LastIndexByte(text[:at], '\n')+1) - rows.data.Offset
		}
		w.pos += at

		switch after := text[min(at+len(`\.`), len(text)):]; {
		case !found && w.eof:
			return rows, nil
		case !found, len(after) < len("\r\n") && !w.eof:
			if err := w.fill(); err != nil {
				return rows, err
			}
		case w.offset() == rows.data.End() && atLineEnd(after):
			w.pos += len(`\.`)
			rows.closed, rows.crlf = true, bytes.HasPrefix(after, []byte{'\r'})
			return rows, nil
		default:
			w.pos += len(`\.`)
		}
	}
}

func atLineEnd(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte{'\r'})
	return len(text) == 0 || text[0] == '\n'
}

// indexEndMark is bytes.Index for `\.`. That function falls to a byte at a time
// where backslashes are dense, as they are in rows with NULLs.
func indexEndMark(text []byte) int {
	const (
		group  = 32
		streak = 64 * group // compared a word at a time after each backslash
	)
	for at := 0; at < len(text); {
		next := bytes.IndexByte(text[at:], '\\')
		if next < 0 {
			break
		}
		at += next
		for stop := min(at+streak, len(text)-group); at < stop; at += group {
			g := (*[group + 1]byte)(text[at:])
			if endMarks(g[0:])|endMarks(g[8:])|endMarks(g[16:])|endMarks(g[24:]) != 0 {
				break
			}
		}
		if next := bytes.Index(text[at:min(at+group+1, len(text))], []byte(`\.`)); next >= 0 {
			return at + next
		}
		at += group
	}
	return -1
}

// endMarks is not zero if `\.` starts in the first eight of nine bytes.
func endMarks(b []byte) uint64 {
	const ones = 0x0101010101010101
	differs := (binary.LittleEndian.Uint64(b) ^ ones*'\\') | (binary.LittleEndian.Uint64(b[1:]) ^ ones*'.')
	return (differs - ones) &^ differs & (ones << 7)
}
