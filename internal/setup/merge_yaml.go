package setup

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// addToYAML adds lines to the list or mapping at a key, making what is missing
// of the key. It inserts text, because encoding the file again would lose its layout.
func addToYAML(text string, key []string, lines string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	name, value, missing := findInYAML(&document, key)
	for _, part := range slices.Backward(missing) {
		lines = part + ":\n" + indented(lines, 2)
	}
	merged := appendParagraph(text, lines)
	if name != nil {
		merged = insertBelow(text, name, value, lines)
	}
	if yaml.Unmarshal([]byte(merged), new(map[string]any)) != nil || !hasYAML(merged, key...) || value.Kind == yaml.AliasNode {
		return "", fmt.Errorf("cannot merge into this style of YAML; add these lines under %q yourself:\n%s", key[0], lines)
	}
	return merged, nil
}

// insertBelow makes lines the first entry of a key's value.
func insertBelow(text string, name, value *yaml.Node, lines string) string {
	all := strings.SplitAfter(strings.TrimSuffix(text, "\n")+"\n", "\n")
	indent := name.Column + 1
	if len(value.Content) > 0 {
		first := all[value.Content[0].Line-1]
		indent = len(first) - len(strings.TrimLeft(first, " "))
	} else if value.Style == yaml.FlowStyle {
		all[value.Line-1] = strings.NewReplacer(" []", "", " {}", "").Replace(all[value.Line-1])
	}
	return strings.Join(slices.Insert(all, name.Line, indented(lines, indent)), "")
}

// findInYAML follows a key as far as it goes, and returns the rest of it.
func findInYAML(document *yaml.Node, key []string) (name, value *yaml.Node, missing []string) {
	if value = document; len(document.Content) > 0 {
		value = document.Content[0]
	}
	for ; len(key) > 0 && value.Kind == yaml.MappingNode; key = key[1:] {
		i := 0
		for i < len(value.Content) && value.Content[i].Value != key[0] {
			i += 2
		}
		if i == len(value.Content) {
			break
		}
		name, value = value.Content[i], value.Content[i+1]
	}
	return name, value, key
}

func hasYAML(text string, key ...string) bool {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return false
	}
	_, _, missing := findInYAML(&document, key)
	return len(missing) == 0
}

func yamlScalar(text string) string {
	encoded, _ := yaml.Marshal(text) // a string always encodes
	return strings.TrimSpace(string(encoded))
}

func indented(lines string, spaces int) string {
	var text strings.Builder
	for line := range strings.Lines(lines) {
		text.WriteString(strings.Repeat(" ", spaces) + line)
	}
	return text.String()
}
