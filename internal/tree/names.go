package tree

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"pgarchfs/internal/charset"
)

// maxName is NAME_MAX of the file systems that a tree may be copied to.
const maxName = 255

// escapeName turns a name from a dump into a file name in UTF-8, with %XX for
// what a file name cannot or should not hold.
func escapeName(raw string, cs *charset.Charset, reserved bool) string {
	if raw == "" {
		return "%"
	}
	first := reserved || raw[0] == '.'
	if !first && !strings.ContainsFunc(raw, func(r rune) bool { return r < ' ' || r > '~' || r == '/' || r == '%' }) {
		return raw
	}
	return toUTF8(raw, cs, "%%%02X", func(r rune) bool {
		escape := first || r == '/' || r == '%' || unicode.IsControl(r)
		first = false
		return escape
	})
}

// toUTF8 converts raw. It spells with format each byte that cannot be
// converted, and each byte of the characters that escape picks.
func toUTF8(raw string, cs *charset.Charset, format string, escape func(rune) bool) string {
	var out, text []byte
	for rest := []byte(raw); len(rest) > 0; {
		var n int
		text, n = cs.AppendUTF8(text[:0], rest)
		for _, r := range string(text) {
			if !escape(r) {
				out = utf8.AppendRune(out, r)
				continue
			}
			for _, c := range []byte(string(r)) {
				out = fmt.Appendf(out, format, c)
			}
		}
		if rest = rest[n:]; len(rest) > 0 {
			out, rest = fmt.Appendf(out, format, rest[0]), rest[1:]
		}
	}
	return string(out)
}

// displayName is a name in UTF-8 as it is, but for bytes that cannot be converted.
func displayName(raw string, cs *charset.Charset) string {
	return toUTF8(raw, cs, "%%%02X", func(rune) bool { return false })
}

// kindFolderName is a kind in lower case and in the plural, with _ for spaces.
func kindFolderName(kind string) string {
	name := strings.Map(func(r rune) rune {
		if r == ' ' {
			return '_'
		}
		return unicode.ToLower(r)
	}, kind)
	ends := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	switch {
	case ends("ss"), ends("x"), ends("ch"):
		return name + "es"
	case ends("s"), ends("data"), ends("_by"), ends("_in_schema"):
		return name
	case ends("y"):
		return name[:len(name)-1] + "ies"
	}
	return name + "s"
}

// settleNames sorts a folder's children, and gives a hash suffix to those whose
// names are too long or not unique. Each round hashes more of what they are,
// so that a suffix changes with as little as it can.
func (b *builder) settleNames(nodes []*Node) {
	original := map[*Node]string{}
	for round := 0; ; round++ {
		sortByName(nodes)
		var unfit []*Node
		for i, n := range nodes {
			if len(n.Name) > maxName || i > 0 && nodes[i-1].Name == n.Name || i+1 < len(nodes) && nodes[i+1].Name == n.Name {
				unfit = append(unfit, n)
			}
		}
		if len(unfit) == 0 {
			return
		}
		twins := map[string]int{}
		for _, n := range unfit {
			original[n] = cmp.Or(original[n], n.Name)
			identity := original[n] + "\x00" + b.identity(n, round)
			if twins[identity]++; round > 1 {
				identity += fmt.Sprint(round, twins[identity])
			}
			n.Name = withSuffix(original[n], n.IsDir(), identity)
		}
	}
}

// identity is what tells an object from others of its name, in every format.
func (b *builder) identity(n *Node, round int) string {
	switch {
	case n.Data != nil:
		return n.Data.Entry.Copy
	case n.entry == nil:
		return b.rawNames[n]
	case round > 0:
		return n.entry.Definition
	case len(n.Name) > maxName:
		return ""
	case n.entry.Kind == "DEFAULT ACL":
		return n.entry.Owner
	}
	// The first line names the table or the index method; operators go by their types.
	var identity strings.Builder
	for line := range strings.Lines(n.entry.Definition) {
		if identity.Len() == 0 || strings.Contains(line, "LEFTARG = ") || strings.Contains(line, "RIGHTARG = ") {
			identity.WriteString(strings.TrimRight(line, ",\r\n"))
		}
	}
	return identity.String()
}

func withSuffix(name string, isDir bool, identity string) string {
	extension := ""
	if !isDir {
		extension = path.Ext(name)
	}
	sum := sha256.Sum256([]byte(identity))
	suffix := fmt.Sprintf("~%x%s", sum[:4], extension)
	stem := strings.TrimSuffix(name, extension)
	if end := maxName - len(suffix); len(stem) > end {
		for !utf8.RuneStart(stem[end]) {
			end--
		}
		if escape := strings.LastIndexByte(stem[end-2:end], '%'); escape >= 0 {
			end -= 2 - escape
		}
		stem = stem[:end]
	}
	return stem + suffix
}
