package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe spares the writer and reader of a pipe most of their waits for
// each other. It does nothing to any other file.
func widenPipe(f *os.File) { _, _ = unix.FcntlInt(f.Fd(), unix.F_SETPIPE_SZ, 1<<20) }
