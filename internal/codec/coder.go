package codec

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// A coder reads and writes the values of one type in place. Going through
// reflect.Value for each field would take several times as long.
type coder struct {
	id, size  int
	sliceType reflect.Type
	encode    func(*encoder, unsafe.Pointer)
	decode    func(*decoder, unsafe.Pointer)
}

var (
	compiling sync.Mutex
	coders    = map[reflect.Type]*coder{}
	// finished spares goroutines that decode side by side the lock.
	finished sync.Map
)

func coderOf(t reflect.Type) *coder {
	if c, done := finished.Load(t); done {
		return c.(*coder)
	}
	compiling.Lock()
	defer compiling.Unlock()
	c := compile(t)
	finished.Store(t, c)
	return c
}

func compile(t reflect.Type) *coder {
	if c := coders[t]; c != nil {
		return c
	}
	c := &coder{id: len(coders), size: int(t.Size()), sliceType: reflect.SliceOf(t)}
	coders[t] = c // before its parts, which may lead back to it
	switch t.Kind() {
	case reflect.String:
		c.encode = func(e *encoder, p unsafe.Pointer) { e.text(*(*string)(p)) }
		c.decode = func(d *decoder, p unsafe.Pointer) { *(*string)(p) = d.text() }
	case reflect.Struct, reflect.Array:
		c.forFields(fieldsOf(t))
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			c.forBytes()
		} else {
			c.forSlice(compile(t.Elem()))
		}
	case reflect.Pointer:
		c.forPointer(t.Elem(), compile(t.Elem()))
	case reflect.Map:
		c.forMap(t, compile(t.Key()), compile(t.Elem()))
	case reflect.Func, reflect.Chan, reflect.Interface, reflect.UnsafePointer, reflect.Complex128:
		c.forZero(t)
	default:
		map[int]func(*coder){1: forBits[uint8], 2: forBits[uint16], 4: forBits[uint32], 8: forBits[uint64]}[c.size](c)
		if t.Implements(reflect.TypeFor[Serial]()) {
			c.forSerial()
		}
	}
	return c
}

func forBits[N uint8 | uint16 | uint32 | uint64](c *coder) {
	c.encode = func(e *encoder, p unsafe.Pointer) { e.number(uint64(*(*N)(p))) }
	c.decode = func(d *decoder, p unsafe.Pointer) { *(*N)(p) = N(d.number()) }
}

func (c *coder) forSerial() {
	asItIs := c.encode
	c.encode = func(e *encoder, p unsafe.Pointer) {
		if e.canonical {
			e.number(0)
		} else {
			asItIs(e, p)
		}
	}
}

type field struct {
	*coder
	offset uintptr
}

func fieldsOf(t reflect.Type) (fields []field) {
	if t.Kind() == reflect.Array {
		for i := range t.Len() {
			fields = append(fields, field{compile(t.Elem()), uintptr(i) * t.Elem().Size()})
		}
		return fields
	}
	for f := range t.Fields() {
		if f.Tag.Get("codec") != "-" {
			fields = append(fields, field{compile(f.Type), f.Offset})
		}
	}
	return fields
}

func (c *coder) forFields(fields []field) {
	c.encode = func(e *encoder, p unsafe.Pointer) {
		if len(fields) == 0 {
			e.number(0)
		}
		for _, f := range fields {
			f.encode(e, unsafe.Add(p, f.offset))
		}
	}
	c.decode = func(d *decoder, p unsafe.Pointer) {
		if len(fields) == 0 {
			d.number()
		}
		for _, f := range fields {
			f.decode(d, unsafe.Add(p, f.offset))
		}
	}
}

type sliceHeader struct {
	start            unsafe.Pointer
	length, capacity int
}

func (c *coder) forSlice(item *coder) {
	c.encode = func(e *encoder, p unsafe.Pointer) {
		s := (*sliceHeader)(p)
		if s.start == nil {
			e.number(0)
			return
		}
		e.number(uint64(s.length) + 1)
		for i := range s.length {
			item.encode(e, unsafe.Add(s.start, i*item.size))
		}
	}
	c.decode = func(d *decoder, p unsafe.Pointer) {
		length := d.length()
		if length < 0 {
			return
		}
		start := d.allocate(item, length)
		*(*sliceHeader)(p) = sliceHeader{start, length, length}
		for i := range length {
			item.decode(d, unsafe.Add(start, i*item.size))
		}
	}
}

func (c *coder) forBytes() {
	c.encode = func(e *encoder, p unsafe.Pointer) {
		if data := *(*[]byte)(p); data == nil {
			e.number(0)
		} else {
			e.number(uint64(len(data)) + 1)
			e.data = append(e.data, data...)
		}
	}
	c.decode = func(d *decoder, p unsafe.Pointer) {
		if length := d.length(); length >= 0 {
			*(*[]byte)(p) = []byte(d.take(length))
		}
	}
}

// What stands for a pointer. Greater numbers refer to earlier shared ones.
const (
	nilPointer = iota
	lonePointer
	sharedPointer
	linkedPointer
	firstReference
)

func (c *coder) forPointer(t reflect.Type, target *coder) {
	c.encode = func(e *encoder, p unsafe.Pointer) {
		to, link := address{*(*unsafe.Pointer)(p), target}, ""
		if e.links != nil && to.at != nil {
			link = e.links.Link(reflect.NewAt(t, to.at).Interface())
		}
		switch index, seen := e.pointers[to]; {
		case to.at == nil:
			e.number(nilPointer)
		case link != "":
			e.number(linkedPointer)
			e.text(link)
		case seen:
			e.number(uint64(firstReference + index))
		case e.isTree:
			e.number(lonePointer)
			target.encode(e, to.at)
		default:
			if e.pointers == nil {
				e.pointers = map[address]int{}
			}
			e.pointers[to] = len(e.pointers)
			e.number(sharedPointer)
			target.encode(e, to.at)
		}
	}
	c.decode = func(d *decoder, p unsafe.Pointer) {
		switch tag := d.number(); tag {
		case nilPointer:
		case lonePointer, sharedPointer:
			at := d.allocate(target, 1)
			if *(*unsafe.Pointer)(p) = at; tag == sharedPointer {
				d.pointers = append(d.pointers, address{at, target})
			}
			target.decode(d, at)
		case linkedPointer:
			object := reflect.ValueOf(d.links.Follow(d.text()))
			if !object.IsValid() || object.Type().Elem() != t {
				panic("a link leads nowhere")
			}
			*(*unsafe.Pointer)(p) = object.UnsafePointer()
		default:
			earlier := d.pointers[tag-firstReference]
			if earlier.of != target {
				panic("a reference has the wrong type")
			}
			*(*unsafe.Pointer)(p) = earlier.at
		}
	}
}

func (c *coder) forMap(t reflect.Type, key, item *coder) {
	c.encode = func(e *encoder, p unsafe.Pointer) {
		m := reflect.NewAt(t, p).Elem()
		if m.IsNil() {
			e.number(0)
			return
		}
		e.number(uint64(m.Len()) + 1)
		for _, each := range e.entriesOf(m, key) {
			key.encode(e, each.key)
			item.encode(e, each.item)
		}
	}
	c.decode = func(d *decoder, p unsafe.Pointer) {
		length := d.length()
		if length < 0 {
			return
		}
		m := reflect.MakeMapWithSize(t, length)
		reflect.NewAt(t, p).Elem().Set(m)
		k, v := reflect.New(t.Key()), reflect.New(t.Elem())
		for range length {
			k.Elem().SetZero()
			v.Elem().SetZero()
			key.decode(d, k.UnsafePointer())
			item.decode(d, v.UnsafePointer())
			m.SetMapIndex(k.Elem(), v.Elem())
		}
	}
}

func (c *coder) forZero(t reflect.Type) {
	c.encode = func(e *encoder, p unsafe.Pointer) {
		if e.number(0); !reflect.NewAt(t, p).Elem().IsZero() {
			e.err = fmt.Errorf("cannot encode a %s that is set", t)
		}
	}
	c.decode = func(d *decoder, _ unsafe.Pointer) { d.number() }
}
