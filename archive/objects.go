package archive

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pgarchfs/internal/stream"
)

// A LargeObject is one object of a BLOBS entry.
type LargeObject struct {
	OID     uint32
	entry   *Entry
	content lazy[*Content]
}

// Content returns the object's bytes. Damage is reported when they are read.
func (o *LargeObject) Content() (*Content, error) {
	return o.content.get(func() (*Content, error) {
		s, err := o.entry.data.layout.object(o.entry, o.OID)
		return o.entry.database.archive.newContent(fmt.Sprintf("large object %d", o.OID), s, err)
	})
}

type objectList struct {
	objects []LargeObject
	damage  error
}

// LargeObjects returns the objects of a BLOBS entry, and nothing for any other.
// If the list itself is damaged, it returns what it can along with the error.
func (e *Entry) LargeObjects() ([]LargeObject, error) {
	if e.data == nil || e.Kind != KindLargeObjects {
		return nil, nil
	}
	list, err := e.data.objects.get(func() (list objectList, err error) {
		// The table of contents is quicker to ask, and knows of lost objects.
		oids := e.declaredObjects()
		if len(oids) == 0 {
			if oids, err = e.data.layout.listObjects(e); err != nil {
				err = fmt.Errorf("%s: %s: %w", e.database.archive.Name, e, err)
			}
		}
		if stream.IsDamage(err) {
			list.damage, err = err, nil
		}
		slices.Sort(oids)
		oids = slices.Compact(oids)
		list.objects = make([]LargeObject, len(oids))
		for i, oid := range oids {
			list.objects[i].OID, list.objects[i].entry = oid, e
		}
		return list, err
	})
	if err != nil {
		return nil, err
	}
	return list.objects, list.damage
}

// checkObjectLists reads the lists that LargeObjects does without.
func (a *Archive) checkObjectLists() error {
	for _, d := range a.Databases {
		for _, e := range d.Entries {
			if e.data == nil || e.Kind != KindLargeObjects {
				continue
			}
			listed, err := e.data.layout.listObjects(e)
			if declared := len(e.declaredObjects()); err == nil && declared > 0 && declared != len(listed) {
				err = stream.Cutf("it lists %d large objects, where the dump declares %d", len(listed), declared)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", e, err)
			}
		}
	}
	return nil
}

// declaredObjects returns the OIDs that other entries announce for a BLOBS
// entry. Before 1.12, and in some partial dumps, there are none.
func (e *Entry) declaredObjects() (oids []uint32) {
	for _, other := range e.database.objectDeclarations()[e.Name] {
		oids = append(oids, other.objectIDs()...)
	}
	return oids
}

// objectOrder returns the OIDs in the order of their data, or nil if pg_dump
// wrote them in any order, as it did up to release 11.
func (e *Entry) objectOrder() []uint32 {
	switch version := e.database.archive.Version; {
	case version >= withRelkind:
		return e.declaredObjects()
	case version >= withAccessMethod:
		return slices.Sorted(slices.Values(e.declaredObjects()))
	}
	return nil
}

// objectDeclarations groups the entries that create large objects by the name
// of the BLOBS entry that fills them.
func (d *Database) objectDeclarations() map[string][]*Entry {
	groups, _ := d.declarations.get(func() (map[string][]*Entry, error) {
		groups := map[string][]*Entry{}
		for _, e := range d.Entries {
			switch e.Kind {
			case kindBlob:
				groups[KindLargeObjects] = append(groups[KindLargeObjects], e)
			case kindBlobMetadata:
				groups[e.Name] = append(groups[e.Name], e)
			}
		}
		return groups, nil
	})
	return groups
}

// objectIDs returns the OIDs that a BLOB or BLOB METADATA entry creates.
func (e *Entry) objectIDs() (oids []uint32) {
	list := e.Definition
	if e.Kind == kindBlob {
		list = e.Name
	}
	for field := range strings.FieldsSeq(list) {
		if oid, ok := parseOID(field); ok {
			oids = append(oids, oid)
		}
	}
	return oids
}

func parseOID(text string) (uint32, bool) {
	oid, err := strconv.ParseUint(text, 10, 32)
	return uint32(oid), err == nil
}

func errObjectLost(oid uint32) error {
	return stream.Cutf("the dump declares large object %d but does not hold it", oid)
}
