package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

// secret stands for a password or a signature, which must never be shown.
const secret = "hunter2"

func randomBytes(seed byte, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mustOpen opens location, with little patience, until the test ends.
func mustOpen(t *testing.T, location string) Place {
	t.Helper()
	open := Open
	if IsURL(location) {
		open = func(location string) (Place, error) { return openRemote(location, testPatience) }
	}
	place, err := open(location)
	must(t, err)
	set := 0
	for _, c := range []io.Closer{place.File, place.Folder, place.Pipe} {
		if c != nil {
			set++
			t.Cleanup(func() { c.Close() })
		}
	}
	if set != 1 {
		t.Fatalf("got %+v, want one of File, Folder and Pipe", place)
	}
	wantHidden(t, place.Name)
	return place
}

func mustOpenIn(t *testing.T, folder Folder, name string) File {
	t.Helper()
	f, err := folder.Open(name)
	must(t, err)
	return f
}

func readAll(f File) ([]byte, error) {
	data := make([]byte, f.Info().Size)
	_, err := f.ReadAt(data, 0)
	return data, err
}

func wantContent(t *testing.T, f File, want []byte) {
	t.Helper()
	got, err := readAll(f)
	must(t, err)
	if !bytes.Equal(got, want) {
		t.Fatalf("%s: the %d bytes read differ from the %d stored", f.Info().Name, len(got), len(want))
	}
	wantHidden(t, fmt.Sprint(f.Info()))
}

func wantPipe(t *testing.T, place Place, want []byte) {
	t.Helper()
	got, err := io.ReadAll(place.Pipe)
	must(t, err)
	if !bytes.Equal(got, want) {
		t.Fatalf("the %d bytes read differ from the %d sent", len(got), len(want))
	}
}

// wantRandomReads compares parallel reads, some past the end, with bytes.Reader.
func wantRandomReads(t *testing.T, f File, data []byte) {
	t.Helper()
	var group errgroup.Group
	for seed := range uint64(8) {
		group.Go(func() error {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 10 {
				off, n := random.Int64N(int64(len(data))+100), 1+random.IntN(len(data)/2)
				got, want := make([]byte, n), make([]byte, n)
				gotN, gotErr := f.ReadAt(got, off)
				wantN, wantErr := bytes.NewReader(data).ReadAt(want, off)
				if !errors.Is(gotErr, wantErr) || !bytes.Equal(got[:gotN], want[:wantN]) {
					return fmt.Errorf("%d at %d: got %s, want %s", n, off, fmt.Sprint(gotN, gotErr), fmt.Sprint(wantN, wantErr))
				}
			}
			return nil
		})
	}
	must(t, group.Wait())
}

// wantError checks that err matches target, if not nil, and no other error
// that callers act on, that it says text, and that it gives no secret away.
func wantError(t *testing.T, err, target error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want %v with %q", err, target, text)
	}
	for _, known := range []error{ErrChanged, fs.ErrNotExist, fs.ErrClosed, io.EOF, io.ErrUnexpectedEOF} {
		if errors.Is(err, known) != errors.Is(target, known) {
			t.Fatalf("got error %v, want %v; they differ in matching %q", err, target, known)
		}
	}
	for ; err != nil; err = errors.Unwrap(err) {
		wantHidden(t, err.Error())
	}
}

func wantReadError(t *testing.T, f File, target error, text string) {
	t.Helper()
	_, err := readAll(f)
	wantError(t, err, target, text)
}

func wantHidden(t *testing.T, shown string) {
	t.Helper()
	if strings.Contains(shown, secret) {
		t.Fatalf("a secret shows in %q", shown)
	}
}
