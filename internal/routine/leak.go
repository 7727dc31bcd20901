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
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Flaw is why a function's checks do not stop a caller.
type Flaw uint8

// The flaws.
const (
	// NoCheck means that nothing on the way asks who the caller is, beyond being signed in.
	NoCheck Flaw = iota
	// NullCheck means that the check stops signed-in strangers, and lets a caller with no user through.
	NullCheck
	// NoProfile means that the check lets a signed-in caller through who has no profile.
	NoProfile
	// OtherRows means that the check is about other rows than those that are reached.
	OtherRows
	// MetadataCheck means that the check rests on what users set themselves.
	MetadataCheck
	// OwnPrivilege means that the rows are the caller's, but so is the choice of what they grant.
	OwnPrivilege
)

// A Leak is the worst thing that a definer function does for a caller who has no right to it.
type Leak struct {
	Severity finding.Severity
	// Roles are the database roles that can do it.
	Roles []string
	Flaw  Flaw
	// Command is Execute for a call to Callee or, if that is zero, for dynamic SQL.
	Command catalog.Privilege
	Table   *catalog.Relation
	Callee  catalog.Name
	// Columns are the ones that make it matter, if any stand out.
	Columns []string
	// Arguments choose the rows. With none it reaches rows of the function's choosing.
	Arguments []string
	// AsMember says that an OwnPrivilege takes being in the tenant already.
	AsMember bool
	// Counts says that only a number of rows, or a total, comes back.
	Counts bool
	// Unsure says why it may be meant, or what could not be worked out.
	Unsure string
	// At is the statement in a body.
	At source.Span
}

// atMost lowers a leak, and keeps the first reason for it.
func (l *Leak) atMost(severity finding.Severity, why string) {
	if l.Severity > severity {
		l.Severity, l.Unsure = severity, why
	}
}

// worse prefers a leak that says more, where the severities are equal.
func worse(a, b *Leak) *Leak {
	rank := func(l *Leak) int {
		if l == nil {
			return 0
		}
		return int(l.Severity)*4 + min(1, len(l.Arguments))*2 + min(1, len(l.Columns)+int(l.Command&^(catalog.Select|catalog.Execute)))
	}
	if rank(b) > rank(a) {
		return b
	}
	return a
}

// Leak returns nil if a function gives its callers nothing that is not theirs.
// Incomplete says why a part of it was not judged, or is "".
func (a *Analysis) Leak(f *catalog.Function) (worst *Leak, incomplete string) {
	answer := a.leaks(f)
	return answer.worst, answer.incomplete
}

type leakAnswer struct {
	worst      *Leak
	incomplete string
}

func (a *Analysis) findLeak(f *catalog.Function) leakAnswer {
	roles := a.Callers(f)
	if len(roles) == 0 || a.config.Public.Functions.MatchObject(f.Name.String()) {
		return leakAnswer{}
	}
	defer clear(a.runs)
	var worst *Leak
	leaks, incomplete := map[string]*Leak{}, ""
	for _, role := range roles {
		leaks[role] = a.judge(f, role).worst()
		incomplete = cmp.Or(incomplete, a.run(f, role).Incomplete, a.run(f, role).unread)
	}
	for _, role := range roles {
		if a.access.IsAnon(role) && leaks[role] != nil {
			a.compareWithUser(f, leaks[role])
		}
		if worst == nil || leaks[role] != nil && leaks[role].Severity > worst.Severity {
			worst = leaks[role]
		}
	}
	if worst == nil {
		return leakAnswer{nil, incomplete}
	}
	worst.Roles = slices.DeleteFunc(roles, func(role string) bool { return leaks[role] == nil || leaks[role].Severity < worst.Severity })
	if !a.supabase {
		worst.atMost(finding.Warning, "the application may check the caller before it calls")
	}
	return leakAnswer{worst, incomplete}
}

// compareWithUser explains a leak to anon by what the same statement does for a signed-in stranger.
func (a *Analysis) compareWithUser(f *catalog.Function, leak *Leak) {
	user := a.judge(f, a.access.Stranger().Role)
	var same *Leak
	for _, op := range user.Operations {
		if placeOf(op.In, op.At) == leak.At {
			same = worse(same, user.operation(op))
		}
	}
	switch open := leak.Table != nil && user.hasAnyway(leak.Table, leak.Command); {
	case same != nil && same.Table == leak.Table && (same.Unsure == actsForCaller || same.Unsure == inOwnName) && !user.mustBeCaller(leak.Arguments):
		leak.atMost(same.Severity, same.Unsure)
	case !open && !user.Blind && (same == nil || same.Flaw == OtherRows || same.Severity < leak.Severity):
		leak.Flaw = NullCheck
		// A setting that the server holds reads as NULL here, though it may not be.
		if body := strings.ToLower(f.Body); strings.Count(body, "current_setting") > strings.Count(body, "'request.")+strings.Count(body, "('role'") {
			leak.atMost(finding.Warning, "its check reads a setting")
		}
	}
}

// mustBeCaller reports whether the function holds one of the arguments to the caller's own id.
func (j judge) mustBeCaller(arguments []string) bool {
	return slices.ContainsFunc(j.Operations, func(op *eval.Operation) bool {
		return slices.ContainsFunc(j.routes(op.Path), func(r *route) bool { return overlap(r.self, arguments) })
	})
}

// A judge weighs the operations of one function for one role.
type judge struct {
	*run
	*Analysis
	function *catalog.Function
	role     string
}

func (a *Analysis) judge(f *catalog.Function, role string) judge {
	return judge{a.run(f, role), a, f, role}
}

func (j judge) model() *access.Model { return j.Analysis.access }

func (j judge) worst() *Leak {
	var worst *Leak
	for _, op := range j.Operations {
		if worst = worse(worst, j.operation(op)); worst != nil && worst.Severity == finding.Error && len(worst.Arguments) > 0 && worst.Command != catalog.Select {
			break
		}
	}
	return worst
}

func (j judge) operation(op *eval.Operation) *Leak {
	var worst *Leak
	switch op.Command {
	case catalog.Select:
		worst = j.returned(op)
	case catalog.Execute:
		for _, r := range j.routes(op.Path) {
			worst = worse(worst, j.called(op, r))
		}
	default:
		worst = j.written(op)
	}
	if worst != nil {
		worst.Command, worst.At = cmp.Or(worst.Command, op.Command), placeOf(op.In, op.At)
		if op.Ambiguous != "" {
			worst.atMost(finding.Warning, "for now the call fails, because "+op.Ambiguous+" is both a variable and a column")
		}
	}
	return worst
}

// start returns an error, lowered by what is doubtful about the route itself.
func start(r *route) *Leak {
	leak := &Leak{Severity: finding.Error}
	switch {
	case r.metadata:
		leak.Flaw = MetadataCheck
	case r.checked:
		leak.Flaw = OtherRows
	case r.lacks != nil:
		leak.Flaw = NoProfile
		if r.lacks.Origin == catalog.FromElsewhere {
			leak.atMost(finding.Warning, "no migration creates "+r.lacks.Name.String()+", so every user may have one")
		}
	}
	if r.bearer {
		leak.atMost(finding.Warning, "the caller must know a value that may be hard to guess")
	}
	if r.unknown != "" {
		leak.atMost(finding.Warning, "a check may lie in "+r.unknown+", which could not be worked out")
	}
	return leak
}

// hasAnyway reports whether a role can use a command on every row without the function.
func (j judge) hasAnyway(table *catalog.Relation, command catalog.Privilege) bool {
	return j.reach(table, command) == access.All
}

func (j judge) reach(table *catalog.Relation, command catalog.Privilege) access.Extent {
	m := j.model()
	if !m.Serves(table) || m.Privileges(table, j.role)&command == 0 {
		return access.None
	}
	return m.Reach(table.Name, command, m.Outsider(j.role)).Extent
}

// called judges a call that reaches beyond the tables, or dynamic SQL.
func (j judge) called(op *eval.Operation, r *route) *Leak {
	if r.checked {
		return nil
	}
	leak := start(r)
	leak.Callee = op.Callee
	for _, flow := range op.Flows {
		// A setting in the address or the headers is the server's own, and says nothing of the caller.
		if flow.Term != nil && flow.Column != "" && flow.Term.Has(logic.Claim) {
			leak.Arguments = added(leak.Arguments, r.chosenBy(lists.Filter(nodesOf(flow.Term), func(n node) bool { return n != caller })...)...)
		} else if flow.Term != nil && len(product([]*route{r}, j.routes(flow.Path))) > 0 {
			// For a caller with no user, auth.uid() is NULL.
			if nodes := nodesOf(flow.Term); len(nodes) > 0 && r.ties(nodes...) || op.Callee == (catalog.Name{}) && flow.Term.Kind == logic.Null && !j.Blind {
				return nil // it is about the caller
			}
			leak.Arguments = added(leak.Arguments, r.chosenBy(nodesOf(flow.Term)...)...)
		}
	}
	switch {
	case op.Callee == catalog.Name{}:
		leak.atMost(finding.Warning, "what the command does is not known")
	case len(leak.Arguments) == 0:
		leak.atMost(finding.Warning, "the caller does not choose what is sent")
	case !slices.ContainsFunc(leak.Arguments, j.isContent):
		leak.atMost(finding.Warning, "the caller chooses only which row it is about")
	case op.Callee.Schema == "realtime", j.actsForCaller():
		leak.atMost(finding.Warning, actsForCaller)
	case j.isPlainRequest(op, r):
		leak.atMost(finding.Warning, "the address is fixed and no secret is seen to go with it, so the caller may be able to send the same themselves")
	}
	return leak
}

// isContent reports whether an argument is free text, and not the key of a row.
func (j judge) isContent(argument string) bool {
	for i, p := range j.function.Inputs() {
		if eval.ParameterName(p, i) == argument {
			return holdsText(p.Type) && !strings.HasSuffix(argument, "_id") && !strings.HasSuffix(argument, "_type") && !strings.HasSuffix(argument, "action")
		}
	}
	return false
}
