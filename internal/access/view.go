package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
)

// An Exposure is a table whose rows a view hands to a role that cannot read them itself.
type Exposure struct {
	Table *catalog.Relation
	// Columns are those of the table that show.
	Columns []string
	// Totals says that they show only summed over many rows.
	Totals bool
	// Admission is the widest way in which a row shows.
	Admission *Admission
}

// shown returns what a view asks of the rows of one table that it shows.
func (m *Model) shown(out *eval.Output) []*Admission {
	var all []*Admission
	for _, way := range out.Ways {
		if way = way.About(out.Row, eval.Subject(out.Row.Table)); way != nil {
			all = append(all, m.read(way))
		}
	}
	return all
}

// Exposures lists the tables whose policies or grants a view gets around for a role.
func (m *Model) Exposures(view *catalog.Relation, role string) []Exposure {
	if m.Privileges(view, role)&catalog.Select == 0 {
		return nil
	}
	var all []Exposure
	for _, out := range m.evaluator(m.request(role)).Outputs(view) {
		table := out.Row.Table
		if out.Row.Filtered || table.Origin == catalog.FromElsewhere && !table.RLS || table.Origin == catalog.FromExtension && table.Name.Schema != "vault" {
			continue
		}
		var direct []*Admission
		if m.Serves(table) && !slices.ContainsFunc(out.Columns, func(c string) bool { return !m.HoldsColumn(table, c, catalog.Select, role) }) {
			direct = m.Admissions(table, catalog.Select, role)
		}
		leaks := where(m.shown(out), func(a *Admission) bool {
			return len(a.Ties)+len(a.Standings) == 0 && !Covers(direct, []*Admission{a})
		})
		if len(leaks) > 0 {
			widest := slices.MinFunc(leaks, func(a, b *Admission) int { return a.narrowness() - b.narrowness() })
			all = append(all, Exposure{table, out.Columns, out.Totals, widest})
		}
	}
	return all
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
	return remember(&m.admissions, accessKey{view, command, role}, func() []*Admission {
		if m.Privileges(view, role)&command == 0 {
			return nil
		}
		if command != catalog.Select {
			switch table, asOwner := m.WritesThrough(view); {
			case slices.ContainsFunc(view.Triggers, func(t *catalog.Trigger) bool { return t.Timing == "instead of" && t.Events&command != 0 }):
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
			return m.shown(outputs[0])
		}
		return m.readAll(nil, e.Rows(view))
	})
}

// ViewReads lists the relations that a view's query names.
func (m *Model) ViewReads(view *catalog.Relation) []*catalog.Relation {
	return m.trees.ViewReads(m.catalog, view).Relations
}
