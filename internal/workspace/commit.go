package workspace

import (
	"context"
	"os/exec"
	"strings"
)

// Commit describes HEAD, and says if anything under path differs from it. It
// returns "" where there is no commit.
func (w *Workspace) Commit(ctx context.Context, path string) string {
	git := func(args ...string) string {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir = w.Root
		out, _ := cmd.Output() // a failure prints nothing
		return strings.TrimSpace(string(out))
	}
	if !w.InGit {
		return ""
	}
	commit := git("rev-parse", "--verify", "--quiet", "HEAD")
	if commit != "" && path != "" && git("--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "--", path) != "" {
		return commit + ", with uncommitted changes"
	}
	return commit
}
