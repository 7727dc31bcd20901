package access

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// An Exposure is a table whose rows a view hands to a role that cannot read them itself.
type Exposure struct {
	Table *catalog.Relation
	// Columns are those of the table that show.
	Columns []string
	// Totals says that they show only summed over many rows.
	Totals bool
	// Grouped says that the view gives one row for many of the table's.
	Grouped bool
	// Admission is the widest way in which a row shows.
	Admission *Admission
}

// shown returns what a view asks of the rows of one table that it shows.
func (m *Model) shown(out *eval.Output, role string) []*Admission {
	var all []*Admission
	for _, way := range m.evaluator(m.request(role)).Ways(out) {
		if way = way.About(out.Row, eval.Subject(out.Row.Table)); way != nil {
			all = append(all, m.read(way))
		}
	}
	return all
}

// exposures lists the tables whose policies or grants a view gets around for a role.
func (m *Model) exposures(view *catalog.Relation, role string) []Exposure {
	if m.Privileges(view, role)&catalog.Select == 0 || !m.runsAsOwner(view, 0) {
		return nil
	}
	var all []Exposure
	for _, out := range m.evaluator(m.request(role)).Outputs(view) {
		table := out.Row.Table
		if out.Row.Filtered || table.Origin == catalog.FromElsewhere && !table.RLS ||
			table.Origin == catalog.FromExtension && table.Name.Schema != "vault" {
			continue
		}
		var direct []*Admission
		if m.Serves(table) && !slices.ContainsFunc(out.Columns, func(c string) bool {
			return !m.HoldsColumn(table, c, catalog.Select, role)
		}) {
			direct = m.Admissions(table, catalog.Select, role)
		}
		leaks := lists.Filter(m.shown(out, role), func(a *Admission) bool {
			return len(a.Ties)+len(a.Standings) == 0 && !covers(direct, []*Admission{a})
		})
		if len(leaks) > 0 {
			widest := slices.MinFunc(leaks, func(a, b *Admission) int { return a.narrowness() - b.narrowness() })
			all = append(all, Exposure{table, out.Columns, out.Totals, m.trees.Groups(view) &&
				!slices.ContainsFunc(out.Columns, func(c string) bool { return isKey(table, c) }), widest})
		}
	}
	return all
}

// runsAsOwner reports whether any part of a view is read with rights other than the caller's.
func (m *Model) runsAsOwner(view *catalog.Relation, depth int) bool {
	if !view.SecurityInvoker || depth > maxParents {
		return true
	}
	return slices.ContainsFunc(m.ViewReads(view), func(r *catalog.Relation) bool { return r.Query != nil && m.runsAsOwner(r, depth+1) })
}

func (a *Admission) narrowness() int {
	return pick(a.Unknown == "", 0, 100) + 10*int(Publishes(a)) + len(a.Filters)
}

// WritesThrough returns the table that writes to a view go to, or nil, and whether
// they go there as the view's owner.
func (m *Model) WritesThrough(view *catalog.Relation) (table *catalog.Relation, asOwner bool) {
	table = view
	for range maxParents {
		if table == nil || table.Query == nil {
			return table, asOwner
		}
		if slices.ContainsFunc(table.Triggers, func(t *catalog.Trigger) bool { return t.Timing == "instead of" }) {
			break
		}
		table, asOwner = m.trees.WritesThrough(m.catalog, table), !table.SecurityInvoker
	}
	return nil, false
}

// viewAdmissions describes a view by the first table that it shows.
func (m *Model) viewAdmissions(view *catalog.Relation, command catalog.Privilege, role string) []*Admission {
	return m.admissions.Get(m.graph, accessKey{view, command, role}, func() []*Admission {
		if m.Privileges(view, role)&command == 0 {
			return nil
		}
		if command != catalog.Select {
			switch table, asOwner := m.WritesThrough(view); {
			case slices.ContainsFunc(view.Triggers, func(t *catalog.Trigger) bool {
				return t.Timing == "instead of" && t.Events&command != 0
			}):
				return []*Admission{{Unknown: "an INSTEAD OF trigger", way: &logic.Way{}}}
			case table == nil:
				return nil
			case !asOwner:
				return m.Admissions(table, command, role)
			case command == catalog.Insert && view.CheckOption == "":
				return []*Admission{{way: &logic.Way{}}}
			}
		}
		e := m.evaluator(m.request(role))
		if outputs := e.Outputs(view); len(outputs) > 0 {
			return m.shown(outputs[0], role)
		}
		return m.readAll(nil, e.Rows(view))
	})
}

// ViewReads lists the relations that a view's query names.
func (m *Model) ViewReads(view *catalog.Relation) []*catalog.Relation {
	return m.trees.ViewReads(m.catalog, view).Relations
}

// A ViewLeak is the worst that a view lets outsiders do.
type ViewLeak struct {
	Harm
	Table     *catalog.Relation
	Shown     []string
	Admission *Admission
	Commands  catalog.Privilege
	// Roles are those that can do it.
	Roles []string
}

// WorstLeak returns the worst that a view lets outsiders do, or nil if it gets around nothing.
func (m *Model) WorstLeak(view *catalog.Relation) *ViewLeak {
	var worst *ViewLeak
	consider := func(role string, leak ViewLeak) {
		leak.Harm, leak.Roles = m.forSignedIn(leak.Harm, role, leak.Admission, len(m.Memberships(leak.Table.Name)) > 0), []string{role}
		// Of two that are as bad, the accounts matter more.
		if worst == nil || leak.Severity > worst.Severity ||
			leak.Severity == worst.Severity && leak.Table.Name == AuthUsers && worst.Table != leak.Table {
			worst = &leak
		} else if leak.Table == worst.Table {
			worst.Roles = lists.AppendNew(worst.Roles, role)
		}
	}
	for _, role := range m.Roles() {
		for _, x := range m.exposures(view, role) {
			consider(role, ViewLeak{Harm: m.weighExposure(view, role, x), Table: x.Table, Shown: x.Columns, Admission: x.Admission,
				Commands: catalog.Select})
		}
		if leak := m.writeLeak(view, role); leak != nil {
			consider(role, *leak)
		}
	}
	return worst
}

func (m *Model) weighExposure(view *catalog.Relation, role string, x Exposure) Harm {
	intent, name := m.Intent(x.Table.Name), view.Name.Name
	shown := func(columns []string) []string {
		return lists.Filter(columns, func(c string) bool { return slices.Contains(x.Columns, c) || slices.Contains(x.Columns, "*") })
	}
	sensitive := slices.Concat(shown(intent.Secret), shown(intent.Personal))
	// A view of chosen columns is the way to publish part of a table.
	chosen := len(x.Columns) < len(x.Table.Columns)
	announced := NamedForEveryone(name) || namedLikeDirectory(name)
	var h Harm
	switch {
	case m.config.Public.Tables.MatchObject(view.Name.String()) || m.Expects(view.Name, catalog.Select, role):
		return harm(finding.Note, "The config declares it public")
	case len(sensitive) > 0 && len(shown(intent.Secret)) == 0 && Publishes(x.Admission) == Published && x.Table.Name != AuthUsers:
		h = Harm{finding.Warning, "The rows are published, but that exposes " + strings.Join(sensitive, ", "), sensitive}
	case len(sensitive) > 0 || x.Table.Name.Schema == "vault":
		h = Harm{finding.Error, pick(len(sensitive) > 0, "That exposes "+strings.Join(sensitive, ", "), ""), sensitive}
	case x.Table.Name == AuthUsers:
		h = harm(pick(slices.Equal(x.Columns, []string{"id"}) || x.Totals || x.Grouped, finding.Warning, finding.Error),
			"No contact details show")
	case intent.Public, Publishes(x.Admission) >= Ownerless, announced && chosen && !namedLikePrivateTable(name):
		h = harm(finding.Note, "That looks intended")
	case !m.Serves(x.Table) && !intent.Private && (!m.Ownership(x.Table.Name).Owned() || intent.Published),
		!x.Table.RLS && intent.Published && !m.Ownership(x.Table.Name).Owned():
		h = harm(finding.Note, "That looks intended")
	case slices.Equal(x.Columns, []string{"id"}) && !intent.Private && m.anybodyReads(x.Table.Name):
		h = harm(finding.Note, "Only ids and totals show")
	case chosen && m.showsNoContent(x):
		h = harm(finding.Warning, "Only keys, times and states show")
	case chosen && m.showsCurrentRows(x, role):
		h = harm(finding.Warning, "A policy shows them the rows that are in use, and the view adds the others")
	case x.Totals || x.Grouped && !slices.ContainsFunc(x.Columns, func(c string) bool {
		return namedLikeUserColumn(c) || namedLikeTenantColumn(c)
	}):
		h = harm(finding.Warning, "Only totals show")
	case intent.Published && (namedLikePublicTable(x.Table.Name.Name) || m.anybodyReads(x.Table.Name) || !x.Table.RLS ||
		x.Grouped && !namedLikePeople(x.Table.Name.Name)),
		chosen && namedLikeProfileTable(x.Table.Name.Name), chosen && len(x.Columns) == 1 && intent.Published:
		h = harm(finding.Warning, "The columns that show may be meant for all")
	default:
		h = harm(finding.Error, "")
	}
	if x.Admission.Unknown != "" {
		return h.atMost(finding.Warning, "It depends on "+x.Admission.Unknown)
	}
	return h
}

// showsNoContent reports whether the columns that show say neither whose a row is nor what it holds.
func (m *Model) showsNoContent(x Exposure) bool {
	o := m.Ownership(x.Table.Name)
	return o.Membership == nil && !slices.ContainsFunc(x.Columns, func(name string) bool {
		c := x.Table.Column(name)
		if c == nil || o.user(name) {
			return true
		}
		isKey := name == "id" || foreignKey(x.Table, name) != nil || namedLikeTenantColumn(name) ||
			strings.HasSuffix(name, "_id") && slices.ContainsFunc(x.Admission.Filters, func(t Test) bool {
				return t.Table == x.Table && t.Column == name && len(t.Values) == 1
			})
		isTime := c.Type == "date" || c.Type == "interval" || strings.HasPrefix(c.Type, "time")
		return !isKey && !isTime && !namedLikeTiming(name) && (c.Type != "boolean" || !namedLikeLifecycle(name))
	})
}

// showsCurrentRows reports whether a policy is meant to give a role the same columns of every row that is in use.
func (m *Model) showsCurrentRows(x Exposure, role string) bool {
	if slices.ContainsFunc(x.Columns, func(c string) bool { return !m.HoldsColumn(x.Table, c, catalog.Select, role) }) {
		return false
	}
	return slices.ContainsFunc(m.Admissions(x.Table, catalog.Select, role), func(a *Admission) bool {
		// A status may hold back drafts, and a deleted row is one that its owner took away.
		return a.Open() && a.Policy != nil && NamedForEveryone(a.Policy.Name) && Publishes(a) == Current &&
			!slices.ContainsFunc(a.Filters, func(t Test) bool { return t.Table != x.Table || !namedLikeInUse(t.Column) })
	})
}

// writeLeak finds the updates and deletes that go through a view as its owner.
func (m *Model) writeLeak(view *catalog.Relation, role string) *ViewLeak {
	table, asOwner := m.WritesThrough(view)
	if table == nil || !asOwner || !isProjects(table) && table.Name != AuthUsers {
		return nil
	}
	leak := &ViewLeak{Harm: harm(finding.Error, ""), Table: table}
	for _, command := range []catalog.Privilege{catalog.Update, catalog.Delete} {
		for _, a := range m.viewAdmissions(view, command, role) {
			if a.Open() && !m.Expects(view.Name, command, role) &&
				(!m.Serves(table) || !covers(m.Admissions(table, command, role), []*Admission{a})) {
				leak.Commands, leak.Admission = leak.Commands|command, a
			}
		}
	}
	return pick(leak.Commands == 0, nil, leak)
}
