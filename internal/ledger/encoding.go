package ledger

import (
	"unsafe"

	"github.com/rlsvet/rlsvet/internal/codec"
)

// Results and parts are kept as strings, which a book is loaded and stored
// without looking into. Neither side changes the bytes.

func encode[T any](value T) (string, error) {
	data, err := codec.Encode(value)
	return string(data), err
}

func decode[T any](data string) (T, error) {
	return codec.Decode[T](unsafe.Slice(unsafe.StringData(data), len(data)))
}
