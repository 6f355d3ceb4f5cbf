package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"pgarchfs/internal/tree"
)

func newExtractCommand(o *options) *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:   "extract DUMP DIR [PATTERN...]",
		Short: "Write the tree, or part of it, to a folder",
		Long: "Write the tree, or part of it, to a folder, on all cores. Only you can read the\n" +
			"files. A file gets its name once it is whole, so a damaged one is left out.\n\n" + patternHelp,
		Example: `  pgarchfs extract shop.dump out
  pgarchfs extract --format csv shop.dump out sales.orders customers`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: o.completeTables(2),
		RunE: o.withDump(func(ctx context.Context, d *dump, args []string) error {
			return extract(ctx, d, args[0], args[1:], force)
		}),
	}
	command.Flags().BoolVar(&force, "force", false, "replace files that exist")
	return command
}

func extract(ctx context.Context, d *dump, dir string, patterns []string, force bool) error {
	files, err := d.Select(patterns)
	if err != nil {
		return err
	}
	if target, err := resolve(dir); err == nil && isWithin(target, dumpPath(d.Archive.Name)) {
		return fmt.Errorf("%s is inside the dump, which is never written to", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// A Root follows no link out of the folder.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	x := extraction{root, force}
	if present, _ := os.ReadDir(dir); len(present) > 0 {
		for _, file := range files {
			if err := x.mayWrite(root, file.Path()); err != nil {
				return fmt.Errorf("%s: %w", filepath.Join(dir, file.Path()), err)
			}
		}
	}

	writing, giveUp := context.WithCancel(ctx)
	defer giveUp()
	errs := d.forEachFile(writing, "extracting", files, func(i int) error {
		switch err := x.write(writing, files[i]); {
		case err == nil, errors.Is(err, context.Canceled):
			return nil
		case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
			giveUp()
			fallthrough
		default:
			return fmt.Errorf("%s: %w", filepath.Join(dir, files[i].Path()), err)
		}
	})
	if len(patterns) == 0 && d.Archive.IsCut() {
		errs = append(errs, d.Archive.Check())
	}
	return complainOfAll(ctx, errs)
}

type extraction struct {
	root  *os.Root
	force bool
}

func (x extraction) mayWrite(dir *os.Root, name string) error {
	switch _, err := dir.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && !x.force:
		return errors.New("it exists; --force would replace it")
	default:
		return err
	}
}

func (x extraction) openFolder(path string) (*os.Root, error) {
	if dir, err := x.root.OpenRoot(path); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	if err := x.root.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	return x.root.OpenRoot(path)
}

func (x extraction) write(ctx context.Context, file *tree.Node) error {
	dir, err := x.openFolder(filepath.Dir(file.Path()))
	if err != nil {
		return err
	}
	defer dir.Close()
	// No name in a tree starts with a dot.
	partial := ".partial-" + rand.Text()
	out, err := dir.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(file.Copy(ctx, out), out.Close()); err == nil {
		err = x.mayWrite(dir, file.Name)
	}
	if err == nil {
		err = dir.Rename(partial, file.Name)
	}
	if err != nil {
		_ = dir.Remove(partial)
	}
	return err
}
