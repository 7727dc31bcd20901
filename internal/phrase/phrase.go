// Package phrase joins words for messages.
package phrase

import (
	"fmt"
	"strings"
)

// List joins items as a sentence does, naming at most limit of them: "a, b and 3 more".
func List(items []string, limit int) string {
	switch last := len(items) - 1; {
	case len(items) > limit:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	case last > 0:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
