package codec

import (
	"bytes"
	"crypto/sha256"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// Links name objects that are not part of the values which point to them.
type Links interface {
	// Link returns "" for a pointer to anything else.
	Link(pointer any) string
	// Follow returns nil if nothing has that name now.
	Follow(link string) any
}

// A Serial is a number that only tells objects apart within one run.
type Serial interface{ IsSerial() }

// EncodeLinked is an Encode that gives equal values equal bytes. It writes a link
// in place of an object that has one, and 0 for a Serial. Links may be nil. It panics
// if the value cannot be encoded.
func EncodeLinked[T any](value T, links Links) string {
	return encodeLinked(value, links, func(data []byte) string { return string(data) })
}

// Digest returns a short hash of what EncodeLinked would.
func Digest[T any](value T, links Links) string {
	return encodeLinked(value, links, func(data []byte) string {
		sum := sha256.Sum256(data)
		return string(sum[:16])
	})
}

// A run encodes thousands of values, so their buffers are reused.
var encoders = sync.Pool{New: func() any { return &encoder{} }}

func encodeLinked[T any](value T, links Links, keep func([]byte) string) string {
	e := encoders.Get().(*encoder)
	*e = encoder{data: e.data[:0], links: links, canonical: true}
	coderOf(reflect.TypeFor[T]()).encode(e, unsafe.Pointer(&value))
	if e.err != nil {
		panic(e.err)
	}
	defer encoders.Put(e)
	return keep(e.data)
}

// DecodeLinked undoes EncodeLinked. It fails if a link leads nowhere.
func DecodeLinked[T any](data string, links Links) (T, error) {
	return decode[T](data, links)
}

// entriesOf lists a map's keys and values, in the order of the keys' bytes if that is to be fixed.
func (e *encoder) entriesOf(m reflect.Value, key *coder) []entry {
	keys := reflect.MakeSlice(key.sliceType, m.Len(), m.Len())
	items := reflect.MakeSlice(reflect.SliceOf(m.Type().Elem()), m.Len(), m.Len())
	entries := make([]entry, m.Len())
	for i, iterator := 0, m.MapRange(); iterator.Next(); i++ {
		keys.Index(i).SetIterKey(iterator)
		items.Index(i).SetIterValue(iterator)
		entries[i] = entry{key: keys.Index(i).Addr().UnsafePointer(), item: items.Index(i).Addr().UnsafePointer()}
	}
	if e.canonical && len(entries) > 1 {
		for i := range entries {
			apart := &encoder{links: e.links, canonical: true}
			key.encode(apart, entries[i].key)
			entries[i].order = apart.data
		}
		slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.order, b.order) })
	}
	return entries
}

type entry struct {
	key, item unsafe.Pointer
	order     []byte
}
