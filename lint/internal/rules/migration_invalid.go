package rules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/phrase"
	"github.com/rlsvet/rlsvet/internal/replay"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqllex"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

var migrationInvalid = &Rule{ID: finding.MigrationInvalid, Severity: finding.Error, Run: checkMigrationInvalid}

func checkMigrationInvalid(p *Pass) {
	versions := readVersions(p.Project)
	reportDuplicateVersions(p, versions)
	var findings []finding.Finding
	partial, newest := isPartial(p.Replay), ""
	if migrations := p.Project.Migrations; len(migrations) > 0 && !p.Project.ByHand {
		newest = migrations[len(migrations)-1].Path
	}
	firstOf := map[refusalCause]int{}
	for _, problem := range p.Replay.Problems {
		f, reported := describeRefusal(p, problem)
		if !reported {
			continue
		}
		if other := cmp.Or(problem.Earlier, problem.Later); versions.unordered(problem.At.File, other.File) {
			f.Severity = finding.Warning
			f.Message += " (unless the files that share its version are run by hand, in another order)"
		}
		if f.Severity == finding.Error && versions.hostedOnly[problem.At.File] {
			f.Severity = finding.Warning
			f.Message += " (the Supabase CLI skips this file, so nothing runs it again)"
			if dependsOnState(problem) { // the database that it did run on is not this one
				f.Severity = finding.Note
			}
		}
		if f.Severity == finding.Error && partial && dependsOnState(problem) && problem.At.File != newest {
			f.Severity = finding.Warning
			f.Message += " (unless the database was changed by hand, as it was to make what no migration creates)"
			// The dump that the history needs mends both, and a retry leaves the schema as its author meant.
			if problem.Later.IsValid() || isRetry(p, problem) {
				f.Severity = finding.Note
			}
		}
		cause := causeOf(p, problem)
		cause.severity = f.Severity
		if at, seen := firstOf[cause]; seen {
			findings[at].Related = append(findings[at].Related, finding.Place{At: problem.At, Message: "refused too: " + problem.Reason})
			continue
		}
		firstOf[cause] = len(findings)
		findings = append(findings, f)
	}
	sumUpMissingBase(findings, p.Replay.Problems)
	for _, f := range findings {
		p.Report(f)
	}
}

// A refusalCause is the same for the refusals in one file that one change mends.
type refusalCause struct {
	file, code string
	severity   finding.Severity
	// at is set for a refusal that stands alone.
	at source.Span
}

func causeOf(p *Pass, problem replay.Problem) refusalCause {
	cause := refusalCause{file: problem.At.File}
	switch {
	case problem.Kind == replay.Duplicate:
		cause.code = "duplicate"
	case problem.Kind == replay.Syntax && isConditionalPolicy(p, problem.At):
		cause.code = "conditional policy"
	case problem.Kind == replay.Syntax && nearStatement.MatchString(problem.Reason):
		cause.code = "semicolon"
	case problem.Kind == replay.Syntax && nearProcedural.MatchString(problem.Reason):
		cause.code = "procedural"
	case problem.Kind == replay.Illegal:
		cause.code = problem.Code
	case problem.Kind == replay.Missing && !isNeverCreated(problem):
		cause.code = "missing " + cmp.Or(problem.Earlier, problem.Later).File
	default:
		cause.at, cause.code = problem.At, problem.Reason
	}
	return cause
}

var (
	nearStatement  = lazy.Compile(`(?i)near "(create|alter|drop|grant|revoke|insert|comment)"$`)
	nearProcedural = lazy.Compile(`(?i)near "(raise|perform)"$`)
)

func describeRefusal(p *Pass, problem replay.Problem) (f finding.Finding, reported bool) {
	f = finding.Finding{
		Severity: finding.Error,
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
				return f, false
			}
			f.Severity = finding.Warning
			f.Message = "Postgres refuses this statement if the platform already provides the object: " + problem.Reason
		}
		f.Help = "drop the old one first, or remove this statement; until then the old one stays in force"
		f.Fold = "migrations create what already exists, so Postgres refuses them"
		if problem.Earlier.IsValid() {
			f.Related = []finding.Place{{At: problem.Earlier, Message: "first created here"}}
		}
	case replay.Syntax:
		switch {
		case isConditionalPolicy(p, problem.At):
			f.Help = "CREATE POLICY has no IF NOT EXISTS and no OR REPLACE: run DROP POLICY IF EXISTS before it"
			f.Fold = "migrations use a form of CREATE POLICY that Postgres does not have"
		case nearStatement.MatchString(problem.Reason):
			f.Help = "the statement before it may lack its semicolon"
		case nearProcedural.MatchString(problem.Reason):
			f.Help = "this is PL/pgSQL: put it in a DO block"
		}
	case replay.Illegal:
		f.Fold = "statements are refused by Postgres: " + problem.Reason
	}
	return f, true
}

func isNeverCreated(problem replay.Problem) bool {
	return problem.Kind == replay.Missing && !problem.Earlier.IsValid() && !problem.Later.IsValid()
}

// isPartial reports whether the history needs a table that was made by hand. Then it has never
// run on an empty database, and its older files were applied to one that it does not describe.
func isPartial(history *replay.Result) bool {
	return slices.ContainsFunc(history.Problems, func(problem replay.Problem) bool { return isNeverCreated(problem) && problem.Class == "relation" })
}

// dependsOnState tells a refusal that another database may not give from one that every database does.
func dependsOnState(problem replay.Problem) bool {
	return problem.Kind == replay.Duplicate || problem.Kind == replay.Missing || strings.HasPrefix(problem.Reason, "cannot ")
}

// isRetry reports whether a duplicate repeats, word for word, the statement that made the object.
func isRetry(p *Pass, problem replay.Problem) bool {
	words := func(at source.Span) (all []string) {
		for t := range sqllex.Tokens(p.Tree.Slice(at)) {
			if t.Text != ";" {
				all = append(all, t.Text)
			}
		}
		return all
	}
	return problem.Kind == replay.Duplicate && problem.Earlier.IsValid() && slices.Equal(words(problem.At), words(problem.Earlier))
}

// missingBaseFrom is how many objects that no migration creates show that the history starts in the middle.
const missingBaseFrom = 3

// sumUpMissingBase leaves one warning for such a history, which one dump mends.
func sumUpMissingBase(findings []finding.Finding, problems []replay.Problem) {
	missing := lists.Filter(problems, isNeverCreated)
	if len(missing) < missingBaseFrom {
		return
	}
	places, names := map[source.Span]bool{}, []string{}
	for _, problem := range missing {
		places[problem.At] = true
		names = append(names, problem.Class+" "+cmp.Or(problem.Part, problem.Object.String()))
	}
	first := true
	for i := range findings {
		switch f := &findings[i]; {
		case !places[f.At] || f.Severity == finding.Error:
		case first:
			first, f.Fold = false, ""
			f.Message = fmt.Sprintf("The migrations use %d objects that none of them creates, so an empty database refuses them, "+
				"and how those are protected is not known: %s", len(missing), phrase.List(names, missingBaseFrom))
			f.Help = `if they were made by hand, as in the dashboard, put the output of "supabase db dump" in a migration that sorts first`
		default:
			f.Severity = finding.Note
		}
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

func isConditionalPolicy(p *Pass, at source.Span) bool {
	var previous sqllex.Token
	for t := range sqllex.Tokens(p.Tree.Line(at.File, p.Tree.Position(at.File, at.Start).Line)) {
		if previous.Is("policy") && t.Is("if") || previous.Is("replace") && t.Is("policy") {
			return true
		}
		previous = t
	}
	return false
}
