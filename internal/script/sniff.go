package script

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
)

// SniffSize is how much of a file Sniff can use.
const SniffSize = 64 << 10

// ErrNotDump is matched by the errors of Sniff, which go on to say what the
// file looks like.
var ErrNotDump = errors.New("not a PostgreSQL dump")

// A Text says what happened to a dump between its writer and the file.
type Text struct {
	// Start is where the dump begins, past a byte order mark and lines of noise.
	Start int64
	UTF16 ByteOrder
	// CRLF is true if each newline became CR LF, and TwoCRs if that happened twice.
	CRLF, TwoCRs bool
}

// Sniff looks at the first bytes of a file that is no archive.
func Sniff(head []byte) (Text, error) {
	head = head[:min(len(head), SniffSize)]
	order, start := byteOrder(string(head))
	body := head[start:]
	if order != NotUTF16 {
		body, _, _ = order.appendUTF8(nil, body)
	}
	text := string(body)
	at, lineEnd, err := findDump(text)
	if err != nil {
		return Text{}, err
	}
	if order != NotUTF16 {
		at = 2 * len(utf16.Encode([]rune(text[:at])))
	}
	return Text{
		Start: int64(start + at), UTF16: order,
		CRLF: strings.HasSuffix(lineEnd, "\r\n"), TwoCRs: strings.HasSuffix(lineEnd, "\r\r\n"),
	}, nil
}

// byteOrder returns the file's order and the length of its byte order mark.
func byteOrder(head string) (ByteOrder, int) {
	switch {
	case strings.HasPrefix(head, "\xEF\xBB\xBF"):
		return NotUTF16, 3
	case strings.HasPrefix(head, "\xFF\xFE"):
		return LittleEndian, 2
	case strings.HasPrefix(head, "\xFE\xFF"):
		return BigEndian, 2
	case strings.HasPrefix(head, "-\x00-\x00"):
		return LittleEndian, 0
	case strings.HasPrefix(head, "\x00-\x00-"):
		return BigEndian, 0
	}
	return NotUTF16, 0
}

// findDump returns where the dump starts in text, and a line of its own.
func findDump(text string) (start int, line string, err error) {
	if strings.TrimSpace(text) == "" {
		return 0, "", fmt.Errorf("%w: it is empty", ErrNotDump)
	}
	if name := byOpening(text); name != "" {
		return 0, "", looksLike(name)
	}
	above, banner := cutBanner(text)
	if strings.Contains(above, "\x00") {
		return 0, "", looksLike("binary data")
	}
	start, hasSQL := findSQL(above)
	if hasSQL || banner == "" {
		name := byContent(above)
		switch {
		case name != postgres && name != "":
			return 0, "", looksLike(name)
		case banner != "":
		case name == postgres && hasSQL:
			return start, text[start:][:lineLength(text[start:])], nil
		default:
			return 0, "", looksLike(describeText(text, hasSQL))
		}
		return start, banner, nil
	}
	// The banner's first line may share a line with a prompt.
	if rule := strings.TrimRight(above, "\r\n"); strings.HasSuffix(rule, "--") {
		return len(rule) - len("--"), banner, nil
	}
	return len(above), banner, nil
}

func looksLike(name string) error { return fmt.Errorf("%w: it looks like %s", ErrNotDump, name) }

// cutBanner returns the opening banner's line, if any, and the text above it.
func cutBanner(text string) (above, banner string) {
	at := 0
	for line := range strings.Lines(text) {
		if bare := strings.TrimRight(line, " \r\n"); bare == dumpBanner || bare == clusterBanner {
			return text[:at], line
		}
		at += len(line)
	}
	return text, ""
}

// findSQL returns where SQL starts among lines of noise, with the comments
// directly above it. Prose can start with a verb too, so SQL must also have a
// line that ends a statement or a comment, or be a psql command.
func findSQL(text string) (start int, found bool) {
	at, begun := 0, false
	for line := range strings.Lines(text) {
		at += len(line)
		line = strings.TrimSpace(line)
		isCommand := len(line) > 1 && line[0] == '\\' && line[1] >= 'a' && line[1] <= 'z'
		begun = begun || isCommand || startsWithVerb(line) || strings.HasPrefix(line, "/*")
		switch code, _, _ := strings.Cut(line, " --"); {
		case begun && (isCommand || strings.HasSuffix(strings.TrimSpace(code), ";") || strings.HasSuffix(line, ";") || strings.HasSuffix(line, "*/")):
			return start, true
		case !begun && line != "" && !strings.HasPrefix(line, "--"):
			start = at
		}
	}
	// The first statement may be longer than what is in view.
	return start, begun && len(text) >= SniffSize/4
}
