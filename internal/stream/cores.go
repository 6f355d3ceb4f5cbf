package stream

import "runtime"

// Cores is how many streams are worth running at once. It stays as it is when
// a mount changes GOMAXPROCS.
var Cores = runtime.GOMAXPROCS(0)
