package bypass

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// This file knows the writes that are meant for somebody else's rows.

// forOtherParty lowers an insert whose chosen column says whom the row is for, and not whose it is.
func (c weighing) forOtherParty(name catalog.Name, column string, stake Stake) Stake {
	o := c.Access.Ownership(name)
	if o.Membership != nil && !c.isAnon() && stake.Commands == catalog.Insert && slices.ContainsFunc(c.use.Values, func(b app.Binding) bool { return b.Constant == "pending" }) {
		return stake.AtMost(finding.Warning, "a pending row only asks to join, and grants nothing")
	}
	if c.isLabel(name, column) {
		return stake.AtMost(finding.Note, "it only labels a row that is the caller's own")
	}
	if o.Membership != nil || c.use.Whole {
		return stake
	}
	owner := bindingOf(c.use.Values, column)
	switch isNotice := notices.MatchString(name.Name) && stake.Commands == catalog.Insert; {
	case isNotice && !isSent(owner) && !c.isAnon():
		return stake.AtMost(finding.Note, "it is meant to notify the owner of a row")
	case isNotice && (!isSent(owner) || !c.isAnon() && !slices.ContainsFunc(c.use.Values, isFreeText)):
		return stake.AtMost(finding.Warning, "it is meant to notify them")
	case c.isAnon() || column == "id":
	case strings.HasPrefix(name.Name, "friend"):
		return stake.AtMost(finding.Warning, "it is the other side of a friendship")
	case c.isPatronage():
		return stake.AtMost(finding.Warning, "any user is meant to, as a customer")
	case o.Parent != nil && o.Parent.Column == column && c.hangsOnOwnRow(name):
		stake.Action = "attach rows of " + stake.Object + " to any row of " + o.Parent.Table.String()
		return stake.AtMost(finding.Warning, "nobody but the caller ever sees them")
	}
	return stake
}

// isLabel reports whether a column of the caller's own new row gives nobody a
// right to it: it is optional, has no foreign key, and no policy goes by it.
func (c weighing) isLabel(name catalog.Name, column string) bool {
	r, o := c.Catalog.Relations[name], c.Access.Ownership(name)
	if r == nil || r.Column(column) == nil || r.Column(column).NotNull || c.use.Whole || o.Membership != nil || tenantKey.MatchString(column) || tenants.MatchString(strings.TrimSuffix(column, "_id")) {
		return false
	}
	isKey := func(k *catalog.Constraint) bool { return slices.Contains(k.Columns, column) }
	isOwner := func(u access.UserColumn) bool {
		return u.Grants && bindingOf(c.use.Values, u.Column).Origin == app.OriginCaller
	}
	goesBy := func(p *catalog.Policy) bool {
		return p.Using != nil && strings.Contains(p.Using.SQL, column) || p.WithCheck != nil && strings.Contains(p.WithCheck.SQL, column)
	}
	return slices.ContainsFunc(o.UserColumns, isOwner) && !slices.ContainsFunc(r.Constraints, isKey) && !slices.ContainsFunc(r.Policies, goesBy)
}

// openTo returns the column of a tenant that is tested before callers add themselves to it, or "".
func (p Purpose) openTo(use *app.Use) string {
	members := p.judge.Access.Ownership(use.Call.Object).Membership
	if members == nil || use.Call.Operation != "insert" || use.Whole ||
		bindingOf(use.Values, members.UserColumn).Origin != app.OriginCaller || isSent(bindingOf(use.Values, members.RoleColumn)) {
		return ""
	}
	for _, lookup := range p.entry.Uses[:slices.Index(p.entry.Uses, use)] {
		if i := slices.IndexFunc(lookup.Inspected, admission.MatchString); i >= 0 && lookup.Call.Object == members.Tenant.Table {
			return lookup.Inspected[i]
		}
	}
	return ""
}

// resumesVisit reports whether a call goes by the uuid of a session that the entry point itself opens for visitors.
func (p Purpose) resumesVisit(use *app.Use) bool {
	if use.Call.Kind != app.TableCall || use.Call.Operation == "delete" || use.Whole || forAdmins.MatchString(p.words) {
		return false
	}
	picks := use.Filters
	if use.Call.Operation == "insert" {
		picks = use.Values
	}
	return !p.judge.namesAuthor(use) && slices.ContainsFunc(p.entry.Uses, func(opening *app.Use) bool {
		table := opening.Call.Object
		return p.judge.opensVisit(opening) && slices.ContainsFunc(picks, func(b app.Binding) bool {
			return b.Name == "id" && b.Exact && use.Call.Object == table || b.From == app.Column{Table: table, Name: "id"}
		})
	})
}

// opensVisit reports whether a call adds a session that needs no owner, and whose id the database draws.
func (j *Judge) opensVisit(use *app.Use) bool {
	r := j.Catalog.Relations[use.Call.Object]
	if r == nil || use.Call.Operation != "insert" || !visits.MatchString(r.Name.Name) || use.Whole || use.Guard.Kind >= app.GuardToken || j.namesAuthor(use) {
		return false
	}
	isRequired := func(u access.UserColumn) bool { return r.Column(u.Column) == nil || r.Column(u.Column).NotNull }
	return r.Column("id") != nil && r.Column("id").Type == "uuid" && !slices.ContainsFunc(j.Access.Ownership(r.Name).UserColumns, isRequired)
}

func bindingOf(bindings []app.Binding, name string) app.Binding {
	if i := slices.IndexFunc(bindings, func(b app.Binding) bool { return b.Name == name }); i >= 0 {
		return bindings[i]
	}
	return app.Binding{}
}

func isFreeText(b app.Binding) bool { return b.Makeup == app.Raw && !label.MatchString(b.Name) }

// isPatronage reports whether a call adds an order or the like in the caller's own name.
func (c weighing) isPatronage() bool {
	table := c.use.Call.Object
	return CommandsOf(c.use)&catalog.Insert != 0 && patronage.MatchString(table.Name) &&
		slices.ContainsFunc(c.Access.Ownership(table).UserColumns, func(u access.UserColumn) bool {
			return !strings.HasSuffix(u.Column, "_by") && bindingOf(c.use.Values, u.Column).Origin == app.OriginCaller
		})
}

// followsPatronage reports whether an update takes stock, or the like, for an order that the caller places.
func (p Purpose) followsPatronage(use *app.Use) bool {
	table := use.Call.Object.Name
	if use.Call.Operation != "update" || use.Whole || patronage.MatchString(table) || confidential.MatchString(table) || people.MatchString(table) ||
		slices.ContainsFunc(use.Values, isDictated) {
		return false
	}
	return slices.ContainsFunc(p.entry.Uses, func(order *app.Use) bool { return weighing{Judge: p.judge, use: order}.isPatronage() })
}

// isDictated reports whether the request says what a column becomes, and not only how far it moves.
func isDictated(b app.Binding) bool {
	return isSent(b) && (b.Makeup == app.Raw || b.After == nil && !b.Fetched) && !strings.Contains(b.Name, "bid")
}

// hangsOnOwnRow reports whether a new row must also refer to one of the caller's.
func (c weighing) hangsOnOwnRow(name catalog.Name) bool {
	r := c.Catalog.Relations[name]
	return slices.ContainsFunc(c.Access.Links(r), func(link access.Link) bool {
		o := c.Access.Ownership(link.Table)
		return o.Owned() && !o.IsProfile && bindingOf(c.use.Values, link.Column).Origin == app.OriginCaller
	})
}

// isTransfer reports whether a write to a balance or a ledger gives to another
// user, and has a twin for the caller's own row.
func (p Purpose) isTransfer(use *app.Use) bool {
	table := use.Call.Object
	movesMoney := func(u *app.Use) bool {
		return u.Call.Object == table && !u.IsRead() && u.Call.Operation != "delete" && !u.Whole &&
			(money.MatchString(table.Name) || slices.ContainsFunc(u.Values, func(b app.Binding) bool { return money.MatchString(b.Name) }))
	}
	isAmount := func(b app.Binding) bool { return money.MatchString(b.Name) || strings.Contains(b.Name, "amount") }
	takes := func(b app.Binding) bool { return isAmount(b) && (b.Subtracts || strings.HasPrefix(b.Constant, "-")) }
	adds := func(b app.Binding) bool { return isAmount(b) && b.After != nil && b.Makeup != app.Raw }
	if slices.ContainsFunc(use.Values, takes) || use.Call.Operation == "update" && !slices.ContainsFunc(use.Values, adds) {
		return false
	}
	users := p.judge.Access.Ownership(table).UserColumns
	return movesMoney(use) && slices.ContainsFunc(p.entry.Uses, func(twin *app.Use) bool {
		isOwn := func(u access.UserColumn) bool { return bindingOf(twin.Values, u.Column).Origin == app.OriginCaller }
		return twin != use && movesMoney(twin) && (twin.Scope == app.OriginCaller || slices.ContainsFunc(users, isOwn))
	})
}

// fillsGap reports whether an insert only makes the blank row that a lookup before it missed.
func (p Purpose) fillsGap(use *app.Use) bool {
	table := use.Call.Object
	o := p.judge.Access.Ownership(table)
	if use.Call.Operation != "insert" || use.Whole || use.Call.MoreColumns || o.Membership != nil || people.MatchString(table.Name) {
		return false
	}
	return slices.ContainsFunc(p.entry.Uses[:slices.Index(p.entry.Uses, use)], func(lookup *app.Use) bool {
		return lookup.IsRead() && lookup.Call.Object == table && !slices.ContainsFunc(use.Values, func(b app.Binding) bool {
			grants := (access.NamedLikePrivilege(b.Name) || b.Name == "status") && !blank.MatchString(b.Constant)
			return grants || isSent(b) && bindingOf(lookup.Filters, b.Name).Name == ""
		}) && len(lists.Filter(lookup.Filters, func(b app.Binding) bool { return b.Origin != app.OriginServer })) == 1
	})
}
