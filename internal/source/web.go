package source

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
)

const (
	// maxRedirects is the limit that net/http has by default.
	maxRedirects = 10
	// maxErrorDocument is several times the size of S3's longest.
	maxErrorDocument = 64 << 10
)

var errRedirect = errors.New("redirect refused")

var webClient = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	tuneTransport(transport)
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
})

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer") // it would hand our query string to another host
	switch {
	case len(earlier) >= maxRedirects:
		return fmt.Errorf("%w: there are more than %d", errRedirect, maxRedirects)
	case earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return fmt.Errorf("%w: it leads from https to %s", errRedirect, next.URL.Scheme)
	}
	return nil
}

// A webAddress is an http or https URL.
type webAddress struct{ url url.URL }

func parseWebAddress(location string) (address, error) {
	u, err := url.Parse(location)
	if err != nil || u.Host == "" {
		// The parser's error quotes the part it stumbled on, often a password.
		return nil, errors.New("not a valid URL; special characters in it must be percent-encoded")
	}
	return &webAddress{*u}, nil
}

func (w *webAddress) get(ctx context.Context, r request) (*answer, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header = r.header()
	resp, err := webClient().Do(req) //nolint:bodyclose // The answer owns the body.
	if err != nil {
		return nil, err
	}
	a := newAnswer(resp)
	a.isPage = strings.HasSuffix(resp.Request.URL.Path, "/") ||
		strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html")
	if resp.StatusCode >= http.StatusBadRequest {
		// A presigned URL fails with S3's error document. Reading any other
		// page to its end keeps the connection for the next request.
		page, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorDocument))
		var reason struct{ Code, Message string }
		if xml.Unmarshal(page, &reason) == nil {
			a.noteReason(reason.Code, reason.Message)
		}
	}
	return a, nil
}

func (w *webAddress) name() string { return Redact(w.url.String()) }

// signingParameter matches the query parameters that sign a URL for S3,
// CloudFront, Google Cloud Storage or Azure. Any other may choose the object.
var signingParameter = regexp.MustCompile(
	`(?i)^(x-amz-.*|x-goog-.*|awsaccesskeyid|googleaccessid|key-pair-id|policy|expires|signature|sig|s[tepv])=`)

func (w *webAddress) identity() string {
	kept := []string{w.name()}
	for parameter := range strings.SplitSeq(w.url.RawQuery, "&") {
		if parameter != "" && !signingParameter.MatchString(parameter) {
			kept = append(kept, parameter)
		}
	}
	return strings.Join(kept, " ")
}

func (w *webAddress) isFolder() bool {
	return w.url.Path == "" || strings.HasSuffix(w.url.EscapedPath(), "/")
}

func (w *webAddress) child(name string) address {
	// PathEscape leaves "+", which S3 reads as a space.
	escaped := strings.ReplaceAll(url.PathEscape(name), "+", "%2B")
	return w.withPath(strings.TrimSuffix(w.url.EscapedPath(), "/") + "/" + escaped)
}

func (w *webAddress) split() (address, string) {
	dir, escaped := path.Split(w.url.EscapedPath())
	return w.withPath(dir), unescape(escaped)
}

// withPath keeps the user and the query, which may grant a whole folder.
func (w *webAddress) withPath(escaped string) address {
	u := w.url
	u.Path, u.RawPath = unescape(escaped), escaped
	return &webAddress{u}
}

// unescape decodes a path that package url encoded, which cannot fail.
func unescape(escaped string) string {
	plain, _ := url.PathUnescape(escaped)
	return plain
}
