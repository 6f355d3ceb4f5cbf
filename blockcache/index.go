package blockcache

import (
	"encoding/binary"

	"pgarchfs/internal/index"
)

// An Index stores what passes find out about the files that share a secret.
// All of it is encrypted with keys derived from that secret. An index that is
// missing, damaged or not writable only costs time. A nil Index stores nothing.
type Index struct {
	cache   *Cache
	key     index.Key
	catalog *index.Catalog
}

// Index returns the index for a secret, which should be made of bytes that
// only a holder of the data has. It calls secret only if the cache has an
// IndexDir, and otherwise returns nil.
func (c *Cache) Index(secret func() ([]byte, error)) (*Index, error) {
	if !c.stored {
		return nil, nil
	}
	material, err := secret()
	if err != nil {
		return nil, err
	}
	key := index.Key{}.Derive(material)
	x := &Index{cache: c, key: key, catalog: c.store.Catalog(key)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.indexes = append(c.indexes, x)
	return x, nil
}

// maxCatalogValue keeps large values out of the catalog, which is rewritten often.
const maxCatalogValue = 4 << 10

// Put stores a value of the caller's own.
func (x *Index) Put(name string, value []byte) {
	switch name = "value " + name; {
	case x == nil:
	case len(value) <= maxCatalogValue:
		x.catalog.Put(name, value)
	default:
		x.cache.store.Create(x.recordKeys(name, nil)).Commit(value)
	}
}

// Get returns the value that Put stored, or nil.
func (x *Index) Get(name string) []byte {
	if x == nil {
		return nil
	}
	_, value := x.find("value "+name, nil)
	return value
}

// find returns what is stored under an ID, and its record if it has its own.
func (x *Index) find(id string, secret func() ([]byte, error)) (*index.Record, []byte) {
	if value := x.catalog.Get(id); value != nil {
		return nil, value
	}
	return x.cache.store.Load(x.recordKeys(id, secret))
}

func (x *Index) recordKeys(id string, secret func() ([]byte, error)) (name index.Key, key func() (index.Key, error)) {
	return x.key.Derive([]byte("record name"), []byte(id)), func() (key index.Key, err error) {
		var material []byte
		if secret != nil {
			material, err = secret()
		}
		return x.key.Derive([]byte("record key"), []byte(id), material), err
	}
}

func (f *File) createRecord() *index.Record {
	if f.src.Index == nil {
		return f.cache.store.Scratch()
	}
	return f.cache.store.Create(f.src.Index.recordKeys(f.src.ID, f.src.Secret))
}

// save stores the result of a pass. Damage is not stored, since a read that
// went wrong once should not condemn a table for good.
func (f *File) save() {
	switch {
	case f.src.Index == nil, f.damage != nil, f.remarking, f.cache.closed:
	case f.record != nil || f.packing.running:
		f.packing.commit = true
		f.startPacking()
	default:
		f.src.Index.catalog.Put(f.src.ID, f.encodeHead())
	}
}

func (f *File) load() {
	if f.src.Index == nil {
		return
	}
	if record, head := f.src.Index.find(f.src.ID, f.src.Secret); head != nil {
		f.record = record
		f.decodeHead(head)
	}
}

// encodeHead lists, as 8-byte numbers: size, lines, the number of hashes, the
// hashes, and for each checkpoint its offset, its memory and its piece.
func (f *File) encodeHead() []byte {
	head := make([]byte, 0, 8*(3+len(f.hashes)+4*len(f.points)))
	put := func(numbers ...int64) {
		for _, n := range numbers {
			head = binary.LittleEndian.AppendUint64(head, uint64(n))
		}
	}
	put(f.summary.Size, f.summary.Lines, f.reach())
	for _, hash := range f.hashes {
		put(int64(hash))
	}
	for _, p := range f.points {
		put(p.offset, p.memory, p.piece.Offset, p.piece.Length)
	}
	return head
}

// decodeHead trusts head, which was authenticated when it was decrypted.
func (f *File) decodeHead(head []byte) {
	next := func() int64 {
		n := binary.LittleEndian.Uint64(head)
		head = head[8:]
		return int64(n)
	}
	f.summary = Summary{Size: next(), Lines: next()}
	f.hashes = make([]uint64, next())
	for i := range f.hashes {
		f.hashes[i] = uint64(next())
	}
	for len(head) > 0 {
		f.points = append(f.points, &checkpoint{offset: next(), memory: next(), record: f.record, piece: index.Piece{Offset: next(), Length: next()}})
	}
	f.sized, f.counted = true, true
}
