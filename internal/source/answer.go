package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// An answer is a server's response to a request.
type answer struct {
	refusal // the status, and the reason if it is a bad one
	header  http.Header
	body    io.ReadCloser
	length  int64     // of the body, or -1
	sent    time.Time // when the request left, by our clock
	// isPage is true for what a web server shows of a folder.
	isPage bool
}

func newAnswer(r *http.Response) *answer {
	return &answer{refusal: refusal{status: r.StatusCode}, header: r.Header, body: r.Body, length: r.ContentLength}
}

// serverTime returns the time of the answer by the server's clock, cut to a
// whole second. An answer from a cache has its first Date, and an Age.
func (a *answer) serverTime() time.Time {
	date, err := http.ParseTime(a.header.Get("Date"))
	if err != nil {
		return a.sent.Truncate(time.Second)
	}
	age, _ := strconv.ParseUint(a.header.Get("Age"), 10, 31)
	return date.Add(time.Duration(age) * time.Second)
}

// showsEmpty reports whether a, which answers a request for the first bytes of
// an object, says that there are none. S3 gives its 416 no Content-Range.
func (a *answer) showsEmpty() bool {
	if a.status == http.StatusRequestedRangeNotSatisfiable {
		sizes := a.header.Get("Content-Range")
		return sizes == "" || strings.HasSuffix(sizes, "/0")
	}
	return a.status == http.StatusOK && a.length == 0
}

// A span is the part of an object that an answer holds.
type span struct{ offset, length, total int64 }

// span returns what an answer with status 206 holds, which must be the range
// that r asked for or a start of it.
func (a *answer) span(r request) (span, error) {
	s, ok := parseContentRange(a.header.Get("Content-Range"))
	switch {
	case !ok:
		return span{}, errors.New("the server sent a range without a valid Content-Range and total size")
	case s.offset != r.offset || s.length > r.length:
		return span{}, fmt.Errorf("asked for %d bytes at offset %d, the server sent %d at %d",
			r.length, r.offset, s.length, s.offset)
	case a.length >= 0 && a.length != s.length:
		return span{}, fmt.Errorf("the server sent %d bytes for a range of %d", a.length, s.length)
	}
	return s, nil
}

// contentRange is the range-resp of RFC 9110, section 14.4, with a known
// total. Eighteen digits always fit an int64.
var contentRange = regexp.MustCompile(`^(?i:bytes) (\d{1,18})-(\d{1,18})/(\d{1,18})$`)

func parseContentRange(value string) (span, bool) {
	match := contentRange.FindStringSubmatch(value)
	if match == nil {
		return span{}, false
	}
	first, _ := strconv.ParseInt(match[1], 10, 64)
	last, _ := strconv.ParseInt(match[2], 10, 64)
	total, _ := strconv.ParseInt(match[3], 10, 64)
	return span{first, last - first + 1, total}, first <= last && last < total
}

// validators tell one version of an object from another (RFC 9110, section
// 8.8). Either may be missing.
type validators struct {
	etag     string
	modified time.Time
}

func (a *answer) validators() validators {
	modified, _ := http.ParseTime(a.header.Get("Last-Modified"))
	return validators{a.header.Get("ETag"), modified}
}

// hasStrongETag is false for a weak tag, and for one without its quotes, which
// a server would not match in If-Match.
func (v validators) hasStrongETag() bool { return strings.HasPrefix(v.etag, `"`) }

// match reports whether later describes the same version. An equal strong tag
// settles it, since the same bytes may be uploaded again.
func (v validators) match(later validators) bool {
	if v.hasStrongETag() {
		return v.etag == later.etag
	}
	// A server may give a tag as weak only while the file is new.
	sameTag := strings.TrimPrefix(v.etag, "W/") == strings.TrimPrefix(later.etag, "W/")
	return sameTag && v.modified.Equal(later.modified)
}

// A refusal is an HTTP status as an error. It holds no free text from the
// server, which often repeats the request with its signature.
type refusal struct {
	status  int
	code    string // S3's name for the error
	expired bool
}

var errorCode = regexp.MustCompile(`^([A-Z][a-z]+){1,8}$`)

// noteReason keeps what is safe of an S3 error document.
func (r *refusal) noteReason(code, message string) {
	if errorCode.MatchString(code) && code != strings.ReplaceAll(http.StatusText(r.status), " ", "") {
		r.code = code
	}
	r.expired = strings.Contains(message, "expired")
}

func (r *refusal) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", r.status, http.StatusText(r.status)))
	if r.code != "" {
		text += " (" + r.code + ")"
	}
	if r.expired {
		text += ": the signature or token has expired"
	}
	return text
}

func (r *refusal) Is(target error) bool {
	return target == fs.ErrNotExist && (r.status == http.StatusNotFound || r.status == http.StatusGone)
}

// mayHideAbsence reports whether this is the answer that S3 gives in place of
// 404 to those who may not list the bucket.
func (r *refusal) mayHideAbsence() bool {
	return r.status == http.StatusForbidden && !r.expired && (r.code == "" || r.code == "AccessDenied")
}
