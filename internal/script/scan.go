package script

import (
	"fmt"
	"io"
	"strings"
)

// Options say what the text cannot say about itself.
type Options struct {
	// UTF8 is true if the text is UTF-8 whatever client_encoding it sets, as it
	// is after Clean has converted it from UTF-16.
	UTF8 bool
}

// Scan reads clean text once, in order, until io.EOF. An error from src that
// matches stream.ErrCut is the end of a cut file; any other is returned.
func Scan(src io.ReaderAt, options Options) (*Script, error) {
	return scan(newWindow(src, 0, windowSize), options)
}

const (
	dumpBanner    = "-- PostgreSQL database dump"
	clusterBanner = "-- PostgreSQL database cluster dump"
	closing       = " complete"

	// maxWarnings keeps a file with a fault in every line from flooding the log.
	maxWarnings = 20
	// maxHalf bounds the comment that keeps an unfinished statement. After a
	// stray quote, that statement is the whole rest of the file.
	maxHalf = 1 << 20
)

type scanner struct {
	in      window
	options Options
	script  Script
	session session
	known   catalog

	// parts are the runs of entries so far; the last is part.
	parts []*part
	part  *part
	// inDump and inCluster are true between an opening and a closing banner,
	// and ended after a closing one.
	inDump, inCluster, ended bool
	// inGlobals is true in a pg_dumpall file outside its databases.
	inGlobals bool
	globals   strings.Builder
	// afterRule is true if the last piece was a bare "--" line.
	afterRule  bool
	noiseLines int
	// inRows is true if the text ended in COPY rows.
	inRows bool
	// restrictKey is that of an open \restrict. endMarked is true once that or a
	// banner has promised a mark at the end.
	restrictKey string
	endMarked   bool

	// What is under way. Each is nil or empty when there is none.
	draft   *draft
	awaited *dataHeader
	inserts *insertRun
	blobs   *blobRun
	loose   looseText
}

func scan(in window, options Options) (*Script, error) {
	s := &scanner{in: in, options: options}
	if options.UTF8 {
		s.session.encoding = "UTF8"
	}
	s.startPart()
	for p := new(piece); ; {
		if err := s.in.next(p, s.session.dialect, s.ended); err != nil {
			return nil, err
		}
		s.takeGap(p)
		isRule := p.kind == comment && p.text == "--"
		var err error
		switch p.kind {
		case statement:
			err = s.takeStatement(p)
		case command:
			err = s.takeCommand(p)
		case comment:
			s.takeComment(p)
		case noise:
			s.noiseLines++
			s.inserts = nil
		case half, endOfText:
			return s.finish(p), nil
		}
		if err != nil {
			return nil, err
		}
		s.afterRule = isRule
	}
}

// takeGap shows the white space before a piece to whatever it may close.
func (s *scanner) takeGap(p *piece) {
	switch {
	case s.inserts != nil:
		s.inserts.takeGap(p)
	case s.draft != nil:
		s.draft.takeGap(p.gap)
	case s.awaited != nil:
		s.noteEmptyData(p)
	}
}

func (s *scanner) takeStatement(p *piece) error {
	if s.inserts != nil && s.inserts.extend(p) {
		return nil
	}
	lex := s.session.dialect.Lex(p.text)
	verb := lex.Next()
	if verb.Is("INSERT") && s.takeInsert(p, lex) {
		return nil
	}
	s.inserts = nil
	switch {
	case verb.Is("COPY"):
		if c, ok := parseCopy(lex); ok {
			return s.takeCopy(c)
		}
	case verb.Is("CREATE") && s.takeCreateTable(p, lex),
		verb.Is("ALTER") && s.takeAlter(p, lex),
		(verb.Is("SET") || verb.Is("RESET") || verb.Is("SELECT")) && s.takeSetting(p),
		verb.Is("SELECT") && s.takeObjectCall(p),
		s.takeObjectBracket(p):
		return nil
	}
	text := withoutCommands(p.text, s.session.dialect)
	if !s.draft.extend(p.gap, text) {
		s.keep(text)
	}
	return nil
}

func (s *scanner) takeCommand(p *piece) error {
	s.inserts = nil
	name, arguments := splitCommand(p.text)
	switch {
	case name == `\restrict`:
		s.restrictKey, s.endMarked = strings.Clone(arguments), true
		return nil
	case name == `\unrestrict`:
		if arguments == s.restrictKey {
			s.restrictKey = ""
		}
		return nil
	case p.text == `\encoding SQL_ASCII`:
		return nil
	case p.last && (s.inDump || s.inCluster):
		// It may be cut, and so name another database than was meant.
	case name == `\connect`, name == `\c`:
		if database, ok := connectTarget(arguments); ok {
			s.connect(database)
			return nil
		}
	case name == `\copy`:
		lex := s.session.dialect.Lex("COPY " + strings.TrimSuffix(arguments, ";") + ";")
		lex.Next()
		if c, ok := parseCopy(lex); ok {
			return s.takeCopy(c)
		}
	}
	if !s.inGlobals {
		s.keepAsComment(p.text)
	}
	return nil
}

func (s *scanner) takeComment(p *piece) {
	text := strings.TrimRight(p.text, " \t")
	switch {
	case text == dumpBanner+closing, text == clusterBanner+closing:
		s.closeBanner(text == clusterBanner+closing)
	case p.last && (s.inDump || s.inCluster):
		// It may be cut: a closing banner would then pass for an opening one.
	case text == dumpBanner, text == clusterBanner:
		s.openBanner(text == clusterBanner)
	case text == "--":
		s.draft.endDefinition()
	case s.takeHeader(p.text), s.takeVersion(text):
	case s.afterRule && p.gap == "\n", s.draft.isBlank() && p.gap == "\n":
		// A title in a box, or what --verbose adds to a header.
	case s.awaited != nil && strings.HasPrefix(text, viaRootComment):
		s.awaited.viaRoot = strings.Clone(p.text)
	case s.inGlobals, s.inserts != nil, s.draft.extend(p.gap, p.text):
	default:
		s.loose.remarks.WriteString(p.text + "\n")
	}
}

func (s *scanner) takeVersion(comment string) bool {
	if version, ok := strings.CutPrefix(comment, "-- Dumped from database version "); ok {
		s.part.serverVersion = strings.Clone(version)
	} else if version, ok := strings.CutPrefix(comment, "-- Dumped by pg_dump version "); ok {
		s.part.dumpVersion = strings.Clone(version)
	} else {
		return strings.HasPrefix(comment, "-- Started on ")
	}
	return true
}

func (s *scanner) openBanner(cluster bool) {
	if s.inDump && s.part.hasObjects || cluster && s.inCluster {
		s.markCut(false)
		s.warnf("a dump is cut short: another starts before its closing banner")
	}
	s.closeEntry()
	s.session.reconnect()
	s.ended, s.inGlobals, s.endMarked = false, cluster, true
	if cluster {
		s.inCluster, s.script.Cluster = true, true
		return
	}
	// What stands above the first banner, or after a \connect, is part of the dump.
	if s.part.hasObjects || s.part.hasBanner {
		s.startPart()
	}
	s.inDump, s.part.hasBanner = true, true
}

func (s *scanner) closeBanner(cluster bool) {
	if cluster && s.inDump {
		s.markCut(false)
		s.warnf("the dump of the last database is cut short: its closing banner is missing")
	}
	s.closeEntry()
	s.inCluster = s.inCluster && !cluster
	s.inDump, s.ended, s.inGlobals = false, true, s.script.Cluster
}

// closeEntry ends whatever the last header began.
func (s *scanner) closeEntry() {
	s.closeDraft()
	s.closeAwaited()
	s.closeBlobs()
	s.inserts = nil
	s.loose.remarks.Reset()
}

// markCut records that the dump breaks off here. If inInsert, it does so in a
// statement that may have been one more of the last run.
func (s *scanner) markCut(inInsert bool) {
	s.script.Cut = true
	if s.draft != nil && !s.draft.followed {
		s.draft.entry.Cut = true
	}
	if s.inserts != nil && (inInsert || !s.inserts.closed) {
		s.inserts.entry.Cut = true
	}
	if s.awaited != nil {
		s.cutAwaited()
	}
	if s.blobs != nil {
		s.blobs.entry.Cut = true
	}
}

func (s *scanner) finish(last *piece) *Script {
	if cause := s.cutCause(last); cause != "" {
		lex := s.session.dialect.Lex(last.text)
		s.markCut(lex.Accept("INSERT"))
		// This one matters most, so it goes first and beyond the limit.
		s.script.Warnings = append([]string{"the dump is cut short: " + cause}, s.script.Warnings...)
	}
	s.closeEntry()
	if last.kind == half {
		s.keepAsComment("The file ends inside this statement:\n" + last.text[:min(len(last.text), maxHalf)])
	}
	s.loose.flush()
	if s.noiseLines > 0 {
		s.warnf("lines that are not SQL were ignored: %d", s.noiseLines)
	}
	s.script.LostLastLine, s.script.EndUnknown = s.restrictKey != "" && s.ended, !s.endMarked
	s.script.Globals = s.globals.String()
	s.joinParts()
	script := s.script // a copy, so that the scanner can be freed
	return &script
}

// cutCause says how the end of the text shows that more was to come, if it does.
func (s *scanner) cutCause(last *piece) string {
	switch {
	case s.in.cut != nil:
		return s.in.cut.Error()
	case last.kind == half:
		return fmt.Sprintf("it ends inside the statement at byte %d", last.offset)
	case s.inRows:
		return "it ends inside the rows of a table"
	case s.inDump, s.inCluster:
		return "its closing banner is missing"
	case s.restrictKey != "" && !s.ended:
		return `its \unrestrict is missing`
	}
	return ""
}

func (s *scanner) warnf(format string, args ...any) {
	if len(s.script.Warnings) < maxWarnings {
		s.script.Warnings = append(s.script.Warnings, fmt.Sprintf(format, args...))
	}
}
