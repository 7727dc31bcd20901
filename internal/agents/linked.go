package agents

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/source"
)

var (
	projectRef = lazy.Compile(`^[a-z]{20}$`)
	// linkedRef matches the CLI's link files, and project_id in its config. That
	// key is only a label, except under remotes and where a tool wrote the ref.
	linkedRef = lazy.Compile(`(?:\A|(?:"ref"|project_id"?)\s*[:=]\s*["'])([a-z]{20})(?:["']|\s*\z)`)
	apiURL    = lazy.Compile(`(?m)^[^#\n]*\b([a-z]{20})\.supabase\.co\b`)
)

// ProjectRefs lists the hosted projects that the repository is linked to or
// configured for, the linked ones first.
func (s *Setup) ProjectRefs() []string {
	var refs []string
	collect := func(file string, pattern lazy.Regexp) {
		text, _ := s.tree.Text(file) // most of these do not exist
		for _, m := range pattern().FindAllStringSubmatch(text[:min(len(text), secrets.MaxEnvSize)], -1) {
			if !slices.Contains(refs, m[1]) {
				refs = append(refs, m[1])
			}
		}
	}
	for _, file := range LinkFiles(s.tree) {
		collect(file, linkedRef)
	}
	for _, file := range slices.Concat(s.tree.Paths(), s.tree.Ignored) {
		if secrets.IsEnvFile(file) {
			collect(file, apiURL)
		}
	}
	return refs
}

// LinkFiles lists where a project's ref may be kept. Most do not exist, and some lie in ignored folders.
func LinkFiles(tree *source.Tree) (files []string) {
	var folders []string
	for _, file := range slices.Concat(tree.Paths(), tree.Ignored) {
		if i := strings.Index("/"+file, "/supabase/"); i >= 0 {
			folders = append(folders, file[:i]+"supabase")
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		for _, name := range []string{".temp/project-ref", ".link.json", "config.toml", "config.json", "config.jsonc"} {
			files = append(files, path.Join(folder, name))
		}
	}
	return files
}
