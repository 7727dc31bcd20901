// Package lint finds the ways in which one customer's rows can reach another
// in a Supabase or Postgres application.
//
// Check needs no database and no network, and never runs the project's code.
// Its types and the rule ids stay compatible from release to release.
package lint

import (
	"context"
	"io/fs"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/report"
	"github.com/rlsvet/rlsvet/lint/internal/rules"
)

// Options says what to check. The zero value checks every project.
type Options struct {
	// Project picks one of several projects, by its folder.
	Project string
	// Migrations names a folder of migrations, or one SQL file, outright.
	Migrations string
}

// A Result is what Check found, worst first.
type Result struct {
	Findings []Finding
	// Gaps are what could not be analysed. A result with gaps is not clean.
	Gaps []Gap
}

// A Finding is one defect, or one fact worth seeing.
type Finding struct {
	Location
	Rule string
	// Severity is "error", "warning" or "note".
	Severity string
	Message  string
	Help     string
	// Object is the schema-qualified table, view or function. For a policy it
	// is the table, and Policy holds the policy's name.
	Object string
	Policy string
	// Fingerprint identifies the finding through moved lines and reworded messages.
	Fingerprint string
	Related     []Related
}

// A Location is a place in a file. Lines and columns count from 1, and columns
// count code points.
type Location struct {
	File         string
	Line, Column int
}

// Related is another place that bears on a finding.
type Related struct {
	Location
	Message string
}

// A Gap is something that could not be analysed.
type Gap struct {
	Location
	Reason string
}

// Check lints the projects in fsys, under any rlsvet.toml, baseline and
// .gitignore files there. It fails when one of the first two is invalid, or
// there is nothing to check.
func Check(ctx context.Context, fsys fs.FS, opts Options) (*Result, error) {
	analysed, err := analysis.Run(ctx, listing.Walk(fsys, listing.Options{}), analysis.Options{
		Options: project.Options{Project: opts.Project, Migrations: opts.Migrations},
	})
	if err == nil {
		err = analysed.RequireFiles()
	}
	if err != nil {
		return nil, err
	}
	doc := report.Locate(Judge(analysed), ".")
	result := &Result{}
	for _, f := range doc.Findings {
		public := Finding{
			Location: Location{f.File, f.Line, f.Column},
			Rule:     string(f.Rule), Severity: f.Severity.String(), Message: f.Message, Help: f.Help,
			Object: f.Object, Policy: f.Policy, Fingerprint: f.Fingerprint,
		}
		for _, r := range f.Related {
			public.Related = append(public.Related, Related{Location{r.File, r.Line, r.Column}, r.Message})
		}
		result.Findings = append(result.Findings, public)
	}
	for _, g := range doc.Gaps {
		result.Gaps = append(result.Gaps, Gap{Location{g.File, g.Line, g.Column}, g.Reason})
	}
	return result, nil
}

// Rules returns the reference page of every rule, the most harmful first. It
// serves the rlsvet command.
func Rules() []finding.RuleDoc {
	var docs []finding.RuleDoc
	for _, rule := range rules.All() {
		docs = append(docs, rule.Doc())
	}
	finding.SortDocs(docs)
	return docs
}
