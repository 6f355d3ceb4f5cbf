// Package fusefs serves a dump's tree as a read-only FUSE file system.
// It knows nothing of formats or codecs.
//
// # Sizes
//
// A dump stores no sizes, so stat of a data file has to wait for a pass over
// it. Nothing else should: head must not wait for the end of a table.
//
// Until the size is known, a lookup gives the kernel a provisional size, larger
// than any file, that is expired from the start. The kernel then asks again
// before it shows a size to anyone (stat, lseek), and that request waits; but
// it reads through the page cache without asking. The provisional size errs on
// the large side because the kernel would take a small one for the end of the
// file. Before a read is told of the real end, the kernel is made to fetch the
// real size.
//
// While stat waits on a file that is open, as in grep and cp, the pass hands
// its blocks to the page cache, so that nothing is decoded twice. A file of known
// size is handed over likewise, ahead of its reader; see feed.
//
// The package speaks go-fuse's raw protocol because it needs each reply to the
// kernel to be exactly so, and because the tree is an inode table already.
package fusefs
