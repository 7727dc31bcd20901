package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/advisor"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/report"
)

// A Comparison sets Supabase's advisors beside the catalog. It changes no finding.
type Comparison struct {
	Source string `json:"source"`
	// Failure says why there is nothing to compare, or is "".
	Failure   string   `json:"failure,omitempty"`
	Agreed    []Remark `json:"agreed"`
	Disagreed []Remark `json:"disagreed"`
	// Other holds the advisors' remarks on what no rule judges.
	Other []Remark `json:"other"`
}

// A Remark quotes both sides on one object. Advisor is "" where they say nothing.
type Remark struct {
	Object  string `json:"object"`
	Lint    string `json:"lint"`
	Level   string `json:"level"`
	Advisor string `json:"advisor"`
	Catalog string `json:"catalog"`
}

var (
	viewRules    = []finding.RuleID{finding.ViewBypassesRLS, finding.AuthUsersExposed}
	definerRules = []finding.RuleID{finding.DefinerUnguarded, finding.DefinerSQLInjection}
	// counterparts maps each lint to the rules that report the same defect.
	counterparts = map[string][]finding.RuleID{
		"rls_disabled_in_public":       {finding.RLSDisabled},
		"policy_exists_rls_disabled":   {finding.RLSDisabled},
		"sensitive_columns_exposed":    {finding.RLSDisabled},
		"foreign_table_in_api":         {finding.RLSDisabled, finding.ViewBypassesRLS},
		"security_definer_view":        viewRules,
		"materialized_view_in_api":     viewRules,
		"auth_users_exposed":           viewRules,
		"rls_references_user_metadata": {finding.PolicyUserMetadata},
		"rls_policy_always_true":       {finding.PolicyAlwaysTrue, finding.PolicyAnyUser, finding.PolicyAnonAccess, finding.PolicyForgedOwner},
		"function_search_path_mutable": {finding.DefinerSearchPath},

		"anon_security_definer_function_executable":          definerRules,
		"authenticated_security_definer_function_executable": definerRules,
	}
	// lintedRules are those on which the advisors' silence is an opinion.
	lintedRules = slices.Concat(viewRules, []finding.RuleID{finding.RLSDisabled, finding.PolicyUserMetadata, finding.PolicyAlwaysTrue})
)

func (r *Report) compare(opinion *advisor.Opinion, about map[string][]finding.Finding) *Comparison {
	c := &Comparison{Source: opinion.Source, Agreed: []Remark{}, Disagreed: []Remark{}, Other: []Remark{}}
	if opinion.Err != nil {
		c.Failure = opinion.Err.Error()
		return c
	}
	remarked := map[string][]finding.RuleID{}
	for _, lint := range opinion.Lints {
		name := catalog.Name{Schema: lint.Metadata.Schema, Name: lint.Metadata.Name}
		if name.Schema != "" && !slices.Contains(r.Schemas, name.Schema) {
			continue
		}
		remark := Remark{Object: strings.Trim(name.String(), "."), Lint: lint.Name, Level: lint.Level, Advisor: lint.Text()}
		rules := counterparts[lint.Name]
		if rules == nil || name.Schema == "" {
			c.Other = append(c.Other, remark)
			continue
		}
		remarked[remark.Object] = append(remarked[remark.Object], rules...)
		findings := about[remark.Object]
		switch i := slices.IndexFunc(findings, func(f finding.Finding) bool { return slices.Contains(rules, f.Rule) }); {
		case i < 0:
			remark.Catalog = "No such finding: " + r.facts(name)
			c.Disagreed = append(c.Disagreed, remark)
		case findings[i].Severity == finding.Note:
			remark.Catalog = quoteFinding(findings[i])
			c.Disagreed = append(c.Disagreed, remark)
		default:
			remark.Catalog = quoteFinding(findings[i])
			c.Agreed = append(c.Agreed, remark)
		}
	}
	for _, f := range r.Covered.Findings {
		if f.Severity > finding.Note && slices.Contains(lintedRules, f.Rule) && !slices.Contains(remarked[f.Object], f.Rule) {
			c.Disagreed = append(c.Disagreed, Remark{Object: f.Object, Catalog: quoteFinding(f)})
		}
	}
	return c
}

func quoteFinding(f finding.Finding) string {
	return fmt.Sprintf("%s: %s [%s]", f.Severity, f.Message, f.Rule)
}

// facts says what the catalog holds under a name.
func (r *Report) facts(name catalog.Name) string {
	onOff := map[bool]string{true: "on", false: "off"}
	if rel := r.unit.Catalog.Relations[name]; rel != nil {
		facts := []string{"security_invoker is " + onOff[rel.SecurityInvoker]}
		if rel.Kind != catalog.View {
			facts = []string{fmt.Sprintf("row level security is %s, with %s", onOff[rel.RLS], report.Count(len(rel.Policies), "policy", "policies"))}
		}
		for _, role := range r.unit.Project.Settings.APIRoles() {
			facts = append(facts, role+" is granted "+cmp.Or(subject{Relation: rel, unit: r.unit}.grants(role).String(), "nothing"))
		}
		return strings.Join(facts, "; ")
	}
	var overloads []string
	for _, f := range r.unit.Catalog.Functions[name] {
		callers := slices.DeleteFunc(r.unit.Project.Settings.APIRoles(), func(role string) bool { return !r.unit.Catalog.CanExecute(role, f) })
		overloads = append(overloads, fmt.Sprintf("%s(%s) has SECURITY DEFINER %s and search_path %s, and EXECUTE for %s", name.Name, f.Signature(),
			onOff[f.SecurityDefiner], cmp.Or(f.Settings["search_path"], "unset"), cmp.Or(strings.Join(callers, " and "), "no API role")))
	}
	return cmp.Or(strings.Join(overloads, "; "), "there is no object of that name")
}
