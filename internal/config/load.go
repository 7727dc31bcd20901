package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

// Load reads and validates a config file. An error starts with file and line.
func Load(tree *source.Tree, path string) (*Config, error) {
	text, err := tree.Text(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c := &Config{Path: path}
	if err := DecodeTOML(path, text, c); err != nil {
		return nil, err
	}
	c.keys = locateKeys(path, text)
	if p := c.validate(); p != nil {
		return nil, fmt.Errorf("%s:%d: %s", path, tree.Position(path, c.Locate(p.key...).Start).Line, p.text)
	}
	return c, nil
}

// maxSize bounds a TOML file, whose decoding takes many times its size in memory.
const maxSize = 1 << 20

// maxKeys bounds the different keys, since the decoder compares each with all before it.
const maxKeys = 10_000

func countKeys(text string) int {
	keys := map[string]bool{}
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ',' }) {
		if key, _, assigns := strings.Cut(entry, "="); assigns || strings.HasPrefix(strings.TrimSpace(key), "[") {
			keys[key] = true
		}
	}
	return len(keys)
}

// DecodeTOML refuses a key that a struct has no field for. An error starts with file and line.
func DecodeTOML(path, text string, into any) error {
	if len(text) > maxSize {
		return fmt.Errorf("%s: larger than the limit of %d MB for TOML", path, maxSize>>20)
	}
	if countKeys(text) > maxKeys {
		return fmt.Errorf("%s: more than the limit of %d different keys for TOML", path, maxKeys)
	}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(into); err != nil {
		return describeTOMLError(path, err)
	}
	return nil
}

func describeTOMLError(path string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s:%d: %s", path, line, describeUnknownKey(unknown.Errors[0].Key()))
	}
	reason := strings.TrimPrefix(err.Error(), "toml: ")
	invalid, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %s", path, reason)
	}
	line, _ := invalid.Position()
	if _, goType, mismatch := strings.Cut(reason, " of type "); mismatch {
		reason = "this value must be " + describeType(goType)
	}
	return fmt.Errorf("%s:%d: %s", path, line, reason)
}

func describeType(goType string) string {
	switch {
	case goType == "bool":
		return "true or false"
	case goType == "string" || strings.HasPrefix(goType, "finding."):
		return "a string"
	case goType == "[]string" || goType == "config.Patterns":
		return `a list of strings, such as ["a", "b"]`
	}
	return "a table"
}

func describeUnknownKey(key []string) string {
	table := reflect.TypeFor[Config]()
	for i, name := range key {
		fields, names := keysOf(table)
		if table = fields[name]; table != nil && table.Kind() == reflect.Struct {
			continue
		}
		hint := suggest.DidYouMean(name, names)
		if hint == "" {
			hint = sectionOf(name)
		}
		if hint == "" {
			hint = "; the keys here are " + strings.Join(names, ", ")
		}
		return fmt.Sprintf("unknown key %q%s", strings.Join(key[:i+1], "."), hint)
	}
	return fmt.Sprintf("unknown key %q", strings.Join(key, "."))
}

// sectionOf helps with a right key that is in the wrong table.
func sectionOf(name string) string {
	sections, names := keysOf(reflect.TypeFor[Config]())
	for _, section := range names {
		if fields, _ := keysOf(sections[section]); fields[name] != nil {
			return fmt.Sprintf("; did you mean %q?", section+"."+name)
		}
	}
	return ""
}

func keysOf(table reflect.Type) (map[string]reflect.Type, []string) {
	if table.Kind() != reflect.Struct {
		return nil, nil
	}
	fields := map[string]reflect.Type{}
	var names []string
	for field := range table.Fields() {
		name := field.Tag.Get("toml")
		if name == "" || name == "-" {
			continue
		}
		names = append(names, name)
		if fields[name] = field.Type; field.Type.Kind() == reflect.Slice {
			fields[name] = field.Type.Elem()
		}
	}
	return fields, names
}
