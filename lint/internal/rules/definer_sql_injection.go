package rules

import (
	"fmt"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

var definerSQLInjection = &Rule{
	ID: finding.DefinerSQLInjection, Severity: finding.Error, ReliesOn: catalog.AspectDefinition | catalog.AspectGrants, Run: checkDefinerSQLInjection,
}

func checkDefinerSQLInjection(p *Pass) {
	for _, function := range p.Routines.Definers() {
		injection := p.Routines.Injection(function)
		if injection == nil {
			continue
		}
		f := finding.Finding{
			Severity: injection.Severity, At: function.DefinedAt, Identity: functionIdentity(function, injection.Roles), Reach: finding.ReachAllRows,
			Message: fmt.Sprintf("%s can run SQL as %s through %s: the argument %s reaches EXECUTE unquoted",
				outsider(p, injection.Roles[0]), function.Owner, function.Name, injection.Argument),
			Help:    "pass values with USING, and put names in with format('%I'); check anything else against a fixed list",
			Fold:    "definer functions put an argument into EXECUTE unquoted",
			Related: []finding.Place{{At: injection.At, Message: "it is run here"}},
		}
		if injection.Severity < finding.Error {
			f.Message = fmt.Sprintf("whoever passes the checks of %s can run SQL as %s: the argument %s reaches EXECUTE unquoted", function.Name, function.Owner, injection.Argument)
		}
		if revoke, failed := failedRevoke(p, function, injection.Roles[0]); failed {
			f.Related = append(f.Related, revoke)
		}
		p.Report(f)
	}
}
