package bundle

import "slices"

// FrameworkName names the framework of a package by its dependencies, or returns "".
func FrameworkName(dependsOn func(pkg string) bool) string {
	for _, f := range frameworks {
		if slices.ContainsFunc(f.packages, dependsOn) {
			return f.name
		}
	}
	return ""
}
