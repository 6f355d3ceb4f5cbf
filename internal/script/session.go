package script

import (
	"slices"
	"strings"

	"pgarchfs/internal/charset"
	"pgarchfs/internal/sqltext"
)

// A session holds the settings in force. pg_dump prints one only where it
// changes, ahead of the first entry that needs it.
type session struct {
	encoding string
	dialect  sqltext.Dialect
	connection
}

// A connection holds the settings that say where objects go.
type connection struct {
	tablespace    string
	hasTablespace bool
	accessMethod  string
	withOIDs      bool
	// searchPath is the statement that set path.
	searchPath string
	path       []string
}

// reconnect forgets what a new connection would not have. The way the text is
// read stays until the next preamble sets it.
func (s *session) reconnect() { s.connection = connection{} }

// preamble holds the statements that pg_dump writes for the sake of the
// restore and that an archive does not store.
var preamble = setOf(
	"SET statement_timeout = 0;",
	"SET lock_timeout = 0;",
	"SET idle_in_transaction_session_timeout = 0;",
	"SET transaction_timeout = 0;",
	"SET check_function_bodies = false;",
	"SET xmloption = content;",
	"SET client_min_messages = warning;",
	"SET escape_string_warning = off;",
	"SET row_security = off;",
	"SET row_security = on;",
	"SET default_transaction_read_only = off;",
)

// A setting is a statement that changes a parameter of the session.
type setting struct {
	name string
	// values is empty where the parameter returns to its default.
	values []string
	// byFunction is true for a call of set_config.
	byFunction bool
}

func (c setting) value() string {
	if len(c.values) == 0 {
		return ""
	}
	return c.values[0]
}

func (c setting) isOff() bool {
	return slices.Contains([]string{"off", "false", "no", "0"}, strings.ToLower(c.value()))
}

func parseSetting(lex sqltext.Lexer) (c setting, ok bool) {
	switch {
	case lex.Accept("SET", "SESSION", "AUTHORIZATION"):
		c.name = "session_authorization"
	case lex.Accept("RESET", "SESSION", "AUTHORIZATION"):
		return c, false
	case lex.Accept("SET", "NAMES"):
		c.name = "client_encoding"
	case lex.Accept("SET", "SESSION"), lex.Accept("SET"), lex.Accept("RESET"):
		c.name, _ = lex.Identifier(lex.Next())
		if !lex.Accept("=") {
			lex.Accept("TO")
		}
	case acceptCall(&lex, "set_config", "SELECT"):
		name, comma, path := lex.Next(), lex.Next(), lex.Next()
		if name.Text != "'search_path'" || !comma.Is(",") || path.Kind != sqltext.String || !lex.Accept(",", "false", ")", ";") {
			return c, false
		}
		c.name, c.byFunction = "search_path", true
		lex = lex.Lex(unquote(path, lex.Dialect) + ";")
	default:
		return c, false
	}
	for {
		switch token := lex.Next(); {
		case token.Is(";"):
			return c, lex.Pos == len(lex.Text)
		case token.Is(","), token.Is("DEFAULT"):
		case token.Kind == sqltext.String:
			c.values = append(c.values, unquote(token, lex.Dialect))
		case token.Kind == sqltext.Number:
			c.values = append(c.values, strings.Clone(token.Text))
		default:
			value, ok := lex.Identifier(token)
			if !ok {
				return c, false
			}
			c.values = append(c.values, strings.Clone(value))
		}
	}
}

// takeSetting handles a statement that sets a parameter known here.
func (s *scanner) takeSetting(p *piece) bool {
	c, ok := parseSetting(s.session.dialect.Lex(p.text))
	if !ok {
		return false
	}
	text := strings.Clone(p.text)
	if c.name == "session_authorization" { // also part of some ACLs
		s.known.addRole(c.value())
		return false
	}
	s.closeDraft() // while its own settings are in force
	switch c.name {
	case "client_encoding", "standard_conforming_strings":
		s.setReading(c, text)
		return true
	case "search_path":
		s.setSearchPath(c, text)
	case "default_tablespace":
		s.session.tablespace, s.session.hasTablespace = c.value(), true
		s.loose.flush()
	case "default_table_access_method":
		s.session.accessMethod = c.value()
		s.loose.flush()
	case "default_with_oids":
		s.session.withOIDs = c.value() != "" && !c.isOff()
	default:
		if !preamble[text] {
			return false
		}
	}
	if s.inGlobals {
		s.keep(text)
	}
	return true
}

func (s *scanner) setSearchPath(c setting, text string) {
	s.loose.flush()
	s.session.path, s.session.searchPath = c.values, text
	if !c.byFunction {
		return
	}
	if !s.part.hasObjects && s.part.searchPath == "" {
		s.part.searchPath = text
	}
	if text == s.part.searchPath {
		s.session.searchPath = ""
	}
}

// setReading handles the two settings that change what the bytes mean.
func (s *scanner) setReading(c setting, text string) {
	before := s.session.reading()
	switch {
	case c.name == "standard_conforming_strings":
		s.session.dialect.Escapes = c.isOff()
	case s.options.UTF8:
		text = encodingStatement("UTF8")
	default:
		s.session.encoding = c.value()
	}
	s.session.dialect = charset.Lookup(s.session.encoding).Dialect(s.session.dialect.Escapes)
	now := s.session.reading()
	switch {
	case s.inGlobals:
		s.keep(text)
		return
	case s.part.bound && !before.agrees(now):
		s.forkPart()
		s.keep(text)
	}
	s.part.reading = now
	s.part.setsStrings = s.part.setsStrings || c.name == "standard_conforming_strings"
}

func encodingStatement(encoding string) string {
	return "SET client_encoding = '" + strings.ReplaceAll(encoding, "'", "''") + "';"
}

// A reading says what the bytes of a text mean.
type reading struct {
	encoding string
	escapes  bool
}

func (s *session) reading() reading { return reading{s.encoding, s.dialect.Escapes} }

// agrees reports whether text that was written under r can be read under later.
func (r reading) agrees(later reading) bool {
	return r.escapes == later.escapes &&
		(r.encoding == "" || charset.Lookup(r.encoding).Name() == charset.Lookup(later.encoding).Name())
}

// apply gives e the settings that an archive stores with an entry of its kind.
func (c *connection) apply(e *Entry, dumpVersion string) {
	if e.Schema != "" || e.Kind == Statements {
		e.SearchPath = c.searchPath
	}
	stored, placed := false, false
	switch e.Kind {
	case kindTable:
		stored, placed, e.WithOIDs = !e.Partitioned, true, c.withOIDs
	case "MATERIALIZED VIEW":
		stored, placed = true, true
	case "INDEX":
		placed = true
	case "CONSTRAINT":
		// A NOT NULL constraint has no index.
		placed = !strings.Contains(e.Definition, " NOT NULL ") || !strings.HasSuffix(e.Definition, " NOT VALID;\n")
	case "FOREIGN TABLE":
		placed = majorVersion(dumpVersion) < 15
	case Statements:
		stored, placed = c.accessMethod != "heap", c.tablespace != ""
	}
	if stored {
		e.AccessMethod = c.accessMethod
	}
	if placed {
		e.Tablespace, e.HasTablespace = c.tablespace, c.hasTablespace
	}
}

func majorVersion(version string) (major int) {
	for i := 0; i < min(len(version), 3) && version[i] >= '0' && version[i] <= '9'; i++ {
		major = 10*major + int(version[i]-'0')
	}
	return major
}
