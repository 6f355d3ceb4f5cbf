package tree

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"pgarchfs/archive"
	"pgarchfs/internal/restore"
	"pgarchfs/internal/sqltext"
)

// definition is the text of an entry's own .sql file.
func (d *Database) definition(e *archive.Entry) string {
	return sqltext.Restricted(d.preamble + strings.Join(e.Settings(), "") + "\n" + e.SQL(true))
}

func (d *Database) schema() string { return restore.Schema(d.Set) }

func (d *Database) info() string {
	a, source := d.archive, d.Database
	info := struct {
		Database       string         `json:"database"`
		Format         archive.Format `json:"format"`
		ArchiveVersion string         `json:"archive_version,omitempty"`
		Codec          string         `json:"codec"`
		Wrappers       []string       `json:"wrappers,omitempty"`
		Encoding       string         `json:"encoding"`
		ServerVersion  string         `json:"server_version"`
		DumpedBy       string         `json:"dumped_by"`
		Created        string         `json:"created,omitempty"`
		Entries        int            `json:"entries"`
		Warnings       []string       `json:"warnings,omitempty"`
	}{
		Database: displayName(source.Name, d.Charset), Format: a.Format, Codec: a.Codec, Wrappers: a.Wrappers,
		Encoding: source.Encoding, ServerVersion: source.ServerVersion, DumpedBy: source.DumpVersion,
		Entries: len(source.Entries), Warnings: a.Warnings,
	}
	if a.Version != 0 {
		// An archive does not record its time zone.
		info.ArchiveVersion, info.Created = a.Version.String(), a.Created.Format("2006-01-02T15:04:05")
	}
	text, err := json.MarshalIndent(info, "", "  ")
	if err != nil {
		panic(err) // it holds only strings and numbers
	}
	return string(text) + "\n"
}

var copyEscapes = strings.NewReplacer(`\x5c`, `\\`, `\x09`, `\t`, `\x0a`, `\n`, `\x0d`, `\r`)

// toc lists the entries as COPY text in UTF-8.
func (d *Database) toc() string {
	field := func(raw string) string {
		return copyEscapes.Replace(toUTF8(raw, d.Charset, `\x%02x`, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }))
	}
	var b strings.Builder
	b.WriteString("id\tkind\tschema\tname\towner\tpath\n")
	for i, e := range d.Database.Entries {
		path := strings.ReplaceAll(d.nodes[i].Path(), `\`, `\\`)
		fmt.Fprintf(&b, "%d\t%s\t%s\t%s\t%s\t%s\n", e.ID, field(e.Kind), field(e.Schema), field(e.Name), field(e.Owner), path)
	}
	return b.String()
}
