package pgtest

import "syscall"

// endWithParent keeps a test that panics or times out from leaving its server
// running.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGQUIT }
