package sarif

import "encoding/json"

// withoutPadding returns a log as plain JSON values, less the empty lists and
// the -1 that go-sarif writes for whatever is not set. They triple the size of
// a file that GitHub limits.
func withoutPadding(log any) (any, error) {
	data, err := json.Marshal(log)
	if err != nil {
		return nil, err
	}
	var plain any
	if err := json.Unmarshal(data, &plain); err != nil {
		return nil, err
	}
	trim(plain)
	return plain, nil
}

func trim(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			trim(item)
		}
	case map[string]any:
		for key, member := range value {
			trim(member)
			list, isList := member.([]any)
			object, isObject := member.(map[string]any)
			empty := isList && len(list) == 0 || isObject && len(object) == 0 || member == nil || member == -1.0 || member == ""
			// An empty list of results is what tells GitHub that the alerts are mended.
			if empty && key != "results" {
				delete(value, key)
			}
		}
	}
}
