//go:build live

package integration

import (
	"net/url"
	"strings"
	"testing"

	"pgarchfs/internal/fixture"
	"pgarchfs/internal/s3test"
)

func TestS3(t *testing.T) {
	server := s3test.Start(t)
	for _, variable := range server.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	for name, content := range treeIn(t, fixture.Path("awkward-18-gzip.dir")) {
		server.Put(t, "nightly/awkward/"+name, []byte(content))
	}
	const folder = "s3://" + s3test.Bucket + "/nightly/awkward"
	custom := server.Put(t, "a b+c.dump", fixture.Read(t, "awkward-18-zstd.dump"))
	for name, location := range map[string]string{
		"custom":         custom,
		"presigned":      server.Presign(t, "a b+c.dump"),
		"plain.gz":       server.Put(t, "awkward.sql.gz", readFile(t, filtered(t, `gzip <"$1"`, fixture.Path("awkward-18.sql")))),
		"folder":         folder,
		"folder/":        folder + "/",
		"folder/toc.dat": folder + "/toc.dat",
	} {
		t.Run(name, func(t *testing.T) {
			mountedTree(t, location).mustHold(t, fixture.Truth(t, fixture.Awkward), "tsv")
			wantSame(t, "cat", run(t, "cat", location, "names.a/b").ok(t), "names a/b\n")
		})
	}

	large := largeDump("none").custom(true)
	t.Run("keys stay hidden when the object is replaced", func(t *testing.T) {
		replace := func() { server.Put(t, "large", []byte("something else")) }
		wantNoSecrets(t, server.Put(t, "large", large), replace, s3test.SecretKey, s3test.AccessKey)
	})
	t.Run("a signature stays hidden when the object is deleted", func(t *testing.T) {
		server.Put(t, "signed", large)
		signed, err := url.Parse(server.Presign(t, "signed"))
		mustSucceed(t, err)
		wantNoSecrets(t, signed.String(), func() { server.Delete(t, "signed") }, signed.Query().Get("X-Amz-Signature"), s3test.AccessKey)
	})
	t.Run("wrong key", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "made-up-key")
		run(t, "ls", custom).fails(t, 1, custom, "SignatureDoesNotMatch")
	})
}
