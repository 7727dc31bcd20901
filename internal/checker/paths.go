package checker

import (
	"os"
	"slices"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// UnreadFolders returns a gap for each of the paths that is a folder whose every
// file was left out. Single files give none, since hook managers pass tests too.
func UnreadFolders(w *workspace.Workspace, tree *source.Tree, opts Options, paths []string) (gaps []finding.Gap) {
	isRead := func(file string) bool { return !project.IsAuxiliary(source.Relative(w.Start, file)) }
	for _, path := range paths {
		info, err := os.Stat(w.Abs(path))
		if err != nil || !info.IsDir() || opts.Project != "" || opts.Migrations != "" || !source.Within(path, w.Start) {
			continue
		}
		if !slices.ContainsFunc(tree.Under(path), isRead) {
			gaps = append(gaps, finding.Gap{At: source.Span{File: path},
				Reason: "nothing in this folder was read: it is empty, ignored by git, or holds tests or build output. Use -C to check a project there"})
		}
	}
	return gaps
}
