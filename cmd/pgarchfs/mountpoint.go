package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"pgarchfs/fusefs"
	"pgarchfs/internal/source"
)

// defaultMountpoint names a folder here after the dump: shop for shop.sql.gz,
// and shop.mnt where that would be the dump itself.
func defaultMountpoint(location string) string {
	path := source.Redact(location)
	if !source.IsURL(location) {
		path, _ = filepath.Abs(path)
	}
	if isTOC(path) {
		path = filepath.Dir(path)
	}
	base := filepath.Base(path)
	name, _, _ := strings.Cut(base, ".")
	if name == "" || name == "-" || name == "/" {
		return "dump.mnt"
	}
	if info, err := os.Lstat(name); name == base || err == nil && !info.IsDir() {
		return name + ".mnt"
	}
	return name
}

func isTOC(path string) bool { return strings.HasPrefix(filepath.Base(path), "toc.dat") }

// resolve makes a path absolute and free of links. Its end need not exist, and
// may be a stale mount, which cannot be asked what it is.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil || path == filepath.Dir(path) {
		return resolved, err
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// checkMountpoint resolves a mountpoint, clears a stale mount from it, and
// makes sure that mounting there hides nothing.
func checkMountpoint(path, location string) (string, error) {
	mountpoint, err := resolve(path)
	if err != nil {
		return "", err
	}
	if dump := dumpPath(location); isWithin(mountpoint, dump) || isWithin(dump, mountpoint) {
		return "", fmt.Errorf("the mountpoint %s overlaps the dump; choose one outside it", path)
	}
	if fusefs.CheckMounted(mountpoint) == nil {
		if _, err := fusefs.ReadStatus(mountpoint); !fusefs.IsStale(err) {
			return "", fmt.Errorf("a dump is mounted at %s already", path)
		}
		if err := fusefs.Unmount(mountpoint); err != nil {
			return "", err
		}
	}
	dir, err := os.OpenFile(mountpoint, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return mountpoint, nil
	} else if err != nil {
		return "", fmt.Errorf("the mountpoint cannot be used: %w", err)
	}
	defer dir.Close()
	if _, err := dir.ReadDir(1); err != io.EOF {
		return "", fmt.Errorf("the mountpoint %s is not empty", path)
	}
	return mountpoint, nil
}

// dumpPath returns the resolved file or folder of a local dump, or "".
func dumpPath(location string) string {
	if location == "-" || source.IsURL(location) {
		return ""
	}
	if isTOC(location) {
		location = filepath.Dir(location)
	}
	path, _ := resolve(location)
	return path
}

func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// makeFolder creates a folder and its missing parents. remove takes away the
// ones that it created.
func makeFolder(path string) (remove func(), err error) {
	var created []string
	for dir := path; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		created = append(created, dir)
	}
	return func() {
		for _, dir := range created {
			_ = os.Remove(dir) // one that is not empty stays
		}
	}, os.MkdirAll(path, 0o755)
}
