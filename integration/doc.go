// Package integration tests the built program from outside: real mounts, real
// pg_dump output, real tools.
//
// Plain go test needs only FUSE and the tools of a base system. The tests
// under the tag "live" need what .ci/run installs.
package integration
