package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// A reliance is one policy's trust in one column of a row that a proof reads.
type reliance struct {
	cell
	// test is set when the column must hold certain values. Otherwise it is a link.
	test *Test
	// user is the row's column that names the caller, or "".
	user      string
	proof     *Proof
	admission *Admission
	unlocks   *catalog.Relation
}

// A relianceKind is all that the judgement of a reliance depends on. Hundreds of
// policies may call one helper, and the first of each kind stands for the rest.
type relianceKind struct {
	table                     catalog.Name
	column, user, test, tests string
	scoped, own, tied         bool
	unknown, reads, adds      bool
}

func (rel *reliance) kind() relianceKind {
	commands := rel.admission.Policy.Commands
	kind := relianceKind{
		table: rel.row.Table.Name, column: rel.column, user: rel.user, tests: Conditions(lists.Filter(rel.proof.Tests,
			func(t Test) bool { return t.row == rel.row })),
		scoped: len(rel.proof.Columns) > 0, own: rel.proof.Own, tied: len(rel.admission.Ties) > 0,
		unknown: rel.admission.Unknown != "", reads: commands&catalog.Select != 0, adds: commands == catalog.Insert,
	}
	if rel.test != nil {
		kind.test = rel.test.Text
	}
	return kind
}

// openAnyway reports whether a policy gives nothing that strangers do not get by another.
func (m *Model) openAnyway(r *catalog.Relation, p *catalog.Policy) bool {
	role := m.Stranger().Role
	return !slices.ContainsFunc(p.Commands.Each(), func(command catalog.Privilege) bool {
		return m.Privileges(r, role)&command != 0 && !slices.ContainsFunc(m.Admissions(r, command, role), (*Admission).Total)
	})
}

func (m *Model) reliancesOn(table catalog.Name) []*reliance { return m.kept.reliancesOn(table) }

// findReliancesOn lists the first of each kind.
func (m *Model) findReliancesOn(table catalog.Name) []*reliance {
	var all []*reliance
	for _, r := range m.kept.dependants(table) {
		all = append(all, lists.Filter(m.kept.reliancesBy(r), func(rel *reliance) bool { return rel.row.Table.Name == table })...)
	}
	return firstOfEachKind(all)
}

// findDependants lists the tables whose policies rely on one.
func (m *Model) findDependants(table catalog.Name) []*catalog.Relation {
	return m.dependants.Get(m.graph, func() map[catalog.Name][]*catalog.Relation {
		byTable := map[catalog.Name][]*catalog.Relation{}
		for _, r := range m.Relations() {
			for _, name := range m.kept.reliedOnBy(r) {
				byTable[name] = append(byTable[name], r)
			}
		}
		return byTable
	})[table]
}

func (m *Model) reliedOnBy(r *catalog.Relation) (tables []catalog.Name) {
	for _, rel := range m.kept.reliancesBy(r) {
		tables = lists.AppendNew(tables, rel.row.Table.Name)
	}
	return tables
}

func firstOfEachKind(all []*reliance) (first []*reliance) {
	seen := map[relianceKind]bool{}
	for _, rel := range all {
		if kind := rel.kind(); !seen[kind] {
			seen[kind], first = true, append(first, rel)
		}
	}
	return first
}

// reliancesBy lists what the policies of one table rely on.
func (m *Model) reliancesBy(r *catalog.Relation) (all []*reliance) {
	for _, p := range r.Policies {
		if !r.RLS || m.openAnyway(r, p) {
			continue
		}
		for _, w := range m.writtenBy(r, p) {
			if w.clause == Check && p.Using != nil {
				continue
			}
			for _, proof := range w.proofs() {
				all = append(all, m.reliancesOf(r, w.Admission, proof)...)
			}
		}
	}
	all = firstOfEachKind(all)
	for _, rel := range all {
		rel.admission = rel.admission.outline()
	}
	return all
}

func (m *Model) reliancesOf(r *catalog.Relation, a *Admission, proof *Proof) (all []*reliance) {
	add := func(c cell, test *Test) {
		if c.row == nil || c.row.Inherited {
			return
		}
		rel := &reliance{cell: c, test: test, proof: proof, admission: a, unlocks: r}
		if i := slices.IndexFunc(proof.holders, func(h cell) bool { return h.row == c.row }); i >= 0 {
			rel.user = proof.holders[i].column
		}
		all = append(all, rel)
	}
	for i, t := range proof.Tests {
		if !t.Inherited && !m.passesByDefault(t) {
			add(cell{t.row, t.Column}, &proof.Tests[i])
		}
	}
	for _, l := range proof.links {
		// Whoever makes a row has its key, and with it only the children that they make.
		if (!l.from.isKey() || foreignKey(l.from.row.Table, l.from.column) != nil) && !m.onlyPicks(a, proof, l.from) {
			add(l.from, nil)
		}
	}
	if len(proof.Columns) == 0 {
		m.addStandingReliances(a, proof, add)
	}
	return all
}

// onlyPicks reports whether a column of the caller's profile, such as their current
// tenant, must also match a membership of theirs, and so only chooses among those.
func (m *Model) onlyPicks(a *Admission, proof *Proof, c cell) bool {
	class := a.way.ClassOf(c.row, c.column)
	return class != nil && m.Ownership(c.row.Table.Name).IsProfile && slices.ContainsFunc(proof.holders, func(h cell) bool {
		member := m.Ownership(h.row.Table.Name).Membership
		return h.row.Table != c.row.Table && member != nil && a.way.ClassOf(h.row, member.Tenant.Column) == class
	})
}

// addStandingReliances finds what a standing rests on besides its tests: having
// a row at all, or a reference to a role that is described elsewhere.
func (m *Model) addStandingReliances(a *Admission, proof *Proof, add func(cell, *Test)) {
	_, keyed := m.keyTest(proof)
	for _, holder := range proof.holders {
		if !keyed && len(proof.rows) == 1 && !slices.ContainsFunc(proof.Tests, func(t Test) bool { return !m.passesByDefault(t) }) {
			add(holder, nil)
		}
		for _, c := range holder.row.Table.Columns {
			class := a.way.ClassOf(holder.row, c.Name)
			if class != nil && c.Name != holder.column && !isKey(holder.row.Table, c.Name) && NamedLikePrivilege(c.Name) &&
				class.Any(func(t *logic.Term) bool { return t.Kind == logic.Column && t.Row.Table != holder.row.Table }) {
				add(cell{holder.row, c.Name}, nil)
			}
		}
	}
}

// Trust lists the columns that policies and their helpers rely on.
func (m *Model) Trust() (all []Trusted) {
	for _, r := range m.Relations() {
		all = append(all, m.TrustIn(r.Name)...)
	}
	return all
}

// TrustIn is Trust for the columns of one table.
func (m *Model) TrustIn(table catalog.Name) []Trusted { return m.kept.trustIn(table) }

func (m *Model) findTrust(table catalog.Name) (all []Trusted) {
	if r := m.catalog.Relation(table); r == nil || !isJudgedRelation(r) {
		return nil
	}
	for _, rel := range m.reliancesOn(table) {
		at := slices.IndexFunc(all, func(t Trusted) bool { return t.Column == rel.column })
		if at < 0 {
			at, all = len(all), append(all, Trusted{Table: table, Column: rel.column, Unlocks: rel.unlocks.Name, Policy: rel.admission.Policy})
		}
		if rel.test != nil {
			all[at].Values = lists.AppendNew(all[at].Values, rel.test.Values...)
		}
	}
	return all
}
