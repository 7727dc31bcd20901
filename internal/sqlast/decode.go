package sqlast

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/runtime/protoimpl"
)

// The parser prints a tree as JSON much faster than as protobuf, but
// protojson would lose that again. This file reads just the JSON that the parser
// writes, which has no white space, into the same types.

var errUnexpected = errors.New("unexpected JSON from the parser")

func decodeTree(json string) (*pg.ParseResult, error) {
	d, result := decoder{json: json}, &pg.ParseResult{}
	d.object(reflect.ValueOf(result).Elem(), layoutOf(reflect.TypeFor[pg.ParseResult]()))
	if d.failed || d.offset != len(json) {
		return nil, errUnexpected
	}
	return result, nil
}

// A layout maps the keys of one type of node to its fields.
type layout map[string]*field

type field struct {
	index int
	// wrapper is set for a member of a oneof: the struct that holds it in the field.
	wrapper reflect.Type
	// inner is the layout of the node that it holds. It is found late, as nodes hold each other.
	inner func() layout
	enum  func() protoreflect.EnumValueDescriptors
}

var layouts sync.Map // reflect.Type to layout

func layoutOf(node reflect.Type) layout {
	if known, found := layouts.Load(node); found {
		return known.(layout)
	}
	l := layout{}
	for member := range node.Fields() {
		if member.Tag.Get("protobuf") != "" {
			l.add(member, &field{index: member.Index[0]})
		} else if member.Tag.Get("protobuf_oneof") != "" {
			info := reflect.New(node).Interface().(protoreflect.ProtoMessage).ProtoReflect().Type().(*protoimpl.MessageInfo)
			for _, wrapper := range info.OneofWrappers {
				typ := reflect.TypeOf(wrapper).Elem()
				l.add(typ.Field(0), &field{index: member.Index[0], wrapper: typ})
			}
		}
	}
	layouts.Store(node, l)
	return l
}

func (l layout) add(member reflect.StructField, f *field) {
	held := member.Type
	for held.Kind() == reflect.Slice || held.Kind() == reflect.Pointer {
		held = held.Elem()
	}
	f.inner = sync.OnceValue(func() layout { return layoutOf(held) })
	f.enum = sync.OnceValue(func() protoreflect.EnumValueDescriptors {
		return reflect.Zero(held).Interface().(protoreflect.Enum).Descriptor().Values()
	})
	for part := range strings.SplitSeq(member.Tag.Get("protobuf"), ",") {
		if option, key, _ := strings.Cut(part, "="); option == "name" || option == "json" {
			l[key] = f
		}
	}
}

type decoder struct {
	json   string
	offset int
	failed bool
}

func (d *decoder) rest() string { return d.json[d.offset:] }

func (d *decoder) fail() { d.offset, d.failed = len(d.json), true }

func (d *decoder) skip(prefix string) bool {
	found := strings.HasPrefix(d.rest(), prefix)
	if found {
		d.offset += len(prefix)
	}
	return found
}

func (d *decoder) object(node reflect.Value, l layout) {
	if !d.skip("{") {
		d.fail()
	}
	for !d.failed && !d.skip("}") {
		f := l[d.word()]
		if f == nil || !d.skip(":") {
			d.fail()
			return
		}
		place := node.Field(f.index)
		if f.wrapper != nil {
			wrapper := reflect.New(f.wrapper)
			place.Set(wrapper)
			place = wrapper.Elem().Field(0)
		}
		d.value(place, f)
		d.skip(",")
	}
}

func (d *decoder) value(place reflect.Value, f *field) {
	switch kind := place.Kind(); {
	case kind == reflect.Pointer:
		place.Set(reflect.New(place.Type().Elem()))
		d.object(place.Elem(), f.inner())
	case kind == reflect.Slice && d.skip("["):
		for n := 0; !d.failed && !d.skip("]"); n++ {
			place.Grow(1)
			place.SetLen(n + 1)
			d.value(place.Index(n), f)
			d.skip(",")
		}
	case kind == reflect.String:
		place.SetString(d.text())
	case kind == reflect.Bool && d.skip("true"):
		place.SetBool(true)
	case kind == reflect.Bool && d.skip("false"):
	case kind == reflect.Int32 && strings.HasPrefix(d.rest(), `"`):
		if value := f.enum().ByName(protoreflect.Name(d.word())); value != nil {
			place.SetInt(int64(value.Number()))
		} else {
			d.fail()
		}
	case place.CanInt():
		place.SetInt(d.number())
	case place.CanUint():
		place.SetUint(uint64(d.number()))
	default:
		d.fail()
	}
}

func (d *decoder) number() int64 {
	digits := d.rest()[:max(0, strings.IndexAny(d.rest(), ",}]"))]
	n, err := strconv.ParseInt(digits, 10, 64)
	if d.offset += len(digits); err != nil {
		d.fail()
	}
	return n
}

// word reads a string, and leaves its escapes as they are.
func (d *decoder) word() string {
	if d.skip(`"`) {
		for end := d.offset; end < len(d.json); end++ {
			switch d.json[end] {
			case '\\':
				end++
			case '"':
				word := d.json[d.offset:end]
				d.offset = end + 1
				return word
			}
		}
	}
	d.fail()
	return ""
}

// text returns a copy, so that a name does not keep the whole JSON alive.
func (d *decoder) text() string {
	rest := d.word()
	var text strings.Builder
	text.Grow(len(rest))
	for {
		escape := strings.IndexByte(rest, '\\')
		if escape < 0 {
			text.WriteString(rest)
			return text.String()
		}
		r, _, tail, err := strconv.UnquoteChar(rest[escape:], '"')
		if err != nil {
			d.fail()
		}
		text.WriteString(rest[:escape])
		text.WriteRune(r)
		rest = tail
	}
}
