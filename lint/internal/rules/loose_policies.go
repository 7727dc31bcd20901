package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A loosePolicy is created in a file that is no migration. Such files are often run by hand.
type loosePolicy struct {
	at                   source.Span
	name, table, command string
}

var createPolicy = lazy.Compile(`(?im)^\s*create\s+policy\s+("[^"]+"|\w+)\s+on\s+(?:"?\w+"?\.)?"?(\w+)"?(?:\s+as\s+permissive)?(?:\s+for\s+(\w+))?`)

func loosePolicies(p *Pass) (policies []loosePolicy) {
	applied := map[string]bool{}
	for _, migration := range p.Project.Migrations {
		applied[migration.Path] = true
	}
	for _, file := range p.Tree.Paths() {
		if !strings.EqualFold(path.Ext(file), ".sql") || applied[file] || project.IsAuxiliary(file) || retired.MatchString(path.Dir(file)+"/") {
			continue
		}
		// A file that cannot be read creates no policy.
		found, _ := source.Fact(p.Tree, "loose policies", file, func(text string) []loosePolicy { return policiesIn(file, text) })
		policies = append(policies, found...)
	}
	return policies
}

func policiesIn(file, text string) (policies []loosePolicy) {
	group := func(at []int, n int) string { return strings.Clone(text[at[2*n]:at[2*n+1]]) } // or a server would keep the text
	for _, at := range createPolicy().FindAllStringSubmatchIndex(text, -1) {
		policy := loosePolicy{source.Span{File: file, Start: at[2], End: at[3]}, strings.Trim(group(at, 1), `"`), group(at, 2), "all"}
		if at[6] >= 0 {
			policy.command = strings.ToLower(group(at, 3))
		}
		policies = append(policies, policy)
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
			return strings.Contains(text, `"`+policy+`"`) || strings.Contains(text, " "+policy+" ")
		})
	}
	return known[policy]
}

// weighLoosePolicy lowers a refusal that a policy outside the migrations would
// lift. One that a migration names is only an old copy.
func weighLoosePolicy(p *Pass, f *finding.Finding, d *reference.Denial) {
	for _, policy := range shared(p, loosePolicies) {
		if policy.table != d.Name.Name || policy.command != "all" && policy.command != d.Command.String() {
			continue
		}
		if !isMigrated(p, policy.name) {
			f.Severity = finding.Warning
			f.Message += " (unless the policy in " + path.Base(policy.at.File) + ", which is no migration, was made by hand)"
			f.Related = append(f.Related, finding.Place{At: policy.at, Message: "no migration creates this policy"})
			return
		}
	}
}
