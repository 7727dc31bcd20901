package rules

import (
	"fmt"
	"path"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

var migrationSkipped = &Rule{ID: finding.MigrationSkipped, Severity: finding.Warning, Run: checkMigrationSkipped}

func checkMigrationSkipped(p *Pass) {
	for _, file := range p.Project.Skipped {
		if p.Project.Config.Excludes(file.Path) {
			continue
		}
		p.Report(finding.Finding{
			At:       source.Span{File: file.Path},
			Message:  fmt.Sprintf("%s never runs, so nothing in it protects any table: %s", path.Base(file.Path), file.Reason),
			Help:     `give it a migration's name and place, or move it out; if another tool runs such files, set paths.layout = "plain" in rlsvet.toml`,
			Fold:     "files never run as migrations",
			Identity: finding.Identity{Detail: file.Path},
		})
	}
}
