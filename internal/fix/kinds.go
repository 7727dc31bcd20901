package fix

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/project"
)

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
	case slices.Contains(notForAMigration, rule) || !d.isMigration(f.At.File) && f.SuggestedSQL == "":
		return noRemedy
	}
	return suggestOnly
}

// notForAMigration lists the rules that point into SQL files, but that a later migration cannot satisfy.
var notForAMigration = []finding.RuleID{
	finding.MigrationInvalid, finding.MigrationSkipped, finding.MigrationEdited, finding.SchemaUnknown,
	finding.IgnoreInvalid, finding.IgnoreUnused, finding.SecretCommitted,
}

func (d *drafter) isMigration(file string) bool {
	return slices.ContainsFunc(d.Project.Migrations, func(m project.Migration) bool { return m.Path == file })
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
