package ledger

import (
	"reflect"
	"unsafe"

	"github.com/rlsvet/rlsvet/internal/source"
)

// A movedFile says where the unchanged pieces of an edited file have gone.
type movedFile struct {
	path  string
	mark  mark
	moves []move
}

type move struct {
	from Piece
	by   int32
}

// follow returns the new offset of a byte, if the pieces that held it agree on one.
func (f movedFile) follow(offset int) (now int, found bool) {
	for _, m := range f.moves {
		if int(m.from.Start) <= offset && offset < int(m.from.End) {
			if found && now != offset+int(m.by) {
				return 0, false
			}
			now, found = offset+int(m.by), true
		}
	}
	return now, found
}

// shift moves every span of the file that lies in the value at a pointer. It
// reports whether each could be followed.
func (f movedFile) shift(pointer any) bool {
	ok := true
	eachSpan(reflect.ValueOf(pointer), map[unsafe.Pointer]bool{}, func(s *source.Span) {
		if s.File != f.path || s.End == 0 {
			return
		}
		start, hasStart := f.follow(s.Start)
		last, hasLast := f.follow(s.End - 1)
		s.Start, s.End, ok = start, last+1, ok && hasStart && hasLast
	})
	return ok
}

var spanType = reflect.TypeFor[source.Span]()

// eachSpan visits the spans in structs, slices and pointers. One in a map could not be changed.
func eachSpan(v reflect.Value, seen map[unsafe.Pointer]bool, visit func(*source.Span)) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && !seen[v.UnsafePointer()] {
			seen[v.UnsafePointer()] = true
			eachSpan(v.Elem(), seen, visit)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			eachSpan(v.Index(i), seen, visit)
		}
	case reflect.Struct:
		if v.Type() == spanType {
			visit((*source.Span)(v.Addr().UnsafePointer()))
			return
		}
		for i := range v.NumField() {
			eachSpan(v.Field(i), seen, visit)
		}
	}
}
