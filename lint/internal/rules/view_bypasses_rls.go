package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var viewBypassesRLS = &Rule{ID: finding.ViewBypassesRLS, Severity: finding.Error,
	ReliesOn: catalog.AspectDefinition | catalog.AspectGrants, Run: eachTable(checkViews)}

// ownLeak returns the worst leak of a view, unless it only passes on that of another.
func ownLeak(p *Pass, view *catalog.Relation) *access.ViewLeak {
	leakOf := func(r *catalog.Relation) *access.ViewLeak {
		if r.Query == nil || !p.Access.Serves(r) {
			return nil
		}
		return perTable(p, r, worstLeak)
	}
	leak := leakOf(view)
	if leak != nil && view.SecurityInvoker && slices.ContainsFunc(p.Access.ViewReads(view), func(inner *catalog.Relation) bool { return leakOf(inner) != nil }) {
		return nil
	}
	return leak
}

func worstLeak(p *Pass, view *catalog.Relation) *access.ViewLeak { return p.Access.WorstLeak(view) }

func checkViews(p *Pass, view *catalog.Relation) {
	leak := ownLeak(p, view)
	if leak == nil || leak.Table.Name == access.AuthUsers {
		return
	}
	f := viewFinding(p, view, leak)
	f.Fold = "views get around the policies of their tables"
	switch {
	case view.Kind == catalog.MaterializedView:
		f.Message += ": a materialized view cannot have row level security"
		f.Help = "revoke it from the API roles, and serve it through a view or a function that scopes it"
		f.SuggestedSQL = fmt.Sprintf("revoke all on %s from %s;", sqlast.Quoted(view.Name), quotedList(leak.Roles))
	case view.SecurityInvoker:
		f.Message += ": a view beneath it runs as its owner"
		f.Help = "set security_invoker on the views that it reads"
	case leak.Commands&catalog.Select == 0:
		f.Message += ": the view is writable, and runs as its owner"
		f.Help = "a view of one table takes writes, and the default grants allow them"
		f.SuggestedSQL = fmt.Sprintf("revoke insert, update, delete on %s from %s;", sqlast.Quoted(view.Name), quotedList(leak.Roles))
	default:
		f.Message += ": the view runs as its owner"
		f.Help = "make it run as the caller; CREATE OR REPLACE VIEW clears the option, so repeat it there"
		f.SuggestedSQL = fmt.Sprintf("alter view %s set (security_invoker = true);", sqlast.Quoted(view.Name))
	}
	if leak.Why != "" {
		f.Message += ". " + leak.Why
	}
	p.Report(f)
}

func viewFinding(p *Pass, view *catalog.Relation, leak *access.ViewLeak) finding.Finding {
	f := finding.Finding{
		Severity: leak.Severity, At: view.CreatedAt, Reach: finding.ReachSomeRows,
		Identity: finding.Identity{Object: view.Name.String(), Callers: leak.Roles, Commands: leak.Commands.Names()},
		Message: fmt.Sprintf("%s can %s %s through %s", outsider(p, leak.Roles[0]), access.Verbs(leak.Commands),
			rowsAdmitted(leak.Table.Name.String(), leak.Commands, leak.Admission), view.Name),
	}
	if leak.Admission.Total() {
		f.Reach = finding.ReachAllRows
	}
	return f
}
