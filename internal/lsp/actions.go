package lsp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/migrationfile"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/sqlparse"
	"github.com/rlsvet/rlsvet/tsscan"
)

// Every action is a quick fix and none is a source.fixAll, since a change to
// who can read data must not happen on save.
const quickFix = "quickfix"

func (s *server) codeActions(file string, params documentParams) any {
	v, actions := s.view, []codeAction{}
	if only := params.Context.Only; len(only) > 0 && !slices.Contains(only, quickFix) {
		return actions
	}
	for _, f := range v.report.Findings {
		if f.At.File != file {
			continue
		}
		if at := v.rangeOf(f.At); at.End.Line < params.Range.Start.Line || params.Range.End.Line < at.Start.Line {
			continue
		}
		for _, action := range []*codeAction{s.suggestionAction(f), v.ignoreAction(f)} {
			if action != nil {
				action.Kind, action.Diagnostics = quickFix, []diagnostic{v.diagnostic(f)}
				actions = append(actions, *action)
			}
		}
	}
	return actions
}

func (v *view) insertion(file string, offset int, text string) workspaceEdit {
	at := v.position(file, offset)
	return workspaceEdit{Changes: map[string][]textEdit{v.uri(file): {{textRange{at, at}, text}}}}
}

func (v *view) ignoreAction(f finding.Finding) *codeAction {
	file := f.At.File
	if !source.IsSQL(file) && !tsscan.Handles(file) || f.Rule == finding.IgnoreInvalid || f.Rule == finding.IgnoreUnused {
		return nil
	}
	text, _ := v.result.Tree.Text(file) // the finding was made from it
	start := outsideLiterals(file, text, f.At.Start)
	lineStart := startOfLine(text, start)
	before := text[lineStart:start]
	indent := before[:len(before)-len(strings.TrimLeft(before, " \t"))]

	directive := fmt.Sprintf("rlsvet-ignore %s: TODO say why this is safe", f.Rule)
	action := &codeAction{Title: fmt.Sprintf("Ignore %s here", f.Rule)}
	switch {
	case source.IsSQL(file):
		action.Edit = v.insertion(file, lineStart, indent+"-- "+directive+"\n")
	case strings.Contains(before, "<") || strings.Count(before, "{") > strings.Count(before, "}"): // above JSX, a comment would be text on the page
		action.Edit = v.insertion(file, start, "/* "+directive+" */ ")
	default:
		action.Edit = v.insertion(file, lineStart, indent+"// "+directive+"\n")
	}
	return action
}

func startOfLine(text string, offset int) int { return strings.LastIndexAny(text[:offset], "\r\n") + 1 }

// outsideLiterals goes back from an offset until neither it nor the start of its line lies in a string of the code.
func outsideLiterals(file, text string, offset int) int {
	if offset = min(offset, len(text)); !tsscan.Handles(file) {
		return offset
	}
	code, err := tsscan.Scan(file, text)
	for err == nil {
		literal := cmp.Or(code.LiteralAround(offset), code.LiteralAround(startOfLine(text, offset)))
		if literal == nil {
			break
		}
		offset = int(literal.Start)
	}
	return offset
}

// separator ends the last statement of some SQL, if it has no semicolon, and starts a line.
func separator(sql string) string {
	ended := true
	for s := range sqlparse.Statements(sql) {
		ended = s.Psql || strings.HasSuffix(sql[:s.End], ";")
	}
	if ended {
		return "\n"
	}
	return "\n;\n" // the file may end in a comment
}

// suggestionAction adds SQL to the migration that is being written, or else to
// a new one: editing one that has been applied changes no database.
func (s *server) suggestionAction(f finding.Finding) *codeAction {
	v := s.view
	unit := v.unitOf(f.At.File)
	if f.SuggestedSQL == "" || unit == nil {
		return nil
	}
	sql := strings.TrimSpace(report.Block(f.SuggestedSQL)) + "\n"
	if v.isDraft(unit, f.At.File) {
		text, _ := v.result.Tree.Text(f.At.File) // the finding was made from it
		return &codeAction{Title: "Add the suggested SQL to this file", Edit: v.insertion(f.At.File, len(text), separator(text)+sql)}
	}
	next, err := migrationfile.Next(v.result.Tree, unit.Project, "fix_"+strings.ReplaceAll(string(f.Rule), "-", "_"), sql, time.Now())
	if err != nil || !s.createsFiles {
		return nil
	}
	changes := []any{createFile{"create", v.uri(next.Path)}, v.replacement(next.Path, next.Text)}
	if next.Journal != "" {
		changes = append(changes, v.replacement(next.Journal, next.JournalText))
	}
	return &codeAction{Title: "Add the suggested SQL in a new migration", Edit: workspaceEdit{DocumentChanges: changes}}
}

func (v *view) replacement(file, text string) documentEdit {
	edit := documentEdit{Edits: []textEdit{{v.rangeOf(source.Span{File: file, End: source.MaxFileSize}), text}}}
	edit.TextDocument.URI = v.uri(file)
	return edit
}

// isDraft reports whether SQL at the end of a file would take effect: it is a
// declarative file, or the newest migration and not committed.
func (v *view) isDraft(unit *analysis.Unit, file string) bool {
	migrations := unit.Project.Migrations
	if unit.Project.Declarative || len(migrations) == 0 {
		return source.IsSQL(file)
	}
	last := migrations[len(migrations)-1]
	return last.Path == file && !last.Up.IsValid() && v.workspace.Git(context.Background(), "cat-file", "-t", "HEAD:"+file) == ""
}
