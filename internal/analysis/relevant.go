package analysis

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/agents"
	"github.com/rlsvet/rlsvet/internal/secrets"
	"github.com/rlsvet/rlsvet/internal/source"
)

// inertExtensions belong to files that are at most searched for secrets.
var inertExtensions = strings.Fields(`.png .jpg .jpeg .gif .webp .avif .ico .svg .pdf .mp3 .mp4 .webm .woff .woff2 .ttf .otf
	.css .scss .less .lock .lockb .md .mdx .txt .csv .xml .po .py .go .rs .rb .java .kt .swift .dart .php .cs .c .h .cpp`)

// Relevant reports whether a file is of a kind that an analysis reads.
func Relevant(file string) bool {
	return !slices.Contains(inertExtensions, strings.ToLower(path.Ext(file)))
}

// Matters reports whether a change to a file, which tree has the result of, can
// give a new finding.
func Matters(tree *source.Tree, file string) bool {
	if Relevant(file) {
		return true
	}
	leaks, _ := secrets.Scan(tree, []string{file}) // a deleted file holds none
	return len(leaks) > 0
}

// RequireFiles fails when the tree has no file of any kind that we read, since
// a run that looked at nothing must not pass.
func (r *Result) RequireFiles() error {
	hasFiles := func(u *Unit) bool { return len(u.Files()) > 0 || u.Project.Settings.Path != "" || u.IsLive() }
	if slices.ContainsFunc(r.Units, hasFiles) || slices.ContainsFunc(r.Tree.Paths(), agents.IsConfig) {
		return nil
	}
	return errors.New("found no migrations, TypeScript or JavaScript here; run this inside your project, or use -C or --migrations")
}
