package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/config"
)

// findRoot prefers the git working tree, since imports cross packages and
// SARIF paths start there. Without git the widest sign of a project decides.
func findRoot(start string) (root string, inGit bool) {
	if dir := nearest(start, holdsAny(".git")); dir != "" && !ownedByHome(dir, start) {
		return dir, true
	}
	for _, isRoot := range []func(string) bool{
		isMonorepo,
		isProject,
		holdsAny("package.json"),
	} {
		if dir := nearest(start, isRoot); dir != "" && !ownedByHome(dir, start) {
			return dir, false
		}
	}
	return start, false
}

// ownedByHome spots a marker in the home folder, such as a dotfiles
// repository, which is no reason to check everything that the user has.
func ownedByHome(dir, start string) bool {
	home, err := os.UserHomeDir()
	return err == nil && dir == filepath.Clean(home) && dir != start && !holdsAny("supabase", config.FileName)(dir)
}

func nearest(dir string, isRoot func(dir string) bool) string {
	for !isRoot(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
	return dir
}

func holdsAny(names ...string) func(dir string) bool {
	return func(dir string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		})
	}
}

func isProject(dir string) bool {
	return holdsAny(config.FileName, "supabase/migrations", "supabase/functions", "supabase/schemas",
		"supabase/config.toml", "supabase/config.json", "supabase/config.jsonc")(dir)
}

func isMonorepo(dir string) bool {
	return holdsAny("pnpm-workspace.yaml")(dir) || strings.Contains(readIfPresent(filepath.Join(dir, "package.json")), `"workspaces"`)
}

func readIfPresent(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(name) // these files are hints, and one that cannot be read gives none
	return string(data)
}
