// Package codec turns Go values into bytes and back, for the cache.
//
// Unlike encoding/gob it keeps unexported fields, shared and cyclic pointers,
// nil elements, and the difference between nil and empty, so a value that was
// decoded behaves as the original did. The format has no schema: only the build
// that wrote the bytes can read them.
//
// A field tagged `codec:"-"` is left out. Any other func, channel or interface
// must be nil.
package codec

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// Encode returns the bytes of a value.
func Encode[T any](value T) ([]byte, error) { return encode(value, false) }

// EncodeTree is a faster Encode for a value that holds no pointer twice.
func EncodeTree[T any](value T) ([]byte, error) { return encode(value, true) }

var stringTables = sync.Pool{New: func() any { return new(recentStrings) }}

func encode[T any](value T, isTree bool) ([]byte, error) {
	e := &encoder{recent: stringTables.Get().(*recentStrings), isTree: isTree}
	defer stringTables.Put(e.recent)
	defer clear(e.recent[:])
	coderOf(reflect.TypeFor[T]()).encode(e, unsafe.Pointer(&value))
	return e.data, e.err
}

// Decode returns the value that data was encoded from. Its strings share data's
// memory, so the caller must not change data afterwards.
func Decode[T any](data []byte) (T, error) {
	return decode[T](unsafe.String(unsafe.SliceData(data), len(data)), nil)
}

func decode[T any](data string, links Links) (value T, err error) {
	d := newDecoder(data, links)
	defer d.release()
	defer func() {
		if cause := recover(); cause != nil { // a read past the end, or a bad reference
			err = fmt.Errorf("damaged data: %v", cause)
		}
	}()
	coderOf(reflect.TypeFor[T]()).decode(d, unsafe.Pointer(&value))
	if d.read != len(data) {
		err = errors.New("damaged data: bytes are left over")
	}
	return value, err
}
