// Package fix drafts one migration that mends the findings with one right answer.
//
// Each remedy offers a few options, the best first. The draft is replayed and
// judged; an option that leaves its findings, raises a new one or locks users
// out gives way to the next, and at last to a commented suggestion.
package fix

import (
	"cmp"
	"context"
	"slices"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/usage"
)

// A draft is a migration, and what it does about each finding.
type draft struct {
	// sql is "" when there is nothing to mend or to suggest.
	sql string
	// mended are the findings that it clears, and undecided those for which it has a comment.
	mended, undecided []finding.Finding
	// elsewhere are the findings that no migration can mend, such as those in code.
	elsewhere []finding.Finding
}

// A remedy mends the findings of one kind on one object.
type remedy struct {
	findings []finding.Finding
	// options are those that have not failed, the best first.
	options []option
	// With no option left, doubt says why, and suggestion is SQL to start from.
	doubt, suggestion string
	// affects lists the call sites that the change bears on.
	affects []usage.CodeUse
	// serves is a relation whose rightful users must still get rows afterwards.
	serves catalog.Name
}

// An option is a list of statements.
type option []step

// A step is one statement, and why it is there.
type step struct{ why, sql string }

func (r *remedy) offer(steps ...step) { r.options = append(r.options, steps) }

// leave makes a suggestion of the best option, because it needs a decision.
func (r *remedy) leave(doubt string) {
	if r.doubt = doubt; len(r.options) > 0 {
		r.suggestion = r.options[0].sql()
	}
	r.options = nil
}

// reject moves on to the next option. The first failure is the one to tell of.
func (r *remedy) reject(reason string) {
	if r.doubt == "" {
		r.doubt, r.suggestion = "Tried, and left out: "+reason, r.options[0].sql()
	}
	r.options = r.options[1:]
}

// A drafter works on one project.
type drafter struct {
	*analysis.Unit
	uses  *usage.Index
	style style
}

// plan drafts the migration for a project, baselined findings included.
func plan(ctx context.Context, unit *analysis.Unit, rules []finding.RuleID) (*draft, error) {
	d := &drafter{Unit: unit, uses: usage.New(unit, "."), style: learnStyle(unit)}
	before := judge(unit)
	result := &draft{}
	var remedies []*remedy
	for _, group := range d.group(before.Findings, rules) {
		if r := d.remedy(group); r != nil {
			remedies = append(remedies, r)
		} else {
			result.elsewhere = append(result.elsewhere, group...)
		}
	}
	// The simplest remedies go first, in case the trials run out.
	simplest := slices.SortedStableFunc(slices.Values(remedies), func(a, b *remedy) int {
		return cmp.Compare(d.kindOf(b.findings[0]), d.kindOf(a.findings[0]))
	})
	t := &trial{drafter: d, before: before, followUps: map[string]*remedy{}}
	if err := t.admit(ctx, simplest); err != nil {
		return nil, err
	}
	for _, r := range remedies {
		if len(r.options) > 0 {
			result.mended = append(result.mended, r.findings...)
		} else {
			result.undecided = append(result.undecided, r.findings...)
		}
	}
	result.sql = d.write(slices.Concat(remedies, t.neededBy(t.passed)))
	return result, nil
}

// A kind is a sort of remedy. The later ones bear on less of the project.
type kind uint8

const (
	noRemedy kind = iota
	suggestOnly
	enableRLS
	closeColumns
	revokeOnRelation
	closeView
	closeFunction
	pinSearchPath
)

func (d *drafter) kindOf(f finding.Finding) kind {
	r, function := d.relation(f), d.function(f)
	switch rule := f.Rule; {
	case r != nil && rule == finding.RLSDisabled && r.IsTable() && !r.RLS:
		return enableRLS
	case r != nil && (rule == finding.PolicySelfEscalation || rule == finding.RevokeIneffective && len(d.failedColumnRevokes(r)) > 0):
		return closeColumns
	case r != nil && (rule == finding.AnonGrant || rule == finding.TruncateGrant || rule == finding.RevokeIneffective):
		return revokeOnRelation
	case r != nil && r.Query != nil && (rule == finding.ViewBypassesRLS || rule == finding.AuthUsersExposed):
		return closeView
	case function != nil && rule == finding.DefinerSearchPath:
		return pinSearchPath
	case function != nil && (rule == finding.DefinerUnguarded || rule == finding.RevokeIneffective):
		return closeFunction
	case slices.Contains(notForAMigration, rule) || !slices.Contains(d.sqlFiles(), f.At.File) && f.SuggestedSQL == "":
		return noRemedy
	}
	return suggestOnly
}

// notForAMigration lists the rules that point into SQL files, but that a later migration cannot satisfy.
var notForAMigration = []finding.RuleID{
	finding.MigrationInvalid, finding.MigrationSkipped, finding.MigrationEdited, finding.SchemaUnknown,
	finding.IgnoreInvalid, finding.IgnoreUnused, finding.SecretCommitted,
}

func (d *drafter) sqlFiles() []string {
	var files []string
	for _, m := range d.Project.Migrations {
		files = append(files, m.Path)
	}
	return files
}

// group gathers the findings that share a remedy. Two remedies for one table's
// columns would undo each other, since each revokes all and grants some back.
func (d *drafter) group(findings []finding.Finding, rules []finding.RuleID) [][]finding.Finding {
	type key struct {
		kind    kind
		subject string
	}
	var groups [][]finding.Finding
	places := map[key]int{}
	for _, f := range findings {
		k := key{d.kindOf(f), f.Subject()}
		// A note states a fact that may be intended. A search path is never that.
		if f.Severity == finding.Note && k.kind != pinSearchPath || len(rules) > 0 && !slices.Contains(rules, f.Rule) {
			continue
		}
		if k.kind == closeColumns || k.kind == closeFunction || k.kind == closeView {
			k.subject = f.Object + "\x00" + f.Signature
		}
		if _, found := places[k]; !found {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], f)
	}
	return groups
}

// remedy returns nil for findings that are not a migration's business.
func (d *drafter) remedy(findings []finding.Finding) *remedy {
	r, f := &remedy{findings: findings}, findings[0]
	switch d.kindOf(f) {
	case noRemedy:
		return nil
	case enableRLS:
		d.enableRLS(r, d.relation(f))
	case closeColumns:
		d.closeColumns(r, d.relation(f))
	case revokeOnRelation:
		d.revokeOnRelation(r, d.relation(f))
	case closeView:
		d.closeView(r, d.relation(f))
	case closeFunction:
		d.closeFunction(r, d.function(f))
	case pinSearchPath:
		d.pinSearchPath(r, d.function(f))
	}
	if len(r.options) == 0 {
		r.suggestion = cmp.Or(r.suggestion, f.SuggestedSQL)
	}
	return r
}

// names lists what an object's name can mean, since a quoted name may hold a dot.
func names(object string) []catalog.Name {
	var all []catalog.Name
	for i, c := range object {
		if c == '.' {
			all = append(all, catalog.Name{Schema: object[:i], Name: object[i+1:]})
		}
	}
	return all
}

func (d *drafter) relation(f finding.Finding) *catalog.Relation {
	for _, name := range names(f.Object) {
		if r := d.Catalog.Relations[name]; r != nil && f.Signature == "" && !slices.Contains(f.Commands, "execute") {
			return r
		}
	}
	return nil
}

func (d *drafter) function(f finding.Finding) *catalog.Function {
	for _, name := range names(f.Object) {
		for _, overload := range d.Catalog.Functions[name] {
			if overload.Signature() == f.Signature {
				return overload
			}
		}
	}
	return nil
}
