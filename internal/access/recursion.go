package access

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

// A Cycle is a chain of policies that leads back to a table that it started from.
type Cycle struct {
	// Steps starts at the table that is met twice.
	Steps []Step
	// Through is a function that runs as the caller on the way, or nil. With one,
	// Postgres runs out of stack (54001) instead of refusing the query (42P17).
	Through *catalog.Function
	// Avoidable says that it goes through a function that another condition may spare.
	Avoidable bool
	// Role is the role that meets it.
	Role string
}

// A Step is a policy that reads the table of the next step.
type Step struct {
	Table  *catalog.Relation
	Policy *catalog.Policy
}

// Recursion returns the cycle that makes a role's command on a table fail, or nil.
func (m *Model) Recursion(r *catalog.Relation, command catalog.Privilege, role string) *Cycle {
	return m.cycles.Get(m.graph, accessKey{r, command, role}, func() *Cycle {
		for _, calls := range []bool{false, true} {
			s := &cycleSearch{Model: m, role: role, calls: calls, cleared: map[any]bool{}}
			if cycle := s.table(r, command); cycle != nil {
				return cycle
			}
		}
		return nil
	})
}

// RecursionFrom returns a cycle that starts with one policy of a table, or nil.
func (m *Model) RecursionFrom(r *catalog.Relation, p *catalog.Policy, command catalog.Privilege, role string) *Cycle {
	if m.Recursion(r, command, role) == nil {
		return nil
	}
	for _, calls := range []bool{false, true} {
		s := &cycleSearch{Model: m, role: role, calls: calls, cleared: map[any]bool{}, first: p}
		if cycle := s.table(r, command); cycle != nil {
			return cycle
		}
	}
	return nil
}

// A cycleSearch expands policies as the rewriter of Postgres does.
type cycleSearch struct {
	*Model
	role string
	// calls says to follow functions too, as the executor would.
	calls bool
	// first, if set, is the policy that the cycle must start with.
	first *catalog.Policy
	path  []pathStep
	// cleared holds the relations and functions that have been searched.
	cleared map[any]bool
}

type pathStep struct {
	Step
	command catalog.Privilege
	through *catalog.Function
}

type appliedClause struct {
	policy *catalog.Policy
	expr   *catalog.Expr
}

// applied lists the clauses that Postgres adds to a query. Without a permissive
// one it adds only FALSE.
func (s *cycleSearch) applied(r *catalog.Relation, command catalog.Privilege) []appliedClause {
	var all []appliedClause
	for _, clause := range []Clause{Using, Check} {
		if clause != ClauseFor(command) && command != catalog.Update {
			continue
		}
		policies := lists.Filter(r.Policies, func(p *catalog.Policy) bool { return clause.Of(p) != nil && s.Applies(p, s.role, command) })
		if slices.ContainsFunc(policies, func(p *catalog.Policy) bool { return p.Permissive }) {
			for _, p := range policies {
				all = append(all, appliedClause{p, clause.Of(p)})
			}
		}
	}
	return all
}

func (s *cycleSearch) table(r *catalog.Relation, command catalog.Privilege) *Cycle {
	if r.Query != nil {
		return s.view(r)
	}
	if s.Bypasses(r, s.role) {
		return nil
	}
	clauses := s.applied(r, command)
	if cycle := s.closes(r, clauses); cycle != nil || s.cleared[r] {
		return cycle
	}
	s.cleared[r] = command == catalog.Select
	for _, c := range clauses {
		if len(s.path) == 0 && s.first != nil && c.policy != s.first {
			continue
		}
		s.path = append(s.path, pathStep{Step: Step{r, c.policy}, command: command})
		cycle := s.reads(s.trees.ExprReads(s.catalog, c.expr), true)
		if s.path = s.path[:len(s.path)-1]; cycle != nil {
			return cycle
		}
	}
	return nil
}

// closes returns the cycle that reading r now would make.
func (s *cycleSearch) closes(r *catalog.Relation, clauses []appliedClause) *Cycle {
	// A function's query is rewritten afresh, so only the same read again can go on for ever.
	at := slices.IndexFunc(s.path, func(step pathStep) bool { return step.Table == r && (!s.calls || step.command == catalog.Select) })
	// The rewriter looks for recursion only where a policy has a subquery, in either clause.
	if at < 0 || at > 0 && s.first != nil || !s.calls && !slices.ContainsFunc(clauses, func(c appliedClause) bool {
		return s.trees.ExprReads(s.catalog, c.policy.Using).HasSubquery || s.trees.ExprReads(s.catalog, c.policy.WithCheck).HasSubquery
	}) {
		return nil
	}
	cycle := &Cycle{Role: s.role}
	for _, step := range s.path[at:] {
		cycle.Steps = append(cycle.Steps, step.Step)
		if step.through != nil {
			cycle.Through = step.through
		}
		cycle.Avoidable = cycle.Avoidable || s.calls && s.hasShortcut(step.Table)
	}
	return cycle
}

// hasShortcut reports whether some rows of a table can be admitted with no query.
func (s *cycleSearch) hasShortcut(r *catalog.Relation) bool {
	return slices.ContainsFunc(s.Admissions(r, catalog.Select, s.role), func(a *Admission) bool {
		return len(a.way.Rows) == 0 && a.Unknown == ""
	})
}

func (s *cycleSearch) view(v *catalog.Relation) *Cycle {
	if v.Kind == catalog.MaterializedView || s.cleared[v] {
		return nil
	}
	s.cleared[v] = true
	return s.reads(s.trees.ViewReads(s.catalog, v), v.SecurityInvoker)
}

func (s *cycleSearch) reads(reads *eval.Reads, asCaller bool) *Cycle {
	for _, r := range reads.Relations {
		if asCaller || r.Query != nil {
			if cycle := s.table(r, catalog.Select); cycle != nil {
				return cycle
			}
		}
	}
	for _, f := range reads.Functions {
		if !s.calls || f.SecurityDefiner || len(s.path) == 0 {
			continue
		}
		last := len(s.path) - 1
		call := pathStep{s.path[last].Step, s.path[last].command, f}
		if s.cleared[call] {
			continue
		}
		s.cleared[call] = true
		outer := s.path[last].through
		s.path[last].through = f
		cycle := s.reads(s.trees.FunctionReads(s.catalog, f), true)
		if s.path[last].through = outer; cycle != nil {
			return cycle
		}
	}
	return nil
}
