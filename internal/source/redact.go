package source

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

const schemePattern = `[A-Za-z][A-Za-z0-9+.-]*://`

var (
	schemePrefix = regexp.MustCompile(`^` + schemePattern)
	urlInText    = regexp.MustCompile(schemePattern + `[^\s"]+`)
	queryInText  = regexp.MustCompile(`\?[^\s"]+`)
)

// IsURL reports whether location is a URL rather than a path. Any scheme
// counts, so that the password in one that Open refuses stays hidden too.
func IsURL(location string) bool {
	return schemePrefix.MatchString(location)
}

// Redact returns location in a form that is safe to show: a URL without its
// user, password, query and fragment, or a path as it is.
func Redact(location string) string {
	scheme := schemePrefix.FindString(location)
	if scheme == "" {
		return location
	}
	rest := location[len(scheme):]
	shown := before(rest, "?#")
	// A password with a bare "/", "?" or "#" runs on past the host's place, so
	// in a malformed URL it may end at any "@".
	authority := rest
	if u, err := url.Parse(location); err == nil && (u.Scheme != "s3" || !strings.Contains(u.Host, ":")) {
		authority = before(shown, "/")
	}
	host := strings.LastIndexByte(authority, '@') + 1
	return scheme + shown[min(host, len(shown)):]
}

// scrub returns the text of a library's error without the secrets of any URL
// in it. The cause is cut off on purpose: it would still hold them, and it may
// match io.EOF or fs.ErrNotExist, which mean something else to our callers.
func scrub(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	text := urlInText.ReplaceAllStringFunc(err.Error(), Redact)
	return errors.New(queryInText.ReplaceAllString(text, ""))
}

// before returns s up to the first of the given characters, or all of it.
func before(s, chars string) string {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return s[:i]
	}
	return s
}
