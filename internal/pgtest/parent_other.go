//go:build !linux

package pgtest

import "syscall"

// endWithParent does nothing: only Linux signals a child when its parent dies.
func endWithParent(*syscall.SysProcAttr) {}
