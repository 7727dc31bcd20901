package bypass

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/phrase"
)

// maxNamed bounds the columns that a message lists.
const maxNamed = 3

func (c weighing) table(name catalog.Name, commands catalog.Privilege) Stake {
	if name.Name == "" {
		return Stake{}
	}
	stake := Stake{Severity: finding.Error, Object: name.String(), Commands: commands}
	switch {
	case commands == catalog.Select:
		stake = c.read(name, stake)
	case commands&catalog.Insert != 0:
		stake = c.insert(name, stake)
	default:
		stake = c.change(name, stake)
	}
	if r := c.Catalog.Relations[name]; r == nil || r.Origin == catalog.FromElsewhere && !r.RLSSetAt.IsValid() {
		if !Bypasses(c.use) {
			return Stake{}
		}
		if c.isPlainlyPrivate(name, commands) {
			stake.Severity, stake.Caveat = finding.Error, ""
			return stake
		}
		return stake.AtMost(finding.Warning, "the table, which no migration creates, is meant to be open")
	}
	if c.use.Call.Kind == app.TableCall && !c.Access.Serves(c.Catalog.Relations[name]) {
		return stake.AtMost(finding.Note, "the API, which does not serve that schema, refuses the call")
	}
	if !slices.ContainsFunc(commands.Each(), func(command catalog.Privilege) bool {
		return c.Access.Reach(name, command, c.caller).Extent != access.All
	}) {
		// The API allows as much. If that is wrong, the table has a finding of its own.
		if intent := c.Access.Intent(name); intent.Public || !c.isTenantData(name) && (commands == catalog.Select || commands == catalog.Insert) ||
			c.isShared(name) && (!c.isAnon() || commands == catalog.Select && !c.showsSensitive(name)) {
			return Stake{}
		}
		if commands == catalog.Select && c.isShared(name) && isPlain(c.use, stake) {
			return stake.AtMost(finding.Note, "that is meant, since the API allows it too")
		}
		return stake.AtMost(finding.Warning, "that is meant, since the API allows it too")
	}
	if !Bypasses(c.use) {
		return Stake{}
	}
	if !c.isAnon() && commands != catalog.Delete && stake.Harm < harmSensitive && (c.isCommon(name) || c.inFixedTenant(name)) {
		return stake.AtMost(finding.Warning, "all users are meant to share these rows, as in a tool for one team")
	}
	return stake
}

// isPlainlyPrivate reports whether the call alone shows that a stranger should
// not make it: the request names the user whose confidential rows it reaches, or sets a user's rights.
func (c weighing) isPlainlyPrivate(name catalog.Name, commands catalog.Privilege) bool {
	if !c.isAnon() || c.scope != app.OriginRequest || commands&catalog.Insert != 0 || c.use.Exposure != app.Returned && c.use.IsRead() {
		return false
	}
	if people.MatchString(name.Name) {
		return slices.ContainsFunc(c.use.Values, func(b app.Binding) bool { return b.Makeup == app.Raw && access.NamedLikePrivilege(b.Name) })
	}
	return confidential.MatchString(name.Name) && (commands == catalog.Delete || slices.Contains(c.use.Exposed, "*") && c.use.IsRead()) &&
		slices.ContainsFunc(c.use.Filters, func(b app.Binding) bool { return isSent(b) && !b.InCookie && b.Name == "user_id" })
}

// isCommon reports whether nothing shows that a table's rows are kept from some
// users: it has no policy, and its columns at most record who made a row.
func (c weighing) isCommon(name catalog.Name) bool {
	o := c.Access.Ownership(name)
	if len(c.Catalog.Relations[name].Policies) > 0 || len(o.TenantColumns)+len(o.Members) > 0 || o.IsProfile || o.Parent != nil {
		return false
	}
	return len(o.UserColumns) > 0 && !slices.ContainsFunc(o.UserColumns, func(u access.UserColumn) bool { return !strings.HasSuffix(u.Column, "_by") })
}

// inFixedTenant reports whether the server names the one tenant whose rows it serves.
func (c weighing) inFixedTenant(name catalog.Name) bool {
	return c.scope == app.OriginServer && slices.ContainsFunc(c.use.Filters, func(b app.Binding) bool {
		return b.After == nil && (c.isTenantColumn(name, b.Name) || strings.HasSuffix(b.Name, "_id"))
	})
}

// showsSensitive is false when the columns that make a table private are left out.
func (c weighing) showsSensitive(name catalog.Name) bool {
	intent := c.Access.Intent(name)
	return len(intent.Secret)+len(intent.Personal) == 0 || slices.ContainsFunc(c.shownColumns(name), func(column string) bool {
		return slices.Contains(intent.Secret, column) || slices.Contains(intent.Personal, column)
	})
}

// isTenantData reports whether rows are private, or have owners and do not look published.
func (j *Judge) isTenantData(name catalog.Name) bool {
	intent := j.Access.Intent(name)
	return intent.Private || j.Access.Ownership(name).Owned() && !intent.Published
}

// isShared reports whether policies, and not a lack of them, open a table.
func (c weighing) isShared(name catalog.Name) bool { return c.Catalog.Relations[name].RLS }

// change weighs an update or a delete.
func (c weighing) change(name catalog.Name, stake Stake) Stake {
	stake.Action, stake.Harm = stake.Commands.String()+" any row of "+stake.Object, harmSensitive
	owned := c.Access.Ownership(name).Owned() || c.Access.Intent(name).Private
	// What a body or an untraced object sets is not known.
	listed := stake.Commands == catalog.Update && !c.use.Whole && !c.use.Call.MoreColumns && len(c.use.Values) > 0
	changes := lists.Filter(c.use.Values, isSubstantial)
	if listed && len(changes) > 0 {
		stake.Action = "set " + phrase.List(namesOf(changes), maxNamed) + " in any row of " + stake.Object
	}
	if listed && !slices.ContainsFunc(changes, isSent) {
		stake.Harm = harmRows
	}
	if listed && !slices.ContainsFunc(changes, func(b app.Binding) bool { return !receipt.MatchString(b.Name) }) {
		stake.Harm = harmIncidental
	}
	switch {
	case stake.Commands == catalog.Delete && devices.MatchString(name.Name) && c.isPruning(name):
		return stake.AtMost(finding.Note, "it only removes addresses that no longer answer")
	case !owned && inbox.MatchString(name.Name):
		return stake.AtMost(finding.Note, "the table only keeps track of visitors")
	case c.scope == app.OriginServer && len(c.use.Call.Filters) > 0:
		stake.Action = "make the server " + stake.Commands.String() + " rows of " + stake.Object
		if !c.isAnon() {
			return Stake{}
		}
		if stake.Commands == catalog.Delete && owned && !c.clearsExpired() {
			return stake
		}
		return stake.AtMost(finding.Warning, harmlessJob)
	case listed && len(changes) == 0:
		return stake.AtMost(finding.Note, "it only counts or stamps a visit")
	case listed && !slices.ContainsFunc(changes, isDecisive) && !owned:
		return stake.AtMost(finding.Note, "that does no harm, since the server works the values out itself")
	case listed && !slices.ContainsFunc(changes, isDecisive):
		return stake.AtMost(finding.Warning, "that does no harm, since the server works the values out itself")
	case listed && deliveries.MatchString(name.Name) && !slices.ContainsFunc(changes, func(b app.Binding) bool { return isSent(b) && !label.MatchString(b.Name) }):
		return stake.AtMost(finding.Warning, "it only records what became of a message")
	case listed && c.followsProvider(changes):
		return stake.AtMost(finding.Warning, "the service that is asked first vouches for the request")
	case c.claimsUnowned(name):
		return stake.AtMost(finding.Warning, "rows that have no owner yet are anybody's to claim")
	case stake.Commands == catalog.Delete && c.followsOwnTable(name):
		stake.Action, stake.Harm = "make the server delete rows of "+stake.Object, harmIncidental
	case !owned && !c.isAnon():
		return stake.AtMost(finding.Warning, "every user is meant to, since its rows have no owner")
	}
	return stake
}

// claimsUnowned reports whether an update sets a user column that it also tests, as is("user_id", null) does.
func (c weighing) claimsUnowned(name catalog.Name) bool {
	return slices.ContainsFunc(c.Access.Ownership(name).UserColumns, func(u access.UserColumn) bool {
		return slices.Contains(namesOf(c.use.Values), u.Column) && !slices.Contains(namesOf(c.use.Filters), u.Column) &&
			slices.ContainsFunc(c.use.Call.Filters, func(filter app.Text) bool { return filter.Value == u.Column })
	})
}

// clearsExpired reports whether a job deletes by an age of its own choosing, which it would soon do anyway.
func (c weighing) clearsExpired() bool {
	return !c.use.SentBound && slices.ContainsFunc(c.use.Call.Filters, func(filter app.Text) bool { return timestamp.MatchString(filter.Value) })
}

// followsOwnTable reports whether the rows are some of those that the server has just read.
func (c weighing) followsOwnTable(name catalog.Name) bool {
	return len(c.use.Filters) > 0 && !slices.ContainsFunc(c.use.Filters, func(b app.Binding) bool { return b.From.Table != name || b.Name == "id" })
}

// followsProvider reports whether an update finds its row by another service's
// id, which that service was asked about, and sets nothing else that was sent.
func (c weighing) followsProvider(changes []app.Binding) bool {
	return slices.ContainsFunc(c.use.Filters, func(b app.Binding) bool { return b.Asked && !author.MatchString(b.Name) }) &&
		!slices.ContainsFunc(changes, func(b app.Binding) bool { return b.Makeup == app.Raw && !b.Asked })
}

// isPruning reports whether the server picks the rows among those that it has read.
func (c weighing) isPruning(name catalog.Name) bool {
	return slices.ContainsFunc(c.use.Filters, func(b app.Binding) bool {
		return b.From.Table == name && !author.MatchString(b.Name) || b.From == app.Column{Table: name, Name: "id"}
	})
}

// isDecisive reports whether writing a value is the caller's act, and not the
// server's record of its own work.
func isDecisive(b app.Binding) bool {
	if b.Fetched && (!isSent(b) || checkoutKey.MatchString(b.Name)) {
		return false
	}
	return b.Makeup != app.Derived || b.Origin == app.OriginCaller || access.NamedLikePrivilege(b.Name) || milestone.MatchString(b.Name)
}

func isSent(b app.Binding) bool { return b.Makeup >= app.Sent }

func namesOf(bindings []app.Binding) (names []string) {
	for _, b := range bindings {
		names = append(names, b.Name)
	}
	return names
}

// move weighs a write to the caller's own rows, which may hand them to another tenant.
func (c weighing) move() Stake {
	name := c.use.Call.Object
	for _, link := range c.Access.Ownership(name).TenantColumns {
		chosen := func(b app.Binding) bool { return b.Name == link.Column && b.Origin == app.OriginRequest }
		if c.use.Call.Operation == "update" && !c.use.Whole && slices.ContainsFunc(c.use.Values, chosen) {
			return Stake{
				Severity: finding.Warning, Object: name.String(), Commands: catalog.Update,
				Action: "move a row of " + name.String() + " under any " + link.Column, Caveat: "a constraint or a trigger refuses that",
			}
		}
	}
	return Stake{}
}

func isSubstantial(b app.Binding) bool {
	return !bookkeeping.MatchString(b.Name) && (b.Makeup != app.Derived || !strings.HasSuffix(b.Name, "_count"))
}

// insert weighs an insert or an upsert, by whose the new row is said to be.
func (c weighing) insert(name catalog.Name, stake Stake) Stake {
	if column, ok := c.chosenOwner(name, stake.Commands); ok {
		stake.Action, stake.Harm = "write rows of "+stake.Object+" under any "+column, harmRows
		if c.Access.Ownership(name).Membership != nil {
			stake.Harm = harmSensitive
		}
		if inbox.MatchString(name.Name) && stake.Commands == catalog.Insert {
			return stake.AtMost(finding.Note, "the table is there to take what visitors send")
		}
		if c.isAnon() && stake.Commands == catalog.Insert && c.takesVisitors(name, column) {
			return stake.AtMost(finding.Warning, "it is a public form")
		}
		return c.forOtherParty(name, column, stake)
	}
	if link, ok := c.chosenLink(name); ok && !c.isAnon() && !inbox.MatchString(name.Name) {
		stake.Action = "attach rows of " + stake.Object + " to any row of " + link.Table.String()
		return stake.AtMost(finding.Warning, "nobody but the caller ever sees them")
	}
	if !c.isAnon() || slices.ContainsFunc(c.use.Values, func(b app.Binding) bool { return b.Origin == app.OriginCaller }) {
		return Stake{}
	}
	if i := slices.IndexFunc(c.use.Values, func(b app.Binding) bool { return isSent(b) && tenantKey.MatchString(b.Name) }); i >= 0 && c.Catalog.Relations[name] == nil {
		stake.Action = "write rows of " + stake.Object + " under any " + c.use.Values[i].Name
		return stake.AtMost(finding.Warning, "it is a public form")
	}
	stake.Action = "add rows to " + stake.Object
	if inbox.MatchString(name.Name) || c.Access.Intent(name).Public {
		return Stake{}
	}
	// What everybody reads and nobody may add to is curated.
	if (c.use.Whole || slices.ContainsFunc(c.use.Values, isSent)) && (c.readsAll(name, c.Access.Stranger()) || !form.MatchString(name.Name) && !c.Access.Ownership(name).Owned()) {
		return stake.AtMost(finding.Warning, "it is a public form")
	}
	return stake.AtMost(finding.Note, "it is a public form")
}

// chosenLink returns a required link to a private row that the caller picks at will.
func (c weighing) chosenLink(name catalog.Name) (access.Link, bool) {
	r := c.Catalog.Relations[name]
	if r == nil {
		return access.Link{}, false
	}
	for _, link := range c.Access.Links(r) {
		o := c.Access.Ownership(link.Table)
		if o.Owned() && !o.IsProfile && !c.Access.Intent(link.Table).Published && !c.readsAll(link.Table, c.caller) && r.Column(link.Column) != nil && r.Column(link.Column).NotNull &&
			slices.ContainsFunc(c.use.Values, func(b app.Binding) bool { return b.Name == link.Column && isChosen(b) }) {
			return link, true
		}
	}
	return access.Link{}, false
}

// takesVisitors reports whether a column says whom a visitor's row is for, and
// not whose it is.
func (c weighing) takesVisitors(table catalog.Name, column string) bool {
	if author.MatchString(column) || c.Access.Ownership(table).Membership != nil {
		return false
	}
	r := c.Catalog.Relations[table]
	isOptional := r != nil && r.Column(column) != nil && !r.Column(column).NotNull && len(c.Access.Intent(table).Secret) == 0 && !c.isTenantColumn(table, column)
	return isOptional || form.MatchString(table.Name)
}

func (c weighing) isTenantColumn(table catalog.Name, column string) bool {
	return slices.ContainsFunc(c.Access.Ownership(table).TenantColumns, func(l access.Link) bool { return l.Column == column })
}

// chosenOwner returns a column that says whose a row is, and that the caller sets at will.
func (c weighing) chosenOwner(name catalog.Name, commands catalog.Privilege) (string, bool) {
	o := c.Access.Ownership(name)
	var columns []string
	for _, link := range o.TenantColumns {
		columns = append(columns, link.Column)
	}
	if o.Parent != nil {
		columns = append(columns, o.Parent.Column)
	}
	value := func(column string) (app.Binding, bool) {
		i := slices.IndexFunc(c.use.Values, func(b app.Binding) bool { return b.Name == column })
		if i < 0 {
			return app.Binding{}, false
		}
		return c.use.Values[i], true
	}
	tied := func(column string) bool { b, _ := value(column); return b.Origin == app.OriginCaller }
	// In a row of the caller's own, the other users are those it is sent to or shared with.
	inOwnTenant := slices.ContainsFunc(columns, tied)
	if !inOwnTenant && !slices.ContainsFunc(o.UserColumns, func(u access.UserColumn) bool { return tied(u.Column) }) && len(o.UserColumns) > 0 {
		columns = slices.Insert(columns, 0, o.UserColumns[0].Column)
	}
	if commands&catalog.Update != 0 && !c.use.KeepsByID && (o.Owned() || c.isAnon()) {
		columns = append(columns, "id")
	}
	for _, column := range columns {
		b, set := value(column)
		if set && isChosen(b) && (!inOwnTenant || column == "id") || !set && c.use.Whole && c.isAnon() && !slices.Contains(c.use.Omitted, column) {
			return column, true
		}
	}
	return "", false
}
