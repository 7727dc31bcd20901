package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlscript"
)

// weighScripts names the script outside the history that would mend an error. It lowers the
// error only in a project that shows that its SQL is run by hand. Elsewhere a script proves nothing.
func weighScripts(unit *analysis.Unit, schema Outcome) Outcome {
	migrations := unit.Project.Migrations
	if unit.IsLive() || len(migrations) == 0 {
		return schema
	}
	byHand := unit.Project.ByHand || isPartial(unit.Replay) || readVersions(unit.Project).byHand
	files, changes := looseScripts(unit), map[string][]sqlscript.Change{}
	for _, file := range lists.Filter(files, isForProduction) {
		if all := sqlscript.Changes(unit.Tree, file); !isSnapshot(all) && !isTeardown(all) {
			for _, change := range all {
				// Beside a sound history, another definition is mostly the same one, spelt by hand.
				if byHand || change.Action == sqlscript.EnablesRLS {
					changes[change.Object] = append(changes[change.Object], change)
				}
			}
		}
	}
	schema.Findings = slices.Clone(schema.Findings)
	for i, f := range schema.Findings {
		// A script is older than the newest file of a dated history.
		newest := byHand && !unit.Project.ByHand && f.At.File == migrations[len(migrations)-1].Path
		if f.Severity != finding.Error || f.Rule == finding.MigrationInvalid || newest {
			continue
		}
		at := mendedAt(unit.Tree, f, changes[bareName(f.Object)])
		switch {
		case !at.IsValid():
		case byHand:
			f.Severity = finding.Warning
			f.Message += fmt.Sprintf(" (unless %s, which is not among the migrations, was run by hand)", path.Base(at.File))
			f.Help = "if that script was run, make it a migration; if not, " + f.Help
			f.Related = slices.Concat([]finding.Place{{At: at, Message: "this would change it"}}, f.Related)
		default:
			f.Related = append(slices.Clip(f.Related), finding.Place{At: at, Message: "this would change it, but is not among the migrations"})
		}
		schema.Findings[i] = f
	}
	if byHand {
		schema.Gaps = slices.Concat(schema.Gaps, unreadScripts(unit, files))
	} else {
		schema.Gaps = slices.Concat(schema.Gaps, unreadTables(unit, files))
	}
	return schema
}

func bareName(qualified string) string { return qualified[strings.Index(qualified, ".")+1:] }

// snapshotFrom is how many tables a script must create to be a copy of the schema, and not a change to it.
const snapshotFrom = 3

func isSnapshot(changes []sqlscript.Change) bool {
	return len(lists.Filter(changes, func(c sqlscript.Change) bool { return c.Action == sqlscript.CreatesTable })) >= snapshotFrom
}

// isTeardown reports whether a script drops tables and makes nothing.
func isTeardown(changes []sqlscript.Change) bool {
	does := func(action sqlscript.Action) bool {
		return slices.ContainsFunc(changes, func(c sqlscript.Change) bool { return c.Action == action })
	}
	return does(sqlscript.DropsTable) && !does(sqlscript.Defines) && !does(sqlscript.CreatesTable)
}

// mendedAt returns the statement among the changes to a finding's object that may have ended it, or nowhere.
func mendedAt(tree *source.Tree, f finding.Finding, changes []sqlscript.Change) source.Span {
	for i, c := range changes {
		var mends bool
		switch c.Action {
		case sqlscript.Defines, sqlscript.Alters:
			// Scripts drop what they are about to make again, so only a script's last word counts.
			mends = c.Policy == f.Policy && !slices.ContainsFunc(changes[i+1:], func(later sqlscript.Change) bool {
				return later.At.File == c.At.File && later.Policy == c.Policy && later.Action == sqlscript.Defines
			}) && (c.Action == sqlscript.Alters || redefines(tree, f, c))
		case sqlscript.ClearsPolicies:
			mends = f.Policy != "" && !slices.ContainsFunc(changes, func(other sqlscript.Change) bool {
				return other.At.File == c.At.File && other.Policy == f.Policy
			})
		case sqlscript.EnablesRLS:
			// A migration that turns it off comes after whatever turned it on.
			mends = f.Rule == finding.RLSDisabled && !strings.HasPrefix(strings.ToLower(tree.Slice(f.At)), "alter")
		case sqlscript.Revokes:
			mends = f.Rule != finding.PolicyRecursion && shutsOut(strings.ToLower(tree.Slice(c.At)), f)
		case sqlscript.AddsTrigger:
			trigger := strings.ToLower(tree.Slice(c.At))
			mends = f.Rule == finding.PolicySelfEscalation && !guardsNothing.MatchString(trigger) &&
				slices.ContainsFunc(f.Commands, func(command string) bool { return strings.Contains(trigger, command) })
		case sqlscript.CreatesTable, sqlscript.DropsTable:
		}
		if mends && !slices.ContainsFunc(changes, func(other sqlscript.Change) bool { return other.At.File == c.At.File && reopens(tree, f, other) }) {
			return c.At
		}
	}
	return source.Span{}
}

var (
	guardsNothing = lazy.Compile(`(?i)updated_at|timestamp|modified|\bafter\s`)
	mindsCaller   = lazy.Compile(`(?i)\bauth"?\."?(uid|jwt|role|email)\b|invoker|current_(setting|user)|\b(is|has)_\w+\s*\(`)
)

var (
	admitsAll     = lazy.Compile(`(?i)\b(using|check)[\s(]+(true|auth\.uid\(\)\s+is\s+not\s+null|auth\.role\(\)\s*=\s*'authenticated')[\s)]*(;|$|with\s)`)
	policyCommand = lazy.Compile(`(?i)\sfor\s+(select|insert|update|delete)\s+(to|using|with)\b`)
	forServer     = lazy.Compile(`(?i)\sto\s+"?(service_role|postgres|supabase_\w+)"?\s+(using|with)\b`)
	asksMore      = lazy.Compile(`(?i)\b(and|exists|select\s[^)]*from|(is|has|can)_\w+)\b`)
)

// reopens reports whether a statement makes a policy that lets any user do all that a finding is about.
func reopens(tree *source.Tree, f finding.Finding, c sqlscript.Change) bool {
	if c.Action != sqlscript.Defines || c.Policy == "" || f.Rule == finding.PolicyRecursion {
		return false
	}
	text := tree.Slice(c.At)
	if command := policyCommand().FindStringSubmatch(text); command != nil && !slices.Equal(f.Commands, []string{strings.ToLower(command[1])}) {
		return false
	}
	return admitsAll.MatchString(text) && !forServer.MatchString(text)
}

// shutsOut reports whether a REVOKE names each caller of a finding, and something that they do.
func shutsOut(revoke string, f finding.Finding) bool {
	named := func(word string) bool { return strings.Contains(revoke, word) }
	return len(lists.Filter(f.Callers, named)) == len(f.Callers) && (len(f.Commands) == 0 || named(" all ") || slices.ContainsFunc(f.Commands, named))
}

// redefines reports whether a definition differs from the one that a finding is about, in a way that may mend it.
func redefines(tree *source.Tree, f finding.Finding, c sqlscript.Change) bool {
	leaksAsOwner := f.Rule == finding.DefinerUnguarded || f.Rule == finding.ViewBypassesRLS
	// A policy that only asks whose the row is leaves its owner every column.
	if text := strings.Replace(tree.Slice(c.At), c.Policy, "", 1); f.Rule == finding.PolicySelfEscalation && !asksMore.MatchString(text) &&
		strings.Contains(text, "auth.uid()") && !strings.Contains(text, f.Detail) {
		return false
	}
	return (!leaksAsOwner || mindsCaller.MatchString(tree.Slice(c.At))) &&
		!slices.ContainsFunc(sqlscript.Changes(tree, f.At.File), func(own sqlscript.Change) bool {
			return own.Object == c.Object && own.Policy == c.Policy && own.Wording == c.Wording
		})
}
