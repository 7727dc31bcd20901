package workspace

import (
	"context"
	"os/exec"
	"strings"
)

// Commit describes HEAD, and says if anything under path differs from it. It
// returns "" where there is no commit.
func (w *Workspace) Commit(ctx context.Context, path string) string {
	commit := w.Git(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if commit != "" && path != "" && w.Git(ctx, "--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "--", path) != "" {
		return commit + ", with uncommitted changes"
	}
	return commit
}

// Git returns what a git command prints. That is "" if it fails, or there is no repository.
func (w *Workspace) Git(ctx context.Context, args ...string) string {
	if !w.InGit {
		return ""
	}
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = w.Root
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
