// Package suggest finds the name that a mistyped one was meant to be.
package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns at most limit of the known names that resemble name, best first.
func Nearest(name string, known []string, limit int) []string {
	name = strings.ToLower(name)
	distance := map[string]int{}
	var near []string
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		d := levenshtein.ComputeDistance(name, lower)
		overlaps := min(len(name), len(lower)) >= 4 && (strings.Contains(lower, name) || strings.Contains(name, lower))
		if _, seen := distance[candidate]; !seen && (d <= max(2, len(name)/3) || overlaps) {
			distance[candidate] = d
			near = append(near, candidate)
		}
	}
	slices.SortFunc(near, func(a, b string) int {
		return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b))
	})
	return near[:min(limit, len(near))]
}

// DidYouMean returns `; did you mean "x"?`, to end a message with, or "" when
// nothing known is close.
func DidYouMean(name string, known []string) string {
	near := Nearest(name, known, 1)
	if len(near) == 0 {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", near[0])
}
