package source

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// idleConnections is twice the number of reads that run at once, so that none
// has to wait for a new connection.
const idleConnections = 64

// patience bounds the wait for a server.
type patience struct {
	stall      time.Duration // with no byte for this long, a try has failed
	tries      uint          // in a row that bring no byte
	firstPause time.Duration // between tries; it doubles each time
}

// usualPatience outlasts a fault of some six seconds, and gives up on a silent
// server after two minutes.
var usualPatience = patience{stall: 20 * time.Second, tries: 6, firstPause: 200 * time.Millisecond}

// tuneTransport fits a transport to many ranged reads at once.
func tuneTransport(t *http.Transport) {
	t.MaxIdleConnsPerHost = idleConnections
	t.DisableCompression = true // ranges count the stored bytes
	// HTTP/2 would put all reads on one connection, with one congestion
	// window, and would retry a stalled read on that same connection.
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	if t.TLSClientConfig != nil {
		t.TLSClientConfig.NextProtos = nil
	}
}

// A request asks for a range of an object, if it is still a given version.
type request struct {
	offset, length int64
	validators
}

func (r request) header() http.Header {
	h := http.Header{
		"Range":           {fmt.Sprintf("bytes=%d-%d", r.offset, r.offset+r.length-1)},
		"Accept-Encoding": {"identity"},
	}
	switch {
	case r.hasStrongETag():
		h.Set("If-Match", r.etag)
	case !r.modified.IsZero():
		h.Set("If-Unmodified-Since", r.modified.UTC().Format(http.TimeFormat))
	}
	return h
}

// retry calls try until it succeeds, fails with a backoff.Permanent error, or
// has failed too often.
func retry[T any](ctx context.Context, p patience, try func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = p.firstPause, 2
	return backoff.Retry(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxTries(p.tries))
}

// exchange makes one try at a request. It returns an answer with status 200,
// 206 or 416, whose body the caller must close, or an error that is safe to
// show and is marked permanent unless another try may help.
func exchange(ctx context.Context, addr address, r request, p patience) (*answer, error) {
	w := newWatchdog(ctx, p.stall)
	sent := time.Now()
	a, err := addr.get(w.ctx, r)
	w.timer.Stop()
	if err != nil {
		defer w.cancel(nil)
		if isLasting(err) {
			return nil, backoff.Permanent(w.explain(err))
		}
		return nil, w.explain(err)
	}
	a.sent, a.body = sent, &watchedBody{a.body, w}
	switch a.status {
	case http.StatusOK, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return a, nil
	}
	a.body.Close()
	if a.status >= http.StatusInternalServerError || a.status == http.StatusTooManyRequests {
		return nil, &a.refusal
	}
	return nil, backoff.Permanent(&a.refusal)
}

// isLasting reports whether a request failed in a way that waiting won't mend.
func isLasting(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, failed := errors.AsType[*net.DNSError](err)
	return untrusted || failed && lookup.IsNotFound || errors.Is(err, errRedirect)
}

// A watchdog cancels a request if its timer runs out.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	stall  time.Duration
}

func newWatchdog(ctx context.Context, stall time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(stall, func() { cancel(fmt.Errorf("the server sent nothing for %v", stall)) })
	return &watchdog{ctx, cancel, timer, stall}
}

// explain returns why the request was cancelled, or else err made safe.
func (w *watchdog) explain(err error) error {
	if cause := context.Cause(w.ctx); cause != nil {
		return cause
	}
	return fmt.Errorf("request failed: %w", scrub(err))
}

// A watchedBody runs the watchdog only during Read, so a slow consumer is not
// taken for a stalled server.
type watchedBody struct {
	body io.ReadCloser
	*watchdog
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.stall)
	n, err := b.body.Read(p)
	b.timer.Stop()
	if err != nil && err != io.EOF {
		err = b.explain(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	b.cancel(nil)
	return b.body.Close()
}
