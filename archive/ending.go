package archive

import (
	"bytes"
	"cmp"
	"io"

	"pgarchfs/internal/stream"
)

// An ending is what a whole stream must end with. For a file that is neither
// framed nor compressed, nothing else shows a cut.
type ending uint8

const (
	anyEnding    ending = iota
	copyEnding          // the line \. and blank lines, which are not part of the rows
	insertEnding        // a statement's semicolon, if there is one, and blank lines
)

const (
	copyTrailer = "\\.\n\n\n"
	// endingLen is more than any ending takes.
	endingLen = 64
	// maxHeldRow is the longest part of a row that is held back until the rest
	// comes, so that a cut table ends with a whole row.
	maxHeldRow = 1 << 20
)

func endingOf(e *Entry) ending {
	if e.Copy == "" {
		return insertEnding
	}
	return copyEnding
}

// trailerOf reports whether tail has this ending, and how many of its bytes
// are no content. atLineStart tells whether a line starts where tail does.
func (e ending) trailerOf(tail []byte, atLineStart bool) (length int, ok bool) {
	text := bytes.TrimRight(tail, "\n")
	newlines := len(tail) - len(text)
	if e == insertEnding {
		return 0, bytes.HasSuffix(text, []byte(";")) && newlines >= 3 || len(text) == 0 && atLineStart && newlines >= 2
	}
	rows, ok := bytes.CutSuffix(text, []byte(`\.`))
	return len(tail) - len(rows), ok && newlines > 0 && (len(rows) == 0 && atLineStart || bytes.HasSuffix(rows, []byte("\n")))
}

// checked returns s without its trailer, and fails if it has none. If strict,
// the trailer must be pg_dump's, to the last newline.
func (e ending) checked(s stream.Stream, strict bool) stream.Stream {
	return func(from stream.Checkpoint, w io.Writer, mark func(stream.Checkpoint)) error {
		// The cache stops a resumed stream at the size that the first pass found.
		if e == anyEnding || from.Offset > 0 {
			return s(from, w, mark)
		}
		last := &lastLine{w: w}
		err := s(from, last, mark)
		trailer, ok := e.trailerOf(last.held, !last.partial)
		switch {
		case err != nil:
		case e == insertEnding && !ok:
			err = stream.Cutf("the INSERT statements stop before their end")
		case e == copyEnding && (!ok || strict && trailer < len(copyTrailer)):
			err = stream.Cutf(`the rows stop without their \. trailer`)
		}
		if !ok {
			trailer = len(last.held) - 1 - bytes.LastIndexByte(last.held, '\n')
		}
		return cmp.Or(last.release(len(last.held)-trailer), err)
	}
}

// A lastLine passes on all but the last line that is not empty.
type lastLine struct {
	w       io.Writer
	held    []byte
	partial bool  // the start of the held line was passed on
	err     error // of w
}

func (l *lastLine) Write(p []byte) (int, error) {
	text := bytes.TrimRight(p, "\n")
	start := bytes.LastIndexByte(text, '\n') + 1
	if start > 0 || len(text) > 0 && bytes.HasSuffix(l.held, []byte("\n")) {
		if l.release(len(l.held)) == nil && start > 0 {
			_, l.err = l.w.Write(p[:start])
		}
		l.partial = false
	}
	l.held = append(l.held, p[start:]...)
	if len(l.held) > maxHeldRow {
		return len(p), l.release(len(l.held) - endingLen)
	}
	return len(p), l.err
}

// release passes on the first n held bytes.
func (l *lastLine) release(n int) error {
	if n > 0 && l.err == nil {
		_, l.err = l.w.Write(l.held[:n])
		l.partial = l.held[n-1] != '\n'
	}
	l.held = append(l.held[:0], l.held[n:]...)
	return l.err
}
