package index

import (
	"bytes"
	"encoding/gob"
	"maps"
	"sync"
	"time"
)

// A Catalog holds small values by name in one record, because a file for each
// of a dump's small tables would cost more than reading them.
// Its methods may be called in parallel.
type Catalog struct {
	dir *Dir
	key Key

	saving sync.Mutex // held from reading the stored record to replacing it
	mu     sync.Mutex
	values map[string][]byte // nil until first used
	timer  *time.Timer       // set while there are values to save
}

// Catalog returns the catalog that key names and encrypts.
func (d *Dir) Catalog(key Key) *Catalog { return &Catalog{dir: d, key: key} }

// Get returns the value of that name, or nil.
func (c *Catalog) Get(name string) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.loaded()[name]
}

// Put sets a value, which is saved soon.
func (c *Catalog) Put(name string, value []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loaded()[name] = value
	if c.timer == nil {
		// A large catalog waits longer, so that saving stays a small share of the work.
		c.timer = time.AfterFunc(200*time.Millisecond+time.Duration(len(c.values))*50*time.Microsecond, c.Save)
	}
}

// Save stores the values now, along with those that other processes stored.
func (c *Catalog) Save() {
	c.saving.Lock()
	defer c.saving.Unlock()
	c.mu.Lock()
	if c.timer == nil {
		c.mu.Unlock()
		return
	}
	c.timer.Stop()
	c.timer = nil
	ours := maps.Clone(c.values)
	c.mu.Unlock()

	all := c.read()
	maps.Copy(all, ours)
	var head bytes.Buffer
	if gob.NewEncoder(&head).Encode(all) == nil {
		c.dir.Create(c.name(), c.secret).Commit(head.Bytes())
	}
}

func (c *Catalog) name() Key            { return c.key.Derive([]byte("catalog name")) }
func (c *Catalog) secret() (Key, error) { return c.key.Derive([]byte("catalog key")), nil }

func (c *Catalog) loaded() map[string][]byte {
	if c.values == nil {
		c.values = c.read()
	}
	return c.values
}

func (c *Catalog) read() (values map[string][]byte) {
	if r, head := c.dir.Load(c.name(), c.secret); r == nil || gob.NewDecoder(bytes.NewReader(head)).Decode(&values) != nil {
		return map[string][]byte{}
	}
	return values
}
