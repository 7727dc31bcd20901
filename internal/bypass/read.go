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

func (c weighing) read(name catalog.Name, stake Stake) Stake {
	stake.Action, stake.Harm = c.describeRead(name), harmRows
	if c.Catalog.Relations[name] == nil {
		if inbox.MatchString(name.Name) && c.scope != app.OriginServer && !slices.Contains(c.use.Exposed, "*") || c.isPublished(name) {
			return Stake{}
		}
		return stake
	}
	intent, owned := c.Access.Intent(name), c.Access.Ownership(name).Owned()
	shown := c.withoutKnown(c.shownColumns(name))
	if i := slices.IndexFunc(intent.Secret, func(column string) bool { return slices.Contains(shown, column) }); i >= 0 && !intent.Public {
		return c.readSecret(name, intent.Secret[i], stake)
	}
	personal := slices.ContainsFunc(intent.Personal, func(column string) bool { return slices.Contains(shown, column) })
	if personal {
		stake.Harm = harmSensitive
	}
	switch {
	case intent.Public, c.isPublished(name):
		return Stake{}
	case !personal && len(shown) > 0 && !slices.ContainsFunc(shown, func(column string) bool { return !showcase.MatchString(column) }):
		if intent.Private && c.scope != app.OriginServer && slices.Contains(shown, "title") {
			return stake
		}
		return stake.AtMost(finding.Note, "they are meant to be seen: only "+strings.Join(shown, ", ")+" get out")
	case len(shown) == 0 && slices.Contains(c.use.Exposed, app.Reworked) && c.isTenantData(name):
		return stake.AtMost(finding.Warning, "the code that the rows pass through, which was not followed, keeps them back")
	case c.isTenantData(name) && !personal && len(c.use.Filters) > 0 && len(shown) > 0 && !slices.ContainsFunc(shown, isTelling):
		return stake.AtMost(finding.Warning, "those say too little to matter")
	case !personal && !c.isAnon() && c.Access.Ownership(name).IsProfile && len(shown) < len(c.Catalog.Relations[name].Columns) && people.MatchString(name.Name):
		return stake.AtMost(finding.Warning, "users are meant to see that much of each other")
	case !personal && c.use.LookedUp && c.scope == app.OriginServer && c.isTenantData(name):
		return stake.AtMost(finding.Warning, "only those that the caller may see are looked up")
	case !personal && !c.isAnon() && c.showsLittleOfListed(name, shown):
		return stake.AtMost(finding.Warning, "those say little, even of a row that is not published")
	case !personal && c.picksOneFixedRow():
		return stake.AtMost(finding.Note, "that one row, which the server picks, is meant to be public")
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

func (c weighing) readSecret(name catalog.Name, column string, stake Stake) Stake {
	if stake.Harm = harmSensitive; !strings.Contains(stake.Action, column) {
		stake.Action += ", with its " + column
	}
	switch {
	case !c.Access.Ownership(name).Owned() && c.scope == app.OriginServer && !c.isAnon():
		return stake.AtMost(finding.Warning, "the server only uses it as a setting")
	case c.isPublished(name):
		return stake.AtMost(finding.Warning, "it is meant to be published with the row")
	}
	return stake
}

// withoutKnown leaves out a column whose value the caller gave to find the row.
func (c weighing) withoutKnown(shown []string) []string {
	news := lists.Filter(shown, func(column string) bool {
		return !slices.ContainsFunc(c.use.Filters, func(b app.Binding) bool { return b.Name == column && isSent(b) && b.Exact })
	})
	if len(news) == 0 {
		return shown
	}
	return news
}

// showsLittleOfListed reports whether a few plain columns get out of one row, in a table that publishes some.
func (c weighing) showsLittleOfListed(name catalog.Name, shown []string) bool {
	return !slices.Contains(c.use.Exposed, "*") && len(shown) > 0 && len(shown) <= maxNamed && !slices.ContainsFunc(shown, substance.MatchString) &&
		bindingOf(c.use.Filters, "id").Exact && !confidential.MatchString(name.Name) && c.Access.Reach(name, catalog.Select, c.caller).Extent == access.Matching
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
	if !slices.Contains(c.use.Exposed, "*") {
		return lists.Filter(c.use.Exposed, func(column string) bool { return column != app.Reworked })
	}
	if len(c.use.Selected) > 0 {
		return c.use.Selected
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

func isTelling(column string) bool {
	return !showcase.MatchString(column) && !label.MatchString(column) || column == "title"
}

// describeRead claims no more rows and no more columns than get out.
func (c weighing) describeRead(name catalog.Name) string {
	rows := "any row of " + name.String()
	if c.scope == app.OriginServer && (len(c.use.Filters) > 0 || c.use.LookedUp) {
		rows = "rows of " + name.String()
	}
	r := c.Catalog.Relations[name]
	if r == nil || len(c.use.Exposed) == 0 || slices.ContainsFunc(c.use.Exposed, func(column string) bool { return r.Column(column) == nil }) {
		return "read " + rows
	}
	columns := lists.Filter(c.use.Exposed, isTelling)
	if len(columns) == 0 {
		columns = c.use.Exposed
	}
	return "read " + phrase.List(columns, maxNamed) + " from " + rows
}

// summary weighs a read of which only a total or an excerpt gets out.
func (c weighing) summary() Stake {
	name := c.use.Call.Object
	columns := lists.Filter(c.use.Summarized, substance.MatchString)
	if len(columns) == 0 || c.scope != app.OriginRequest || c.use.CheckedLater || c.use.Call.Kind != app.TableCall || !Bypasses(c.use) {
		return Stake{}
	}
	shown := *c.use
	shown.Exposed, c.use = columns, &shown
	stake := c.table(name, catalog.Select)
	if stake.Severity < finding.Error {
		return Stake{}
	}
	stake.Action, stake.Harm = "get what is computed from "+phrase.List(columns, maxNamed)+" in any row of "+name.String(), harmIncidental
	return stake.AtMost(finding.Warning, "that is meant to be public")
}
