// Package agenthook hands findings to a coding agent after each of its edits,
// in the protocol of Claude Code's PostToolUse hooks.
package agenthook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/checker"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/workspace"
)

// The agent sees only a preview of long output.
const mostFindings = 5

// A Reply is what the hook prints. Plain text would not reach the model.
type Reply struct {
	// Decision is "block" when there is an error. The edit stands, and the agent is asked to act.
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Context  *Context `json:"hookSpecificOutput,omitempty"`
}

// Context is text that the agent sees and is free to pass over.
type Context struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

// Run answers one event. The reply is nil when there is nothing to say.
func Run(ctx context.Context, w *workspace.Workspace, opts analysis.Options, event io.Reader) (*Reply, error) {
	var edit struct {
		Input struct {
			File string `json:"file_path"`
		} `json:"tool_input"`
	}
	if err := json.NewDecoder(event).Decode(&edit); err != nil {
		return nil, fmt.Errorf("standard input is not a hook event in JSON: %w", err)
	}
	file, err := w.Path(edit.Input.File)
	if inside := err == nil; !inside || edit.Input.File == "" || !analysis.Relevant(file) {
		return nil, nil
	}
	outcome, err := checker.Run(ctx, w, checker.Options{Options: opts, Revision: lastCommit(ctx, w)})
	if err != nil {
		return nil, err
	}
	return reply(outcome.New, file, w.Start)
}

// lastCommit is what to compare with, so that the agent hears only of its own work.
func lastCommit(ctx context.Context, w *workspace.Workspace) string {
	if w.Commit(ctx, "") == "" {
		return ""
	}
	return "HEAD"
}

// reply tells of errors anywhere, since an edit in one file can open a table
// in another. Warnings may be intended, so they are told only with their file.
func reply(r *finding.Report, edited, start string) (*Reply, error) {
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Note || f.Severity == finding.Warning && f.At.File != edited
	})
	all := len(r.Findings)
	if all == 0 {
		return nil, nil
	}
	r.Findings = r.Findings[:min(all, mostFindings)]
	var text strings.Builder
	fmt.Fprintf(&text, "rlsvet has %s in the uncommitted work. Mend the cause; ask the user before you ignore a finding.\n\n",
		report.Count(all, "finding", "findings"))
	if err := report.TextFindings(&text, r, report.TextOptions{Dir: start, Each: true}); err != nil {
		return nil, err
	}
	if all > mostFindings {
		fmt.Fprintf(&text, "\"rlsvet check\" lists the other %d.", all-mostFindings)
	}
	told := report.Block(strings.TrimSpace(text.String()))
	if r.Reaches(finding.Error) {
		return &Reply{Decision: "block", Reason: told}, nil
	}
	return &Reply{Context: &Context{"PostToolUse", told}}, nil
}
