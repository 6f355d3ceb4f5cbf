package main

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"
)

// remoteLatency is about that of object storage in the same region.
const remoteLatency = 30 * time.Millisecond

// remote serves the dumps on loopback, late, and counts what it sends.
type remote struct {
	*httptest.Server
	sent atomic.Int64
}

func serve(dir string) *remote {
	r := new(remote)
	files := http.FileServer(http.Dir(dir))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		time.Sleep(remoteLatency)
		w.Header().Set("ETag", strconv.Quote(request.URL.Path)) // no dump changes
		files.ServeHTTP(countingWriter{w, &r.sent}, request)
	}))
	return r
}

type countingWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p)
	w.count.Add(int64(n))
	return n, err
}
