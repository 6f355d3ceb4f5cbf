package script

import (
	"strconv"
	"strings"

	"pgarchfs/internal/sqltext"
)

// A blobRun is a BLOBS entry that is being read:
//
//	BEGIN; { lo_open(OID, 131072); { lowrite(0, BYTES); } lo_close(0); } COMMIT;
type blobRun struct {
	entry *Entry
	// object is the one that is open. It counts as cut until it is closed.
	object *LargeObject
	// begun is true after a BEGIN that a COMMIT has yet to match.
	begun bool
}

func (s *scanner) openBlobs(l label) {
	if l.name == kindBlobs {
		l.owner = "" // the one entry of older releases holds everyone's objects
	}
	s.blobs = &blobRun{entry: &Entry{Kind: kindBlobs, Name: l.name, Owner: s.known.role(l.owner), HasData: true}}
	s.add(s.blobs.entry)
}

func (s *scanner) closeBlobs() {
	if b := s.blobs; b != nil {
		b.entry.Cut = b.entry.Cut || b.begun || b.object != nil
	}
	s.blobs = nil
}

// abandonObject gives up on the open object when a foreign statement comes,
// which may seek in it or truncate it.
func (b *blobRun) abandonObject() {
	if b != nil && b.object != nil {
		b.object, b.entry.Cut = nil, true
	}
}

// takeObjectBracket handles the transaction around large objects.
func (s *scanner) takeObjectBracket(p *piece) bool {
	switch b := s.blobs; {
	case b != nil && p.text == "BEGIN;" && !b.begun && len(b.entry.Objects) == 0:
		b.begun = true
	case b != nil && p.text == "COMMIT;" && b.begun:
		b.begun = false
		s.closeBlobs()
	default:
		return false
	}
	return true
}

// takeObjectCall handles a statement that opens, fills or closes a large object.
func (s *scanner) takeObjectCall(p *piece) bool {
	lex := s.session.dialect.Lex(p.text)
	if oid, ok := parseOpen(lex); ok {
		s.closeDraft()
		if s.blobs == nil {
			s.openBlobs(label{name: kindBlobs})
		}
		s.blobs.abandonObject()
		e := s.blobs.entry
		e.Objects = append(e.Objects, LargeObject{OID: oid, Text: Extent{Offset: p.end()}, Cut: true})
		s.blobs.object = &e.Objects[len(e.Objects)-1]
		return true
	}
	if s.blobs == nil || s.blobs.object == nil {
		return false
	}
	object := s.blobs.object
	if literal, ok := parseWrite(lex); ok {
		object.Size += byteaSize(literal, lex.Dialect)
		object.Text.Length = p.end() - object.Text.Offset
		return true
	}
	if acceptCall(&lex, "lo_close", "SELECT") {
		object.Cut, s.blobs.object = false, nil
		return true
	}
	return false
}

// parseOpen reads a call of lo_open. Before 9.0 it also created the object.
func parseOpen(lex sqltext.Lexer) (oid uint32, ok bool) {
	if !acceptCall(&lex, "lo_open", "SELECT") {
		return 0, false
	}
	acceptCall(&lex, "lo_create")
	return parseOID(lex.Next())
}

func parseOID(token sqltext.Token) (uint32, bool) {
	oid, err := strconv.ParseUint(strings.Trim(token.Text, "'"), 10, 32)
	return uint32(oid), err == nil
}

// parseWrite returns the literal in a call of lowrite.
func parseWrite(lex sqltext.Lexer) (literal sqltext.Token, ok bool) {
	if !acceptCall(&lex, "lowrite", "SELECT") || lex.Next().Text != "0" || !lex.Accept(",") {
		return literal, false
	}
	literal = lex.Next()
	return literal, literal.Kind == sqltext.String && lex.Accept(")", ";")
}

// listOIDs turns the calls of lo_create that pg_restore prints for BLOB METADATA
// back into its list of OIDs. Any other text is returned as it is.
func listOIDs(definition string, d sqltext.Dialect) string {
	var list []byte
	lex := d.Lex(definition)
	for acceptCall(&lex, "lo_create", "SELECT") {
		oid, ok := parseOID(lex.Next())
		if !ok || !lex.Accept(")", ";") {
			return definition
		}
		list = append(strconv.AppendUint(list, uint64(oid), 10), '\n')
	}
	if lex.Next().Kind != sqltext.End {
		return definition
	}
	return string(list)
}
