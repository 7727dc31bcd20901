package sqlast

import "strings"

// SplitSearchPath lists the schemas in a search_path setting.
func SplitSearchPath(setting string) []string {
	var schemas []string
	for schema := range strings.SplitSeq(setting, ",") {
		if schema = strings.Trim(schema, ` "`); schema != "" {
			schemas = append(schemas, schema)
		}
	}
	return schemas
}
