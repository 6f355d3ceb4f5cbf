package source

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"golang.org/x/sync/errgroup"
)

var remoteData = randomBytes(1, 3*headSize+17)

func wantRequests(t *testing.T, s *server, want int64) {
	t.Helper()
	if got := s.requests.Swap(0); got != want {
		t.Errorf("%d requests were made, want %d", got, want)
	}
}

func TestRemoteFile(t *testing.T) {
	eachScheme(t, "reads", func(t *testing.T, s *server, url func(string) string) {
		s.put("dump", remoteData)
		f := mustOpen(t, url("dump")).File
		_, err := f.ReadAt(make([]byte, headSize), 0)
		must(t, err)
		wantRequests(t, s, 1)
		wantContent(t, f, remoteData)
		wantRequests(t, s, 1)
		wantRandomReads(t, f, remoteData)
		if info := f.Info(); !info.Remote || !info.ModTime.Equal(longAgo) || info.Version == "" {
			t.Errorf("got %+v", info)
		}
	})
	eachScheme(t, "empty", func(t *testing.T, s *server, url func(string) string) {
		s.put("dump", nil)
		wantContent(t, mustOpen(t, url("dump")).File, nil)
		s.set(refuse(http.StatusRequestedRangeNotSatisfiable, "InvalidRange", ""))
		wantContent(t, mustOpen(t, url("dump")).File, nil)
	})
	eachScheme(t, "no ranges", func(t *testing.T, s *server, url func(string) string) {
		s.put("dump", remoteData)
		s.set(ignore("Range"))
		wantPipe(t, mustOpen(t, url("dump")), remoteData)
		s.set(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
			r.Header.Del("Range")
			cutAfter(1000, hangUp)(w, r, next)
		})
		_, err := io.ReadAll(mustOpen(t, url("dump")).Pipe)
		wantError(t, err, nil, "unexpected EOF")
	})
	eachScheme(t, "connections are kept", func(t *testing.T, s *server, url func(string) string) {
		const readers = 32
		s.put("dump", remoteData)
		f := mustOpen(t, url("dump")).File
		for range 3 {
			var arrived sync.WaitGroup
			arrived.Add(readers)
			s.set(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
				arrived.Done()
				arrived.Wait()
				next(w, r)
			})
			var group errgroup.Group
			for range readers {
				group.Go(func() error { _, err := f.ReadAt(make([]byte, 9999), headSize); return err })
			}
			must(t, group.Wait())
		}
		if n := s.connections.Load(); n >= 2*readers {
			t.Errorf("%d readers made %d connections", readers, n)
		}
	})
}

func TestRemoteFaultsThatPass(t *testing.T) {
	patience := patience{stall: 150 * time.Millisecond, tries: 5, firstPause: time.Millisecond}
	for name, f := range map[string]fault{
		"hang-up":         hangUp,
		"stall":           stall,
		"drop after head": cutAfter(0, hangUp),
		"drop in body":    cutAfter(1000, hangUp),
		"stall in body":   cutAfter(1000, stall),
		"503":             refuse(http.StatusServiceUnavailable, "SlowDown", ""),
		"429":             refuse(http.StatusTooManyRequests, "", ""),
		"short range": func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
			first, _, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Range"), "bytes="), "-")
			r.Header.Set("Range", "bytes="+first+"-"+first)
			next(w, r)
		},
	} {
		eachScheme(t, name, func(t *testing.T, s *server, url func(string) string) {
			s.put("dump", remoteData)
			s.set(times(1, f))
			place, err := openRemote(url("dump"), patience)
			must(t, err)
			defer place.File.Close()
			s.set(times(2, f))
			wantContent(t, place.File, remoteData)
		})
	}
	eachScheme(t, "every body drops", func(t *testing.T, s *server, url func(string) string) {
		s.put("dump", remoteData)
		s.set(cutAfter(50_000, hangUp))
		wantContent(t, mustOpen(t, url("dump")).File, remoteData)
		wantRequests(t, s, int64(len(remoteData)/50_000+1))
	})
}

func TestRemoteFaultsThatStay(t *testing.T) {
	tries := int64(testPatience.tries)
	for name, tt := range map[string]struct {
		fault    fault
		text     string
		requests int64
	}{
		"500":              {refuse(500, "InternalError", ""), "500 Internal Server Error (InternalError)", tries},
		"401":              {refuse(401, secret, ""), "401 Unauthorized", 1},
		"expired":          {refuse(403, "AccessDenied", "Request has expired"), "has expired", 1},
		"no body":          {cutAfter(0, hangUp), "unexpected EOF", tries},
		"no ranges":        {ignore("Range"), "no longer sends ranges", 1},
		"no Content-Range": {withHeader("Content-Range", ""), "Content-Range", 1},
		"wrong offset":     {withHeader("Content-Range", fmt.Sprintf("bytes 0-99/%d", len(remoteData))), "100 at 0", 1},
		"wrong length":     {withHeader("Content-Length", "99"), "99 bytes for a range of 100", 1},
	} {
		eachScheme(t, name, func(t *testing.T, s *server, url func(string) string) {
			s.put("dump", remoteData)
			f := mustOpen(t, url("dump")).File
			wantRequests(t, s, 1)
			s.set(tt.fault)
			_, err := f.ReadAt(make([]byte, 100), 2*headSize)
			wantError(t, err, nil, tt.text)
			wantRequests(t, s, tt.requests)
			s.fault.Store(nil)
			wantContent(t, f, remoteData)
		})
	}
	eachScheme(t, "silence", func(t *testing.T, s *server, url func(string) string) {
		s.set(stall)
		_, err := openRemote(url("dump"), patience{stall: 20 * time.Millisecond, tries: 2})
		wantError(t, err, nil, "sent nothing for 20ms")
	})
	eachScheme(t, "hang-up", func(t *testing.T, s *server, url func(string) string) {
		s.set(hangUp)
		_, err := openRemote(url("dump"), testPatience)
		wantError(t, err, nil, "/dump: request failed")
	})
}

func TestRemoteObjectChanges(t *testing.T) {
	other, later := randomBytes(2, len(remoteData)), longAgo.Add(time.Hour)
	for name, tt := range map[string]struct{ before, after storedObject }{
		"strong tag": {storedObject{remoteData, `"a"`, longAgo}, storedObject{other, `"b"`, longAgo}},
		"weak tag":   {storedObject{remoteData, `W/"a"`, longAgo}, storedObject{other, `W/"b"`, longAgo}},
		"newer date": {storedObject{remoteData, "", longAgo}, storedObject{other, "", later}},
		"older date": {storedObject{remoteData, "", later}, storedObject{other, "", longAgo}},
		"size":       {storedObject{data: remoteData}, storedObject{data: other[1:]}},
		"shrunk":     {storedObject{data: remoteData}, storedObject{data: other[:9]}},
		"deleted":    {before: storedObject{remoteData, `"a"`, longAgo}},
	} {
		for conditions, f := range map[string]fault{"heeded": ignore(), "ignored": ignore("If-Match", "If-Unmodified-Since")} {
			eachScheme(t, name+"/conditions "+conditions, func(t *testing.T, s *server, url func(string) string) {
				s.set(f)
				s.store("dump", tt.before)
				f := mustOpen(t, url("dump")).File
				wantContent(t, f, remoteData)
				if s.remove("dump"); tt.after.data != nil {
					s.store("dump", tt.after)
				}
				wantReadError(t, f, ErrChanged, "dump")
				s.store("dump", tt.before)
				wantReadError(t, f, ErrChanged, "dump")
			})
		}
	}
}

func TestRemoteVersion(t *testing.T) {
	s := newServer(t)
	version := func(o storedObject, query string) string {
		o.data = []byte("data")
		s.store("dump", o)
		return mustOpen(t, s.webURL("dump")+query).File.Info().Version
	}
	tagged := version(storedObject{etag: `"a"`}, "")
	for name, holds := range map[string]bool{
		"signed anew":    version(storedObject{etag: `"a"`}, "2&X-Amz-Date=3") == tagged,
		"other query":    version(storedObject{etag: `"a"`}, "&id=2") != tagged,
		"other tag":      version(storedObject{etag: `"b"`}, "") != tagged,
		"old date":       version(storedObject{modified: longAgo}, "") != "",
		"unsettled date": version(storedObject{modified: time.Now().Add(time.Minute)}, "") == "",
		"weak tag":       version(storedObject{etag: `W/"a"`}, "") == "",
		"nothing":        version(storedObject{}, "") == "",
	} {
		if !holds {
			t.Errorf("%s: wrong version", name)
		}
	}
}

func TestRemoteCloseCancelsReads(t *testing.T) {
	for _, closed := range []string{"file", "folder"} {
		eachScheme(t, closed, func(t *testing.T, s *server, url func(string) string) {
			s.put("dump", remoteData)
			folder := mustOpen(t, url("")).Folder
			f := mustOpenIn(t, folder, "dump")
			s.set(cutAfter(10, func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
				map[string]io.Closer{"file": f, "folder": folder}[closed].Close()
				stall(w, r, next)
			}))
			start := time.Now()
			wantReadError(t, f, fs.ErrClosed, "dump")
			if waited := time.Since(start); waited >= testPatience.stall {
				t.Errorf("the read went on for %v", waited)
			}
		})
	}
}

func TestRedirects(t *testing.T) {
	front, back := newServer(t), newServer(t)
	redirect := func(to string) {
		front.set(func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		})
	}
	back.put("dump", remoteData)
	back.set(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		if r.Referer() != "" {
			t.Errorf("the next host was told %q", r.Referer())
		}
		next(w, r)
	})
	redirect(back.webURL("dump"))
	wantContent(t, mustOpen(t, front.webURL("latest")).File, remoteData)

	back.set(hangUp)
	for to, text := range map[string]string{
		back.webURL("dump"):   "request failed",
		front.webURL("again"): "more than 10",
		back.webURL("%zz"):    "Location",
		"/%zz?sig=" + secret:  "Location",
	} {
		redirect(to)
		_, err := openRemote(front.webURL("latest"), testPatience)
		wantError(t, err, nil, text)
	}
}

func TestBadURLs(t *testing.T) {
	s := newServer(t)
	s.s3URL(t, "")
	host := s.Listener.Addr().String()
	for location, text := range map[string]string{
		"http://user:" + secret + "/x@" + host + "/dump": "not a valid URL",
		s.webURL("%zz"): "not a valid URL",
		"ftp://user:" + secret + "@" + host + "/dump": "only http, https and s3",
		"s3://key:" + secret + "@bucket/dump":         "s3://BUCKET/KEY",
		"s3://":                                       "s3://BUCKET/KEY",
	} {
		_, err := Open(location)
		wantError(t, err, nil, text)
		_, _, err = OpenParent(location)
		wantError(t, err, nil, text)
	}
	wantRequests(t, s, 0)
}

func TestTLS(t *testing.T) {
	s := newUnstartedServer(t)
	s.EnableHTTP2 = true
	s.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	s.put("dump", remoteData)
	_, err := openRemote(s.webURL("dump"), testPatience)
	wantError(t, err, nil, "certificate")
	if n := s.connections.Load(); n != 1 {
		t.Errorf("an untrusted server was tried %d times", n)
	}
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	t.Setenv("AWS_CA_BUNDLE", writeFile(t, t.TempDir(), "ca.pem", bundle))
	wantContent(t, mustOpen(t, s.s3URL(t, "dump")).File, remoteData)
}

func TestRedirectOutOfTLS(t *testing.T) {
	from, to := httptest.NewRequest(http.MethodGet, "https://a/", nil), httptest.NewRequest(http.MethodGet, "http://a/", nil)
	wantError(t, checkRedirect(to, []*http.Request{from}), nil, "from https to http")
}

func TestBucketInAnotherRegion(t *testing.T) {
	s := newServer(t)
	s.put("dump", remoteData)
	s.set(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/s3/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			refuse(http.StatusMovedPermanently, "PermanentRedirect", "")(w, r, next)
			return
		}
		next(w, r)
	})
	wantContent(t, mustOpen(t, s.s3URL(t, "dump")).File, remoteData)
	wantRequests(t, s, 3)
}

func TestCredentialProcessOutputIsHidden(t *testing.T) {
	_, err := processcreds.NewProvider("echo " + secret).Retrieve(t.Context())
	wantError(t, withoutProcessOutput(err), nil, "credential_process")
}

func FuzzContentRange(f *testing.F) {
	for _, seed := range []string{"bytes 0-9/10", "bytes 5-4/10", "bytes 0-10/10", "bytes 0-9/*", "bytes 0-1/99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if s, ok := parseContentRange(value); ok && (s.offset < 0 || s.length <= 0 || s.length > s.total-s.offset) {
			t.Errorf("%q gives %+v", value, s)
		}
	})
}
