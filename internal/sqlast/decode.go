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

// The parser prints a tree as JSON several times faster than as protobuf, but
// protojson would lose that again. This file reads just the JSON that the parser
// writes, which has no white space, into the same types.

var errUnexpected = errors.New("unexpected JSON from the parser")

func decodeTree(json string) (*pg.ParseResult, error) {
	d, result := decoder{rest: json}, &pg.ParseResult{}
	d.object(reflect.ValueOf(result).Elem(), layoutOf(reflect.TypeFor[pg.ParseResult]()))
	if d.failed || d.rest != "" {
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
	rest   string
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = "", true }

func (d *decoder) skip(prefix string) (found bool) {
	d.rest, found = strings.CutPrefix(d.rest, prefix)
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
	case kind == reflect.Int32 && strings.HasPrefix(d.rest, `"`):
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
	end := max(0, strings.IndexAny(d.rest, ",}]"))
	n, err := strconv.ParseInt(d.rest[:end], 10, 64)
	if d.rest = d.rest[end:]; err != nil {
		d.fail()
	}
	return n
}

// word reads a string that has no escapes.
func (d *decoder) word() (word string) {
	found := d.skip(`"`)
	if found {
		word, d.rest, found = strings.Cut(d.rest, `"`)
	}
	if !found {
		d.fail()
	}
	return word
}

// text returns a copy, so that a name does not keep the whole JSON alive.
func (d *decoder) text() string {
	var text strings.Builder
	for open := d.skip(`"`); open; {
		end := strings.IndexAny(d.rest, `"\`)
		if end < 0 {
			break
		}
		text.WriteString(d.rest[:end])
		if d.rest = d.rest[end:]; d.skip(`"`) {
			return text.String()
		}
		r, _, rest, err := strconv.UnquoteChar(d.rest, '"')
		text.WriteRune(r)
		d.rest, open = rest, err == nil
	}
	d.fail()
	return ""
}
