package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

// A Suggestion is SQL for a person to review. It has not been run.
type Suggestion struct {
	Table  string `json:"table"`
	Policy string `json:"policy,omitempty"`
	// Cause is the entry of the lists that it answers.
	Cause string `json:"cause"`
	// Role, Command and Expression describe the new policy. They are empty when
	// the table has no user column, and then Note says so.
	Role       string `json:"role"`
	Command    string `json:"command"`
	Expression string `json:"expression"`
	Note       string `json:"note,omitempty"`
	SQL        string `json:"sql"`
}

func (s subject) quoted() string { return sqlast.Quoted(s.Name) }

// suggest describes policy, or says that the table has no column to build one from and falls back on other SQL.
func (s subject) suggest(cause string, commands catalog.Privilege, policy access.Suggestion, fallback string) Suggestion {
	if policy.SQL != "" {
		return Suggestion{Table: s.Name.String(), Cause: cause, Role: policy.Role, Command: commandOf(commands), Expression: policy.Condition, SQL: policy.SQL}
	}
	why := "The table has no user column, and no column that leads to an owner"
	if s.unit.Access.Ownership(s.Name).Owned() {
		why = "Nothing shows how the table's owner is tied to the caller"
	}
	return Suggestion{Table: s.Name.String(), Cause: cause, SQL: fallback,
		Note: why + ", so no policy is suggested. This statement closes that way in; if the rows are meant to be public, allow select and nothing else."}
}

func (s subject) suggestRLS() Suggestion {
	suggestion := s.suggest("row level security is off", catalog.RowCommands, s.unit.Access.Suggest(s.Name, catalog.RowCommands), "")
	suggestion.SQL = strings.TrimSpace(fmt.Sprintf("alter table %s enable row level security;\n%s", s.quoted(), suggestion.SQL))
	if len(s.Policies) > 0 && suggestion.Expression != "" {
		suggestion.Note = "The table's own policies take effect with the first statement. Add the new one only if they leave its owners out."
	}
	return suggestion
}

func (s subject) suggestInPlaceOf(p *catalog.Policy, cause string) Suggestion {
	drop := fmt.Sprintf("drop policy %s on %s;", sqlast.QuoteIdent(p.Name), s.quoted())
	suggestion := s.suggest(cause, p.Commands, s.unit.Access.SuggestInstead(s.Name, p), drop)
	suggestion.Policy = p.Name
	if s.verdict(func(f finding.Finding) bool { return f.Policy == p.Name }).Severity == finding.Note {
		suggestion.Note = strings.TrimSpace("These rows look public by design: change nothing if they are. " + suggestion.Note)
	}
	return suggestion
}

// suggestForAnon answers the errors and warnings about what a role that is not signed in reaches.
func (s subject) suggestForAnon(role string) []Suggestion {
	var through []*catalog.Policy
	var open catalog.Privilege
	for _, command := range s.grants(role).Each() {
		for _, part := range s.unit.Access.Reach(s.Name, command, s.unit.Access.Outsider(role)).Parts {
			if part.Extent == access.None {
				continue
			}
			if open |= command; part.Policy != nil && !slices.Contains(through, part.Policy) {
				through = append(through, part.Policy)
			}
		}
	}
	var suggestions []Suggestion
	for _, p := range through {
		if s.verdict(func(f finding.Finding) bool { return f.Policy == p.Name }).Severity > finding.Note {
			suggestions = append(suggestions, s.suggestInPlaceOf(p, "its policy admits "+role))
		}
	}
	if s.IsTable() || open == 0 || len(s.findings) == 0 || s.findings[0].Severity == finding.Note {
		return suggestions
	}
	var grantees []string
	for _, grantee := range s.grantees(role) {
		grantees = append(grantees, sqlast.QuoteIdent(grantee))
	}
	return []Suggestion{{
		Table: s.Name.String(), Cause: role + " reaches its rows", Note: "Only a table can have a policy, so the grant has to go.",
		SQL: fmt.Sprintf("revoke all on %s from %s;", s.quoted(), strings.Join(grantees, ", ")),
	}}
}
