// Package bypass judges the queries that row level security does not bind. It
// joins what the code checks, from the app model, to whose rows a table holds,
// from the access model.
//
// It reports nothing: rules turn its answers into findings.
package bypass

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/reference"
	"github.com/rlsvet/rlsvet/internal/source"
)

// A Judge weighs the calls of one project. It is not safe for concurrent use.
type Judge struct {
	Tree            *source.Tree
	Catalog         *catalog.Catalog
	Access          *access.Model
	PublicFunctions config.Patterns
	SQL             *reference.SQLBinder

	effects map[*catalog.Function]effect
	trust   map[catalog.Name][]string
}

// A Stake is what one call puts within a caller's reach that the API does not.
type Stake struct {
	// Severity is zero when there is nothing.
	Severity finding.Severity
	// Object is the table or function, or storage.objects or auth.users.
	Object string
	// Action completes "anyone can": "delete any row of public.notes".
	Action string
	// Caveat says why it is not an error, and completes "unless".
	Caveat string
	// Commands are the row commands that it runs.
	Commands catalog.Privilege
	// Harm orders the stakes of one entry point, so that it is told by its worst.
	Harm Harm
}

// A Harm is how much is lost through a stake.
type Harm uint8

// The harms, least first.
const (
	harmIncidental Harm = iota
	harmRows
	harmSensitive
	harmAccounts
)

// Outweighs reports whether a stake is the one to tell of two.
func (s Stake) Outweighs(other Stake) bool {
	if s.Severity != other.Severity {
		return s.Severity > other.Severity
	}
	// Rows that get out cannot be called back, as one that was added can.
	return s.Harm > other.Harm || s.Harm == other.Harm && s.Severity == finding.Error && s.Commands == catalog.Select && other.Commands == catalog.Insert
}

// AtMost lowers a stake, and says why if that is the first reason.
func (s Stake) AtMost(severity finding.Severity, unless string) Stake {
	if s.Severity > severity {
		s.Severity, s.Caveat = severity, unless
	}
	return s
}

// Bypasses reports whether a call runs with no row level security.
func Bypasses(use *app.Use) bool {
	return use.Client.Role == app.RoleService || use.Client.Role == app.RoleDirect
}

// Guard returns what has been checked before a call, now that the tables that
// the check rests on are known.
func (j *Judge) Guard(use *app.Use) app.Guard {
	guard := use.Guard
	switch table := guard.On.Table; {
	case guard.Kind == app.GuardUser && j.readsAll(table, j.Access.Anon()):
		guard.Kind = app.GuardNone
	case guard.Kind == app.GuardRole && j.isTenantRole(table, use):
		guard.Kind = app.GuardUser
		guard.Doubt = finding.Place{At: guard.At, Message: "a role in any one tenant is meant to be enough"}
	}
	return guard
}

// isTenantRole reports whether a role in a table may hold in one tenant only. A
// role on a profile is as often for the whole app, so only a write that the
// request aims is doubted then.
func (j *Judge) isTenantRole(table catalog.Name, use *app.Use) bool {
	o := j.Access.Ownership(table)
	compared := slices.ContainsFunc(use.Filters, func(b app.Binding) bool { return b.Compared })
	return o.Membership != nil && !compared && (!o.IsProfile || !use.IsRead() && use.Scope == app.OriginRequest)
}

func (j *Judge) readsAll(table catalog.Name, caller access.Caller) bool {
	return j.Catalog.Relations[table] != nil && j.Access.Reach(table, catalog.Select, caller).Extent == access.All
}

// Scope returns the origin of what picks a call's rows. Seeing a row shows
// nothing if every user may see them all.
func (j *Judge) Scope(use *app.Use) app.Origin {
	tied := 0
	for _, b := range use.Filters {
		if b.Origin == app.OriginCaller {
			if tied++; !j.readsAll(b.VouchedBy, j.Access.Stranger()) {
				return use.Scope
			}
		}
	}
	if tied > 0 {
		return app.OriginRequest
	}
	return use.Scope
}

// Weigh returns what a call gives a caller who can reach it: anon, or a stranger.
func (j *Judge) Weigh(use *app.Use, caller access.Caller) Stake {
	// With the public key alone, a table whose RLS is open is all that is at stake.
	asAnon := use.Client.Role == app.RoleAnon && use.Call.Kind == app.TableCall && caller.Kind == access.Anon
	if !Bypasses(use) && !asAnon {
		return Stake{}
	}
	c := weighing{j, use, caller, j.Scope(use)}
	if use.IsRead() && use.Exposure == app.Tested {
		return c.summary()
	}
	if c.scope == app.OriginCaller && asAnon {
		return Stake{}
	} else if c.scope == app.OriginCaller {
		return c.move()
	}
	stake := c.weigh()
	if use.IsRead() && use.Exposure == app.Forwarded {
		if c.scope == app.OriginServer || use.CheckedLater || use.InMiddleware || stake.Severity < finding.Error || !c.forwardsMuch() {
			return Stake{}
		}
		stake.Action, stake.Harm = "make the server "+strings.Replace(stake.Action, "read ", "send out ", 1), harmIncidental
		stake = stake.AtMost(finding.Warning, "the service that is given the result does no harm with it")
	}
	if use.IsRead() && use.CheckedIn.IsValid() {
		stake = stake.AtMost(finding.Warning, "the check of the rows that follows, in another function, holds on every path")
	}
	if column := c.heldKey(); column != "" && stake.Harm < harmAccounts && !c.forgesPayment() {
		stake = stake.AtMost(finding.Warning, "the "+column+" that leads to the rows is known only to those who are meant to reach them")
	}
	if c.scope == app.OriginUnknown {
		stake = stake.AtMost(finding.Warning, "the value that picks the rows, which could not be traced, is the caller's own")
	}
	return stake
}

// heldKey returns a column that serves as a token, though it is not named as
// one, if the rows are found by it or through a row that was.
func (c weighing) heldKey() string {
	picks := c.use.Filters
	if CommandsOf(c.use)&catalog.Insert != 0 {
		picks = c.use.Values
	}
	for _, b := range picks {
		if isSent(b) && b.Exact && c.isHeld(c.use.Call.Object, b.Name) {
			return b.Name
		}
		if o := c.Access.Ownership(c.use.Call.Object); b.InCookie && b.Name == "id" && !o.IsProfile && len(o.Members) == 0 && !people.MatchString(c.use.Call.Object.Name) {
			return "cookie"
		}
		if isSent(b) && b.Exact && serial.MatchString(b.Name) {
			if i := slices.IndexFunc(picks, func(other app.Binding) bool {
				return isSent(other) && contact.MatchString(other.Name) && !other.Optional
			}); i >= 0 && c.use.IsRead() {
				return "pair of " + b.Name + " and " + picks[i].Name
			}
		}
		if b.After == nil || !isChosen(b) {
			continue
		}
		if i := slices.IndexFunc(b.After.Filters, func(filter app.Text) bool { return c.isHeld(b.After.Object, filter.Value) }); i >= 0 {
			return b.After.Filters[i].Value
		}
	}
	return ""
}

// forgesPayment reports whether an unchecked request marks a row as paid. The
// payer knows the checkout's id, so that is no proof.
func (c weighing) forgesPayment() bool {
	return c.isAnon() && c.use.Guard.Kind == app.GuardNone &&
		slices.ContainsFunc(c.use.Filters, func(b app.Binding) bool { return isSent(b) && checkoutID.MatchString(b.Name) }) &&
		slices.ContainsFunc(c.use.Values, func(b app.Binding) bool { return settled.MatchString(b.Constant) })
}

// isHeld is false for a foreign key, which is an id like any other.
func (c weighing) isHeld(table catalog.Name, column string) bool {
	r := c.Catalog.Relations[table]
	// The link in an invitation often holds its id.
	if r != nil && column == "id" && strings.Contains(table.Name, "invit") && c.isAnon() && CommandsOf(c.use) != catalog.Delete {
		return r.Column(column) != nil && r.Column(column).Type == "uuid"
	}
	return r != nil && (held.MatchString(column) || providerKey.MatchString(column) && !payable.MatchString(table.Name)) && !slices.ContainsFunc(c.Access.Links(r), func(l access.Link) bool { return l.Column == column })
}

// forwardsMuch reports whether whole rows, or their secrets, go to another service.
func (c weighing) forwardsMuch() bool {
	intent := c.Access.Intent(c.use.Call.Object)
	return slices.ContainsFunc(c.use.Exposed, func(column string) bool {
		return column == "*" || column == app.Reworked || slices.Contains(intent.Secret, column) || slices.Contains(intent.Personal, column)
	}) || len(c.use.Exposed) > 2
}

// A weighing is one call, for one caller.
type weighing struct {
	*Judge
	use    *app.Use
	caller access.Caller
	scope  app.Origin
}

func (c weighing) weigh() Stake {
	switch c.use.Call.Kind {
	case app.RPCCall:
		return c.function()
	case app.StorageCall:
		return c.storage()
	case app.AuthAdminCall:
		return c.authAdmin()
	case app.SQLCall:
		var worst Stake
		for i, name := range c.use.Tables {
			if stake := c.table(name, catalog.ParsePrivilege(c.use.Command)); stake.Severity > worst.Severity && (i == 0 || c.use.IsRead()) {
				worst = stake
			}
		}
		return worst
	}
	return c.table(c.use.Call.Object, CommandsOf(c.use))
}

// CommandsOf returns the row commands of a table call.
func CommandsOf(use *app.Use) catalog.Privilege {
	if use.Call.Operation == "upsert" {
		return catalog.Insert | catalog.Update
	}
	return catalog.ParsePrivilege(use.Call.Operation)
}

func (c weighing) isAnon() bool { return c.caller.Kind == access.Anon }

// isChosen reports whether the caller, and not the server, picked a value.
func isChosen(b app.Binding) bool {
	return b.Origin == app.OriginRequest || b.Origin == app.OriginSession
}

// steered reports whether the caller has any say in which rows are touched, or how.
func (c weighing) steered() bool {
	return c.use.Whole || c.scope != app.OriginServer || slices.ContainsFunc(c.use.Values, isChosen)
}
