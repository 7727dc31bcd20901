package rules

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/suggest"
)

var expectationBroken = &Rule{ID: finding.ExpectationBroken, Severity: finding.Error, ReliesOn: catalog.AnyAspect, Run: checkExpectations}

func checkExpectations(p *Pass) {
	for _, table := range p.Access.Relations() {
		key := p.Access.ExpectationKey(table.Name)
		for _, e := range p.Access.Expectations(table.Name) {
			checkExpectation(p, table, key, e)
		}
	}
	for _, key := range p.Access.UnmatchedExpectations() {
		p.Report(finding.Finding{
			Severity: finding.Warning, At: p.Project.Config.Locate("expect", key), Identity: finding.Identity{Object: key},
			Message: fmt.Sprintf("The expectations for %s are not checked: no table or view has that name", key),
			Help:    "correct the name, or remove the entry",
		})
	}
}

func checkExpectation(p *Pass, table *catalog.Relation, key string, e access.Expectation) {
	declared := p.Project.Config.Locate("expect", key, e.Caller)
	identity := finding.Identity{Object: table.Name.String(), Callers: []string{e.Caller}}
	caller, known := p.Access.Caller(table.Name, e.Caller)
	if !known {
		var names []string
		for _, c := range p.Access.Callers(table.Name) {
			names = append(names, c.Name)
		}
		p.Report(finding.Finding{
			Severity: finding.Warning, At: declared, Identity: identity,
			Message: fmt.Sprintf("The expectation for %q on %s is not checked: there is no such caller%s", e.Caller, table.Name,
				suggest.DidYouMean(e.Caller, names)),
			Help: "this table tells apart " + access.InWords(names),
		})
		return
	}
	for _, command := range catalog.RowCommands.Each() {
		outcome, policy := p.Access.Outcome(table.Name, command, caller)
		f := finding.Finding{At: declared, Identity: identity, Fold: "expectations in rlsvet.toml are broken"}
		f.Commands = command.Names()
		switch wanted := e.Commands&command != 0; {
		case outcome == access.NotJudged, wanted && outcome == access.Depends, !wanted && outcome == access.Refused:
			continue
		case !wanted && e.Implied && p.Access.Expects(table.Name, command, caller.Role):
			continue
		case wanted && outcome == access.Refused:
			f.Message = fmt.Sprintf("%s cannot %s rows of %s, though rlsvet.toml expects it", e.Caller, access.Verbs(command), table.Name)
			f.Help = "add the grant or the policy that is missing, or change the expectation"
		case wanted:
			frozen := lists.Filter(e.Columns, func(column string) bool {
				return command == catalog.Update && !p.Access.CanUpdate(table, column, caller)
			})
			if len(frozen) == 0 {
				continue
			}
			f.Message = fmt.Sprintf("%s cannot update %s of %s, though rlsvet.toml expects it", e.Caller, access.InWords(frozen),
				table.Name)
			f.Help = "look at the column grants and the triggers, or change the expectation"
		default:
			describeExcess(p, &f, table, caller, command, policy)
			if outcome == access.Depends {
				f.Severity = finding.Warning
			}
		}
		p.Report(f)
	}
}

func describeExcess(p *Pass, f *finding.Finding, table *catalog.Relation, caller access.Caller, command catalog.Privilege, policy *catalog.Policy) {
	reach := p.Access.Reach(table.Name, command, caller)
	reach.Parts = slices.DeleteFunc(slices.Clone(reach.Parts), func(part access.Part) bool { return part.Policy != policy })
	f.Message = fmt.Sprintf("%s can %s %s of %s, which rlsvet.toml does not allow", caller.Name, access.Verbs(command), reach, table.Name)
	if command == catalog.Insert {
		f.Message = fmt.Sprintf("%s can insert into %s, which rlsvet.toml does not allow", caller.Name, table.Name)
	}
	f.Help = "narrow the access, or add it to the expectation"
	f.Related = []finding.Place{{At: f.At, Message: "the expectation"}}
	if f.At = table.CreatedAt; policy != nil {
		f.At, f.Policy = access.ClauseFor(command).Of(policy).SetAt, policy.Name
		f.Message += fmt.Sprintf(": policy %q admits them", policy.Name)
	}
}
