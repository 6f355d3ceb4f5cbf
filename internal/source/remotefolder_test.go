package source

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// whenAbsent answers with f where the server would answer 404.
func whenAbsent(f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		recorded := httptest.NewRecorder()
		if next(recorded, r); recorded.Code == http.StatusNotFound {
			f(w, r, next)
		} else {
			next(w, r)
		}
	}
}

func listing(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
	_, _ = io.WriteString(w, "<html>a listing</html>")
}

func TestRemoteFolderIsFound(t *testing.T) {
	eachScheme(t, "by its slash", func(t *testing.T, s *server, url func(string) string) {
		s.put("dump/toc.dat", []byte("toc"))
		wantContent(t, mustOpenIn(t, mustOpen(t, url("dump/")).Folder, "toc.dat"), []byte("toc"))
		wantRequests(t, s, 1)
	})
	eachScheme(t, "by 404", func(t *testing.T, s *server, url func(string) string) {
		_, err := openRemote(url("dump"), testPatience)
		wantError(t, err, fs.ErrNotExist, "/dump: the server answered 404")
		s.put("dump/toc.dat", []byte("toc"))
		s.requests.Store(0)
		wantContent(t, mustOpenIn(t, mustOpen(t, url("dump")).Folder, "toc.dat"), []byte("toc"))
		wantRequests(t, s, 2)
	})
	eachScheme(t, "by 403", func(t *testing.T, s *server, url func(string) string) {
		s.set(whenAbsent(refuse(http.StatusForbidden, "AccessDenied", "")))
		_, err := openRemote(url("dump"), testPatience)
		wantError(t, err, nil, "403 Forbidden (AccessDenied)")
		s.put("dump/toc.dat.zst", []byte("toc"))
		folder := mustOpen(t, url("dump")).Folder
		_, err = folder.Open("toc.dat")
		wantError(t, err, fs.ErrNotExist, "403")
		wantContent(t, mustOpenIn(t, folder, "toc.dat.zst"), []byte("toc"))

		for _, f := range []fault{refuse(403, "InvalidAccessKeyId", ""), refuse(403, "AccessDenied", "Request has expired")} {
			s.set(f)
			_, err = folder.Open("1.dat")
			wantError(t, err, nil, "403")
		}
	})
	eachScheme(t, "by a file in it", func(t *testing.T, s *server, url func(string) string) {
		s.put("dump/toc.dat", []byte("toc"))
		folder, name, err := OpenParent(url("dump/toc.dat"))
		must(t, err)
		defer folder.Close()
		wantContent(t, mustOpenIn(t, folder, name), []byte("toc"))
	})
	t.Run("by its listing", func(t *testing.T) {
		s := newServer(t)
		s.set(whenAbsent(listing))
		wantPipe(t, mustOpen(t, s.webURL("dump")), []byte("<html>a listing</html>"))
		s.put("dump/toc.dat", []byte("toc"))
		wantContent(t, mustOpenIn(t, mustOpen(t, s.webURL("dump")).Folder, "toc.dat"), []byte("toc"))
	})
}

func TestRemoteFolder(t *testing.T) {
	eachScheme(t, "names", func(t *testing.T, s *server, url func(string) string) {
		folder := mustOpen(t, url("dump/")).Folder
		for _, name := range []string{"", ".", "..", "../x", "/x", `..\x`, "a\nb"} {
			_, err := folder.Open(name)
			wantError(t, err, nil, "not the name of a file")
		}
		wantRequests(t, s, 0)
		for _, name := range []string{"a b+c", "%2e%2e", "a?b#c", "ü@:"} {
			s.put("dump/"+name, []byte(name))
			wantContent(t, mustOpenIn(t, folder, name), []byte(name))
		}
		_, err := folder.Open("missing")
		wantError(t, err, fs.ErrNotExist, "dump/missing")
	})
	eachScheme(t, "rewritten", func(t *testing.T, s *server, url func(string) string) {
		// The server's clock is years behind ours.
		setClock := func(d time.Duration) { s.set(withHeader("Date", longAgo.Add(d).Format(http.TimeFormat))) }
		for name, d := range map[string]time.Duration{"toc.dat": 0, "old": 0, "new": time.Minute, "future": 24 * time.Hour} {
			s.store(name, storedObject{[]byte(name), "", longAgo.Add(d)})
		}
		setClock(time.Second * 30)
		folder := mustOpen(t, url("")).Folder
		mustOpenIn(t, folder, "toc.dat")
		setClock(time.Hour)
		mustOpenIn(t, folder, "old")
		mustOpenIn(t, folder, "future")
		_, err := folder.Open("new")
		wantError(t, err, ErrChanged, "new")
	})
	for name, f := range map[string]fault{"ranges": ignore(), "no ranges": ignore("Range")} {
		eachScheme(t, "heads are let go/"+name, func(t *testing.T, s *server, url func(string) string) {
			s.set(f)
			s.put("small", remoteData[:1000])
			s.put("large", remoteData)
			folder := mustOpen(t, url("")).Folder
			wantRandomReads(t, mustOpenIn(t, folder, "large"), remoteData)
			first := mustOpenIn(t, folder, "small")
			for range keptHeads {
				mustOpenIn(t, folder, "small")
			}
			s.requests.Store(0)
			wantContent(t, first, remoteData[:1000])
			wantRequests(t, s, 1)
			wantRandomReads(t, first, remoteData[:1000])
		})
	}
}
