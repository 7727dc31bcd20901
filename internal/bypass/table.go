package bypass

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/app"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
)

var (
	// publication names a column by which an owner shows a row to everybody.
	publication = lazy.Compile(`(^|_)(public|published|publish|visibility|visible|shared|sharing|share|listed|private|approved)(_|$)`)
	// inbox names a table that takes what visitors send, or what the server notes of them.
	inbox = lazy.Compile(`contact|wait_?list|subscriber|newsletter|feedback|lead|inquir|enquir|signup|request|submission|response|application|` +
		`(^|_)(logs?|stats|events?|views?|visits?|clicks?|hits?|errors?|attempts?|otps?|codes?|nonces?|states?|challenges?)$|analytic|audit|telemetry|metric|usage|rate_?limit|cache|verification`)
	// form names a table that visitors often add to, in a tenant's name.
	form = lazy.Compile(`booking|appointment|reservation|order|checkout|review|comment|rating|rsvp|registration|vote|ticket|quote|donation|customer|session|message|report`)
	// serverOnly names a table that has no policy because only the server is to read it.
	serverOnly = lazy.Compile(`(^|_)(settings|configs?|secrets|logs?|audit|jobs|queue|webhooks?|internal|admin)(_|$)`)
	// showcase names a column that identifies a person or a tenant to others.
	showcase = lazy.Compile(`^(id|slug|handle|title|bio|(user_?|display_|full_|first_|last_|nick)?name|(avatar|logo|image|picture)(_url)?|created_at)$`)
)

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
		return stake.AtMost(finding.Warning, "that is meant, since the API allows it too")
	}
	if !Bypasses(c.use) {
		return Stake{}
	}
	return stake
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

func (c weighing) read(name catalog.Name, stake Stake) Stake {
	stake.Action = "read any row of " + stake.Object
	if c.Catalog.Relations[name] == nil {
		if inbox.MatchString(name.Name) && c.scope != app.OriginServer || c.isPublished(name) {
			return Stake{}
		}
		return stake
	}
	intent, owned := c.Access.Intent(name), c.Access.Ownership(name).Owned()
	shown := c.shownColumns(name)
	if i := slices.IndexFunc(intent.Secret, func(column string) bool { return slices.Contains(shown, column) }); i >= 0 && !intent.Public {
		stake.Action += ", with its " + intent.Secret[i]
		if !owned && c.scope == app.OriginServer && !c.isAnon() {
			return stake.AtMost(finding.Warning, "the server only uses it as a setting")
		}
		if !c.isPublished(name) {
			return stake
		}
		return stake.AtMost(finding.Warning, "it is meant to be published with the row")
	}
	personal := slices.ContainsFunc(intent.Personal, func(column string) bool { return slices.Contains(shown, column) })
	switch {
	case intent.Public, c.isPublished(name):
		return Stake{}
	case !personal && len(shown) > 0 && !slices.ContainsFunc(shown, func(column string) bool { return !showcase.MatchString(column) }):
		if intent.Private && c.scope != app.OriginServer && slices.Contains(shown, "title") {
			return stake
		}
		return stake.AtMost(finding.Note, "they are meant to be seen: only "+strings.Join(shown, ", ")+" get out")
	case !personal && c.picksOneFixedRow():
		return stake.AtMost(finding.Warning, "that one row, which the server picks, is meant to be public")
	case intent.Private && (owned || personal), owned && !intent.Published, owned && c.Access.Reach(name, catalog.Select, c.caller).Extent == access.Matching:
		return stake
	case !c.isAnon() && !owned:
		return Stake{}
	case serverOnly.MatchString(name.Name) && len(c.Catalog.Relations[name].Policies) == 0:
		return stake
	case intent.Published:
		return stake.AtMost(c.publishedSeverity(name), "the rows are meant to be public")
	}
	return stake.AtMost(finding.Warning, "the rows are meant to be public")
}

func (c weighing) picksOneFixedRow() bool {
	return c.scope == app.OriginServer && slices.ContainsFunc(c.use.Filters, func(b app.Binding) bool { return b.Name == "id" && b.After == nil })
}

// publishedSeverity weighs a read of rows that look public, but that the API refuses.
func (c weighing) publishedSeverity(name catalog.Name) finding.Severity {
	if c.Access.Reach(name, catalog.Select, c.Access.Stranger()).Extent == access.All {
		return finding.Note
	}
	return finding.Warning
}

// isPublished reports whether the code asks if a row is public, as a policy would.
func (c weighing) isPublished(name catalog.Name) bool {
	asked := slices.Clone(c.use.Inspected)
	for _, filter := range c.use.Call.Filters {
		asked = append(asked, filter.Value)
	}
	for _, b := range c.use.Filters {
		if b.Origin == app.OriginServer {
			asked = append(asked, b.Name, b.Constant)
		}
	}
	var conditions string
	for _, part := range c.Access.Reach(name, catalog.Select, c.caller).Parts {
		if part.Extent == access.Matching {
			conditions += " " + part.Condition
		}
	}
	named := strings.FieldsFunc(conditions, func(r rune) bool { return strings.ContainsRune(` ()."'=<>,`, r) })
	return slices.ContainsFunc(asked, func(column string) bool {
		return publication.MatchString(column) && !strings.HasSuffix(column, "_id") || column != "id" && slices.Contains(named, column)
	})
}

// shownColumns lists the columns that get out. It is empty if they are not known.
func (c weighing) shownColumns(name catalog.Name) []string {
	if !slices.Contains(c.use.Exposed, "*") && c.use.Call.Kind == app.TableCall {
		return c.use.Exposed
	}
	var columns []string
	if selected := c.use.Call.Select; selected != nil && !strings.ContainsAny(selected.Value, "*("+app.Hole) {
		for item := range strings.SplitSeq(selected.Value, ",") {
			columns = append(columns, strings.TrimSpace(item[strings.LastIndexByte(item, ':')+1:]))
		}
		return columns
	}
	if selected := c.use.Call.Select; selected == nil || strings.Contains(selected.Value, "*") {
		for _, column := range c.Catalog.Relations[name].Columns {
			columns = append(columns, column.Name)
		}
		return columns
	}
	return strings.FieldsFunc(c.use.Call.Select.Value, func(r rune) bool { return strings.ContainsRune(", \n\t():!", r) })
}

// change weighs an update or a delete.
func (c weighing) change(name catalog.Name, stake Stake) Stake {
	stake.Action = stake.Commands.String() + " any row of " + stake.Object
	owned := c.Access.Ownership(name).Owned() || c.Access.Intent(name).Private
	switch {
	case !owned && inbox.MatchString(name.Name):
		return stake.AtMost(finding.Note, "the table only keeps track of visitors")
	case c.scope == app.OriginServer && len(c.use.Call.Filters) > 0:
		stake.Action = "make the server " + stake.Commands.String() + " rows of " + stake.Object
		if !c.isAnon() {
			return Stake{}
		}
		if stake.Commands == catalog.Delete && owned {
			return stake
		}
		return stake.AtMost(finding.Warning, "the job is harmless however often it runs")
	case c.isAnon() && stake.Commands == catalog.Update && c.followsUp():
		return stake.AtMost(finding.Warning, "the server only brings the row up to date")
	case !owned && !c.isAnon():
		return stake.AtMost(finding.Warning, "every user is meant to, since its rows have no owner")
	case stake.Commands == catalog.Update && !c.use.Whole && len(c.use.Values) > 0 && !slices.ContainsFunc(c.use.Values, isSubstantial):
		return stake.AtMost(finding.Note, "it only counts or stamps a visit")
	}
	return stake
}

// followsUp reports whether an update is of a row that was just read, with values of the server's own.
func (c weighing) followsUp() bool {
	return !c.use.Whole && !slices.ContainsFunc(c.use.Values, isChosen) &&
		!slices.ContainsFunc(c.use.Filters, func(b app.Binding) bool { return isChosen(b) && b.After == nil })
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

var bookkeeping = lazy.Compile(`^(updated_at|last_\w+|\w*(views?|clicks?|visits?|downloads?|opens?|access|hits?|scans?)(_count)?|(viewed|opened|clicked|accessed|seen)_at)$`)

func isSubstantial(b app.Binding) bool { return !bookkeeping.MatchString(b.Name) }

// insert weighs an insert or an upsert, by whose the new row is said to be.
func (c weighing) insert(name catalog.Name, stake Stake) Stake {
	if column, ok := c.chosenOwner(name, stake.Commands); ok {
		stake.Action = "write rows of " + stake.Object + " under any " + column
		if inbox.MatchString(name.Name) && stake.Commands == catalog.Insert {
			return stake.AtMost(finding.Note, "the table is there to take what visitors send")
		}
		if c.isAnon() && stake.Commands == catalog.Insert && !c.namesUser(name, column) && form.MatchString(name.Name) {
			return stake.AtMost(finding.Warning, "it is a public form")
		}
		return stake
	}
	if link, ok := c.chosenLink(name); ok && !c.isAnon() && !inbox.MatchString(name.Name) {
		stake.Action = "attach rows of " + stake.Object + " to any row of " + link.Table.String()
		return stake.AtMost(finding.Warning, "nobody but the caller ever sees them")
	}
	if !c.isAnon() || slices.ContainsFunc(c.use.Values, func(b app.Binding) bool { return b.Origin == app.OriginCaller }) {
		return Stake{}
	}
	stake.Action = "add rows to " + stake.Object
	if inbox.MatchString(name.Name) || c.Access.Intent(name).Public {
		return Stake{}
	}
	// What everybody reads and nobody may add to is curated.
	if c.steered() && (c.readsAll(name, c.Access.Stranger()) || !form.MatchString(name.Name) && !c.Access.Ownership(name).Owned()) {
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

func (c weighing) namesUser(table catalog.Name, column string) bool {
	return slices.ContainsFunc(c.Access.Ownership(table).UserColumns, func(u access.UserColumn) bool { return u.Column == column })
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
	if commands&catalog.Update != 0 && (o.Owned() || c.isAnon()) {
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
