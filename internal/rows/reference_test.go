package rows

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// This file is a slow and plain conversion of UTF-8 rows, to compare with.

var (
	fieldPattern  = regexp.MustCompile(`^(?:\\.|[^\t\\])*`)
	escapePattern = regexp.MustCompile(`\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)`)
)

// referenceRows returns the rows up to the first bad one, with nil for NULL.
func referenceRows(text string, fields int) (rows [][]*string, whole bool) {
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		row, ok := referenceRow(line)
		if !ended || !ok || len(row) != fields {
			return rows, false
		}
		rows = append(rows, row)
	}
	return rows, true
}

func referenceRow(line string) (row []*string, ok bool) {
	ok = !strings.Contains(line, "\r")
	for more := true; more; line, more = strings.CutPrefix(line, "\t") {
		field := fieldPattern.FindString(line)
		line = line[len(field):]
		if field == `\N` {
			row = append(row, nil)
			continue
		}
		field = escapePattern.ReplaceAllStringFunc(field, func(escape string) string {
			ok = ok && escape != `\.`
			return referenceEscape(escape[1:])
		})
		ok = ok && utf8.ValidString(field) && !strings.Contains(field, "\x00")
		row = append(row, &field)
	}
	return row, ok && line == ""
}

func referenceEscape(s string) string {
	if n, err := strconv.ParseUint(s, 8, 16); err == nil {
		return string([]byte{byte(n)})
	}
	if n, err := strconv.ParseUint(s[1:], 16, 8); err == nil && s[0] == 'x' {
		return string([]byte{byte(n)})
	}
	if i := strings.Index("bfnrtv", s); i >= 0 {
		return "\b\f\n\r\t\v"[i : i+1]
	}
	return s
}

func referenceCSV(columns []Column, rows [][]*string) string {
	var header []*string
	for _, c := range columns {
		header = append(header, &c.Name)
	}
	var out strings.Builder
	for _, row := range append([][]*string{header}, rows...) {
		fields := make([]string, len(row))
		for i, v := range row {
			if v == nil {
				continue
			}
			if fields[i] = *v; *v == "" || strings.ContainsAny(*v, ",\"\r\n") || *v == `\.` && len(row) == 1 {
				fields[i] = `"` + strings.ReplaceAll(*v, `"`, `""`) + `"`
			}
		}
		out.WriteString(strings.Join(fields, ",") + "\n")
	}
	return out.String()
}

var (
	copyQuoter = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\b", `\b`, "\f", `\f`, "\v", `\v`)
	sqlQuoter  = strings.NewReplacer(`'`, `''`)
)

func asCopy(rows [][]*string) string {
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(spell(row, `\N`, "\t", copyQuoter.Replace) + "\n")
	}
	return out.String()
}

// asInserts spells rows as statements that start with the heads in turn.
func asInserts(rows [][]*string, perStatement int, heads ...string) string {
	var out strings.Builder
	for i, row := range rows {
		if i%perStatement == 0 {
			out.WriteString(heads[i/perStatement%len(heads)])
		}
		out.WriteString(" (" + spell(row, "NULL", ", ", func(s string) string { return "'" + sqlQuoter.Replace(s) + "'" }))
		if (i+1)%perStatement == 0 || i == len(rows)-1 {
			out.WriteString(");\n")
		} else {
			out.WriteString("),\n")
		}
	}
	return out.String()
}

func spell(row []*string, null, separator string, quote func(string) string) string {
	fields := make([]string, len(row))
	for i, v := range row {
		if fields[i] = null; v != nil {
			fields[i] = quote(*v)
		}
	}
	return strings.Join(fields, separator)
}
