package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const defaultRegion = "us-east-1"

// An s3Address is a key in a bucket. As in the AWS command line, the key is
// taken as it is written, with no percent-decoding.
type s3Address struct {
	bucket *bucket
	key    string
}

func parseS3Address(bucketAndKey string) (address, error) {
	name, key, _ := strings.Cut(bucketAndKey, "/")
	if name == "" || strings.ContainsAny(name, ":@?#") {
		return nil, errors.New("not of the form s3://BUCKET/KEY; credentials and endpoint come from the AWS configuration")
	}
	b, err := openBucket(name)
	if err != nil {
		return nil, err
	}
	return &s3Address{b, key}, nil
}

func (s *s3Address) get(ctx context.Context, r request) (*answer, error) {
	region := *s.bucket.region.Load()
	a, err := s.bucket.get(ctx, region, s.key, r)
	if err != nil || a.status < http.StatusMultipleChoices {
		return a, err
	}
	// S3 turns away a request for the wrong region, and names the right one.
	if home := a.header.Get("X-Amz-Bucket-Region"); home != "" && home != region {
		s.bucket.region.Store(&home)
		return s.bucket.get(ctx, home, s.key, r)
	}
	return a, nil
}

func (s *s3Address) location() string { return "s3://" + s.bucket.name + "/" + s.key }
func (s *s3Address) name() string     { return Redact(s.location()) }
func (s *s3Address) isFolder() bool   { return s.key == "" || strings.HasSuffix(s.key, "/") }

func (s *s3Address) identity() string {
	return Redact(aws.ToString(s.bucket.client.Options().BaseEndpoint)) + " " + s.location()
}

func (s *s3Address) child(name string) address {
	if !s.isFolder() {
		name = "/" + name
	}
	return &s3Address{s.bucket, s.key + name}
}

func (s *s3Address) split() (address, string) {
	dir, name := path.Split(s.key)
	return &s3Address{s.bucket, dir}, name
}

// A bucket is the client that all addresses in one bucket share.
type bucket struct {
	name   string
	client *s3.Client
	region atomic.Pointer[string]
}

func openBucket(name string) (*bucket, error) {
	ctx := context.Background()
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(tuneTransport)),
		config.WithDefaultRegion(defaultRegion),
		config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("loading the AWS configuration: %w", scrub(err))
	}
	// Asking now keeps a login prompt out of a request's time limit.
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, fmt.Errorf("no AWS credentials (set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY): %w",
			scrub(withoutProcessOutput(err)))
	}
	b := &bucket{name: name, client: s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil
		o.Retryer = aws.NopRetryer{} // our own retries also resume a body
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})}
	b.region.Store(&cfg.Region)
	return b, nil
}

func (b *bucket) get(ctx context.Context, region, key string, r request) (*answer, error) {
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &key}, func(o *s3.Options) {
		o.Region = region
		for name, values := range r.header() {
			o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue(name, values[0]))
		}
	})
	if err == nil {
		a := newAnswer(awsmiddleware.GetRawResponse(out.ResultMetadata).(*smithyhttp.Response).Response)
		a.body = out.Body
		return a, nil
	}
	// A refusal from the service that renews our credentials is not one from S3.
	refused, ok := errors.AsType[*awshttp.ResponseError](err)
	_, fromS3 := errors.AsType[s3.ResponseError](err)
	if !ok || !fromS3 || refused.HTTPStatusCode() < http.StatusMultipleChoices {
		return nil, withoutProcessOutput(err)
	}
	a := newAnswer(refused.Response.Response)
	a.body = http.NoBody // the SDK has read it
	if reason, ok := errors.AsType[smithy.APIError](err); ok {
		a.noteReason(reason.ErrorCode(), reason.ErrorMessage())
	}
	return a, nil
}

// withoutProcessOutput hides the error of a credential_process, in which the
// SDK quotes the keys that it printed.
func withoutProcessOutput(err error) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return errors.New("the profile's credential_process failed or printed no valid credentials")
	}
	return err
}
