package restore

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"

	"pgarchfs/archive"
	"pgarchfs/internal/sqltext"
	"pgarchfs/internal/tables"
)

// A Plan is the entries that bring some tables back.
type Plan struct {
	set    *tables.Set
	tables map[*tables.Table]bool
	// Entries are in the order in which the script has them.
	Entries []*archive.Entry
}

// NewPlan gathers all that belongs to the given tables and their partitions.
func NewPlan(s *tables.Set, wanted []*tables.Table) *Plan {
	p := &Plan{set: s, tables: map[*tables.Table]bool{}}
	partitions := s.Partitions()
	for queue := slices.Clone(wanted); len(queue) > 0; queue = queue[1:] {
		if t := queue[0]; !p.tables[t] {
			p.tables[t] = true
			queue = append(queue, partitions[t]...)
		}
	}
	for _, e := range inRestoreOrder(s.Database.Entries) {
		if t, _ := s.Owner(e); p.tables[t] {
			p.Entries = append(p.Entries, e)
		}
	}
	return p
}

// Write writes the script, which is one transaction. If rows cannot be read,
// it ends the script so that psql commits nothing, and returns the cause.
func (p *Plan) Write(ctx context.Context, w io.Writer, withOwner bool) error {
	out := bufio.NewWriter(w) // it keeps the first error, for Flush
	// Rows cannot be hashed before they are written, so this key is random.
	key := rand.Text()
	fmt.Fprintf(out, "\\set ON_ERROR_STOP on\n\\restrict %s\nBEGIN;\n%s", key, p.set.Database.Preamble())
	out.WriteString("SET statement_timeout = 0;\nSET row_security = off;\n")
	p.writeSchemas(out)
	r := renderer{withOwner: withOwner}
	for _, e := range p.Entries {
		out.WriteString(r.render(e))
		if !e.HasRows() {
			continue
		}
		if err := writeRows(ctx, out, e); err != nil {
			// The error is for psql -1, which would commit at the end of its input.
			out.WriteString("\nROLLBACK;\nDO 'BEGIN RAISE EXCEPTION ''pgarchfs could not read all rows; nothing was restored''; END';\n")
			_ = out.Flush()
			return err
		}
	}
	fmt.Fprintf(out, "\nCOMMIT;\n\\unrestrict %s\n", key)
	return out.Flush()
}

// writeSchemas creates the tables' schemas where they are absent. IF NOT EXISTS
// would need the right to create one even where it is there.
func (p *Plan) writeSchemas(out *bufio.Writer) {
	done := map[string]bool{"": true, "public": true}
	for _, e := range p.Entries {
		if done[e.Schema] || e.Kind != "TABLE" {
			continue
		}
		done[e.Schema] = true
		block := fmt.Sprintf("BEGIN IF NOT EXISTS (SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = %s) THEN CREATE SCHEMA %s; END IF; END",
			p.set.Dialect.QuoteLiteral(e.Schema), sqltext.QuoteName(e.Schema))
		fmt.Fprintf(out, "DO %s;\n", p.set.Dialect.QuoteLiteral(block))
	}
}

func writeRows(ctx context.Context, out *bufio.Writer, e *archive.Entry) error {
	content, err := e.Rows()
	if err != nil {
		return err
	}
	out.WriteString(e.Copy)
	err = content.CopyOnce(ctx, out)
	if e.Copy == "" {
		return err
	}
	if err != nil {
		out.WriteString("\n") // a very long row may be unfinished
	}
	out.WriteString("\\.\n")
	return err
}
