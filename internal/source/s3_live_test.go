//go:build live

package source

import (
	"io/fs"
	"strings"
	"testing"
	"time"

	"pgarchfs/internal/s3test"
)

func TestRealS3(t *testing.T) {
	s := s3test.Start(t)
	for _, setting := range s.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	other := randomBytes(2, len(remoteData))

	for scheme, url := range map[string]func(key string) string{
		"s3":        func(key string) string { return "s3://" + s3test.Bucket + "/" + key },
		"presigned": func(key string) string { return s.Presign(t, key) },
	} {
		t.Run(scheme, func(t *testing.T) {
			key := scheme + "/a b+c%20ü.dump"
			s.Put(t, key, remoteData)
			f := mustOpen(t, url(key)).File
			wantRandomReads(t, f, remoteData)
			if again := mustOpen(t, url(key)).File.Info(); again != f.Info() || again.Version == "" {
				t.Errorf("opened as %+v, then as %+v", f.Info(), again)
			}

			s.Put(t, key, other)
			wantReadError(t, f, ErrChanged, "")
			f = mustOpen(t, url(key)).File
			wantContent(t, f, other)
			s.Delete(t, key)
			wantReadError(t, f, ErrChanged, "")
			_, err := Open(url(key))
			wantError(t, err, fs.ErrNotExist, "404")

			for _, data := range [][]byte{nil, []byte("x")} {
				s.Put(t, key, data)
				wantContent(t, mustOpen(t, url(key)).File, data)
			}
		})
	}

	t.Run("folder", func(t *testing.T) {
		url := strings.TrimSuffix(s.Put(t, "folder/toc.dat.gz", []byte("toc")), "/toc.dat.gz")
		s.Put(t, "folder/1.dat", remoteData)
		folder := mustOpen(t, url).Folder
		wantContent(t, mustOpenIn(t, folder, "toc.dat.gz"), []byte("toc"))
		wantContent(t, mustOpenIn(t, folder, "1.dat"), remoteData)
		_, err := folder.Open("2.dat")
		wantError(t, err, fs.ErrNotExist, "2.dat")

		time.Sleep(time.Second) // dates count whole seconds
		s.Put(t, "folder/1.dat", other)
		_, err = folder.Open("1.dat")
		wantError(t, err, ErrChanged, "1.dat")
	})

	t.Run("wrong keys", func(t *testing.T) {
		url := s.Put(t, "dump", remoteData)
		_, err := Open(s.Presign(t, "dump") + "&extra=" + secret)
		wantError(t, err, nil, "SignatureDoesNotMatch")
		t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
		_, err = Open(url)
		wantError(t, err, nil, "SignatureDoesNotMatch")
		t.Setenv("AWS_ACCESS_KEY_ID", secret)
		_, err = Open(url)
		wantError(t, err, nil, "InvalidAccessKeyId")
	})
}
