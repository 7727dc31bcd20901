package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

var policySelfEscalation = policyRule(finding.PolicySelfEscalation, reportVerdicts)

func judgeSelfEscalation(c *policyCase) *finding.Finding {
	guards := c.code.trusted[c.table.Name]
	all := c.Access.Escalations(c.table, c.policy, slices.Collect(maps.Keys(guards)))
	if len(all) == 0 {
		return nil
	}
	e := all[0]
	f := c.finding(finding.Error, grant{nil, e.Write.Role, e.Write.Command, access.Check})
	f.Detail = e.Column
	who := outsider(c.Pass, e.Write.Role)
	if e.Write.NeedsMembership() {
		who = "a member of a tenant"
	}
	f.Message = fmt.Sprintf("%s can %s", who, describeEscalation(c.table, e))
	if e.By != nil {
		f.Message += fmt.Sprintf(", and then %s rows of %s", access.Verbs(e.By.Commands), e.Unlocks.Name)
		f.Related = append(f.Related, finding.Place{At: e.By.CreatedAt,
			Message: fmt.Sprintf("policy %q on %s trusts %s.%s", e.By.Name, e.Unlocks.Name, c.table.Name.Name, e.Column)})
	}
	if e.ByCode {
		f.Message += ", and then pass a role check in the code"
		f.Related = append(f.Related, guards[e.Column])
	}
	f.Message += ": " + c.quote(access.Check)
	if f.Fold = "policies let users give themselves access"; e.Doubt != "" {
		f.Severity, f.Message = finding.Warning, f.Message+"; "+e.Doubt
	}
	for _, revoke := range c.Catalog.Revokes {
		if revoke.Object == c.table.ID && revoke.Column == e.Column && revoke.Grantee == e.Write.Role {
			f.Related = append(f.Related, finding.Place{At: revoke.At,
				Message: "revoking a column does nothing while the whole table is granted"})
		}
	}
	adviseOnEscalation(c, f, all)
	return f
}

func describeEscalation(table *catalog.Relation, e access.Escalation) string {
	target := "value"
	if e.Write.Command == catalog.Insert {
		target = "tenant"
	}
	if e.Target != (catalog.Name{}) {
		target = "row of " + e.Target.String()
	}
	value := "any value"
	if e.Value != "" {
		value = sqlast.QuoteLiteral(e.Value)
	}
	switch inserts := e.Write.Command == catalog.Insert; {
	case e.Kind == access.TakesOwnership:
		return fmt.Sprintf("make themselves its owner, by setting %s.%s", table.Name, e.Column)
	case e.Kind == access.TakesRow:
		return "add themselves to " + table.Name.String()
	case e.Kind == access.TakesLink && e.Target == (catalog.Name{}) && access.NamedLikePersonal(e.Column):
		return fmt.Sprintf("put somebody else's %s in their own row of %s", e.Column, table.Name)
	case e.Kind == access.TakesLink && inserts:
		return fmt.Sprintf("add a row to %s that ties them to any %s", table.Name, target)
	case e.Kind == access.TakesLink:
		return fmt.Sprintf("point their own %s.%s at any %s", table.Name, e.Column, target)
	case inserts:
		return fmt.Sprintf("insert their own row of %s with %s set to %s", table.Name, e.Column, value)
	}
	return fmt.Sprintf("set their own %s.%s to %s", table.Name, e.Column, value)
}

func adviseOnEscalation(c *policyCase, f *finding.Finding, all []access.Escalation) {
	first := all[0]
	if first.Kind == access.TakesLink && access.NamedLikePersonal(first.Column) {
		f.Help = "match rows by the user's id, or by what auth.jwt() says of them, and not by a column that they write"
		return
	}
	if first.Kind != access.TakesValue && first.Write.Command == catalog.Insert {
		f.Help = "let only those who run the tenant add such rows, or add them in a SECURITY DEFINER function that checks an invitation"
		return
	}
	var others []string
	for _, column := range c.table.Columns {
		trusted := slices.ContainsFunc(all, func(e access.Escalation) bool { return e.Column == column.Name })
		if !trusted && column.Generated == nil && c.Access.HoldsColumn(c.table, column.Name, first.Write.Command, first.Write.Role) {
			others = append(others, column.Name)
		}
	}
	table, role := sqlast.Quoted(c.table.Name), sqlast.QuoteIdent(first.Write.Role)
	f.Help = "a policy cannot protect single columns: grant " + first.Write.Command.String() + " on the others only"
	if f.SuggestedSQL = fmt.Sprintf("revoke %s on %s from %s;", first.Write.Command, table, role); len(others) > 0 {
		f.SuggestedSQL += fmt.Sprintf("\ngrant %s (%s) on %s to %s;", first.Write.Command, quotedList(others), table, role)
	}
}
