package lint

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/suppress"
	"github.com/rlsvet/rlsvet/lint/internal/rules"
)

// Judge applies the rules, the configured severities, the ignores and the
// baseline to analysed projects. It serves the rlsvet command; other programs
// call Check.
func Judge(result *analysis.Result) *finding.Report {
	report := &finding.Report{Tree: result.Tree}
	var files []string
	for _, unit := range result.Units {
		files = append(files, unit.Files()...)
	}
	ignores := suppress.Read(result.Tree, files)

	for i, unit := range result.Units {
		outcome := rules.Run(unit, i == 0)
		ignores.Apply(report, outcome.Findings, unit.Project.Config)
		report.Gaps = slices.Concat(report.Gaps, outcome.Gaps, unit.App.Gaps)
		if !unit.IsLive() {
			report.Gaps = append(report.Gaps, unit.Replay.Gaps...)
		}
		report.Assumptions = append(report.Assumptions, unit.Project.Assumptions...)
		count(&report.Checked, unit)
	}
	for name, err := range result.Tree.Unlisted {
		file := name
		if !result.Tree.Has(name) {
			file += "/file"
		}
		if !project.IsAuxiliary(file) && !slices.ContainsFunc(result.Units, func(u *analysis.Unit) bool { return u.Project.Config.Excludes(name) }) {
			report.Gaps = append(report.Gaps, finding.Gap{At: source.Span{File: name}, Reason: err.Error()})
		}
	}
	if len(result.Units) > 0 {
		ignores.Apply(report, ignores.Problems(wholeConfigs(result), rules.AlwaysRuns), result.Units[0].Project.Config)
	}
	report.Sort()
	result.Baseline.Apply(report)
	return report
}

// wholeConfigs lists the configs whose every project was judged. An ignore in
// any other may be there for a project that was left out.
func wholeConfigs(result *analysis.Result) []*config.Config {
	var configs []*config.Config
	for _, unit := range result.Units {
		cfg := unit.Project.Config
		shared := slices.ContainsFunc(result.Unselected, func(p *project.Project) bool { return p.Config == cfg })
		if !shared && !slices.Contains(configs, cfg) {
			configs = append(configs, cfg)
		}
	}
	return configs
}

func count(counts *finding.Counts, unit *analysis.Unit) {
	if unit.SchemaKnown() {
		counts.Projects++
	}
	if !unit.IsLive() {
		counts.Migrations += len(unit.Project.Migrations)
	}
	counts.SourceFiles += len(unit.Sources)
	counts.EntryPoints += len(unit.App.Entries)
	counts.CallSites += len(unit.App.Calls)
	tables, policies, functions := unit.Catalog.Census()
	counts.Tables += tables
	counts.Policies += policies
	counts.Functions += functions
}
