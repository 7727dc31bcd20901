package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/sqlscript"
)

// loosePolicies lists those in files that are no migrations. Such files are often run by hand.
func loosePolicies(p *Pass) (policies []sqlscript.Change) {
	for _, file := range looseScripts(p.Unit) {
		if !retired.MatchString(path.Dir(file) + "/") {
			policies = append(policies, lists.Filter(sqlscript.Changes(p.Tree, file), func(c sqlscript.Change) bool { return c.Admits != 0 })...)
		}
	}
	return policies
}

type migratedNames map[string]bool

// isMigrated reports whether a migration names a policy. Many calls ask about the same one.
func isMigrated(p *Pass, policy string) bool {
	known := shared(p, func(*Pass) migratedNames { return migratedNames{} })
	if _, asked := known[policy]; !asked {
		known[policy] = slices.ContainsFunc(p.Project.Migrations, func(migration project.Migration) bool {
			text, _ := p.Tree.Text(migration.Path) // the replay has reported that
			return strings.Contains(text, `"`+policy+`"`) || strings.Contains(strings.ToLower(text), " "+policy+" ")
		})
	}
	return known[policy]
}

// weighLoosePolicy lowers a refusal that a policy outside the migrations would
// lift. One that a migration names is only an old copy.
func weighLoosePolicy(p *Pass, f *finding.Finding, d *reference.Denial) {
	for _, policy := range shared(p, loosePolicies) {
		if policy.Object != d.Name.Name || policy.Admits&d.Command == 0 {
			continue
		}
		if !isMigrated(p, policy.Policy) {
			f.Severity = finding.Warning
			f.Message += " (unless the policy in " + path.Base(policy.At.File) + ", which is no migration, was made by hand)"
			f.Related = append(f.Related, finding.Place{At: policy.At, Message: "no migration creates this policy"})
			return
		}
	}
}
