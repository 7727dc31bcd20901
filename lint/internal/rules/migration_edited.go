package rules

import (
	"fmt"
	"path"
	"slices"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/sqlparse"
)

var migrationEdited = &Rule{ID: finding.MigrationEdited, Severity: finding.Warning, Run: checkMigrationEdited}

// checkMigrationEdited matches migrations by version, as the history table
// does, so a file can be given a better name. A file with no version, such as
// a declarative one, is meant to be edited.
func checkMigrationEdited(p *Pass) {
	if p.Committed == nil {
		return
	}
	committed, current := versioned(p.Committed.Project), versioned(p.Project)
	isOld := make([]bool, len(current))
	lastOld := -1
	byPath := map[string]int{}
	for i, m := range current {
		byPath[m.Path] = i
	}
	for _, old := range committed {
		i, kept := byPath[old.Path]
		if !kept {
			i = slices.IndexFunc(current, func(m project.Migration) bool { return m.Version == old.Version })
		}
		if i < 0 {
			reportEdit(p, source.Span{File: old.Path}, "deleted", "was deleted, but databases that already ran it keep what it did")
			continue
		}
		isOld[i], lastOld = true, max(lastOld, i)
		if p.Committed.Tree.Digest(old.Path) == p.Tree.Digest(current[i].Path) {
			continue
		}
		if at, changed := firstChange(upText(p.Committed.Tree, old), upText(p.Tree, current[i])); changed {
			at += current[i].Up.Start
			reportEdit(p, source.Span{File: current[i].Path, Start: at, End: at}, "changed", "was changed, but databases that already ran it will not run it again")
		}
	}
	for i, m := range current[:lastOld+1] {
		if !isOld[i] {
			reportEdit(p, source.Span{File: m.Path}, "backdated", fmt.Sprintf(
				"is new but sorts before %s, so databases that already ran that one will refuse it or run it out of order", path.Base(current[lastOld].Path)))
		}
	}
}

func versioned(p *project.Project) []project.Migration {
	return slices.DeleteFunc(slices.Clone(p.Migrations), func(m project.Migration) bool { return m.Version == "" })
}

func upText(tree *source.Tree, m project.Migration) string {
	text, _ := tree.Text(m.Path) // replay reports a file that cannot be read
	if m.Up.IsValid() && m.Up.End <= len(text) {
		return text[m.Up.Start:m.Up.End]
	}
	return text
}

// firstChange returns the offset of the first statement that says something else.
func firstChange(before, after string) (int, bool) {
	if before == after {
		return 0, false
	}
	old := withoutSemicolons(before)
	for statement := range sqlparse.Statements(after) {
		tokens := withoutSemicolons(after[statement.Start:max(statement.End, statement.Rows.End)])
		if len(tokens) > len(old) || !slices.Equal(tokens, old[:len(tokens)]) {
			return statement.Start, !slices.Equal(withoutSemicolons(before), withoutSemicolons(after))
		}
		old = old[len(tokens):]
	}
	return 0, len(old) > 0
}

func withoutSemicolons(sql string) []string {
	return slices.DeleteFunc(sqlparse.Tokens(sql), func(token string) bool { return token == ";" })
}

func reportEdit(p *Pass, at source.Span, kind, consequence string) {
	help := "restore it, and put the change in a new migration"
	if kind == "backdated" {
		help = "give it a version later than every committed migration's"
	}
	p.Report(finding.Finding{
		At:       at,
		Message:  fmt.Sprintf("Migration %s %s", source.Relative(path.Dir(path.Dir(at.File)), at.File), consequence),
		Help:     help,
		Fold:     "migrations were " + kind + ", which changes no database that already ran them",
		Identity: finding.Identity{Operation: kind, Detail: at.File},
	})
}
