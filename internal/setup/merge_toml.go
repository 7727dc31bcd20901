package setup

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"
)

// appendTOML adds a table, unless the file is invalid or has a table in its way.
func appendTOML(text, table string) (string, error) {
	merged := appendParagraph(text, table)
	if err := toml.Unmarshal([]byte(merged), new(map[string]any)); err != nil {
		return "", fmt.Errorf("cannot add a table: %w", err)
	}
	return merged, nil
}

func hasTOML(text, table, key string) bool {
	var document map[string]any
	if toml.Unmarshal([]byte(text), &document) != nil {
		return false
	}
	keys, _ := document[table].(map[string]any)
	return keys[key] != nil
}
