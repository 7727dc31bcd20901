package fix

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/usage"
)

func spellFunction(f *catalog.Function) string {
	kind := "function"
	if f.Kind == "procedure" {
		kind = f.Kind
	}
	return fmt.Sprintf("%s %s(%s)", kind, sqlast.Quoted(f.Name), f.Signature())
}

// pinSearchPath takes the rule's statement, which keeps the schemas that the body resolves in today.
func (d *drafter) pinSearchPath(r *remedy, f *catalog.Function) {
	r.affects = d.usesOfFunction(f).Code
	r.offer(step{"A caller can no longer choose what its names mean. CREATE OR REPLACE resets this.", r.findings[0].SuggestedSQL})
}

// closeFunction revokes where the project has shown that it wants to: by a
// revoke that missed, or by calling the function with the service key alone.
func (d *drafter) closeFunction(r *remedy, f *catalog.Function) {
	uses, settings := d.usesOfFunction(f), d.Project.Settings
	r.affects = boundCalls(uses)
	meant, why := d.meantToRevoke(f), "An earlier revoke was meant to do this."
	if len(uses.Code) > 0 && len(r.affects) == 0 {
		meant, why = settings.APIRoles(), "The app calls it only with the service key."
	}
	function := target{spellFunction(f), f.ACL}
	// A revoke from PUBLIC alone may have been meant to leave signed-in users their default grant.
	plainly := slices.DeleteFunc(slices.Clone(meant), func(role string) bool {
		return !d.Access.IsAnon(role) && !slices.ContainsFunc(d.Catalog.Revokes, func(r catalog.Revoke) bool { return r.Object == f.ID && r.Grantee == role })
	})
	for _, roles := range slices.CompactFunc([][]string{plainly, meant}, slices.Equal) {
		if len(roles) > 0 && !slices.ContainsFunc(roles, func(role string) bool { return d.needs(role, f, uses) }) {
			r.offer(d.revoke(function, catalog.Execute, roles, why)...)
		}
	}
	switch {
	case len(r.options) > 0:
	case len(meant) > 0:
		r.offer(d.revoke(function, catalog.Execute, meant, why)...)
		r.leave("A policy, a view, another function or the app runs it with the caller's rights, and would fail.")
	default:
		d.closeToVisitors(r, f, uses)
	}
}

// closeToVisitors mends a function whose body checks the user, and lets a caller
// with no user through. Whether that is all that is wrong shows in the trial.
func (d *drafter) closeToVisitors(r *remedy, f *catalog.Function, uses usage.Usage) {
	function, settings := target{spellFunction(f), f.ACL}, d.Project.Settings
	r.doubt = "To mend it: " + r.findings[0].Help
	if len(r.affects) == 0 && !d.needs(d.Access.Stranger().Role, f, uses) {
		r.doubt = "No code in this repository calls it. If no other client does, revoke it; otherwise check the caller in its body."
		r.suggestion = option(d.revoke(function, catalog.Execute, settings.APIRoles(), "")).sql()
	}
	if visitor := d.Access.Anon().Role; asksForUser.MatchString(f.Body) && slices.Contains(r.findings[0].Callers, visitor) && !d.needs(visitor, f, uses) {
		r.offer(d.revoke(function, catalog.Execute, settings.AnonRoles, "Its body checks the user, so it is not meant for a caller who has none.")...)
	}
}

var asksForUser = lazy.Compile(`(?i)\bauth"?\."?(uid|jwt)\b`)

// meantToRevoke lists the API roles that can still call f although a revoke was aimed at them.
func (d *drafter) meantToRevoke(f *catalog.Function) []string {
	return slices.DeleteFunc(d.Project.Settings.APIRoles(), func(role string) bool {
		aimed := slices.ContainsFunc(d.Catalog.Revokes, func(attempt catalog.Revoke) bool {
			return attempt.Object == f.ID && slices.Contains(d.rolesMeantBy(attempt.Grantee), role)
		})
		granted := slices.ContainsFunc(f.ACL, func(g catalog.Grant) bool { return g.Grantee == role && !g.Default })
		return !aimed || granted || !d.Catalog.CanExecute(role, f)
	})
}

// needs reports whether something that works for a role today would fail without f.
func (d *drafter) needs(role string, f *catalog.Function, uses usage.Usage) bool {
	if !d.Access.IsAnon(role) {
		return len(boundCalls(uses)) > 0 || slices.ContainsFunc(uses.SQL, func(use usage.SQLUse) bool {
			return use.Kind != "trigger" && (use.Kind != "function" || len(use.Roles) == 0)
		})
	}
	// Postgres checks EXECUTE for every policy of a query, even one that would not admit the row.
	calls := func(e *catalog.Expr) bool {
		return e != nil && slices.ContainsFunc(e.Uses, func(u catalog.Use) bool { return u.Object == f.ID })
	}
	for _, table := range d.Access.Relations() {
		for _, p := range table.Policies {
			for _, command := range p.Commands.Each() {
				if (calls(p.Using) || calls(p.WithCheck)) && d.Access.Applies(p, role, command) &&
					d.Access.Reach(table.Name, command, d.Access.Outsider(role)).Extent != access.None {
					return true
				}
			}
		}
	}
	return false
}
