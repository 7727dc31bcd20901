package agents

import (
	"path"
	"slices"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Setup is how a repository's agents reach Supabase.
type Setup struct {
	Servers   []*Server
	Approvals []Approval
	Gaps      []finding.Gap
	// HasAgent says that the repository has a config or instructions for any agent.
	HasAgent bool

	tree *source.Tree
	// named holds the name of every server that a Claude config declares, Supabase's or not.
	named map[string]bool
}

// Read finds the agent set-up in a tree.
func Read(tree *source.Tree) *Setup {
	s := &Setup{tree: tree, named: map[string]bool{}}
	var configs []*clientConfig
	var scripts []string
	// An agent reads a config whether or not git does.
	for _, file := range slices.Concat(tree.Paths(), tree.Ignored) {
		base := path.Base(file)
		s.HasAgent = s.HasAgent || slices.Contains([]string{"CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", ".windsurfrules"}, base)
		if client, ok := clientOf(file); ok && !isSample(file) {
			s.HasAgent = s.HasAgent || base != "settings.json" || client == claude || client == gemini
			if c := s.readConfig(file, client); c != nil {
				configs = append(configs, c)
			}
		} else if isScript(file) && !isSample(file) {
			scripts = append(scripts, file)
		}
	}
	for _, c := range configs {
		s.addServers(c)
	}
	rules := s.applyClaudeSettings(configs)
	for _, c := range configs {
		s.addClientApprovals(c, rules)
	}
	for _, file := range scripts {
		s.readScript(file, rules)
	}
	return s
}

// toolFolder matches the folder at the end of a path in which a tool keeps its files.
var toolFolder = lazy.Compile(`(^|/)\.[\w-]+(/(workflows|scripts|hooks|settings|actions/[^/]+))?$`)

// isSample reports whether a file is a fixture or a dependency's, which no agent of this project loads.
func isSample(file string) bool {
	return project.IsAuxiliary(path.Join(toolFolder().ReplaceAllString(path.Dir(file), ""), "file"))
}
