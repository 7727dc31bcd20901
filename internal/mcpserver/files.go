package mcpserver

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/rlsvet/rlsvet/internal/agents"
	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// clockTick is the coarsest that file systems keep times. A file written less
// than this before it was read may change again and keep its time.
const clockTick = 2 * time.Second

// A stamp tells whether a file has changed.
type stamp struct {
	size     int64
	modified time.Time
	digest   string
	// ignored says that git would not add it, which decides what a secret in it means.
	ignored bool
}

// A reading is the analysis of the files on disk at one moment.
type reading struct {
	*analysis.Result
	memos  map[*analysis.Unit]*memo
	stamps map[string]stamp
	// verified is when the files were last seen to be as stamps says.
	verified time.Time
}

// read returns the analysis of the files as they are now, which is the earlier
// reading's if none has changed.
func read(ctx context.Context, w *workspace.Workspace, opts analysis.Options, earlier reading) (reading, error) {
	now := reading{Result: earlier.Result, memos: earlier.memos, verified: time.Now()}
	tree, err := w.WorkingTree(ctx)
	if err != nil {
		return reading{}, err
	}
	now.stamps = stampFiles(w, tree, earlier)
	if now.Result == nil || !maps.EqualFunc(now.stamps, earlier.stamps, func(a, b stamp) bool { return a.digest == b.digest && a.ignored == b.ignored }) {
		w.Cache.Flush()
		now.Result, err = analysis.Run(ctx, tree, opts)
		now.memos = map[*analysis.Unit]*memo{}
	}
	if err != nil {
		return reading{}, err
	}
	return now, nil
}

func stampFiles(w *workspace.Workspace, tree *source.Tree, earlier reading) map[string]stamp {
	stamps := map[string]stamp{}
	ignored := lists.Filter(tree.Ignored, func(file string) bool { return secrets.IsSettings(file) || agents.IsConfig(file) })
	for _, file := range slices.Concat(tree.Paths(), ignored, agents.LinkFiles(tree)) {
		if !analysis.Relevant(file) && !secrets.CanHold(file) {
			continue
		}
		now := stamp{ignored: !tree.Has(file)}
		if info, err := os.Stat(w.Abs(file)); err == nil {
			now.size, now.modified = info.Size(), info.ModTime()
		} else if now.ignored {
			continue
		}
		before, known := earlier.stamps[file]
		if now.digest = before.digest; !known || now.size != before.size || !now.modified.Equal(before.modified) || earlier.verified.Sub(now.modified) < clockTick {
			now.digest = tree.Digest(file)
		}
		stamps[file] = now
	}
	return stamps
}

// digests maps each file, as the user names it, to its digest.
func (r reading) digests() map[string]string {
	digests := map[string]string{}
	for file, stamp := range r.stamps {
		digests[source.Relative(r.Start, file)] = stamp.digest
	}
	return digests
}
