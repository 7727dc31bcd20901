// Package setup is "rlsvet init": it surveys a repository, and adds rlsvet to
// its config, hooks, workflows and coding agents.
//
// Every change is worked out before any is made, so one file that cannot be
// merged leaves all as they were. Existing files keep their comments and
// layout, and a second run changes nothing.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/atomicfile"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Part is one thing that can be set up.
type Part struct {
	// Name is also the flag that picks it.
	Name string
	// Does completes "Set up".
	Does      string
	suggested func(*Survey) bool
	plan      func(*planner) error
}

// Parts lists what can be set up, in the order in which it is offered.
var Parts = []Part{
	{"config", "rlsvet.toml, with the inferred tenants as comments", func(*Survey) bool { return true }, (*planner).config},
	{"hook", "a check before each commit", func(s *Survey) bool { return s.workspace.InGit }, (*planner).hook},
	{"workflow", "a GitHub workflow that checks pull requests", (*Survey).onGitHub, (*planner).workflow},
	{"mcp", "the MCP server for coding agents", (*Survey).hasAgent, (*planner).mcp},
	{"agent-hook", "a check after each edit by Claude Code", func(s *Survey) bool { return slices.Contains(s.Agents, claudeCode) }, (*planner).agentHook},
	{"instructions", "database rules in AGENTS.md or CLAUDE.md", (*Survey).hasAgent, (*planner).instructions},
}

// Suggested reports whether the part suits what the repository uses.
func (p Part) Suggested(s *Survey) bool { return p.suggested(s) }

// Options holds what a survey cannot find out.
type Options struct {
	// Project says where the migrations are, if flags had to.
	Project project.Options
	// Action is the "uses" of rlsvet's GitHub action, if the user has published it.
	Action string
}

// A Change is what one part does to one file.
type Change struct {
	Part string `json:"part"`
	// File is relative to the folder that the user is in.
	File   string `json:"file"`
	Action Action `json:"action"`
	// Note is what the user has yet to do, or "".
	Note string `json:"note,omitempty"`

	apply func() error
}

// An Action is what happens to a file.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Keep   Action = "keep"
)

type planner struct {
	*Survey
	Options
	ctx     context.Context
	part    string
	changes []Change
}

// Plan works out the changes for some parts, and writes nothing.
func Plan(ctx context.Context, s *Survey, parts []Part, opts Options) ([]Change, error) {
	p := &planner{Survey: s, Options: opts, ctx: ctx, changes: []Change{}}
	for _, part := range parts {
		p.part = part.Name
		if err := part.plan(p); err != nil {
			return nil, fmt.Errorf("%w; nothing was changed", err)
		}
	}
	return p.changes, nil
}

// Apply makes the changes.
func Apply(changes []Change) error {
	for _, c := range changes {
		if c.Action != Keep {
			if err := c.apply(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *planner) add(file string, action Action, apply func() error) {
	p.changes = append(p.changes, Change{Part: p.part, File: source.Relative(p.workspace.Start, file), Action: action, apply: apply})
}

// note attaches a remark to the latest change.
func (p *planner) note(format string, args ...any) {
	last := &p.changes[len(p.changes)-1]
	last.Note = strings.TrimSpace(last.Note + " " + fmt.Sprintf(format, args...))
}

const byteOrderMark = "\uFEFF"

// edit plans a change to a file's text, which is "" if there is no such file.
// merge sees plain newlines and no byte order mark; the file keeps its own.
func (p *planner) edit(file string, perm fs.FileMode, merge func(text string) (string, error)) error {
	data, err := os.ReadFile(p.workspace.Abs(file))
	action := Update
	if errors.Is(err, fs.ErrNotExist) {
		action = Create
	} else if err != nil {
		return fmt.Errorf("cannot read %s: %w", file, source.Cause(err))
	}
	raw, marked := strings.CutPrefix(string(data), byteOrderMark)
	if strings.Contains(raw, "\x00") {
		return fmt.Errorf("%s is not UTF-8 text", file)
	}
	before := strings.ReplaceAll(raw, "\r\n", "\n")
	after, err := merge(before)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if after == before {
		action = Keep
	}
	if raw != before {
		after = strings.ReplaceAll(after, "\n", "\r\n")
	}
	if marked {
		after = byteOrderMark + after
	}
	p.add(file, action, func() error { return atomicfile.Write(p.workspace.Abs(file), []byte(after), perm) })
	return nil
}

// appendParagraph adds lines to the end of a text, after an empty line.
func appendParagraph(text, lines string) string {
	if strings.TrimSpace(text) == "" {
		return lines
	}
	return strings.TrimRight(text, "\n") + "\n\n" + lines
}
