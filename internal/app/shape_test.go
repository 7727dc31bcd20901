package app

import (
	"reflect"
	"testing"

	"github.com/rlsvet/rlsvet/internal/source"
)

// TestShapeStandsForAllButPlaces fails for a field that is added to Call and not to Shape.
func TestShapeStandsForAllButPlaces(t *testing.T) {
	call := &Call{}
	seen := map[Shape]bool{call.shape(): true}
	var change func(name string, v reflect.Value, isPlace bool)
	change = func(name string, v reflect.Value, isPlace bool) {
		switch v.Kind() {
		case reflect.Struct:
			for field, value := range v.Fields() {
				change(name+"."+field.Name, value, isPlace || v.Type() == reflect.TypeFor[source.Span]())
			}
			return
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			defer change(name, v.Elem(), isPlace)
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			defer change(name, v.Index(0), isPlace)
		case reflect.String:
			v.SetString("a")
		case reflect.Bool:
			v.SetBool(true)
		default:
			v.Set(reflect.ValueOf(1).Convert(v.Type()))
		}
		if seen[call.shape()] != isPlace {
			t.Errorf("changing %s: the shape is the same: %v", name, !isPlace)
		}
		seen[call.shape()] = true
	}
	change("Call", reflect.ValueOf(call).Elem(), false)
}
