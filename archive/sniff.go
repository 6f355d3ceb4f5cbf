package archive

import (
	"bytes"
	"errors"

	"pgarchfs/internal/codec"
)

// headLen is how much of a file is looked at to tell its format.
const headLen = 64 << 10

type fileKind string

const (
	emptyFile       fileKind = "empty"
	binaryArchive   fileKind = "archive"
	utf16Archive    fileKind = "UTF-16 archive"
	tarFile         fileKind = "tar"
	seekableWrapper fileKind = "compressed"
	xzFile          fileKind = "xz"
	bzip2File       fileKind = "bzip2"
	otherFile       fileKind = "other"
)

var (
	errUTF16 = errors.New("this binary dump was re-encoded as UTF-16 text, as the > of PowerShell does, " +
		"and the lost bytes cannot be recovered; dump again with pg_dump -f FILE")
	errTerminal = errors.New("every LF byte in this binary dump has a CR before it, so it most likely went through a terminal " +
		"(docker exec -t, ssh -t) or a text-mode transfer; dump again without -t, or with pg_dump -f FILE")
)

func sniff(head []byte) fileKind {
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case len(head) == 0:
		return emptyFile
	case starts(magic), len(head) > 1 && bytes.HasPrefix([]byte(magic), head):
		return binaryArchive
	case starts("\xff\xfeP\x00G\x00D\x00M\x00P\x00"), starts("\xff\xfet\x00o\x00c\x00.\x00d\x00a\x00t\x00"), starts("\xff\xfe\x1f\x00"):
		return utf16Archive
	case codec.Detect(head) != codec.None:
		return seekableWrapper
	case starts("\xfd7zXZ\x00"):
		return xzFile
	case starts("BZh") && len(head) > 4 && (head[4] == 0x31 || head[4] == 0x17):
		return bzip2File
	case isTar(head):
		return tarFile
	}
	return otherFile
}

// isTar needs a NUL before the magic, which keeps text from passing for tar.
func isTar(head []byte) bool {
	const magicOffset = 257
	return len(head) > magicOffset && head[magicOffset-1] == 0 && bytes.HasPrefix(head[magicOffset:], []byte("ustar")) ||
		bytes.HasPrefix(head, []byte(tocName+"\x00"))
}

// noiseBeforeBinary measures what ssh, Docker or an editor may have put before
// a binary file: a byte order mark, or lines that are not SQL.
func noiseBeforeBinary(head []byte) int {
	rest := bytes.TrimPrefix(head, []byte("\xef\xbb\xbf"))
	for len(rest) > 0 && sniff(rest) == otherFile {
		line, after, _ := bytes.Cut(rest, []byte("\n"))
		isSQL := bytes.HasSuffix(bytes.TrimSpace(line), []byte(";")) || bytes.HasPrefix(line, []byte("-- PostgreSQL"))
		if isSQL || bytes.IndexByte(line, 0) >= 0 {
			return 0
		}
		rest = after
	}
	if len(rest) == 0 {
		return 0
	}
	return len(head) - len(rest)
}

// wentThroughTerminal reports whether a binary file shows the mark of a
// terminal's output processing, which no honest one does.
func wentThroughTerminal(head []byte) bool {
	lineFeeds := bytes.Count(head, []byte("\n"))
	return lineFeeds > 1 && lineFeeds == bytes.Count(head, []byte("\r\n"))
}
