package analysis

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/tsscan"
)

// inertExtensions belong to files that no stage reads.
var inertExtensions = []string{
	".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico", ".svg", ".pdf", ".mp3", ".mp4", ".webm",
	".woff", ".woff2", ".ttf", ".otf", ".css", ".scss", ".less", ".lock", ".lockb", ".md", ".mdx", ".txt", ".html",
}

// Relevant reports whether a change to a file can change a finding.
func Relevant(file string) bool {
	return tsscan.Handles(file) || !slices.Contains(inertExtensions, strings.ToLower(path.Ext(file)))
}

// agentFiles end the paths of the coding agents' config files.
var agentFiles = []string{"mcp.json", ".gemini/settings.json", ".codex/config.toml", "opencode.json", "opencode.jsonc", ".claude/settings.json"}

// RequireFiles fails when the tree has no file of any kind that we read, since
// a run that looked at nothing must not pass.
func (r *Result) RequireFiles() error {
	hasFiles := func(u *Unit) bool { return len(u.Files()) > 0 || u.Project.Settings.Path != "" || u.IsLive() }
	isAgentFile := func(file string) bool {
		return slices.ContainsFunc(agentFiles, func(suffix string) bool { return strings.HasSuffix(file, suffix) })
	}
	if slices.ContainsFunc(r.Units, hasFiles) || slices.ContainsFunc(r.Tree.Paths(), isAgentFile) {
		return nil
	}
	return errors.New("found no migrations, TypeScript or JavaScript here; run this inside your project, or use -C or --migrations")
}
