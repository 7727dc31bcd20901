package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var policyForgedOwner = policyRule(finding.PolicyForgedOwner, reportVerdicts)

func judgeForgedOwner(c *policyCase) *finding.Finding {
	forgery := c.Access.Forgery(c.table, c.policy)
	if forgery == nil {
		return nil
	}
	w := forgery.Write
	f := c.finding(forgery.Severity, grant{nil, w.Role, w.Command, access.Check})
	f.Detail = forgery.Column
	who := outsider(c.Pass, w.Role)
	if w.NeedsMembership() {
		who = "a member of a tenant"
	}
	var deed string
	switch inserts := w.Command == catalog.Insert; {
	case forgery.OfUser && inserts:
		deed = fmt.Sprintf("add a row to %s in another user's name", c.table.Name)
	case forgery.OfUser:
		deed = fmt.Sprintf("put a row of %s in another user's name", c.table.Name)
	case inserts:
		deed = fmt.Sprintf("add a row of %s to %s", c.table.Name, anothers(forgery.Target))
	default:
		deed = fmt.Sprintf("move a row of %s to %s", c.table.Name, anothers(forgery.Target))
	}
	f.Message = fmt.Sprintf("%s can %s: %s, which leaves %s free", who, deed, c.quote(access.Check), forgery.Column)
	f.Fold = "policies leave the owner of a written row unchecked"
	f.Help = "check " + forgery.Column + " in WITH CHECK, or set it in a BEFORE trigger"
	// A FOR ALL policy's check binds updates too, where the row may be a colleague's.
	if forgery.Condition != "" && (c.policy.Commands != catalog.RowCommands || !forgery.OfUser) {
		f.SuggestedSQL = fmt.Sprintf("%s\n  with check ((%s) and %s);", access.AlterPolicy(c.table.Name, c.policy),
			access.Check.Of(c.policy).SQL, forgery.Condition)
	}
	return f
}

func anothers(table catalog.Name) string {
	if table == (catalog.Name{}) {
		return "another tenant"
	}
	return "somebody else's row of " + table.String()
}
