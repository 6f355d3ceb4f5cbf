package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pgarchfs/internal/fixture"
)

// A dumpServer serves one dump on loopback, with ranges and an ETag.
type dumpServer struct {
	url     string
	sent    atomic.Int64 // bytes of the dump
	version atomic.Int64
	// disturb may answer a request itself, and then returns true.
	disturb  atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
	content  atomic.Pointer[[]byte]
	withheld atomic.Pointer[[2]int64]
}

func serveDump(t testing.TB, content []byte) *dumpServer {
	s := &dumpServer{}
	s.replace(content)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL + "/backup"
	return s
}

func (s *dumpServer) replace(content []byte) {
	s.content.Store(&content)
	s.version.Add(1)
}

// holdBack makes an answer stall once it reaches the bytes between two offsets.
func (s *dumpServer) holdBack(from, to int64) { s.withheld.Store(&[2]int64{from, to}) }

func (s *dumpServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if disturb := s.disturb.Load(); disturb != nil && (*disturb)(w, r) {
		return
	}
	s.serve(w, r)
}

func (s *dumpServer) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("ETag", fmt.Sprintf(`"%d"`, s.version.Load()))
	http.ServeContent(w, r, "", time.Time{}, servedBytes{bytes.NewReader(*s.content.Load()), s, r})
}

// servedBytes is the dump as one request reads it.
type servedBytes struct {
	io.ReadSeeker
	server  *dumpServer
	request *http.Request
}

func (b servedBytes) Read(p []byte) (int, error) {
	offset, _ := b.Seek(0, io.SeekCurrent)
	if span := b.server.withheld.Load(); span != nil && offset >= span[0] && offset < span[1] {
		<-b.request.Context().Done()
		return 0, io.ErrUnexpectedEOF
	}
	n, err := b.ReadSeeker.Read(p)
	b.server.sent.Add(int64(n))
	return n, err
}

// A droppedAnswer breaks the connection in its first write.
type droppedAnswer struct{ http.ResponseWriter }

func (w droppedAnswer) Write(p []byte) (int, error) {
	_, _ = w.ResponseWriter.Write(p[:len(p)/2])
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	panic(http.ErrAbortHandler)
}

func awaitCondition(t testing.TB, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantLargeTable(t testing.TB, rows []byte) {
	t.Helper()
	wantSame(t, "the large table", fixture.Sum(rows), fixture.Sum(largeTable().rows))
}

func TestEveryFormatOverHTTP(t *testing.T) {
	server := httptest.NewServer(http.FileServer(http.Dir(fixture.Path(""))))
	t.Cleanup(server.Close)
	for _, name := range []string{
		"awkward-18-gzip.dump", "awkward-18-piped.dump", "awkward-18.tar", "awkward-18.sql",
		"awkward-18-gzip.dir", "awkward-18-gzip.dir/", "awkward-18-gzip.dir/toc.dat",
	} {
		t.Run(name, func(t *testing.T) {
			mountedTree(t, server.URL+"/"+name).mustHold(t, fixture.Truth(t, fixture.Awkward), "tsv")
		})
	}
	run(t, "ls", server.URL+"/absent").fails(t, 1, "/absent", "404")
}

func TestUnreliableWebServer(t *testing.T) {
	t.Parallel() // it sits out a timeout
	web := serveDump(t, largeDump("none").custom(true))
	var requests atomic.Int64
	web.disturb.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		switch n := requests.Add(1); {
		case n == 6:
			<-r.Context().Done()
		case n%5 == 1:
			http.Error(w, "busy", http.StatusServiceUnavailable)
		case n%5 == 3:
			web.serve(droppedAnswer{w}, r)
		default:
			return false
		}
		return true
	}))
	wantLargeTable(t, []byte(run(t, "cat", "--no-index", web.url, "large").ok(t)))
	wantLargeTable(t, readFile(t, largeTable().in(mount(t, web.url))))
	if requests.Load() < 6 {
		t.Error("the server never got to stall")
	}
}

func TestWebServerThatKeepsFailing(t *testing.T) {
	t.Parallel() // it sits out the retries
	web := serveDump(t, nil)
	web.disturb.Store(new(func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, "broken", http.StatusBadGateway)
		return true
	}))
	run(t, "ls", web.url).fails(t, 1, web.url, "502")
}

func TestWebServerThatIgnoresRanges(t *testing.T) {
	dump := largeDump("gzip").custom(true)
	web := serveDump(t, dump)
	web.disturb.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("Range")
		return false
	}))
	wantLargeTable(t, readFile(t, largeTable().in(mount(t, web.url))))
	if sent := web.sent.Load(); sent >= 2*int64(len(dump)) {
		t.Errorf("fetched %d bytes of a dump of %d", sent, len(dump))
	}
}

func TestReplacedObjectGivesEIO(t *testing.T) {
	web, indexDir := serveDump(t, largeDump("none").custom(true)), t.TempDir()
	mountpoint := mount(t, web.url, "--index-dir", indexDir)
	newer := bytes.ReplaceAll(largeDump("none").custom(true), []byte("paid"), []byte("owed"))
	web.replace(newer)
	if _, err := os.ReadFile(largeTable().in(mountpoint)); !errors.Is(err, syscall.EIO) {
		t.Errorf("reading a replaced object: %v, want EIO", err)
	}
	wantSame(t, "the next mount", readFile(t, lastTable.in(mount(t, web.url, "--index-dir", indexDir))),
		bytes.ReplaceAll(lastTable.rows, []byte("paid"), []byte("owed")))
}

func TestRemoteReadsFetchOnlyWhatTheyNeed(t *testing.T) {
	dump := largeDump("none").custom(true)
	web := serveDump(t, dump)
	for _, table := range []syntheticTable{firstTable, lastTable} {
		wantSame(t, table.name, run(t, "cat", "--no-index", web.url, table.name).ok(t), string(table.rows))
		if sent := web.sent.Swap(0); sent >= 4<<20 {
			t.Errorf("fetched %d bytes for the table %s", sent, table.name)
		}
	}
	count := shell(t, `grep -c "$1" "$2"`, syntheticPhrase, largeTable().in(mount(t, web.url))).ok(t)
	wantSame(t, "matches", count, fmt.Sprintln(bytes.Count(largeTable().rows, []byte(syntheticPhrase))))
	if sent := web.sent.Load(); sent > int64(len(dump))*5/4 {
		t.Errorf("a first grep fetched %d bytes of a dump of %d", sent, len(dump))
	}
}

var daemonInStatus = regexp.MustCompile(`(?m)^  process +(\d+)\n  log +(.+)$`)

// wantNoSecrets mounts a copy of largeDump, reads from it before and after
// spoil makes it unreadable, and looks for the secrets wherever they could show.
func wantNoSecrets(t *testing.T, location string, spoil func(), secrets ...string) {
	mountpoint, indexDir := newMountpoint(t), t.TempDir()
	run(t, "index", location, "--index-dir", indexDir).ok(t)
	mounting := run(t, "mount", location, mountpoint, "--index-dir", indexDir)
	mounting.ok(t)
	unmountAtEnd(t, mountpoint)
	readFile(t, firstTable.in(mountpoint))
	spoil()
	if _, err := os.ReadFile(largeTable().in(mountpoint)); !errors.Is(err, syscall.EIO) {
		t.Errorf("reading a lost object: %v, want EIO", err)
	}
	status := run(t, "status", mountpoint).ok(t)
	daemon := daemonInStatus.FindStringSubmatch(status)
	if daemon == nil {
		t.Fatalf("status names no process and log:\n%s", status)
	}
	places := fileTree{
		"mount":        mounting.stderr,
		"status":       status,
		"info.json":    string(readFile(t, mountpoint, "_dump/info.json")),
		"mount table":  string(readFile(t, "/proc/mounts")),
		"command line": string(readFile(t, "/proc", daemon[1], "cmdline")),
		"log":          string(readFile(t, daemon[2])),
		"error":        run(t, "cat", location, "large").stderr,
		"verify":       run(t, "verify", "--json", location).stdout,
		"usage":        run(t, location).stderr,
	}
	for _, place := range []string{"log", "error", "verify"} {
		if places[place] == "" {
			t.Errorf("the failure is missing from the %s", place)
		}
	}
	run(t, "unmount", mountpoint).ok(t)
	for name, content := range treeIn(t, indexDir) {
		places[filepath.Join("index", name)] = name + content
	}
	for place, text := range places {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				t.Errorf("%q shows in the %s", secret, place)
			}
		}
	}
}

func TestSecretsOfAURLStayHidden(t *testing.T) {
	const password, signature = "made-up-password", "made-up-signature"
	web := serveDump(t, largeDump("none").custom(true))
	var expired atomic.Bool
	web.disturb.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if _, given, _ := r.BasicAuth(); given == password && r.FormValue("X-Amz-Signature") == signature && !expired.Load() {
			return false
		}
		http.Error(w, "no access to "+r.URL.String(), http.StatusForbidden)
		return true
	}))
	location := strings.Replace(web.url, "://", "://ada:"+password+"@", 1) + "?X-Amz-Signature=" + signature
	wantNoSecrets(t, location, func() { expired.Store(true) }, password, signature)
}
