package lsp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
	"github.com/rlsvet/rlsvet/lint"
)

// A view is the workspace as the editor has it, and its latest analysis.
type view struct {
	workspace *workspace.Workspace
	opts      analysis.Options
	// shownRoot is the workspace's root as the editor spells it, through any symbolic link.
	shownRoot string
	buffers   map[string]buffer

	// disk is the listing of the files, or nil when it must be made again.
	disk *source.Tree
	// gitFiles change when git changes the working tree, and gitStamp records their state.
	gitFiles []string
	gitStamp string

	stale bool
	// result and report are those of the last analysis that succeeded. failure is set if a later one did not.
	result  *analysis.Result
	report  *finding.Report
	failure error

	shownLines, shownBlocks, uris recentTexts
}

// A buffer is a file that is open in the editor.
type buffer struct {
	uri, text string
	// isDraft says that it was opened or edited with no file behind it, and that git would not ignore one.
	// Without that, a missing file is one that was deleted, as by a branch switch.
	isDraft bool
}

func newView(ctx context.Context, w *workspace.Workspace, opts analysis.Options, shownDir string) *view {
	v := &view{workspace: w, opts: opts, shownRoot: shownRoot(w, shownDir), buffers: map[string]buffer{}, stale: true}
	if w.Cache != nil {
		w.Cache = cache.InMemory() // a keystroke's results are not worth a file
	}
	if dir := w.Git(ctx, "rev-parse", "--absolute-git-dir"); dir != "" {
		v.gitFiles = []string{filepath.Join(dir, "HEAD"), filepath.Join(dir, "index")}
	}
	v.noticeGit()
	return v
}

func (v *view) open(file string, params documentParams) {
	v.buffers[file] = buffer{params.TextDocument.URI, strings.TrimPrefix(params.TextDocument.Text, "\uFEFF"), v.isNew(file)}
	v.diskChanged()
}

func (v *view) change(file string, params documentParams) {
	b, isOpen := v.buffers[file]
	if !isOpen {
		return
	}
	for _, change := range params.ContentChanges {
		if change.Range == nil {
			b.text = change.Text
			continue
		}
		start := offsetOf(b.text, change.Range.Start)
		b.text = b.text[:start] + change.Text + b.text[max(start, offsetOf(b.text, change.Range.End)):]
	}
	b.isDraft = b.isDraft || v.isNew(file)
	v.buffers[file], v.stale = b, v.stale || analysis.Relevant(file) || secrets.CanHold(file)
}

func (v *view) close(file string, _ documentParams) {
	delete(v.buffers, file)
	v.diskChanged()
}

func (v *view) diskChanged() { v.disk, v.stale = nil, true }

func (v *view) noticeGit() {
	stamp := ""
	for _, file := range v.gitFiles {
		if info, err := os.Stat(file); err == nil {
			stamp += fmt.Sprintln(info.ModTime().UnixNano(), info.Size())
		}
	}
	if stamp != v.gitStamp {
		v.gitStamp = stamp
		v.diskChanged()
	}
}

func (v *view) analyse(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
	}()
	defer v.workspace.Cache.Flush()
	if v.disk == nil {
		if v.disk, err = v.workspace.WorkingTree(ctx); err != nil {
			return err
		}
	}
	texts := map[string]string{}
	for file, b := range v.buffers {
		exists := v.disk.Has(file) || slices.Contains(v.disk.Ignored, file)
		if b.isDraft = b.isDraft && !exists; exists || b.isDraft {
			texts[file] = b.text
		}
		v.buffers[file] = b
	}
	result, err := analysis.Run(ctx, v.disk.With(texts), v.opts)
	if err != nil {
		return err
	}
	v.result, v.report = result, lint.Judge(result)
	return nil
}

func (v *view) isNew(file string) bool {
	_, err := os.Lstat(v.workspace.Abs(file))
	return err != nil && v.workspace.Git(context.Background(), "check-ignore", "--", file) == ""
}
