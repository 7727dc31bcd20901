package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/rlsvet/rlsvet/internal/jsonc"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// setInJSON gives a key a value, unless it has one. The file may have comments.
func setInJSON(text string, key []string, value any) (string, error) {
	return mergeJSON(text, key, value, func(*jsonFile, *hujson.Value) error { return nil })
}

// appendInJSON adds a value to the list at a key.
func appendInJSON(text string, key []string, value any) (string, error) {
	return mergeJSON(text, key, []any{value}, func(f *jsonFile, existing *hujson.Value) error {
		list, ok := existing.Value.(*hujson.Array)
		if !ok {
			return fmt.Errorf("%q is not a list", strings.Join(key, "."))
		}
		element, err := f.encode(value, len(key)+1)
		var last *hujson.Value
		if n := len(list.Elements); n > 0 {
			last = &list.Elements[n-1]
		}
		element.BeforeExtra = f.makeRoom(&list.AfterExtra, last, &element, len(key))
		list.Elements = append(list.Elements, element)
		return err
	})
}

type jsonFile struct {
	// indent is one level of the file's indentation.
	indent string
}

var firstIndent = lazy.Compile(`(?m)^([ \t]+)"`)

// mergeJSON adds a key with the objects around it, or calls extend if it is there.
func mergeJSON(text string, key []string, value any, extend func(*jsonFile, *hujson.Value) error) (string, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	f := &jsonFile{indent: "  "}
	if found := firstIndent.FindStringSubmatch(text); found != nil {
		f.indent = found[1]
	}
	root, err := jsonc.Parse(text)
	if err != nil {
		return "", fmt.Errorf("not valid JSON: %w", err)
	}
	node := &root
	for depth, name := range key {
		object, ok := node.Value.(*hujson.Object)
		if !ok {
			return "", fmt.Errorf("%s is not an object", cmp.Or(strings.Join(key[:depth], "."), "the top level"))
		}
		if node = node.Find("/" + name); node == nil {
			err = f.addMember(object, key[depth:], value, depth)
			break
		}
	}
	if node != nil {
		err = extend(f, node)
	}
	return strings.TrimSuffix(root.String(), "\n"), err
}

func (f *jsonFile) addMember(object *hujson.Object, key []string, value any, depth int) error {
	for i := len(key) - 1; i > 0; i-- {
		value = map[string]any{key[i]: value}
	}
	encoded, err := f.encode(value, depth+1)
	encoded.BeforeExtra = hujson.Extra(" ")
	var last *hujson.Value
	if n := len(object.Members); n > 0 {
		last = &object.Members[n-1].Value
	}
	name := hujson.Value{BeforeExtra: f.makeRoom(&object.AfterExtra, last, &encoded, depth), Value: hujson.String(key[0])}
	object.Members = append(object.Members, hujson.ObjectMember{Name: name, Value: encoded})
	return err
}

// makeRoom prepares the end of an object or list for one more value, and
// returns what goes before it. Comments there stay with the value they follow.
func (f *jsonFile) makeRoom(end *hujson.Extra, last, added *hujson.Value, depth int) hujson.Extra {
	if last != nil && last.AfterExtra != nil {
		added.AfterExtra = hujson.Extra{} // how hujson marks a trailing comma
	}
	comments := string(bytes.TrimRight(*end, " \t\n"))
	*end = hujson.Extra("\n" + strings.Repeat(f.indent, depth))
	return hujson.Extra(comments + string(*end) + f.indent)
}

func (f *jsonFile) encode(value any, depth int) (hujson.Value, error) {
	data, err := json.MarshalIndent(value, strings.Repeat(f.indent, depth), f.indent)
	if err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(data)
}
