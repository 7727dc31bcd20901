package source

import (
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it. The root is ".".
func Within(path, dir string) bool {
	return dir == "." || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}

// Dir is a faster path.Dir for a path in a tree, which is clean already.
func Dir(path string) string {
	if i := strings.LastIndexByte(path, '/'); i > 0 {
		return path[:i]
	}
	return "."
}

// Relative returns the way from dir to path, both being paths in a tree.
func Relative(dir, path string) string {
	if len(path) > len(dir) && Within(path, dir) && dir != "." {
		return path[len(dir)+1:]
	}
	rel, err := filepath.Rel(filepath.FromSlash(dir), filepath.FromSlash(path))
	if err != nil || path == "" {
		return path
	}
	return filepath.ToSlash(rel)
}
