package script

import (
	"strings"

	"pgarchfs/internal/sqltext"
)

// looseText gathers adjacent statements that belong to no entry.
type looseText struct {
	entry *Entry
	text  strings.Builder
	// remarks are comments, which are kept only if such a statement follows.
	remarks strings.Builder
}

func (l *looseText) flush() {
	if l.entry != nil {
		l.entry.Definition = l.text.String()
	}
	*l = looseText{}
}

// keep stores text that belongs to no entry.
func (s *scanner) keep(text string) {
	if s.inGlobals {
		s.globals.WriteString(text + "\n")
		s.script.GlobalsEncoding, s.script.GlobalsEscapes = s.session.encoding, s.session.dialect.Escapes
		return
	}
	s.closeDraft()
	s.blobs.abandonObject()
	text = s.loose.remarks.String() + text + "\n"
	s.loose.remarks.Reset()
	if s.loose.entry == nil {
		e := &Entry{Kind: Statements}
		s.add(e)
		s.loose.entry = e
	}
	s.loose.text.WriteString(text)
}

func (s *scanner) keepAsComment(text string) {
	s.keep(strings.TrimSuffix(sqltext.CommentOut(text), "\n"))
}
