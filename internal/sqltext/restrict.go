package sqltext

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Restricted returns a script in which psql runs no backslash command. The key
// is a hash of the script, which therefore cannot hold the key, and which keeps
// the result the same from dump to dump.
func Restricted(script string) string {
	if !strings.Contains(script, `\`) {
		return script
	}
	return fmt.Sprintf("\\restrict %[1]x\n%[2]s\\unrestrict %[1]x\n", sha256.Sum256([]byte(script)), script)
}

// QuoteLiteral spells a string for SQL.
func (d Dialect) QuoteLiteral(s string) string {
	quoted := []byte{'\''}
	for len(s) > 0 {
		n := d.step(s)
		if s[0] == '\'' || s[0] == '\\' && d.Escapes {
			quoted = append(quoted, s[0])
		}
		quoted, s = append(quoted, s[:n]...), s[n:]
	}
	return string(quoted) + "'"
}

// CommentOut turns each line of text into a comment.
func CommentOut(text string) string {
	return "-- " + strings.NewReplacer("\n", "\n-- ", "\r", "\r-- ").Replace(strings.TrimSuffix(text, "\n")) + "\n"
}
