package bypass

import (
	"slices"
	"strings"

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
	return slices.ContainsFunc(p.entry.Uses, grants) && slices.ContainsFunc(p.entry.Uses[:slices.Index(p.entry.Uses, use)], func(look *app.Use) bool {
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
		follows := slices.ContainsFunc(slices.Concat(use.Filters, use.Values), func(b app.Binding) bool { return b.After == account.Call })
		if follows && staffOrPeople(table) && use.Guard.Kind == app.GuardNone && slices.ContainsFunc(use.Values, isStaffRole) {
			grants = true
		} else if use.Call.Kind == app.RPCCall || CommandsOf(use)&catalog.Insert != 0 && !staffOrPeople(table) && !inbox.MatchString(table.Name) {
			return false
		}
	}
	return grants
}
