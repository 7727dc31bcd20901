package lsp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/report"
)

func (s *server) hover(file string, params documentParams) any {
	found := s.view.symbolAt(file, params.Position)
	if found == nil {
		return nil
	}
	var paragraphs []string
	if found.relation != nil {
		paragraphs = describeRelation(found.unit, found.relation)
	}
	for _, f := range found.functions {
		paragraphs = append(paragraphs, describeFunction(found.unit, f))
	}
	return hover{markup{"markdown", strings.Join(paragraphs, "\n\n")}, s.view.rangeOf(found.at)}
}

func describeRelation(unit *analysis.Unit, r *catalog.Relation) []string {
	state := "row level security is off"
	switch {
	case r.RLS:
		state = "row level security is on, with " + report.Count(len(r.Policies), "policy", "policies")
	case r.SecurityInvoker:
		state = "a view that runs as its caller"
	case r.Query != nil:
		state = "a view that runs as its owner"
	}
	if !unit.Project.Settings.Exposes(r.Name.Schema) {
		state += "; the API does not serve its schema"
	}
	grid := "| caller | " + strings.Join(catalog.RowCommands.Names(), " | ") + " |\n|---|---|---|---|---|"
	for _, caller := range unit.Access.Callers(r.Name) {
		grid += "\n| " + report.Markdown(caller.Name) + " |"
		for _, command := range catalog.RowCommands.Each() {
			grid += " " + report.Markdown(unit.Access.Reach(r.Name, command, caller).String()) + " |"
		}
	}
	return []string{fmt.Sprintf("**%s**: %s", report.Markdown(r.Name.String()), state), grid}
}

func describeFunction(unit *analysis.Unit, f *catalog.Function) string {
	runsAs := "its caller"
	if f.SecurityDefiner {
		runsAs = "its owner"
	}
	callers := slices.DeleteFunc(unit.Project.Settings.APIRoles(), func(role string) bool { return !unit.Catalog.CanExecute(role, f) })
	return fmt.Sprintf("**%s** returns %s, and runs as %s. It may be executed by %s.",
		report.Markdown(fmt.Sprintf("%s(%s)", f.Name, f.Signature())), report.Markdown(f.Returns), runsAs,
		report.Markdown(cmp.Or(strings.Join(callers, ", "), "no API role")))
}
