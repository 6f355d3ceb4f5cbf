package blockcache

import (
	"bytes"
	"container/list"
)

// A block is BlockSize bytes of a file, or its last bytes. It enters the
// file's map when it is first wanted, so that later readers share the load.
type block struct {
	file  *File
	index int64
	ready chan struct{} // closed once data or err is set
	data  []byte
	err   error

	pins   int           // readers that use data, which keeps it from reuse
	served int           // bytes that readers took for good
	list   *list.List    // nil unless the block is in the cache
	place  *list.Element // in list
}

func (b *block) pending() bool { return b.data == nil && b.err == nil }

const (
	// blockOverhead is about what a block costs beside its bytes.
	blockOverhead = 256
	// spentReserve is how many spent blocks stay, for a reader that looks
	// back. Beyond it their buffers are reused even below the budget, because
	// touching fresh memory costs more than some codecs do.
	spentReserve = 8
	// spareBuffers covers the decoders that start and end all the time.
	spareBuffers = 8
)

// A pool keeps the loaded blocks within the budget and recycles their buffers.
// It never waits: a block that is evicted while pinned is its reader's until
// it is unpinned.
type pool struct {
	budget, used int64
	// decoding is about what the resumed decoders hold. It comes out of the
	// budget, up to half of that.
	decoding int64
	recent   list.List // of *block, the least recently used in front
	spent    list.List // of *block whose bytes were all taken for good
	spare    [][]byte
}

// buffer returns an empty buffer of BlockSize.
func (p *pool) buffer() []byte {
	for len(p.spare) == 0 && p.spent.Len() > spentReserve {
		p.evict(p.spent.Front().Value.(*block))
	}
	if len(p.spare) == 0 {
		return make([]byte, 0, BlockSize)
	}
	buf := p.spare[len(p.spare)-1]
	p.spare = p.spare[:len(p.spare)-1]
	return buf
}

func (p *pool) recycle(buf []byte) {
	if cap(buf) == BlockSize && len(p.spare) < spareBuffers {
		p.spare = append(p.spare, buf[:0])
	}
}

// fill gives a pending block its bytes and takes over their buffer.
func (p *pool) fill(b *block, data []byte) {
	b.data = data
	if len(data) < BlockSize/4 {
		// Dumps have thousands of tiny tables.
		b.data = bytes.Clone(data)
		p.recycle(data)
	}
	close(b.ready)
	p.used += int64(cap(b.data)) + blockOverhead
	b.moveTo(&p.recent)
	for p.used > max(p.budget/2, p.budget-p.decoding) {
		victim := p.spent.Front()
		if victim == nil {
			victim = p.recent.Front()
		}
		p.evict(victim.Value.(*block))
	}
}

func (p *pool) evict(b *block) {
	b.list.Remove(b.place)
	b.list = nil
	p.used -= int64(cap(b.data)) + blockOverhead
	b.file.forget(b)
	if b.pins == 0 {
		p.recycle(b.data)
	}
}

// unpin ends a reader's use of a block, of which it took served bytes for good.
func (p *pool) unpin(b *block, served int) {
	b.pins--
	b.served += served
	switch {
	case b.list == nil && b.pins == 0:
		p.recycle(b.data)
	case b.list == nil:
	case b.served >= len(b.data):
		b.served = 0
		b.moveTo(&p.spent)
	default:
		b.moveTo(&p.recent)
	}
}

func (b *block) moveTo(l *list.List) {
	if b.list == l {
		l.MoveToBack(b.place)
		return
	}
	if b.list != nil {
		b.list.Remove(b.place)
	}
	b.list, b.place = l, l.PushBack(b)
}

// fail ends the wait for a pending block. The next reader asks anew.
func (b *block) fail(err error) {
	b.err = err
	close(b.ready)
	b.file.forget(b)
}
