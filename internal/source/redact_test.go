package source

import (
	"net/url"
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"dumps/a@b?c#d":                         "dumps/a@b?c#d",
		"./http://x?y":                          "./http://x?y",
		"https://host/a@b/x%20y?sig=s#f":        "https://host/a@b/x%20y",
		"HTTPS://user:p@ss@host:8/x":            "HTTPS://host:8/x",
		"https://token@host?mail=a@b":           "https://host",
		"https://user:pa/ss@host/x?sig=s":       "https://host/x",
		"https://user:pa#ss@host/x":             "https://",
		"https://host/%zz?mail=a@b&sig=s":       "https://",
		"https://user:pass@host/%zz\x7f?sig=s":  "https://host/%zz\x7f",
		"s3://key:12/34@bucket/x":               "s3://bucket/x",
		"s3://bucket/100% done":                 "s3://bucket/100% done",
		"postgres://user:pass@host/db?password": "postgres://host/db",
	} {
		if got := Redact(location); got != want {
			t.Errorf("Redact(%q) = %q, want %q", location, got, want)
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("p/a?s#s", "/a@b/%zz", "mail=a@b")
	f.Add("pass", "/dump", "x=1")
	f.Fuzz(func(t *testing.T, password, path, query string) {
		if strings.Contains(password+path+query, secret) {
			return
		}
		location := "https://user:" + secret + password + "@host/" + path + "?" + query + secret
		// A bare "@" may make it a valid URL of another host, with another password.
		if u, err := url.Parse(location); err != nil || u.Host == "host" {
			wantHidden(t, Redact(location))
		}
	})
}
