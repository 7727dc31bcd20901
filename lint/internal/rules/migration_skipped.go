package rules

import (
	"fmt"
	"path"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/source"
)

var migrationSkipped = &Rule{ID: finding.MigrationSkipped, Severity: finding.Warning, Run: checkMigrationSkipped}

func checkMigrationSkipped(p *Pass) {
	warned := map[string]bool{}
	for _, file := range p.Project.Skipped {
		if p.Project.Config.Excludes(file.Path) {
			continue
		}
		f := finding.Finding{
			At:       source.Span{File: file.Path},
			Message:  fmt.Sprintf("%s never runs, so nothing in it protects any table: %s", path.Base(file.Path), file.Reason),
			Help:     `give it a migration's name and place, or move it out; if another tool runs such files, set paths.layout = "plain" in rlsvet.toml`,
			Fold:     "files never run as migrations",
			Identity: finding.Identity{Detail: file.Path},
		}
		// The files of one subfolder are there for one reason.
		folder := path.Dir(file.Path)
		if setAside.MatchString(source.Relative(p.Project.Dir, file.Path)) || warned[folder] && path.Base(folder) != "migrations" ||
			!changesSchema(p, file.Path) {
			f.Severity = finding.Note
		} else {
			warned[folder] = true
		}
		p.Report(f)
	}
	reportHostedOnly(p)
}

var schemaChange = lazy.Compile(`(?i)\b(create|alter|drop)\s+(or|unique|materialized|default|event|table|policy|function|procedure|view|trigger|` +
	`index|type|domain|schema|sequence|extension|role|publication)\b|\b(grant|revoke)\s[^;]*\s(to|from)\s|storage\.buckets`)

// changesSchema tells a migration that was missed from a query or a repair of data that is kept beside the others.
func changesSchema(p *Pass, file string) bool {
	changes, err := source.Fact(p.Tree, "changes schema", file, schemaChange.MatchString)
	return changes || err != nil
}

// setAside matches the files whose name or folder says that they are not meant to run.
var setAside = lazy.Compile(`(?i)/[._]*(archived?|backups?|deprecated|legacy|obsolete|rollbacks?|down|tests?|verify)([/._-])`)

func reportHostedOnly(p *Pass) {
	hosted := lists.Filter(p.Project.Migrations, func(m project.Migration) bool { return m.HostedOnly })
	if len(hosted) == 0 {
		return
	}
	p.Report(finding.Finding{
		Severity: finding.Note, At: source.Span{File: hosted[0].Path},
		Message: fmt.Sprintf("The Supabase CLI skips the migrations that are named <time>-<uuid>.sql (%d here), "+
			"so a database that it builds lacks them; Lovable, which names them so, has run them, and rlsvet counts them", len(hosted)),
		Help:     "replace the first hyphen of each name with an underscore",
		Identity: finding.Identity{Detail: hosted[0].Path},
	})
}
