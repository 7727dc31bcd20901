package access

import (
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// An Admission is one way in which a row is let through, read for what it asks
// of the caller and of the row.
type Admission struct {
	// Policy is nil when RLS is off or bypassed.
	Policy *catalog.Policy
	// Ties connect the row with the caller.
	Ties []*Proof
	// Standings are what the caller must hold, whatever the row.
	Standings []*Proof
	// Filters are conditions on the data, which any caller can meet.
	Filters []Test
	// Parents are the tables with policies whose rows it asks for, unconnected with the caller.
	Parents []*catalog.Relation

	// Metadata is the part of user_metadata that it rests on, and MetadataTie the
	// column that is compared with it.
	Metadata, MetadataTie string
	// Header is a request header that the caller can choose so as to pass.
	Header string
	// Unset is a claim or setting whose absence lets it pass.
	Unset string
	// Shadowed is a comparison within a subquery whose sides both bind to the inner row.
	Shadowed string
	// Unknown names a step that could not be worked out.
	Unknown string

	// excluded are the callers whom it keeps out, by a NOT EXISTS or a <>.
	excluded []*Admission
	// newcomers says that it asks for a profile in the state that new users get.
	newcomers bool
	way       *logic.Way
}

// A Proof is a chain of rows that ends at the caller's id, a claim or a secret.
type Proof struct {
	// Columns are the row's columns that it ties to the caller.
	Columns []string
	// Own says that it leads to one user: through their id, or a parent's.
	Own bool
	// Claim is the claim or setting that it ends at, if any.
	Claim string
	// Secret says that it ends at a value that the caller must know.
	Secret bool
	// Tests are its conditions, such as a role.
	Tests []Test

	rows []*logic.Row
	// holders are the rows that name the caller, each with the column that does.
	holders []cell
	// links are the columns by which its rows lead towards the judged one.
	links []link
}

// A cell is one column of one row.
type cell struct {
	row    *logic.Row
	column string
}

// A link is a cell that is matched with one nearer to the judged row.
type link struct{ from, to cell }

// A Test is a condition on one column or claim.
type Test struct {
	Table  *catalog.Relation
	Column string
	Claim  string
	// Values are those that pass, when they can be listed.
	Values []string
	// Text is the condition in SQL, simplified.
	Text string
	// Inherited says that it comes from the policy of another table.
	Inherited bool

	row *logic.Row
	// class is nil when the test is more than a choice of values.
	class *logic.Class
}

// Allows reports whether a value passes the test, as far as is known.
func (t Test) Allows(value string) bool { return t.class.Allows(value) }

// WantsNull reports whether only NULL passes.
func (t Test) WantsNull() bool { return t.class != nil && t.class.Null }

// wantsNobody also accepts the UUID that stands in for NULL.
func (t Test) wantsNobody() bool { return t.WantsNull() || slices.Equal(t.Values, []string{nilUUID}) }

// Open reports whether it is known to admit a caller with no tie and no standing.
func (a *Admission) Open() bool {
	return len(a.Ties)+len(a.Standings) == 0 && a.Unknown == "" && a.Metadata == ""
}

// Total reports whether it admits any caller to every row.
func (a *Admission) Total() bool { return a.Open() && len(a.Filters) == 0 }

// Misses reports whether it compares two columns of a subquery's row where one of the judged row was meant.
func (a *Admission) Misses() bool {
	left, right, _ := strings.Cut(a.Shadowed, " = ") // with another operator, they differ
	return left != right
}

// TieOn returns the tie that holds a column of the row, or nil.
func (a *Admission) TieOn(column string) *Proof {
	for _, tie := range a.Ties {
		if slices.Contains(tie.Columns, column) || slices.Contains(tie.Columns, "*") {
			return tie
		}
	}
	return nil
}

// Direct reports whether the row itself names the caller.
func (p *Proof) Direct() bool { return p.Own && len(p.rows) == 0 }

// Holder returns the first table in which a row must name the caller, or nil.
func (p *Proof) Holder() *catalog.Relation {
	if len(p.holders) == 0 {
		return nil
	}
	return p.holders[0].row.Table
}

// Inherited reports whether only the policy of another table asks for it.
func (p *Proof) Inherited() bool {
	if len(p.holders) > 0 {
		return !slices.ContainsFunc(p.holders, func(c cell) bool { return !c.row.Inherited })
	}
	return len(p.Tests) > 0 && !slices.ContainsFunc(p.Tests, func(t Test) bool { return !t.Inherited })
}

func (p *Proof) reads(table catalog.Name) bool {
	return slices.ContainsFunc(p.rows, func(r *logic.Row) bool { return r.Table.Name == table })
}

func (a *Admission) proofs() []*Proof { return slices.Concat(a.Ties, a.Standings) }

// A Clause picks USING or WITH CHECK.
type Clause bool

// The clauses. USING judges the rows that are there, and WITH CHECK new ones.
const (
	Using Clause = false
	Check Clause = true
)

// ClauseFor returns the clause that decides which rows a command reaches.
func ClauseFor(command catalog.Privilege) Clause { return command == catalog.Insert }

// Of returns the expression that a policy has for the clause, or nil. Postgres
// applies USING to new rows when there is no WITH CHECK.
func (c Clause) Of(p *catalog.Policy) *catalog.Expr {
	if c == Check && p.WithCheck != nil {
		return p.WithCheck
	}
	return p.Using
}

type clauseKey struct {
	accessKey
	policy *catalog.Policy
	clause Clause
}

// Written returns what one clause of a policy admits by itself.
func (m *Model) Written(r *catalog.Relation, p *catalog.Policy, clause Clause, role string) []*Admission {
	if clause.Of(p) == p.Using {
		clause = Using
	}
	return m.clauses.Get(m.graph, clauseKey{accessKey{r, 0, role}, p, clause}, func() []*Admission {
		return m.readAll(p, m.evaluator(m.request(role)).Clause(r, clause.Of(p)))
	})
}

// A written admission is one of those that the project's clauses make.
type written struct {
	table  *catalog.Relation
	clause Clause
	*Admission
}

// allWritten yields the outline of what each clause of each policy admits, for a role that has a user.
func (m *Model) allWritten(yield func(written) bool) {
	for _, r := range m.Relations() {
		for _, w := range m.kept.outlines(r) {
			if !yield(w) {
				return
			}
		}
	}
}

func (m *Model) outlines(r *catalog.Relation) (all []written) {
	for _, p := range r.Policies {
		for _, w := range m.writtenBy(r, p) {
			all = append(all, written{r, w.clause, w.outline()})
		}
	}
	return all
}

// outline returns the admission without its way and its exclusions, which are too large to keep.
func (a *Admission) outline() *Admission {
	bare := *a
	bare.way, bare.excluded = nil, nil
	return &bare
}

func (m *Model) writtenBy(r *catalog.Relation, p *catalog.Policy) (all []written) {
	at := slices.IndexFunc(m.userRoles, func(role string) bool { return m.Applies(p, role, catalog.RowCommands) })
	for _, clause := range []Clause{Using, Check} {
		if at < 0 || clause == Check && p.WithCheck == nil {
			continue
		}
		for _, a := range m.Written(r, p, clause, m.userRoles[at]) {
			all = append(all, written{r, clause, a})
		}
	}
	return all
}

// Effective returns what one clause of a permissive policy admits for a command,
// once grants and restrictive policies have had their say.
func (m *Model) Effective(r *catalog.Relation, p *catalog.Policy, clause Clause, command catalog.Privilege, role string) []*Admission {
	if !p.Permissive || !m.Applies(p, role, command) || m.Bypasses(r, role) || m.Privileges(r, role)&command == 0 {
		return nil
	}
	limits := m.restrictive(r, clause, command, role)
	if len(limits) == 0 {
		return m.Written(r, p, clause, role)
	}
	return m.clauses.Get(m.graph, clauseKey{accessKey{r, command, role}, p, clause}, func() []*Admission {
		e := m.evaluator(m.request(role))
		ways := e.Clause(r, clause.Of(p))
		for _, limit := range limits {
			ways = logic.Both(ways, e.Clause(r, clause.Of(limit)))
		}
		return m.readAll(p, ways)
	})
}

// restrictive lists the restrictive policies that bind a role's use of a command.
func (m *Model) restrictive(r *catalog.Relation, clause Clause, command catalog.Privilege, role string) []*catalog.Policy {
	return lists.Filter(r.Policies, func(p *catalog.Policy) bool {
		return !p.Permissive && clause.Of(p) != nil && m.Applies(p, role, command)
	})
}

// Admissions returns every way in which a role reaches a table's rows with a
// command that has no filter.
func (m *Model) Admissions(r *catalog.Relation, command catalog.Privilege, role string) []*Admission {
	return m.admissions.Get(m.graph, accessKey{r, command, role}, func() []*Admission {
		all := m.byClause(r, ClauseFor(command), command, role)
		if command == catalog.Update && len(all) > 0 && len(m.byClause(r, Check, command, role)) == 0 {
			return nil
		}
		return all
	})
}

func (m *Model) byClause(r *catalog.Relation, clause Clause, command catalog.Privilege, role string) []*Admission {
	if m.Privileges(r, role)&command != 0 && m.Bypasses(r, role) {
		return []*Admission{{way: &logic.Way{}}}
	}
	var all []*Admission
	for _, p := range r.Policies {
		all = append(all, m.Effective(r, p, clause, command, role)...)
	}
	return all
}

func (m *Model) readAll(p *catalog.Policy, ways []*logic.Way) []*Admission {
	all := make([]*Admission, len(ways))
	for i, way := range ways {
		all[i] = m.read(way)
		all[i].Policy = p
	}
	return all
}

// AlwaysTrue reports whether a clause holds of every row, with a user and without.
func (m *Model) AlwaysTrue(r *catalog.Relation, p *catalog.Policy, clause Clause, role string) bool {
	// The usual request has been worked out already, and settles most clauses.
	usual := m.request(role)
	other := eval.Request{Role: role, SignedIn: !usual.SignedIn, TokenRole: pick(usual.SignedIn, "anon", "authenticated")}
	return slices.ContainsFunc(m.evaluator(usual).Clause(r, clause.Of(p)), isVacuous) &&
		slices.ContainsFunc(m.evaluator(other).Clause(r, clause.Of(p)), isVacuous)
}

// isVacuous accepts a way that asks nothing, or only that a column equals itself.
func isVacuous(w *logic.Way) bool {
	return len(w.Rows)+len(w.Absent) == 0 &&
		!slices.ContainsFunc(w.Facts, func(f logic.Fact) bool {
			return f.Op != logic.Equal || f.Not || !f.A.Same(f.B) || f.A.Kind != logic.Column
		})
}

// covers reports whether wide admits everything that narrow does. It may miss a
// case, and never invents one.
func covers(wide, narrow []*Admission) bool {
	return !slices.ContainsFunc(narrow, func(n *Admission) bool {
		return !slices.ContainsFunc(wide, func(w *Admission) bool { return w.Unknown == "" && n.way.Implies(w.way) })
	})
}
