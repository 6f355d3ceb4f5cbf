package source

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	testPatience = patience{stall: 10 * time.Second, tries: 3, firstPause: time.Millisecond}
	longAgo      = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
)

// A server serves objects on loopback, through a fault if one is set. It
// stands for S3 too, since a path-style request is a plain GET.
type server struct {
	*httptest.Server
	objects               sync.Map // of storedObject, by path
	fault                 atomic.Pointer[fault]
	requests, connections atomic.Int64
}

type storedObject struct {
	data     []byte
	etag     string
	modified time.Time
}

// A fault answers in the server's place, and may call on it as next.
type fault func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc)

func newUnstartedServer(t *testing.T) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if f := s.fault.Load(); f != nil {
			(*f)(w, r, s.serve)
		} else {
			s.serve(w, r)
		}
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	t.Cleanup(s.Close)
	return s
}

func newServer(t *testing.T) *server {
	s := newUnstartedServer(t)
	s.Start()
	return s
}

func (s *server) serve(w http.ResponseWriter, r *http.Request) {
	stored, ok := s.objects.Load(r.URL.Path)
	if !ok || !strings.Contains(r.URL.RawQuery+r.Header.Get("Authorization"), secret) {
		http.NotFound(w, r)
		return
	}
	o := stored.(storedObject)
	if o.etag != "" {
		w.Header().Set("ETag", o.etag)
	}
	http.ServeContent(w, r, "", o.modified, bytes.NewReader(o.data))
}

func (s *server) put(key string, data []byte) {
	s.store(key, storedObject{data, fmt.Sprintf(`"%x"`, sha256.Sum256(data)), longAgo})
}

func (s *server) store(key string, o storedObject) { s.objects.Store("/bucket/"+key, o) }
func (s *server) remove(key string)                { s.objects.Delete("/bucket/" + key) }
func (s *server) set(f fault)                      { s.fault.Store(&f) }

func (s *server) webURL(key string) string {
	return strings.Replace(s.URL, "://", "://user:"+secret+"@", 1) + "/bucket/" + key + "?X-Amz-Signature=" + secret
}

func (s *server) s3URL(t *testing.T, key string) string {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": secret, "AWS_SECRET_ACCESS_KEY": secret, "AWS_SESSION_TOKEN": secret,
		"AWS_ENDPOINT_URL": s.URL, "AWS_ENDPOINT_URL_S3": s.URL, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": "", "AWS_DEFAULT_REGION": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	return "s3://bucket/" + key
}

// eachScheme runs test on a new server, reached as a web server and as S3.
func eachScheme(t *testing.T, name string, test func(t *testing.T, s *server, url func(key string) string)) {
	t.Run(name+"/http", func(t *testing.T) {
		s := newServer(t)
		test(t, s, s.webURL)
	})
	t.Run(name+"/s3", func(t *testing.T) {
		s := newServer(t)
		test(t, s, func(key string) string { return s.s3URL(t, key) })
	})
}

// times applies f to the next n requests only.
func times(n int64, f fault) fault {
	var seen atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		if seen.Add(1) <= n {
			f(w, r, next)
		} else {
			next(w, r)
		}
	}
}

// refuse answers as S3 does, with an error document that repeats the request.
func refuse(status int, code, message string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s %s</Message></Error>", code, message, secret)
	}
}

func hangUp(http.ResponseWriter, *http.Request, http.HandlerFunc)      { panic(http.ErrAbortHandler) }
func stall(_ http.ResponseWriter, r *http.Request, _ http.HandlerFunc) { <-r.Context().Done() }

// edit lets change alter the proper answer before it is sent.
func edit(change func(*httptest.ResponseRecorder)) fault {
	return func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		recorded := httptest.NewRecorder()
		next(recorded, r)
		change(recorded)
		maps.Copy(w.Header(), recorded.Header())
		w.WriteHeader(recorded.Code)
		_, _ = w.Write(recorded.Body.Bytes())
		w.(http.Flusher).Flush()
	}
}

func withHeader(name, value string) fault {
	return edit(func(a *httptest.ResponseRecorder) { a.Header().Set(name, value) })
}

// cutAfter sends n bytes of a longer body and then goes on as then does.
func cutAfter(n int, then fault) fault {
	return func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		cut := false
		edit(func(a *httptest.ResponseRecorder) {
			if cut = a.Body.Len() > n; cut {
				a.Body.Truncate(n)
			}
		})(w, r, next)
		if cut {
			then(w, r, next)
		}
	}
}

func ignore(headers ...string) fault {
	return func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		for _, name := range headers {
			r.Header.Del(name)
		}
		next(w, r)
	}
}
