package rules

import (
	"fmt"
	"path"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/replay"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqllex"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

var migrationInvalid = &Rule{ID: finding.MigrationInvalid, Severity: finding.Error, Run: checkMigrationInvalid}

func checkMigrationInvalid(p *Pass) {
	reportDuplicateVersions(p)
	for _, problem := range p.Replay.Problems {
		f := finding.Finding{
			At:       problem.At,
			Message:  "Postgres refuses this statement: " + problem.Reason,
			Help:     "mend the statement: it stops its whole migration, and rlsvet judges the schema without it",
			Identity: problemIdentity(problem),
		}
		switch problem.Kind {
		case replay.Missing:
			explainMissing(p, problem, &f)
		case replay.Duplicate:
			if !problem.Earlier.IsValid() && problem.Class != "publication" {
				// Dumps and other tools' histories define the platform's objects for databases that lack them.
				if path.Base(p.Project.Dir) != "supabase" || p.Project.Declarative {
					continue
				}
				f.Severity = finding.Warning
				f.Message = "Postgres refuses this statement if the platform already provides the object: " + problem.Reason
			}
			f.Help = "drop the old one first, or remove this statement; until then the old one stays in force"
			f.Fold = "statements create what already exists, so Postgres refuses their migrations"
			if problem.Earlier.IsValid() {
				f.Related = []finding.Place{{At: problem.Earlier, Message: "first created here"}}
			}
		case replay.Syntax:
			if isConditionalPolicy(p.Tree.Line(problem.At.File, p.Tree.Position(problem.At.File, problem.At.Start).Line)) {
				f.Help = "CREATE POLICY has no IF NOT EXISTS and no OR REPLACE: run DROP POLICY IF EXISTS before it"
				f.Fold = "statements use a form of CREATE POLICY that Postgres does not have"
			}
		case replay.Illegal:
			f.Fold = "statements are refused by Postgres: " + problem.Reason
		}
		p.Report(f)
	}
}

// problemIdentity has the file, so that an old fault does not excuse the same one in a new migration.
func problemIdentity(problem replay.Problem) finding.Identity {
	id := finding.Identity{Detail: fmt.Sprint(problem.Code, " ", problem.Class, " ", problem.Part)}
	if problem.Kind != replay.Missing {
		id.Detail += " " + path.Base(problem.At.File)
	}
	if problem.Object != (catalog.Name{}) {
		id.Object = problem.Object.String()
	}
	if problem.Class == "policy" {
		id.Policy = problem.Part
	}
	return id
}

// explainMissing is sure only where the history itself shows that the object is not there.
func explainMissing(p *Pass, problem replay.Problem, f *finding.Finding) {
	switch {
	case problem.Earlier.IsValid():
		f.Related = []finding.Place{{At: problem.Earlier, Message: "dropped or renamed here"}}
		f.Help = "use its present name, or remove this statement"
		f.Fold = "statements use what an earlier one dropped or renamed, so Postgres refuses their migrations"
	case problem.Later.IsValid():
		f.Related = []finding.Place{{At: problem.Later, Message: "created only here"}}
		f.Help = "create it first: migrations run in the order of their names"
		f.Fold = "statements use what only a later one creates, so Postgres refuses their migrations"
	case problem.Class == "relation":
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("no migration creates %s, so its row level security and policies are not known, and an empty database refuses this: %s%s",
			problem.Object, problem.Reason, suggest.DidYouMean(problem.Object.Name, ownRelationNames(p.Catalog)))
		f.Help = "if it was made by hand, as in the dashboard, add its definition in an earlier migration"
		f.Fold = "tables are used but never created by a migration, so their protection is not known"
	default:
		f.Severity = finding.Warning
		f.Message = "an empty database refuses this statement, which needs something that no migration provides: " + problem.Reason
		f.Help = "correct the name, or if it was made by hand, add its definition in an earlier migration"
		f.Fold = "statements need something that no migration provides"
	}
}

func ownRelationNames(c *catalog.Catalog) (names []string) {
	for name, rel := range c.Relations {
		if rel.Origin == catalog.FromProject && rel.Kind != catalog.Sequence {
			names = append(names, name.Name)
		}
	}
	return names
}

func isConditionalPolicy(line string) bool {
	var previous sqllex.Token
	for t := range sqllex.Tokens(line) {
		if previous.Is("policy") && t.Is("if") || previous.Is("replace") && t.Is("policy") {
			return true
		}
		previous = t
	}
	return false
}

// reportDuplicateVersions finds what the history table's primary key refuses.
func reportDuplicateVersions(p *Pass) {
	first, repeated := map[string]string{}, map[string]bool{}
	var findings []finding.Finding
	for _, m := range p.Project.Migrations {
		other, taken := first[m.Version]
		if !taken || m.Version == "" {
			first[m.Version] = m.Path
			continue
		}
		repeated[m.Version] = true
		findings = append(findings, finding.Finding{
			At:       source.Span{File: m.Path},
			Message:  fmt.Sprintf("%s cannot be applied: %s already has version %s", path.Base(m.Path), path.Base(other), m.Version),
			Help:     "give the newer file a version of its own",
			Related:  []finding.Place{{At: source.Span{File: other}, Message: "the migration with the same version"}},
			Fold:     "migrations have the version of another, so they cannot be applied",
			Identity: finding.Identity{Detail: "version " + path.Base(m.Path)},
		})
	}
	for _, f := range findings {
		// A migration tool stops at the first clash, so a team that goes on to a second uses none.
		if len(repeated) > 1 {
			f.Severity, f.Message = finding.Warning, f.Message+" (unless migrations are run by hand)"
		}
		p.Report(f)
	}
}
