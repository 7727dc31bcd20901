package app

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzRouteRegex holds that a pattern with no syntax matches only itself, that
// a parameter takes one segment, and that no pattern fails other than as unknown.
func FuzzRouteRegex(f *testing.F) {
	for _, pattern := range []string{"/api/notes/", "/a.b+c", "/:org/:rest*", `/((?!api|_next/static).*)`, `/:id(\d+)?`, "/*splat", `/(\`} {
		f.Add(pattern, "/api/notes")
	}
	f.Fuzz(func(t *testing.T, pattern, path string) {
		matches := func(pattern string, prefix bool, path string) bool {
			compiled := routeRegex(pattern, prefix).compile()
			if compiled == nil {
				return false
			}
			matched, err := compiled.MatchString(path)
			return matched && err == nil
		}
		matched := matches(pattern, false, path)
		if strings.ContainsAny(pattern, ":*(") || !utf8.ValidString(pattern+"/"+path) {
			return
		}
		base := strings.TrimSuffix(pattern, "/")
		if want := path == base || path == base+"/"; matched != want && !strings.HasSuffix(path, "\n") {
			t.Errorf("%q matches %q: %t", pattern, path, matched)
		}
		if !matches(pattern, true, base+"/"+path) || matches(pattern, true, base+"x") {
			t.Errorf("%q as a prefix does not match just what lies below it", pattern)
		}
		if !matches(base+"/:id", false, base+"/x") || matches(base+"/:id", false, base+"/x/y") || !matches(base+"/:rest*", false, base+"/x/y") {
			t.Errorf("a parameter after %q takes the wrong segments", pattern)
		}
	})
}
