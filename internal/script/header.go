package script

import (
	"iter"
	"slices"
	"strings"
)

// A label is what a header says about its entry:
//
//	-- [Data for ]Name: NAME; Type: KIND; Schema: SCHEMA; Owner: OWNER[; Tablespace: ...]
//
// Its values are unquoted and flat, with spaces for line ends, and "-" stands
// both for none and for itself.
type label struct{ kind, schema, name, owner string }

// A header holds each way to split a header line, the likeliest first.
// There are several only if a value holds one of the separators.
type header []label

func (h header) allows(kind string) bool {
	return slices.ContainsFunc(h, func(l label) bool { return l.kind == kind })
}

// indexOf returns the first label that can stand for a table, or -1.
func (h header) indexOf(table relation) int {
	flat := table.flat()
	return slices.IndexFunc(h, func(l label) bool { return relation{l.schema, l.name} == flat })
}

// maxLabels bounds the work on a line that is full of separators. Schemas and
// owners, at 63 bytes, have no room to need more.
const maxLabels = 64

func parseHeader(comment string) (h header, forData bool) {
	line, ok := strings.CutPrefix(comment, "-- ")
	line, forData = strings.CutPrefix(line, "Data for ")
	line, named := strings.CutPrefix(strings.TrimPrefix(line, "Statistics for "), "Name: ")
	if !ok || !named {
		return nil, false
	}
	tries := 0
	for name, rest := range splitsFromEnd(strings.Clone(line), "; Type: ") {
		if tries++; tries > maxLabels {
			break
		}
		kind, rest, ok := strings.Cut(rest, "; Schema: ")
		if !ok || !isKind(kind) {
			continue
		}
		// Editors strip the space that precedes an empty value.
		for schema, owner := range splitsFromEnd(rest, "; Owner:") {
			if len(h) >= maxLabels {
				break
			}
			owner = strings.TrimPrefix(owner, " ")
			if at := strings.LastIndex(owner, "; Tablespace:"); at >= 0 {
				h = append(h, label{kind, schema, name, owner[:at]})
			}
			h = append(h, label{kind, schema, name, owner})
		}
	}
	return h, forData
}

// splitsFromEnd yields the text before and after each separator, last first.
func splitsFromEnd(text, separator string) iter.Seq2[string, string] {
	return func(yield func(before, after string) bool) {
		for at := len(text); ; {
			at = strings.LastIndex(text[:at], separator)
			if at < 0 || !yield(text[:at], text[at+len(separator):]) {
				return
			}
		}
	}
}

func isKind(text string) bool {
	for _, c := range []byte(text) {
		if c != ' ' && !isWordByte(c) {
			return false
		}
	}
	return text != "" && text != Statements
}

// takeHeader starts an entry if the comment is a header.
func (s *scanner) takeHeader(comment string) bool {
	h, forData := parseHeader(comment)
	if h == nil {
		return false
	}
	s.closeEntry()
	switch kind := h[0].kind; {
	case forData && kind == kindBlobs:
		s.openBlobs(h[0])
	case forData && kind != "BLOB COMMENTS", kind == kindTableData:
		s.awaited = &dataHeader{header: h}
	default:
		s.draft = &draft{header: h, entry: &Entry{Kind: kind}}
		s.add(s.draft.entry)
	}
	return true
}

var flattener = strings.NewReplacer("\n", " ", "\r", " ")

// flatten spells a name as a header does. See sanitize_line in pg_dump.
func flatten(name string) string { return flattener.Replace(name) }
