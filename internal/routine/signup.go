package routine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Copy is a privilege that a trigger on auth.users takes from the user's own metadata.
type Copy struct {
	Severity finding.Severity
	Function *catalog.Function
	Trigger  *catalog.Trigger
	// Key is the path within the metadata, or "" for all of it.
	Key    string
	Table  *catalog.Relation
	Column string
	// Trusted is what relies on the column, or nil.
	Trusted *access.Trusted
	// Unsure says why it may be meant.
	Unsure string
	At     source.Span
}

// Copies lists the worst copy into each column, for each trigger function.
func (a *Analysis) Copies() []*Copy {
	users := a.catalog.Relation(access.AuthUsers)
	if users == nil {
		return nil
	}
	return a.copies(users)
}

func (a *Analysis) findCopies(users *catalog.Relation) []*Copy {
	var all []*Copy
	seen := map[catalog.Name]bool{}
	for _, trigger := range users.Triggers {
		if trigger.Disabled || trigger.Events&(catalog.Insert|catalog.Update) == 0 || seen[trigger.Function] {
			continue
		}
		seen[trigger.Function] = true
		for _, f := range a.catalog.Functions(trigger.Function) {
			if f.IsTrigger() && f.Origin == catalog.FromProject {
				all = append(all, a.copiesBy(f, trigger, users)...)
			}
		}
	}
	return all
}

func (a *Analysis) copiesBy(f *catalog.Function, trigger *catalog.Trigger, users *catalog.Relation) []*Copy {
	u := a.newRun(a.access.Stranger().Role, func(u *run) *eval.Trace { return u.evaluator.TraceSignup(f, users, u) })
	var copies []*Copy
	for _, op := range u.Operations {
		for _, flow := range op.Flows {
			if op.Row == nil || flow.Term == nil || !a.isGranting(op.Row.Table, flow.Column) {
				continue
			}
			for _, r := range product(u.routes(op.Path), u.routes(flow.Path)) {
				found := a.copied(op, flow, r)
				if found == nil {
					continue
				}
				found.Function, found.Trigger = f, trigger
				i := slices.IndexFunc(copies, func(c *Copy) bool { return c.Table == found.Table && c.Column == found.Column })
				if i < 0 {
					copies = append(copies, found)
				} else if found.Severity > copies[i].Severity {
					copies[i] = found
				}
			}
		}
	}
	return copies
}

// copied returns nil unless the metadata decides a value that grants something.
func (a *Analysis) copied(op *eval.Operation, flow eval.Flow, r *route) *Copy {
	table, value := op.Row.Table, flow.Term
	for value.Kind == logic.Apply && len(value.Args) == 1 { // lower, trim and the like
		value = value.Args[0]
	}
	nodes, class := nodesOf(value), r.facts.ClassOfTerm(value)
	keys := r.chosenBy(nodes...)
	if value.Kind == logic.Constant {
		keys, class = decidingKeys(r, value.Text), &logic.Class{Values: []string{value.Text}}
	}
	if len(keys) == 0 || r.checked || r.ties(nodes...) || class != nil && class.Null || a.makesTenant(op) && !a.placesUser(table, flow.Column) {
		return nil
	}
	found := &Copy{
		Key: strings.TrimPrefix(strings.TrimPrefix(keys[0], "user_metadata"), "."), Table: table, Column: flow.Column,
		Trusted: a.trustIn(table, flow.Column), At: placeOf(op.In, op.At),
	}
	switch found.Severity, found.Unsure = a.weighGrant(table, flow.Column, class); {
	case found.Severity == 0:
		return nil
	case r.unknown != "":
		found.Severity, found.Unsure = finding.Warning, cmp.Or(found.Unsure, "it could not be worked out whether "+r.unknown+" checks the value")
	case a.config.Access.StaffOnly || a.signupClosed():
		found.Severity, found.Unsure = finding.Warning, cmp.Or(found.Unsure, "sign-up is closed, so only an administrator may set it")
	}
	return found
}

// decidingKeys lists the metadata that a route wants to ask for a powerful constant.
func decidingKeys(r *route, constant string) []string {
	var keys []string
	for _, class := range r.facts.Classes {
		asks := slices.ContainsFunc(class.Values, func(v string) bool {
			return access.GrantsAuthority(v) || v == "true" && access.NamedLikeAuthority(strings.TrimPrefix(class.Terms[0].Text, "user_metadata."))
		})
		if class.NotNull && asks && class.Terms[0].Kind == logic.Metadata && (constant == "true" || access.GrantsAuthority(constant)) {
			keys = append(keys, class.Terms[0].Text)
		}
	}
	return keys
}

func (a *Analysis) signupClosed() bool { return !a.settings.SignupOpen }
