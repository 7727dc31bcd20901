package drift

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

// webhook is the platform's function for the triggers that the dashboard makes.
var webhook = catalog.Name{Schema: "supabase_functions", Name: "http_request"}

func (c *comparer) triggers(t pair[*catalog.Relation], table subject) {
	for _, trigger := range match(t.want.Triggers, t.have.Triggers, triggerKey) {
		one := either(trigger)
		if one.Inherited || t.want.Origin != catalog.FromProject && !one.CreatedAt.IsValid() && !c.isProjects(one.Function) {
			continue
		}
		s := table
		s.label, s.Detail, s.at = fmt.Sprintf("trigger %q on %s", one.Name, s.Object), "trigger "+one.Name, one.CreatedAt
		if trigger.want == nil {
			s.at = nowhere
		}
		// A trigger may be what keeps a column from being forged, so no change is surely harmless.
		d := difference{aspect: catalog.AspectDefinition}
		switch want, have := trigger.want, trigger.have; {
		case want == nil:
			d.detail, d.text = "extra", onlyLive
		case have == nil:
			d.detail, d.text = "missing", missing
		case want.Disabled != have.Disabled:
			d.detail, d.text = "enabled", fmt.Sprintf("is %s in the live database, and %s in the migrations", onOff(!have.Disabled), onOff(!want.Disabled))
		case firing(want) != firing(have):
			d.detail, d.text = "definition", versus("definition", firing(have), firing(want))
		case !slices.Equal(want.Arguments, have.Arguments):
			// A webhook's arguments hold its headers, and so its secrets.
			d.detail, d.text = "arguments", "has other arguments in the live database"
		case c.differs(s, "condition", c.compareExprs(t, want.When, have.When)):
			d.detail, d.text = "condition", versus("condition", quote(have.When), quote(want.When))
		default:
			continue
		}
		c.report(s, d)
	}
}

func (c *comparer) isProjects(function catalog.Name) bool {
	return function == webhook || slices.ContainsFunc(c.have.Catalog.Functions[function], func(f *catalog.Function) bool {
		return f.Origin == catalog.FromProject
	})
}

func firing(t *catalog.Trigger) string {
	events, each := t.Events.String(), "statement"
	if len(t.Columns) > 0 {
		events += fmt.Sprint(" of ", slices.Sorted(slices.Values(t.Columns)))
	}
	if t.PerRow {
		each = "row"
	}
	return fmt.Sprintf("`%s %s for each %s execute %s`", t.Timing, events, each, t.Function)
}
