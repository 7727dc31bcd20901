// Package hooks connects rlsvet to git: it presents the index or a revision as
// a file system, and installs the pre-commit hook.
//
// go-git reads the repository in process. Wherever it cannot open or decode
// something, the git command takes over behind the same file system.
//
// Every root is the top folder of a working tree.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rlsvet/rlsvet/internal/snapshot"
)

var errUnmerged = errors.New("the index has unmerged files; resolve the conflicts and stage the result first")

// Staged returns the index that the next commit would record, and HEAD, which
// is empty before the first commit. It honours GIT_INDEX_FILE. The file
// systems can be read until ctx ends.
func Staged(ctx context.Context, root string) (index, head *snapshot.FS, err error) {
	r := open(ctx, root)
	entries, err := r.index()
	if err != nil {
		return nil, nil, err
	}
	index = snapshot.New(entries, r.blob)
	if entries, err = r.head(index); err != nil {
		return nil, nil, err
	}
	return index, snapshot.New(entries, r.blob), nil
}

// Tracked lists the paths in the index, sorted.
func Tracked(ctx context.Context, root string) ([]string, error) {
	r := open(ctx, root)
	entries, err := r.index()
	if errors.Is(err, errUnmerged) {
		err = nil // a file in conflict is still tracked
	}
	return snapshot.New(entries, r.blob).Paths(), err
}

// MergeBase returns the last commit that HEAD shares with rev. The file system
// can be read until ctx ends.
func MergeBase(ctx context.Context, root, rev string) (*snapshot.FS, error) {
	r := open(ctx, root)
	commit, err := r.git.output("rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if err != nil {
		return nil, r.missingBase(rev, fmt.Sprintf("revision %q is not in this clone", rev), err)
	}
	base, err := r.git.output("merge-base", "HEAD", commit)
	if err != nil {
		return nil, r.missingBase(rev, fmt.Sprintf("HEAD shares no commit with %q in this clone", rev), err)
	}
	entries, err := r.git.tree(base)
	if err != nil {
		return nil, err
	}
	return snapshot.New(entries, r.blob), nil
}

// missingBase says what to fetch. CI clones are usually shallow and hold one branch.
func (r *repository) missingBase(rev, problem string, cause error) error {
	shallow, err := r.git.output("rev-parse", "--is-shallow-repository")
	if err != nil {
		return cause
	}
	refspec := ""
	if branch, ok := strings.CutPrefix(rev, "origin/"); ok {
		refspec = fmt.Sprintf(" %s:refs/remotes/origin/%s", branch, branch)
	} else if !strings.ContainsAny(rev, "~^@") && strings.Trim(rev, "0123456789abcdef") != "" && rev != "HEAD" {
		refspec = fmt.Sprintf(" %s:%s", rev, rev)
	}
	if shallow == "true" {
		return fmt.Errorf("%s, which is shallow; run \"git fetch --unshallow origin%s\", or set fetch-depth: 0 on actions/checkout", problem, refspec)
	}
	return fmt.Errorf("%s; check the name, or run \"git fetch origin%s\"", problem, refspec)
}
