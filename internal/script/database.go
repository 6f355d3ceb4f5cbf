package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A part is a run of entries of one database that are read in one way. A dump
// names its database late or not at all, and may return to it, so parts become
// databases only at the end.
type part struct {
	// name is empty if the part goes on in the database of the one before.
	name string
	reading
	serverVersion, dumpVersion string
	// searchPath is the preamble's call of set_config.
	searchPath  string
	setsStrings bool
	entries     []*Entry

	hasBanner bool
	// hasObjects is true once an entry lives inside the database.
	hasObjects bool
	// bound is true once a change of reading needs a new part.
	bound bool
}

func (s *scanner) startPart() {
	s.loose.flush()
	s.part = &part{reading: s.session.reading()}
	s.parts = append(s.parts, s.part)
}

// forkPart goes on in the same database with another reading.
func (s *scanner) forkPart() {
	old := s.part
	s.startPart()
	s.part.name, s.part.searchPath, s.part.bound = old.name, old.searchPath, true
	s.part.serverVersion, s.part.dumpVersion = old.serverVersion, old.dumpVersion
}

// add appends an entry, which may still be filled in afterwards.
func (s *scanner) add(e *Entry) {
	s.loose.flush()
	s.part.entries = append(s.part.entries, e)
	s.inGlobals = false
	switch e.Kind {
	case Statements:
		s.session.apply(e, s.part.dumpVersion)
	case kindDatabase:
	default:
		s.part.hasObjects, s.part.bound = true, true
	}
}

// connect handles \connect.
func (s *scanner) connect(name string) {
	s.closeEntry()
	s.session.reconnect()
	if s.inGlobals && s.globals.Len() == 0 {
		return // old releases of pg_dumpall connect somewhere to create the roles
	}
	if name != s.part.name {
		s.known.tables = nil
		if s.part.name != "" || s.part.hasObjects || s.ended && s.part.hasBanner {
			s.startPart()
		}
	}
	s.part.name, s.inGlobals = name, false
}

// connectTarget returns the database that the arguments of \connect name.
func connectTarget(arguments string) (string, bool) {
	arguments = strings.TrimPrefix(arguments, "-reuse-previous=on ")
	var name strings.Builder
	var quote byte
	for i := 0; i < len(arguments) && (quote != 0 || !isSpace(arguments[i]) && arguments[i] != ';'); i++ {
		switch c := arguments[i]; {
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c != quote:
			name.WriteByte(c)
		case i+1 < len(arguments) && arguments[i+1] == quote:
			name.WriteByte(c)
			i++
		default:
			quote = 0
		}
	}
	if value, ok := strings.CutPrefix(name.String(), "dbname="); ok {
		if quoted, ok := strings.CutPrefix(value, "'"); ok {
			value = connectionValue.Replace(strings.TrimSuffix(quoted, "'"))
		}
		return value, value != ""
	}
	// A variable or a connection string is not understood, and may hold a password.
	return name.String(), name.Len() > 0 && name.String() != "-" && !strings.ContainsAny(name.String(), ":=")
}

var connectionValue = strings.NewReplacer(`\\`, `\`, `\'`, `'`)

// joinParts makes one database of all parts with the same name and reading.
func (s *scanner) joinParts() {
	var joined []*part
	byName := map[string][]*part{}
	name := ""
	for _, p := range s.parts {
		name = cmp.Or(p.name, name)
		if len(p.entries) == 0 && p.name == "" && (s.script.Cluster || !p.hasBanner) {
			continue
		}
		fits := func(db *part) bool { return !p.hasObjects || !db.hasObjects || db.agrees(p.reading) }
		if i := slices.IndexFunc(byName[name][:min(len(byName[name]), maxReadings)], fits); i >= 0 {
			byName[name][i].absorb(p)
			continue
		}
		byName[name], joined = append(byName[name], p), append(joined, p)
		if p.name = name; len(byName[name]) > 1 {
			p.name = fmt.Sprintf("%s (%d)", cmp.Or(name, unnamed), len(byName[name]))
			s.warnf("the encoding or standard_conforming_strings changes midway: what follows is shown as database %q", p.name)
		}
	}
	if len(joined) == 0 && !s.script.Cluster {
		joined = append(joined, s.part)
	}
	s.script.Cluster = s.script.Cluster || len(joined) > 1
	for _, p := range joined {
		if s.script.Cluster {
			p.name = cmp.Or(p.name, unnamed)
		}
		s.script.Databases = append(s.script.Databases, p.database())
	}
}

// maxReadings bounds the search for a part's database. It exceeds the number of
// real encodings, with and without escapes.
const maxReadings = 100

// unnamed stands for a missing name where there are several databases.
const unnamed = "unnamed"

func (p *part) absorb(later *part) {
	if later.hasObjects || !p.hasObjects && later.hasBanner {
		p.reading = later.reading
	}
	p.serverVersion = cmp.Or(p.serverVersion, later.serverVersion)
	p.dumpVersion = cmp.Or(p.dumpVersion, later.dumpVersion)
	p.searchPath = cmp.Or(p.searchPath, later.searchPath)
	p.setsStrings = p.setsStrings || later.setsStrings
	p.hasObjects = p.hasObjects || later.hasObjects
	p.entries = append(p.entries, later.entries...)
}

func (p *part) database() Database {
	entries := make([]Entry, 0, len(p.entries)+3)
	addSetting := func(kind, statement string) {
		entries = append(entries, Entry{Kind: kind, Name: kind, Definition: statement + "\n"})
	}
	if p.encoding != "" {
		addSetting("ENCODING", encodingStatement(p.encoding))
	}
	if p.escapes {
		addSetting("STDSTRINGS", "SET standard_conforming_strings = 'off';")
	} else if p.setsStrings {
		addSetting("STDSTRINGS", "SET standard_conforming_strings = 'on';")
	}
	if p.searchPath != "" {
		addSetting("SEARCHPATH", p.searchPath)
	}
	for _, e := range p.entries {
		entries = append(entries, *e)
	}
	return Database{
		Name: p.name, ServerVersion: p.serverVersion, DumpVersion: p.dumpVersion,
		Encoding: p.encoding, Escapes: p.escapes, Entries: entries,
	}
}
