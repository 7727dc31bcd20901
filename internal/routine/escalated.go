package routine

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// escalated judges a write to the caller's own row, for a privilege whose value they choose.
func (j judge) escalated(op *eval.Operation, r *route) *Leak {
	table := op.Row.Table
	own := slices.ContainsFunc(j.model().Ownership(table.Name).UserColumns, func(u access.UserColumn) bool { return j.namesCaller(op, u.Column, r) })
	if !own && !j.anyMemberPicks(op, r) {
		return nil
	}
	var worst *Leak
	for _, flow := range op.Flows {
		if flow.Term == nil || !j.isGranting(table, flow.Column) || j.model().CanSet(table.Name, flow.Column) {
			continue
		}
		for _, both := range product([]*route{r}, j.routes(flow.Path)) {
			worst = worse(worst, j.chosenGrant(op, flow, both))
		}
	}
	if worst != nil {
		worst.AsMember = !own
	}
	return worst
}

// namesCaller reports whether a user column of the written row is the caller, and not just a fellow member.
func (j judge) namesCaller(op *eval.Operation, column string, r *route) bool {
	if op.Command != catalog.Insert {
		return len(r.rows) == 1 && len(r.links) <= 2
	}
	return slices.ContainsFunc(op.Flows, func(flow eval.Flow) bool {
		return flow.Column == column && flow.Term != nil && flow.Term.Kind == logic.User
	}) && len(r.rows) == 0 && !j.makesTenant(op)
}

// anyMemberPicks reports whether an update is of a membership that the caller picks,
// their own among them, and asks only that they be a member too.
func (j judge) anyMemberPicks(op *eval.Operation, r *route) bool {
	table := op.Row.Table
	return op.Command == catalog.Update && j.model().Ownership(table.Name).Membership != nil && !r.ranked && r.unknown == "" &&
		len(r.rows) == 2 && r.rows[0].Table == table && r.rows[1].Table == table && len(r.missing) == 0 && subset(r.filtered, []*logic.Row{op.Row})
}

func (j judge) chosenGrant(op *eval.Operation, flow eval.Flow, r *route) *Leak {
	value := flow.Term
	if value.Kind == logic.Apply && value.Text == "+" {
		value = value.Args[len(value.Args)-1]
	}
	if value.Kind == logic.Constant {
		return j.freeGrant(op, flow, r)
	}
	n, _ := nodeOf(value)
	if class := r.facts.ClassOfTerm(value); n.sent == "" || class != nil && class.Null {
		return nil
	}
	leak := start(r)
	leak.Flaw, leak.Arguments, leak.Columns = OwnPrivilege, []string{n.sent}, []string{flow.Column}
	severity, why := j.weighGrant(op.Row.Table, flow.Column, r.facts.ClassOfTerm(value))
	if leak.atMost(severity, why); severity == 0 {
		return nil
	}
	return leak
}

// freeGrant judges a function that makes whoever calls it an administrator. It may
// do so for the first one, or for the founder of a tenant.
func (j judge) freeGrant(op *eval.Operation, flow eval.Flow, r *route) *Leak {
	founds := slices.ContainsFunc(j.Operations, func(other *eval.Operation) bool {
		return other.Command == catalog.Insert && other.Row.Table != op.Row.Table && !isLog(other.Row.Table)
	})
	if founds || len(r.missing) > 0 || len(r.filtered) > 0 || r.unknown != "" || !access.NamedLikeAuthority(flow.Column) || !j.isStaff(flow.Term.Text) {
		return nil
	}
	if severity, _ := j.weighGrant(op.Row.Table, flow.Column, &logic.Class{Values: []string{flow.Term.Text}}); severity != finding.Error {
		return nil
	}
	return &Leak{Severity: finding.Error, Flaw: OwnPrivilege, Columns: []string{flow.Column}}
}
