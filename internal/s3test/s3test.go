// Package s3test runs a real S3 server, SeaweedFS, on loopback for tests.
package s3test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// The server's one bucket and one user.
const (
	Bucket    = "dumps"
	AccessKey = "S3TESTACCESSKEY00001"
	SecretKey = "s3test-secret-key-that-must-stay-hidden"
)

const (
	region   = "us-east-1"
	loopback = "127.0.0.1"
	// startTimeout is many times what a start takes on a busy machine.
	startTimeout = 90 * time.Second
	pollInterval = 100 * time.Millisecond
)

const identities = `{"identities": [{"name": "test", "actions": ["Admin"],
	"credentials": [{"accessKey": "` + AccessKey + `", "secretKey": "` + SecretKey + `"}]}]}`

// A Server is a running S3 server.
type Server struct {
	endpoint string
	client   *s3.Client
}

// Start runs the weed program found on PATH until the test ends, and returns
// once it takes objects. A new server holds up writes for some fifteen
// seconds, so tests should share one.
func Start(t testing.TB) *Server {
	t.Helper()
	dir := t.TempDir()
	configPath, logPath := filepath.Join(dir, "s3.json"), filepath.Join(dir, "weed.log")
	must(t, os.WriteFile(configPath, []byte(identities), 0o600))
	log, err := os.Create(logPath)
	must(t, err)
	defer log.Close()

	args := []string{
		"-logtostderr", "server", "-dir=" + dir, "-ip=" + loopback, "-ip.bind=" + loopback,
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024",
		"-volume.max=32", "-volume.minFreeSpace=0",
		"-filer", "-filer.localSocket=filer.sock",
		"-s3", "-s3.localSocket=s3.sock", "-s3.config=" + configPath, "-s3.port.iceberg=0",
	}
	services := []string{"s3", "master", "volume", "filer"}
	ports := freePorts(t, 2*len(services))
	for i, service := range services {
		args = append(args,
			fmt.Sprintf("-%s.port=%d", service, ports[2*i]),
			fmt.Sprintf("-%s.port.grpc=%d", service, ports[2*i+1]))
		// No flag moves this socket, and a killed server leaves it behind.
		t.Cleanup(func() { os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, ports[2*i+1])) })
	}
	cmd := exec.Command("weed", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	must(t, cmd.Start())

	running, stop := context.WithTimeout(context.Background(), startTimeout)
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it always ends by a kill or a failure
		stop()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})

	s := newServer(fmt.Sprintf("http://%s:%d", loopback, ports[0]))
	if err := s.awaitReady(running); err != nil {
		output, _ := os.ReadFile(logPath)
		t.Fatalf("weed did not start: %v\n%s", err, output)
	}
	return s
}

func newServer(endpoint string) *Server {
	return &Server{endpoint, s3.New(s3.Options{
		Region:       region,
		BaseEndpoint: &endpoint,
		UsePathStyle: true,
		Credentials:  credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
		Retryer:      aws.NopRetryer{},
	})}
}

// freePorts holds each port until it has them all, so that they differ.
func freePorts(t testing.TB, count int) []int {
	t.Helper()
	ports := make([]int, count)
	for i := range ports {
		listener, err := net.Listen("tcp", loopback+":0")
		must(t, err)
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}

// awaitReady stores an object, since the S3 port answers before any volume is
// there to hold one.
func (s *Server) awaitReady(ctx context.Context) error {
	for {
		_, _ = s.client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(Bucket)})
		err := s.put(ctx, ".ready", []byte("ready"))
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(pollInterval)
	}
}

// Env returns the environment, as NAME=VALUE, that points an AWS client at
// this server and overrides any configuration of the user's.
func (s *Server) Env() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + AccessKey,
		"AWS_SECRET_ACCESS_KEY=" + SecretKey,
		"AWS_SESSION_TOKEN=",
		"AWS_REGION=" + region,
		"AWS_ENDPOINT_URL=" + s.endpoint,
		"AWS_ENDPOINT_URL_S3=" + s.endpoint,
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Put stores or replaces an object and returns its s3:// URL.
func (s *Server) Put(t testing.TB, key string, data []byte) (s3URL string) {
	t.Helper()
	must(t, s.put(t.Context(), key, data))
	return "s3://" + Bucket + "/" + key
}

func (s *Server) put(ctx context.Context, key string, data []byte) error {
	_, err := s.client.PutObject(ctx, &s3.PutObjectInput{Bucket: aws.String(Bucket), Key: &key, Body: bytes.NewReader(data)})
	return err
}

// Delete removes an object.
func (s *Server) Delete(t testing.TB, key string) {
	t.Helper()
	_, err := s.client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: aws.String(Bucket), Key: &key})
	must(t, err)
}

// Presign returns an http:// URL that reads an object for fifteen minutes.
func (s *Server) Presign(t testing.TB, key string) string {
	t.Helper()
	request, err := s3.NewPresignClient(s.client).PresignGetObject(t.Context(),
		&s3.GetObjectInput{Bucket: aws.String(Bucket), Key: &key})
	must(t, err)
	return request.URL
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
