package codec

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

type encoder struct {
	data     []byte
	strings  map[string]int
	pointers map[address]int
	// isTree says that no pointer occurs twice, and canonical that equal values must give equal bytes.
	isTree, canonical bool
	links             Links
	err               error
}

// An address has its type, since a struct and its first field start at one place.
type address struct {
	at unsafe.Pointer
	of *coder
}

func (e *encoder) number(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

// text writes a string once, and afterwards its number.
func (e *encoder) text(s string) {
	if s == "" {
		e.number(0)
	} else if index, seen := e.strings[s]; seen {
		e.number(uint64(index)<<1 | 1)
	} else {
		if e.strings != nil {
			e.strings[s] = len(e.strings)
		}
		e.number(uint64(len(s)) << 1)
		e.data = append(e.data, s...)
	}
}

type decoder struct {
	data     string
	strings  []string
	pointers []address
	links    Links
	slabs    []slab // by coder id
}

func (d *decoder) number() (n uint64) {
	for shift := 0; ; shift += 7 {
		b := d.data[0]
		d.data = d.data[1:]
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
}

func (d *decoder) text() string {
	n := d.number()
	if n&1 == 1 {
		return d.strings[n>>1]
	}
	s := d.data[:n>>1]
	if s != "" {
		d.data, d.strings = d.data[len(s):], append(d.strings, s)
	}
	return s
}

// length reads the size of a slice or a map, which is -1 for nil.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(d.data))+1 { // every value takes a byte at least
		panic("a length is too great")
	}
	return int(n) - 1
}

// A slab holds zero values of one type, so that small ones are allocated many at a time.
type slab struct {
	start      unsafe.Pointer
	used, size int
}

const largestSlab = 16 << 10

func (d *decoder) allocate(c *coder, count int) unsafe.Pointer {
	if c.id >= len(d.slabs) {
		d.slabs = append(d.slabs, make([]slab, c.id+1-len(d.slabs))...)
	}
	s := &d.slabs[c.id]
	if s.used+count >= s.size { // one is kept spare, so that no pointer leads past the end
		size := max(count+1, min(2*s.size+2, largestSlab/max(1, c.size)))
		*s = slab{start: reflect.MakeSlice(c.sliceType, size, size).UnsafePointer(), size: size}
	}
	s.used += count
	return unsafe.Add(s.start, (s.used-count)*c.size)
}
