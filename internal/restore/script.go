package restore

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"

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
	p := &Plan{set: s, tables: s.WithPartitions(wanted...)}
	serials := p.serialsByName()
	for _, e := range inRestoreOrder(s.Database.Entries) {
		if t, _ := s.Owner(e); p.tables[t] || e.Kind == "SEQUENCE SET" && serials[tables.NameOf(e)] {
			p.Entries = append(p.Entries, e)
		}
	}
	return p
}

// serialsByName is for a dump of data only, which does not say what owns a
// sequence. It returns the names that the server gives to those of columns.
func (p *Plan) serialsByName() map[tables.Name]bool {
	names := map[tables.Name]bool{}
	for t := range p.tables {
		if t.Definition != nil {
			continue
		}
		shape, _ := t.Shape(t.Data[0]) // without columns there is no name to make
		for _, column := range shape.Columns {
			names[tables.Name{Schema: t.Schema, Name: t.Name.Name + "_" + column.Name + "_seq"}] = true
		}
	}
	return names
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
			out.WriteString("\nROLLBACK;" + raise("not all rows could be read, so nothing was restored"))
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
		if done[e.Schema] || e.HasRows() || e.Kind == "SEQUENCE SET" {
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
