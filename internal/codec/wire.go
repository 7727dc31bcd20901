package codec

import (
	"encoding/binary"
	"hash/maphash"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

type encoder struct {
	data []byte
	// recent is nil if strings are written each time. written counts them.
	recent   *recentStrings
	written  int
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

// reserve doubles the buffer, where append would grow a large one by a quarter.
func (e *encoder) reserve(size int) {
	if cap(e.data)-len(e.data) < size {
		e.data = slices.Grow(e.data, max(size, len(e.data)))
	}
}

func (e *encoder) number(n uint64) {
	e.reserve(binary.MaxVarintLen64)
	e.data = binary.AppendUvarint(e.data, n)
}

// recentStrings remembers the last string of each hash, which finds nearly all
// that repeat at a fraction of a map's cost.
type recentStrings [1 << 11]struct {
	text  string
	index int
}

// Strings longer than this seldom repeat.
const longestRepeat = 256

var seed = maphash.MakeSeed()

// text writes a string, or its number if it was written lately.
func (e *encoder) text(s string) {
	if s == "" {
		e.number(0)
		return
	}
	if e.recent != nil && len(s) <= longestRepeat {
		last := &e.recent[maphash.String(seed, s)%uint64(len(e.recent))]
		if last.text == s {
			e.number(uint64(last.index)<<1 | 1)
			return
		}
		last.text, last.index = s, e.written
	}
	e.written++
	e.number(uint64(len(s)) << 1)
	e.reserve(len(s))
	e.data = append(e.data, s...)
}

type decoder struct {
	data     string
	read     int
	strings  []string
	pointers []address
	links    Links
	slabs    []slab // by coder id
	// opened lists the slabs that are in use.
	opened []int
}

// A run decodes thousands of values, most of them smaller than a decoder's tables.
var decoders = sync.Pool{New: func() any { return &decoder{} }}

func newDecoder(data string, links Links) *decoder {
	d := decoders.Get().(*decoder)
	d.data, d.links = data, links
	return d
}

// release keeps the tables alone: a slab that two values shared would keep both alive.
func (d *decoder) release() {
	for _, id := range d.opened {
		d.slabs[id] = slab{}
	}
	clear(d.strings)
	clear(d.pointers)
	*d = decoder{strings: d.strings[:0], pointers: d.pointers[:0], slabs: d.slabs, opened: d.opened[:0]}
	decoders.Put(d)
}

func (d *decoder) number() (n uint64) {
	for shift := 0; ; shift += 7 {
		b := d.data[d.read]
		d.read++
		if n |= uint64(b&0x7f) << shift; b < 0x80 {
			return n
		}
	}
}

func (d *decoder) take(length int) string {
	d.read += length
	return d.data[d.read-length : d.read]
}

func (d *decoder) text() string {
	n := d.number()
	if n&1 == 1 {
		return d.strings[n>>1]
	}
	if n == 0 {
		return ""
	}
	d.strings = append(d.strings, d.take(int(n>>1)))
	return d.strings[len(d.strings)-1]
}

// length reads the size of a slice or a map, which is -1 for nil.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(d.data)-d.read)+1 { // every value takes a byte at least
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

// nothing is where an empty slice starts.
var nothing uint64

func (d *decoder) allocate(c *coder, count int) unsafe.Pointer {
	if c.id >= len(d.slabs) {
		d.slabs = append(d.slabs, make([]slab, c.id+1-len(d.slabs))...)
	}
	s := &d.slabs[c.id]
	if count == 0 {
		return unsafe.Pointer(&nothing)
	}
	if s.size == 0 {
		d.opened = append(d.opened, c.id)
	}
	if s.used+count > s.size {
		size := max(count, min(s.size+s.size/2+1, largestSlab/max(1, c.size)))
		*s = slab{start: reflect.MakeSlice(c.sliceType, size, size).UnsafePointer(), size: size}
	}
	s.used += count
	return unsafe.Add(s.start, (s.used-count)*c.size)
}
