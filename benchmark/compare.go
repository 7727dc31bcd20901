//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/migrationfile"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A subject is a copy of a project, with the one database that has the most migrations.
type subject struct {
	dir     string
	tree    *source.Tree
	project *project.Project
}

func compare(name, dir string) error {
	s := &subject{dir: dir, tree: listing.Walk(os.DirFS(dir), listing.Options{})}
	all, _, err := project.Discover(s.tree, project.Options{})
	if err != nil {
		return err
	}
	s.project = slices.MaxFunc(all, func(a, b *project.Project) int { return len(a.Migrations) - len(b.Migrations) })
	// Its default reporter can take 70 times as long, drawing excerpts.
	lint, size := []string{*squawk, "--reporter", "gcc"}, 0
	for _, m := range s.project.Migrations {
		text, _ := s.tree.Text(m.Path) // squawk would fail on it
		lint, size = append(lint, m.Path), size+len(text)
	}
	if size == 0 {
		return errors.New("it has no migrations")
	}
	if err := s.commitUnderHook(); err != nil {
		return err
	}
	fmt.Printf("\n%s: %d migrations of %.1f MB, among %d files\n", name, len(s.project.Migrations), float64(size)/1e6, len(s.tree.Paths()))
	fmt.Printf(header, "", "wall", "CPU", "memory", "× squawk")

	staged := []string{*rlsvet, "check", "--staged"}
	for _, row := range []struct {
		name    string
		prepare func(int) error
		args    []string
	}{
		{"squawk", nil, lint},
		{"check --staged, nothing relevant", s.stageNote, staged},
		{"check --staged, warm, a new migration", s.stageMigration, staged},
		{"check --staged, warm, a changed query", s.stageSource(editQuery), staged},
		{"check --staged, warm, a new top-level statement", s.stageSource(addStatement), staged},
		{"check --no-cache", func(int) error { return s.stage(nil) }, []string{*rlsvet, "check", "--no-cache"}},
		{"schema --no-cache", nil, []string{*rlsvet, "schema", "--no-cache", "--project", s.project.Dir}},
	} {
		// A shared machine changes speed, so the yardstick runs before each run.
		var yardstick []time.Duration
		c, err := measure(dir, func(run int) error {
			once, err := measureOnce(dir, lint...)
			if yardstick = append(yardstick, once.wall); err != nil || row.prepare == nil {
				return err
			}
			return row.prepare(run)
		}, row.args...)
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		c.print(row.name, fmt.Sprintf("%9.1f", float64(c.wall)/float64(median(yardstick))))
	}
	return nil
}

func (s *subject) git(args ...string) error {
	return execute(s.dir, append([]string{"git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "commit.gpgSign=false", "-c", "gc.auto=0"}, args...)...)
}

// commitUnderHook leaves the cache as the hook of the last commit would have.
func (s *subject) commitUnderHook() error {
	if err := errors.Join(s.git("init"), s.git("add", "--force", ".")); err != nil {
		return err
	}
	return errors.Join(execute(s.dir, *rlsvet, "check", "--staged", "--fail-on", "never"), s.git("commit", "-m", "all"), s.git("repack", "-ad"))
}

// stage replaces whatever is staged. Each run stages another text, so that none
// is answered from the one before.
func (s *subject) stage(files map[string]string) error {
	return errors.Join(s.git("reset", "--hard"), writeFiles(s.dir, files), s.git("add", "--force", "."))
}

func (s *subject) stageNote(run int) error {
	return s.stage(map[string]string{"benchmark.md": fmt.Sprintln("Run", run)})
}

func (s *subject) stageMigration(run int) error {
	sql := fmt.Sprintf("create table public.benchmark_%d (id bigint primary key, user_id uuid references auth.users);\n", run)
	m, err := migrationfile.Next(s.tree, s.project, "benchmark", sql, time.Now())
	return errors.Join(err, s.stage(m.Files()))
}

var tableCall = regexp.MustCompile(`\.from\(["']`)

// editQuery changes the functions that hold queries, so that all who call them are followed again.
func editQuery(text string, run int) string {
	return tableCall.ReplaceAllString(text, strings.Repeat(" ", run+1)+"$0")
}

// addStatement changes what loading the file does, which concerns all who import it.
func addStatement(text string, run int) string {
	return fmt.Sprintf("%s\nconsole.log(%d);\n", text, run)
}

// stageSource edits a file that queries a table, and another one in each run.
func (s *subject) stageSource(edit func(text string, run int) string) func(run int) error {
	return func(run int) error {
		candidates := s.filesWithQueries()
		if len(candidates) == 0 {
			return s.stage(map[string]string{"benchmark.ts": fmt.Sprintf("export const run = %d;\n", run)})
		}
		path := candidates[run*len(candidates) / *runs]
		text, err := s.tree.Text(path)
		return errors.Join(err, s.stage(map[string]string{path: fmt.Sprintf("// Run %d moves every line.\n%s", run, edit(text, run))}))
	}
}

func (s *subject) filesWithQueries() []string {
	var candidates []string
	for _, path := range s.tree.Paths() {
		if ext := filepath.Ext(path); (ext == ".ts" || ext == ".tsx") && !project.IsAuxiliary(path) {
			if text, _ := s.tree.Text(path); tableCall.MatchString(text) {
				candidates = append(candidates, path)
			}
		}
	}
	return candidates
}

func writeFiles(dir string, files map[string]string) error {
	for path, text := range files {
		name := filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// copyProject takes the files that git tracks or would add.
func copyProject(from, to string) error {
	tree := listing.Walk(os.DirFS(from), listing.Options{})
	if err := tree.Unlisted["."]; err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	for _, path := range tree.Paths() {
		if text, err := tree.Text(path); err == nil {
			if err := writeFiles(to, map[string]string{path: text}); err != nil {
				return err
			}
		}
	}
	return nil
}
