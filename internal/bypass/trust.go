package bypass

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

// Assignable lists the columns that a body which is written whole can set, and
// should not. trusted are those that a policy or a check in the code relies on;
// suspect are only named like a privilege or a balance.
func (j *Judge) Assignable(use *app.Use, code *app.Model) (trusted, suspect []string) {
	r := j.Catalog.Relations[use.Call.Object]
	if r == nil || !use.Whole || use.Call.Kind != app.TableCall {
		return nil, nil
	}
	relied := j.reliedOn(r.Name, code)
	for _, column := range r.Columns {
		pinned := slices.ContainsFunc(use.Values, func(b app.Binding) bool { return b.Name == column.Name && !isChosen(b) })
		switch {
		case pinned, column.Generated != nil, slices.Contains(use.Omitted, column.Name):
		case slices.Contains(relied, column.Name):
			trusted = append(trusted, column.Name)
		case access.NamedLikePrivilege(column.Name):
			suspect = append(suspect, column.Name)
		}
	}
	return trusted, suspect
}

// staffRole matches the roles that nobody is meant to choose for themselves.
var staffRole = lazy.Compile(`(?i)admin|staff|superuser`)

// SelfGranted weighs a write that sets, to whatever the request likes, a column
// that says what the caller may do.
func (j *Judge) SelfGranted(use *app.Use, code *app.Model) Stake {
	table := use.Call.Object
	isOwn := func(b app.Binding) bool { return b.Origin == app.OriginCaller }
	if use.Call.Kind != app.TableCall || use.Scope != app.OriginCaller && !slices.ContainsFunc(use.Values, isOwn) {
		return Stake{}
	}
	var stake Stake
	for _, b := range use.Values {
		if b.Makeup != app.Raw || !access.NamedLikePrivilege(b.Name) || j.Access.Ownership(table).Membership != nil && !j.Access.Ownership(table).IsProfile {
			continue
		}
		found := Stake{Severity: finding.Error, Object: table.String(), Action: "set " + b.Name + " in " + table.String() + " at will", Commands: CommandsOf(use)}
		if j.admitsStaff(table, b.Name) || guardsStaff(code, app.Column{Table: table, Name: b.Name}) {
			return found
		}
		if stake.Severity == 0 && j.Access.Ownership(table).IsProfile {
			stake = found.AtMost(finding.Warning, "callers are meant to choose that")
		}
	}
	return stake
}

// guardsStaff reports whether the code lets staff in by a column.
func guardsStaff(code *app.Model, column app.Column) bool {
	return slices.ContainsFunc(code.Entries, func(e *app.Entry) bool {
		return slices.ContainsFunc(e.Uses, func(use *app.Use) bool { return use.Guard.Staff && use.Guard.On == column })
	})
}

func (j *Judge) reliedOn(table catalog.Name, code *app.Model) []string {
	if j.trust == nil {
		j.trust = map[catalog.Name][]string{}
		for _, t := range j.Access.Trust() {
			if len(t.Values) > 0 || j.Access.Ownership(t.Table).Membership != nil {
				j.trust[t.Table] = append(j.trust[t.Table], t.Column)
			}
		}
		for _, entry := range code.Entries {
			for _, use := range entry.Uses {
				if on := use.Guard.On; on.Name != "" && !slices.Contains(j.trust[on.Table], on.Name) {
					j.trust[on.Table] = append(j.trust[on.Table], on.Name)
				}
			}
		}
	}
	columns := slices.Clone(j.trust[table])
	o := j.Access.Ownership(table)
	for _, u := range o.UserColumns {
		// A profile's key cannot be moved to another user, who has a row already.
		if u.Grants && !o.IsProfile {
			columns = append(columns, u.Column)
		}
	}
	for _, link := range o.TenantColumns {
		columns = append(columns, link.Column)
	}
	if o.Parent != nil {
		columns = append(columns, o.Parent.Column)
	}
	return columns
}

// StoredPath returns the column that gave a file's path, if the caller can write
// it: the row is theirs, but the path in it may be anybody's.
func (j *Judge) StoredPath(use *app.Use) (app.Column, bool) {
	if !Bypasses(use) || use.Call.Kind != app.StorageCall || len(use.Filters) == 0 {
		return app.Column{}, false
	}
	from := use.Filters[0].From
	isPublic := slices.ContainsFunc(j.Access.Buckets(), func(b access.Bucket) bool { return b.ID == use.Call.Bucket && b.Public })
	return from, use.Filters[0].Verbatim && from.Name != "id" && (!isPublic || !use.IsRead()) && j.Access.CanSet(from.Table, from.Name)
}

// SessionChecked reports whether RLS stands behind a call that takes the user
// from getSession(): it does unless other users may see the same rows.
func (j *Judge) SessionChecked(use *app.Use) bool {
	table := use.Call.Object
	return !use.IsRead() || !j.Access.Ownership(table).Owned() || !j.readsAll(table, j.Access.Stranger())
}

// WeighForged is Weigh for a call whose user comes from a cookie that the caller
// wrote. Even a row that only steers the code is then another user's.
func (j *Judge) WeighForged(use *app.Use) Stake {
	forged := *use
	forged.Filters, forged.Values = slices.Clone(use.Filters), slices.Clone(use.Values)
	forged.Scope = app.OriginServer
	for _, bindings := range [][]app.Binding{forged.Filters, forged.Values} {
		for i, b := range bindings {
			if b.SessionAt.IsValid() {
				bindings[i].Origin = app.OriginSession
			}
		}
	}
	for _, b := range forged.Filters {
		forged.Scope = max(forged.Scope, b.Origin)
	}
	if use.Call.Kind == app.RPCCall {
		forged.Scope = app.OriginSession
	}
	if forged.Exposure == app.Tested || use.Scope == app.OriginCaller {
		forged.Exposure, forged.Exposed = app.Returned, []string{"*"}
	}
	stake := j.Weigh(&forged, j.Access.Anon())
	if stake.Severity == finding.Note && use.IsRead() {
		stake.Severity, stake.Caveat = finding.Warning, "nothing depends on whose row it is"
	}
	return stake
}

// Unconstrained reports whether no check or trigger could limit a column's values.
func (j *Judge) Unconstrained(column app.Column) bool {
	r := j.Catalog.Relations[column.Table]
	return len(r.Triggers) == 0 && !slices.ContainsFunc(r.Constraints, func(c *catalog.Constraint) bool { return c.Kind == catalog.Check })
}
