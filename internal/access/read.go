package access

import (
	"cmp"
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// A reader turns a way into an admission. It sees the way as a graph: the rows
// that must exist are joined by classes of equal terms, and each connected group
// is a tie if it touches both the caller and the judged row, a standing if it
// touches only the caller, and otherwise a condition on the data.
type reader struct {
	*Model
	*Admission
	joins  []*join
	groups []*group
}

// A group is a proof in the making.
type group struct {
	Proof
	joins []*join
}

func (m *Model) read(w *logic.Way) *Admission {
	r := &reader{Model: m, Admission: &Admission{way: w}}
	for _, class := range w.Classes {
		if j := joinOf(class); j != nil {
			r.joins = append(r.joins, j)
		}
	}
	if slices.ContainsFunc(w.Classes, m.matchesStandIn) {
		r.Standings = append(r.Standings, &Proof{Tests: []Test{{Text: "a row names nobody", Inherited: true}}})
	}
	r.spreadIdentity()
	r.connect()
	for _, f := range w.Facts {
		r.readFact(f)
	}
	for _, g := range r.groups {
		r.place(g)
	}
	for _, j := range r.joins {
		r.readChosen(j)
	}
	for _, absent := range w.Absent {
		r.readAbsent(absent)
	}
	return r.Admission
}

// nilUUID and the empty string are what COALESCE makes of a caller who has no id, address or token.
const nilUUID = "00000000-0000-0000-0000-000000000000"

// matchesStandIn reports whether a class asks for a row that identifies somebody by such a value.
// A judged row may well have the nil UUID, as those do that belong to nobody.
func (m *Model) matchesStandIn(class *logic.Class) bool {
	if !class.Fixed() || class.Values[0] != "" && class.Values[0] != nilUUID {
		return false
	}
	return class.Any(func(t *logic.Term) bool {
		return slices.ContainsFunc(cellsOf(t), func(c cell) bool {
			if c.row.ID < logic.FirstBoundID && (class.Values[0] != "" || m.catalog.Relation(c.row.Table.Name) != c.row.Table) {
				return false
			}
			return namedLikeUserColumn(c.column) || namedLikeSecret(c.column) && c.row.ID < logic.FirstBoundID || namedLikePersonal(c.column) ||
				class.Values[0] == "" && (namedLikeTenantColumn(c.column) || foreignKey(c.row.Table, c.column) != nil)
		})
	})
}

// spreadIdentity lets the key of the caller's profile stand for the caller.
func (r *reader) spreadIdentity() {
	for changed := true; changed; {
		changed = false
		for _, j := range r.joins {
			if !j.user && len(j.class.Terms) > 1 && slices.ContainsFunc(j.bound, func(c cell) bool {
				return c.isKey() && r.isCallers(c.row) && !namedLikeTenantTable(c.row.Table.Name.Name)
			}) {
				j.user, changed = true, true
			}
		}
	}
}

// isCallers reports whether a row is the one row of its table that the caller has.
func (r *reader) isCallers(row *logic.Row) bool {
	return slices.ContainsFunc(r.joins, func(j *join) bool {
		return j.user && slices.ContainsFunc(j.bound, func(c cell) bool {
			return c.row == row && (c.isKey() || namedLikeProfileTable(row.Table.Name.Name) && len(row.Table.Constraints) == 0)
		})
	})
}

func (c cell) isKey() bool { return isKey(c.row.Table, c.column) }

// isKey reports whether a column picks one row.
func isKey(table *catalog.Relation, column string) bool {
	only := []string{column}
	hasPrimary := false
	for _, c := range table.Constraints {
		if (c.Kind == catalog.PrimaryKey || c.Kind == catalog.Unique) && slices.Equal(c.Columns, only) {
			return true
		}
		hasPrimary = hasPrimary || c.Kind == catalog.PrimaryKey
	}
	return column == "id" && !hasPrimary ||
		slices.ContainsFunc(table.Indexes, func(i *catalog.Index) bool {
			return i.Unique && i.Where == nil && slices.Equal(i.Columns, only)
		})
}

// connect groups the rows. The caller's id joins none, or every proof would be one.
func (r *reader) connect() {
	for i, row := range r.way.Rows {
		r.groups = append(r.groups, &group{Proof: Proof{rows: []*logic.Row{row}}})
		// Two helpers that each read the caller's profile read the same row.
		for _, earlier := range r.way.Rows[:i] {
			if earlier.Table == row.Table && r.isCallers(earlier) && r.isCallers(row) {
				r.merge(r.groupOf(earlier), r.groupOf(row))
			}
		}
	}
	for _, j := range r.joins {
		if j.user {
			r.connectUser(j)
			continue
		}
		g := &group{joins: []*join{j}, Proof: Proof{Claim: j.claim}}
		r.groups = append(r.groups, g)
		for _, c := range j.bound {
			g = r.merge(r.groupOf(c.row), g)
		}
		if len(j.bound) > 0 || j.claim != "" || j.header != "" {
			for _, c := range j.judged {
				g.Columns = lists.AppendNew(g.Columns, c.column)
			}
		}
		g.Secret = g.Secret || j.header != "" && matchesSecret(j)
	}
}

func (r *reader) connectUser(j *join) {
	for _, c := range j.bound {
		if g := r.groupOf(c.row); g != nil {
			g.holders = append(g.holders, c)
		}
	}
	tie := &Proof{Own: true}
	for _, c := range j.judged {
		tie.Columns = lists.AppendNew(tie.Columns, c.column)
	}
	switch {
	case len(tie.Columns) > 0:
		r.Ties = append(r.Ties, tie)
	case matchesAnyDomain(j.class):
	case len(j.bound) == 0 && (j.claim != "" || j.class.Values != nil && !slices.Equal(j.class.Values, []string{"false"})):
		r.Standings = append(r.Standings, &Proof{Claim: "identity",
			Tests: []Test{{Claim: "identity", Text: "the caller is a named person"}}})
	}
}

func (r *reader) groupOf(row *logic.Row) *group {
	for _, g := range r.groups {
		if slices.Contains(g.rows, row) {
			return g
		}
	}
	return nil
}

func (r *reader) merge(into, from *group) *group {
	if into == nil || into == from {
		return from
	}
	into.rows, into.holders = append(into.rows, from.rows...), append(into.holders, from.holders...)
	into.joins, into.Columns = append(into.joins, from.joins...), lists.AppendNew(into.Columns, from.Columns...)
	into.Claim, into.Secret = cmp.Or(into.Claim, from.Claim), into.Secret || from.Secret
	r.groups = slices.DeleteFunc(r.groups, func(g *group) bool { return g == from })
	return into
}

func (r *reader) place(g *group) {
	anchored := len(g.holders) > 0 || g.Secret || g.Claim != "" && g.Claim != r.Unset
	switch {
	case !anchored:
		r.placeData(g)
	case len(g.Columns) > 0:
		r.trace(g)
		r.Ties = append(r.Ties, &g.Proof)
	case r.everybodyHas(g):
		r.newcomers = r.newcomers || len(g.Tests) > 0
	default:
		r.Standings = append(r.Standings, &g.Proof)
	}
}

func (r *reader) placeData(g *group) {
	r.Filters = append(r.Filters, g.Tests...)
	for _, row := range g.rows {
		switch {
		case !row.Filtered:
		case row.Table.Origin == catalog.FromElsewhere:
			// A subquery that does not ask who the caller is may leave that to the policies of its table.
			if Publishes(&Admission{Filters: g.Tests}) != Published {
				r.Unknown = cmp.Or(r.Unknown, "the policies of "+row.Table.Name.String()+", which no migration creates")
			}
		case len(g.Columns) > 0:
			r.Parents = lists.AppendNew(r.Parents, row.Table)
		}
	}
	// A foreign key promises its parent, but not that a parent has children.
	promised := slices.ContainsFunc(g.joins, func(j *join) bool { return len(j.judged) > 0 && slices.ContainsFunc(j.bound, cell.isKey) })
	if len(g.Tests) == 0 && len(g.rows) > 0 && len(g.Columns) > 0 && !promised {
		r.Filters = append(r.Filters, Test{Table: g.rows[0].Table, Text: "it has a row in " + g.rows[0].Table.Name.Name})
	}
}

// everybodyHas reports whether a group asks only for a profile as new users get it.
func (r *reader) everybodyHas(g *group) bool {
	if g.Claim != "" || g.Secret {
		return false
	}
	for _, row := range g.rows {
		// A profile whose key stands for the caller is asked for by whatever uses that key.
		bridges := r.isCallers(row) && slices.ContainsFunc(r.joins, func(j *join) bool {
			return j.user && !j.class.Any(isUser) && slices.ContainsFunc(j.bound, func(c cell) bool { return c.row == row && c.isKey() })
		})
		if !bridges && !r.isProvided(row.Table) {
			return false
		}
	}
	return !slices.ContainsFunc(g.Tests, func(t Test) bool { return !r.passesByDefault(t) })
}

func isUser(t *logic.Term) bool { return t.Kind == logic.User }

// trace follows a tie outwards from the judged row, to find its links and whether it is Own.
func (r *reader) trace(g *group) {
	seen := map[*logic.Row]bool{}
	var follow func(j *join, from cell, byKeys bool)
	follow = func(j *join, from cell, byKeys bool) {
		// Keys go first: the other cells of a class refer to them.
		for _, c := range slices.Concat(lists.Filter(j.bound, cell.isKey), j.bound) {
			if seen[c.row] {
				continue
			}
			seen[c.row] = true
			g.links = append(g.links, link{c, from})
			single := byKeys && c.isKey()
			g.Own = g.Own || single && slices.ContainsFunc(g.holders, func(h cell) bool { return h.row == c.row })
			for _, next := range g.joins {
				if i := slices.IndexFunc(next.bound, func(n cell) bool { return n.row == c.row }); i >= 0 && next != j {
					follow(next, next.bound[i], single)
				}
			}
		}
	}
	for _, j := range g.joins {
		if len(j.judged) > 0 {
			follow(j, j.judged[0], true)
		}
	}
	if len(g.rows) == 0 && g.Claim != "" {
		g.Own = slices.ContainsFunc(g.Columns, namedLikeUserColumn)
	}
}

// readChosen records what the caller is free to send.
func (r *reader) readChosen(j *join) {
	if j.header != "" && !matchesSecret(j) && !j.user && (len(j.class.Terms) > 1 || j.class.Values != nil) {
		r.Header = j.header
	}
	inherited := !slices.ContainsFunc(r.way.Facts, func(f logic.Fact) bool { return !f.Inherited && r.way.ClassOfTerm(f.A) == j.class })
	if j.metadata == "" || j.user || j.claim != "" {
		return
	}
	// A value that must also match the caller's records only picks among them.
	for _, c := range j.bound {
		if g := r.groupOf(c.row); g != nil && len(g.holders) > 0 {
			return
		}
	}
	if inherited {
		r.Standings = append(r.Standings, &Proof{Claim: j.metadata, Tests: []Test{{Claim: j.metadata, Text: j.metadata, Inherited: true}}})
		return
	}
	if r.Metadata = j.metadata; len(j.judged) > 0 {
		r.MetadataTie = j.judged[0].column
	}
}

// readAbsent judges a NOT EXISTS as it stands for a caller who has nothing on record.
func (r *reader) readAbsent(way *logic.Way) {
	inner := r.absences.Get(r.graph, way, func() *Admission { return r.read(way) })
	switch {
	case inner.Metadata != "":
	case len(inner.Ties)+len(inner.Standings) > 0:
		r.excluded = append(r.excluded, inner)
	case inner.Unknown != "":
		r.Unknown = cmp.Or(r.Unknown, inner.Unknown)
	case way.Mentions(isUser) && !way.Mentions(isJudged):
		r.Standings = append(r.Standings, &Proof{Tests: []Test{{Text: "the caller's profile is missing or changed", Inherited: true}}})
	case len(way.Rows) > 0:
		r.Filters = append(r.Filters, Test{Table: way.Rows[0].Table, Text: "no row of " + way.Rows[0].Table.Name.Name + " matches"})
	default:
		r.Filters = append(r.Filters, Test{Text: "not (" + Conditions(inner.Filters) + ")"})
	}
}

func isJudged(t *logic.Term) bool { return t.Kind == logic.Column && t.Row.ID == logic.SubjectID }
