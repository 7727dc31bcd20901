package project

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/source"
)

var (
	// auxiliaryFolders hold dependencies, build output, tests or retired code.
	auxiliaryFolders = []string{
		"vendor", "bower_components", "third_party", "Pods", "venv", "site-packages",
		"dist", "build", "out", "coverage", "storybook-static", "playwright-report",
		"test", "tests", "spec", "e2e", "cypress", "playwright", "fixtures", "testdata", "mocks",
		"__tests__", "__test__", "__mocks__", "__fixtures__",
		"_archive", "_archived", "_backup", "_deprecated", "_old",
	}
	routingFolders = []string{"api", "pages", "routes", "functions"}
	// These start with a dot, yet hold code that is served.
	servedDotFolders = []string{".server", ".client", ".well-known"}

	auxiliaryFile = lazy.Compile(`([._](test|spec|stories|bench|cy|e2e|min)|\.e2e-spec|\.d)\.[cm]?[jt]sx?$`)
	testScript    = lazy.Compile(`(^|/)scripts/(.*/)?(test[-_].*|.*[-_]test\.\w+)$`)
	routeFile     = lazy.Compile(`^(route|page|layout|actions?)\.`)
)

// IsAuxiliary reports whether a file is a dependency, build output, a test or
// a tool's own copy, and so is not part of what is deployed.
func IsAuxiliary(file string) bool {
	// Few names have the second separator that the pattern needs.
	if base := path.Base(file); strings.ContainsAny(strings.TrimSuffix(base, path.Ext(base)), "._") && auxiliaryFile.MatchString(base) ||
		strings.Contains(file, "scripts/") && testScript.MatchString(file) {
		return true
	}
	routed, parent := false, ""
	for folder := range strings.SplitSeq(source.Dir(file), "/") {
		switch {
		case len(folder) > 1 && folder[0] == '.' && !slices.Contains(servedDotFolders, folder):
			return true
		// Under a router, a folder named "test" or "build" is a URL like any other.
		case slices.Contains(auxiliaryFolders, folder) && (!routed || !couldBeURL(folder, parent)):
			return true
		case slices.Contains(routingFolders, folder) && parent != "apps" && parent != "packages",
			folder == "app" && routeFile.MatchString(path.Base(file)):
			routed = true
		}
		parent = folder
	}
	return false
}

func couldBeURL(folder, parent string) bool {
	return !strings.HasPrefix(folder, "__") && folder != "dist" && parent+"/"+folder != "functions/tests"
}
