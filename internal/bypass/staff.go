package bypass

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// This file knows the entry points that make admins.

func isStaffRole(b app.Binding) bool {
	return b.Name == "role" && staffRole.MatchString(b.Constant) || strings.HasPrefix(b.Name, "is_") && staffRole.MatchString(b.Name) && b.Constant == "true"
}

// bootstraps reports whether a write follows a look at whether the app has any admin.
func (p Purpose) bootstraps(use *app.Use) bool {
	grants := func(u *app.Use) bool { return slices.ContainsFunc(u.Values, isStaffRole) }
	return !use.StaffExist && slices.ContainsFunc(p.entry.Uses, grants) && slices.ContainsFunc(p.entry.Uses[:slices.Index(p.entry.Uses, use)], func(look *app.Use) bool {
		return look.IsRead() && look.Exposure == app.Tested && look.Scope == app.OriginServer && !look.InMiddleware &&
			(slices.ContainsFunc(look.Filters, isStaffRole) || len(look.Filters) == 0 && look.Call.Kind == app.TableCall && staffOrPeople(look.Call.Object))
	})
}

func staffOrPeople(table catalog.Name) bool {
	return staffRole.MatchString(table.Name) || people.MatchString(table.Name) || strings.HasSuffix(table.Name, "roles")
}

// makesStaff reports whether a new account, whose address the request gives, gets
// an admin's role. Signing up makes an admin too, but of a tenant that it creates.
func (p Purpose) makesStaff(account *app.Use) bool {
	if !slices.ContainsFunc(account.Values, isSent) || signsUp.MatchString(p.words) && !forAdmins.MatchString(p.words) || p.bootstraps(account) {
		return false
	}
	grants := false
	for _, use := range p.entry.Uses {
		table := use.Call.Object
		if use.IsRead() || use.Call.Kind == app.AuthAdminCall {
			continue
		}
		if follows(use, account) && staffOrPeople(table) && use.Guard.Kind == app.GuardNone && slices.ContainsFunc(use.Values, isStaffRole) {
			grants = true
		} else if use.Call.Kind == app.RPCCall || CommandsOf(use)&catalog.Insert != 0 && !staffOrPeople(table) && !inbox.MatchString(table.Name) {
			return false
		}
	}
	return grants
}

// grantsSentRole reports whether a new account gets the role that the request names, in no tenant of its own.
func (p Purpose) grantsSentRole(account *app.Use) bool {
	makesTenant := func(u *app.Use) bool {
		table := u.Call.Object
		return u.Call.Operation == "insert" && (tenants.MatchString(table.Name) || len(p.judge.Access.Ownership(table).Members) > 0 && !staffOrPeople(table))
	}
	if !slices.ContainsFunc(account.Values, isSent) || slices.ContainsFunc(p.entry.Uses, makesTenant) {
		return false
	}
	return slices.ContainsFunc(p.entry.Uses, func(use *app.Use) bool {
		table, role := use.Call.Object, bindingOf(use.Values, "role")
		if !follows(use, account) || use.Call.Kind != app.TableCall || !staffOrPeople(table) || use.Guard.Kind != app.GuardNone {
			return false
		}
		// A sign-up form may offer harmless roles, such as buyer and seller.
		return role.MayBeStaff || role.Makeup == app.Raw && (!signsUp.MatchString(p.words) || forAdmins.MatchString(p.words) || p.judge.admitsStaff(table, "role"))
	})
}

// follows reports whether a call filters by, or writes, something from an earlier one's result.
func follows(use, earlier *app.Use) bool {
	return slices.ContainsFunc(slices.Concat(use.Filters, use.Values), func(b app.Binding) bool { return b.After == earlier.Call })
}

// admitsStaff reports whether a policy lets staff in by a column.
func (j *Judge) admitsStaff(table catalog.Name, column string) bool {
	return slices.ContainsFunc(j.Access.TrustIn(table), func(t access.Trusted) bool {
		return t.Column == column && (staffRole.MatchString(column) || slices.ContainsFunc(t.Values, staffRole.MatchString))
	})
}
