package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/routine"
)

var definerUnguarded = &Rule{
	ID: finding.DefinerUnguarded, Severity: finding.Error, ReliesOn: catalog.AspectDefinition | catalog.AspectGrants, Run: checkDefinerUnguarded,
}

func checkDefinerUnguarded(p *Pass) {
	for _, function := range p.Routines.Definers() {
		if injection := p.Routines.Injection(function); injection != nil && injection.Severity == finding.Error {
			continue
		}
		leak, incomplete := p.Routines.Leak(function)
		if leak == nil {
			if incomplete != "" {
				p.Gap(finding.Gap{At: function.DefinedAt, Reason: function.Name.String() + " runs as its owner and was not judged in full: " + incomplete})
			}
			continue
		}
		f := finding.Finding{
			Severity: leak.Severity, At: function.DefinedAt, Identity: functionIdentity(function, leak.Roles), Reach: finding.ReachAllRows,
			Message: fmt.Sprintf("%s can %s through %s: %s", outsider(p, leak.Roles[0]), deedOf(leak), function.Name, flaws[leak.Flaw].cause),
			Help:    flaws[leak.Flaw].help, Fold: flaws[leak.Flaw].fold,
			Related: []finding.Place{{At: leak.At, Message: "this statement runs as the function's owner"}},
		}
		if leak.Unsure != "" {
			f.Message += "; " + leak.Unsure
		}
		if revoke, failed := failedRevoke(p, function, leak.Roles[0]); failed {
			f.Related, f.Fold = append(f.Related, revoke), "definer functions stay open after a revoke that needs both PUBLIC and the API roles"
			f.Help = "revoke it from PUBLIC and from the API roles: either alone leaves the other's grant"
		}
		f.SuggestedSQL = closingSQL(p, function, leak)
		p.Report(f)
	}
}

var flaws = map[routine.Flaw]struct{ cause, help, fold string }{
	routine.NoCheck: {
		"it runs as its owner and does not check the caller's right to that",
		"check the caller in the body, make it SECURITY INVOKER, or revoke it if only the server calls it",
		"definer functions reach what is protected without checking the caller",
	},
	routine.NullCheck: {
		"its check lets a caller with no user through, because a comparison with NULL skips an IF",
		"raise an error first if auth.uid() is null, or revoke it from anon",
		"definer functions have a check that a caller with no user passes",
	},
	routine.NoProfile: {
		"its check lets a caller with no profile through, because a comparison with NULL skips an IF",
		"compare with IS DISTINCT FROM, or raise an error first if the lookup finds nothing",
		"definer functions have a check that a caller with no profile passes",
	},
	routine.OtherRows: {
		"it checks the caller, but not for these rows",
		"limit the statement to the user or tenant that was checked",
		"definer functions check the caller for other rows than those they reach",
	},
	routine.MetadataCheck: {
		"its check rests on user_metadata, which users set themselves",
		"keep roles in app_metadata or in a table that users cannot write",
		"definer functions trust user_metadata",
	},
	routine.OwnPrivilege: {
		"it runs as its owner and stores what the caller asks for",
		"decide the value in the function, or check an invitation or a role first",
		"definer functions let callers choose their own privileges",
	},
}

// deedOf says what a leak lets a caller do.
func deedOf(leak *routine.Leak) string {
	switch {
	case leak.Table == nil && leak.Callee == catalog.Name{}:
		return "run dynamic SQL"
	case leak.Table == nil && len(leak.Arguments) > 0:
		return fmt.Sprintf("call %s with their own %s", leak.Callee, access.InWords(leak.Arguments))
	case leak.Table == nil:
		return "call " + leak.Callee.String()
	case leak.AsMember:
		return fmt.Sprintf("choose the %s.%s of anybody in a tenant that they belong to", leak.Table.Name, leak.Columns[0])
	case leak.Flaw == routine.OwnPrivilege:
		return fmt.Sprintf("choose their own %s.%s", leak.Table.Name, leak.Columns[0])
	}
	verb, rows := access.Verbs(leak.Command), "other users' rows of "+leak.Table.Name.String()
	switch {
	case leak.Command == catalog.Insert:
		rows = "rows for others into " + leak.Table.Name.String()
	case leak.Counts:
		verb = "get totals of"
	case len(leak.Columns) > 0:
		rows = access.InWords(leak.Columns[:min(3, len(leak.Columns))]) + " in " + rows
	}
	if len(leak.Arguments) > 0 {
		rows += ", chosen by " + access.InWords(leak.Arguments[:min(3, len(leak.Arguments))]) + ","
	}
	return verb + " " + rows
}

// closingSQL shuts out the roles that a function leaks to. There is none for a
// function that a policy or the code calls, unless signed-in users can keep it.
func closingSQL(p *Pass, f *catalog.Function, leak *routine.Leak) string {
	onlyAnon := !slices.ContainsFunc(leak.Roles, func(role string) bool { return !p.Access.IsAnon(role) })
	if p.Routines.InPolicy(f) || leak.Severity == finding.Note || !onlyAnon && p.code.called[f.Name] {
		return ""
	}
	sql := fmt.Sprintf("revoke execute on %s from %s;", quotedFunction(f), quotedList(append([]string{catalog.Public}, leak.Roles...)))
	// These may hold it through PUBLIC alone.
	kept := lists.Filter(append(slices.Clone(p.Access.Roles()), "service_role"), func(role string) bool {
		return !slices.Contains(leak.Roles, role) && !p.Access.IsAnon(role) && p.Catalog.Roles[role] != nil && p.Catalog.CanExecute(role, f)
	})
	if len(kept) > 0 {
		sql += fmt.Sprintf("\ngrant execute on %s to %s;", quotedFunction(f), quotedList(kept))
	}
	return sql
}
