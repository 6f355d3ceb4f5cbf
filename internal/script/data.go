package script

import (
	"strings"

	"pgarchfs/internal/sqltext"
)

// viaRootComment is the definition of a partition's data that is loaded into
// the root table.
const viaRootComment = "-- load via partition root "

// A dataHeader is the header of TABLE DATA. Its entry is made when the data
// starts, since statements may come between the two.
type dataHeader struct {
	header  header
	viaRoot string
	// empty is the entry made for what looked like INSERT data without a row.
	empty *Entry
	// served is true once data has followed, whichever table it was for.
	served bool
	// passed is true once another statement has followed.
	passed bool
	// run is the last one under this header, even if something has interrupted it.
	run *insertRun
}

// noteEmptyData looks for the only trace of an empty table dumped as INSERTs:
// its closing newlines after the blank line that ends the piece before.
func (s *scanner) noteEmptyData(p *piece) {
	a := s.awaited
	if a.empty == nil && !a.served && strings.HasSuffix(p.gap, "\n\n\n\n") {
		a.empty = s.addAwaited()
		a.empty.Data = Extent{p.offset - 2, 2}
	}
	a.passed = a.passed || p.kind == statement
}

// addAwaited adds the entry of a header whose table no statement has named.
func (s *scanner) addAwaited() *Entry {
	e := s.dataEntry(s.labelledTable(s.awaited.header), s.awaited.header)
	e.Definition = s.awaited.viaRoot
	s.add(e)
	return e
}

func (s *scanner) cutAwaited() {
	switch a := s.awaited; {
	case a.empty == nil && !a.served:
		a.empty = s.addAwaited()
		a.empty.Cut = true
	case a.run != nil && !a.run.closed:
		a.run.entry.Cut = true
	}
}

func (s *scanner) closeAwaited() {
	if a := s.awaited; a != nil && a.empty == nil && !a.served {
		if e := s.addAwaited(); a.passed {
			e.Unreadable = "its header is followed by statements, but by no COPY or INSERT"
		}
	}
	s.awaited = nil
}

// labelledTable finds the table that a data header means. Tables whose names
// flatten alike get their data in the order of their definitions.
func (s *scanner) labelledTable(h header) relation {
	for _, l := range h {
		namesakes := s.known.tables[relation{l.schema, l.name}]
		for i, t := range namesakes {
			if !t.hasData || i == len(namesakes)-1 {
				return relation{t.Schema, t.Name}
			}
		}
	}
	return s.resolve([]string{h[0].name}, h[0].schema)
}

// dataEntry makes an entry for a table's rows. The header is nil if they have none.
func (s *scanner) dataEntry(table relation, h header) *Entry {
	e := &Entry{Kind: kindTableData, Schema: table.schema, Name: table.name, HasData: true}
	if t := s.known.table(table); t != nil {
		t.hasData, e.Owner = true, t.Owner
	} else if h != nil {
		e.Owner = s.known.role(h[max(0, h.indexOf(table))].owner)
	}
	s.session.apply(e, s.part.dumpVersion)
	return e
}

// startData adds the entry for rows that go to the named table.
func (s *scanner) startData(name []string) *Entry {
	s.closeDraft()
	s.closeBlobs()
	if e := s.claimHeader(name); e != nil {
		return e
	}
	e := s.dataEntry(s.resolve(name, defaultSchema), nil)
	s.add(e)
	return e
}

// claimHeader adds the entry of the last data header, if the rows are its own.
func (s *scanner) claimHeader(name []string) *Entry {
	a := s.awaited
	if a == nil {
		return nil
	}
	first := !a.served
	a.served = true
	table := s.resolve(name, a.header[0].schema)
	if a.header.indexOf(table) < 0 {
		// Older releases load via the root without saying so.
		root := s.known.table(table)
		if !first || a.viaRoot == "" && (root == nil || !root.Partitioned || a.empty != nil) {
			return nil
		}
		table = s.labelledTable(a.header)
	}
	e := s.dataEntry(table, a.header)
	e.Definition = a.viaRoot
	if first && a.empty != nil {
		*a.empty = *e
		return a.empty
	}
	s.add(e)
	return e
}

// A copyStatement is a COPY whose rows follow it in the text.
type copyStatement struct {
	text  string
	table []string
	// option is the first word that changes the format of the rows.
	option string
}

// harmless holds the tokens that can follow FROM stdin while the rows stay COPY text.
var harmless = setOf("WITH", "(", ")", ",", ";", "FORMAT", "TEXT", "'TEXT'", "FREEZE", "ON", "TRUE")

// parseCopy reads a statement from after the word COPY.
func parseCopy(lex sqltext.Lexer) (c copyStatement, ok bool) {
	if lex.Accept("BINARY") {
		c.option = "BINARY"
	}
	c.text = withoutCommands(lex.Text, lex.Dialect) + "\n"
	if c.table = lex.Name(); c.table == nil || !lex.SkipPast("FROM", "STDIN") {
		return c, false
	}
	for token := lex.Next(); token.Kind != sqltext.End && c.option == ""; token = lex.Next() {
		if word := strings.ToUpper(token.Text); !harmless[word] {
			c.option = strings.Clone(word)
		}
	}
	return c, true
}

func (s *scanner) takeCopy(c copyStatement) error {
	e := s.startData(c.table)
	e.Copy = c.text
	rest, err := s.in.line()
	if err != nil {
		return err
	}
	rest = strings.Clone(strings.TrimSpace(rest))
	rows, err := s.in.skipRows()
	if err != nil {
		return err
	}
	e.Data, e.Rows, e.Cut = rows.data, rows.count, !rows.closed
	s.inRows = e.Cut
	if c.option != "" {
		e.Unreadable = "its COPY statement has the option " + c.option + ", so its rows are not COPY text"
	} else if rows.crlf && rows.count > 0 {
		e.Unreadable = "its rows end in CR LF, unlike the first lines of the file"
	}
	if e.Unreadable != "" {
		s.warnf("the data of table %q cannot be read: %s", e.Schema+"."+e.Name, e.Unreadable)
	}
	if rest != "" && !strings.HasPrefix(rest, "--") {
		s.keepAsComment(rest)
	}
	return nil
}

// An insertRun is a series of INSERT statements for one table.
type insertRun struct {
	entry *Entry
	// prefix is the text of the last statement up to its values, and table the
	// name in it.
	prefix, table string
	// closed is true if the blank lines that end pg_dump's data have followed.
	closed bool
}

const closingNewlines = "\n\n\n"

// takeGap adds the newlines after the run's last statement.
func (r *insertRun) takeGap(p *piece) {
	data := &r.entry.Data
	if p.offset-int64(len(p.gap)) != data.End() {
		return
	}
	n := 0
	for n < min(len(p.gap), len(closingNewlines)) && p.gap[n] == '\n' {
		n++
	}
	data.Length += int64(n)
	r.closed = n == len(closingNewlines)
}

// extend adds a statement that starts like the last one, which spares parsing it.
func (r *insertRun) extend(p *piece) bool {
	if !strings.HasPrefix(p.text, r.prefix) || p.hasCommand {
		return false
	}
	r.entry.Data.Length = p.end() - r.entry.Data.Offset
	r.entry.Rows += p.tuples
	return true
}

// takeInsert handles an INSERT of literal rows, from after its first word.
func (s *scanner) takeInsert(p *piece, lex sqltext.Lexer) bool {
	if p.hasCommand || !lex.Accept("INTO") {
		return false
	}
	name := lex.Name()
	if name == nil {
		return false
	}
	if lex.Accept("(") && !lex.SkipPast(")") {
		return false
	}
	_ = lex.Accept("OVERRIDING", "SYSTEM", "VALUE") || lex.Accept("OVERRIDING", "USER", "VALUE")
	if !lex.Accept("VALUES", "(") && !lex.Accept("DEFAULT", "VALUES") {
		return false
	}
	if table := strings.Join(name, "\x00"); s.inserts == nil || s.inserts.table != table {
		s.inserts = &insertRun{entry: s.startData(name), table: strings.Clone(table)}
		s.inserts.entry.Data.Offset = p.offset
		if s.awaited != nil {
			s.awaited.run = s.inserts
		}
	}
	s.inserts.prefix = strings.Clone(p.text[:lex.Pos])
	return s.inserts.extend(p)
}
