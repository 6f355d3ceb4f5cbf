package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// An address says where a remote object is and how to ask for it. It is all
// that differs between web servers and S3.
type address interface {
	// get sends one request. Any status is an answer, not an error. Errors
	// may hold secrets.
	get(ctx context.Context, r request) (*answer, error)
	// name is safe to show.
	name() string
	// identity is the same for the same object, however access to it was
	// signed. It is not safe to show.
	identity() string
	// isFolder reports whether the address can only be that of a folder.
	isFolder() bool
	child(name string) address
	split() (parent address, name string)
}

func parseAddress(location string) (address, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	switch strings.ToLower(scheme) {
	case "http", "https":
		return parseWebAddress(location)
	case "s3":
		return parseS3Address(rest)
	default:
		return nil, errors.New("only http, https and s3 URLs can be read")
	}
}

func openRemote(location string, patience patience) (Place, error) {
	addr, err := parseAddress(location)
	if err != nil {
		return Place{}, fmt.Errorf("%s: %w", Redact(location), err)
	}
	if addr.isFolder() {
		return Place{Folder: newRemoteFolder(addr, patience), Name: addr.name()}, nil
	}
	object, err := openObject(context.Background(), addr, patience)
	if isAbsent(err) || err == nil && object.mayBeFolder() {
		folder := newRemoteFolder(addr, patience)
		if folder.findTOC() {
			if err == nil {
				object.close()
			}
			return Place{Folder: folder, Name: addr.name()}, nil
		}
		folder.Close()
	}
	switch {
	case err != nil:
		return Place{}, fmt.Errorf("%s: %w", addr.name(), err)
	case object.whole != nil:
		return Place{Pipe: object.whole, Name: addr.name()}, nil
	default:
		return Place{File: object.file, Name: addr.name()}, nil
	}
}

func openRemoteParent(location string, patience patience) (Folder, string, error) {
	addr, err := parseAddress(location)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", Redact(location), err)
	}
	parent, name := addr.split()
	return newRemoteFolder(parent, patience), name, nil
}

// isAbsent reports whether err may be how a server says that there is no such
// object.
func isAbsent(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.mayHideAbsence() || errors.Is(err, fs.ErrNotExist)
}
