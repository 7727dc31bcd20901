package routine

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
)

// trustIn returns what relies on a column, or nil.
func (a *Analysis) trustIn(table *catalog.Relation, column string) *access.Trusted {
	trust := a.access.TrustIn(table.Name)
	if i := slices.IndexFunc(trust, func(t access.Trusted) bool { return t.Column == column }); i >= 0 {
		return &trust[i]
	}
	return nil
}

// isGranting reports whether a column of a user's row says what they may do, or where they belong.
func (a *Analysis) isGranting(table *catalog.Relation, column string) bool {
	owner := a.access.Ownership(table.Name)
	switch {
	case table.Name == access.AuthUsers:
		return column == "raw_app_meta_data" || column == "role" || column == "is_super_admin"
	case slices.ContainsFunc(owner.UserColumns, func(u access.UserColumn) bool { return u.Column == column }):
		return false
	case a.trustIn(table, column) != nil:
		return len(a.trustIn(table, column).Values) > 0 && access.NamedLikePrivilege(column) || a.placesUser(table, column) || a.grantsByValue(table, column)
	}
	return access.NamedLikePrivilege(column) && (owner.IsProfile || owner.Membership != nil || access.NamedLikeProfile(table.Name.Name) || access.NamedLikeAuthority(table.Name.Name))
}

func (a *Analysis) grantsByValue(table *catalog.Relation, column string) bool {
	return access.NamedLikeAuthority(column) || slices.ContainsFunc(a.trustIn(table, column).Values, access.GrantsAuthority)
}

// placesUser reports whether a column says which tenant a user is in.
func (a *Analysis) placesUser(table *catalog.Relation, column string) bool {
	owner := a.access.Ownership(table.Name)
	return owner.Membership != nil && owner.Membership.Tenant.Column == column ||
		owner.IsProfile && slices.ContainsFunc(owner.TenantColumns, func(l access.Link) bool { return l.Column == column })
}

// weighGrant says how bad it is that users choose a column's value within what a
// class allows. The severity is 0 if none of those values grants anything.
func (a *Analysis) weighGrant(table *catalog.Relation, column string, class *logic.Class) (finding.Severity, string) {
	trusted, stored := a.trustIn(table, column), table.Column(column)
	var domain []string
	if stored != nil {
		domain = a.access.Evaluator(a.access.Stranger().Role).Column(eval.Subject(table), column).Domain
	}
	allowed := func(value string) bool {
		return class.Allows(value) && (domain == nil || slices.Contains(domain, value))
	}
	powerful := func(value string) bool {
		return allowed(value) && (access.GrantsAuthority(value) || value == "true" && access.NamedLikeAuthority(column))
	}
	listed := class != nil && class.Values != nil
	switch {
	case table.Name == access.AuthUsers, trusted != nil && a.placesUser(table, column):
		return finding.Error, ""
	case trusted != nil && slices.ContainsFunc(trusted.Values, powerful):
		if listed && !slices.ContainsFunc(class.Values, a.isStaff) {
			return finding.Warning, "the function lists the values that users may choose"
		}
		return finding.Error, ""
	case listed && !slices.ContainsFunc(class.Values, a.isStaff):
		return 0, ""
	case trusted != nil && len(trusted.Values) == 0 && access.NamedLikeAuthority(column), slices.ContainsFunc(domain, func(v string) bool { return powerful(v) && a.isStaff(v) }):
		return finding.Error, ""
	case trusted != nil && slices.ContainsFunc(trusted.Values, allowed):
		return finding.Warning, "users may be meant to choose among these values"
	case trusted != nil, domain != nil && access.NamedLikeAuthority(column) && !slices.ContainsFunc(domain, powerful):
		return 0, ""
	}
	return finding.Warning, "no policy relies on the column, though code may"
}

func (a *Analysis) isStaff(value string) bool {
	return a.access.IsStaffRole(value) || slices.Contains([]string{"admin", "ADMIN", "administrator", "true"}, value)
}

// makesTenant reports whether a new membership is of a tenant that was made a moment before.
func (a *Analysis) makesTenant(op *eval.Operation) bool {
	return slices.ContainsFunc(op.Flows, func(flow eval.Flow) bool {
		return a.access.Ownership(op.Row.Table.Name).Membership != nil && a.placesUser(op.Row.Table, flow.Column) &&
			flow.Term != nil && flow.Term.Kind == logic.Apply && len(flow.Term.Args) == 0
	})
}
