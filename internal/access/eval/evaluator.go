// Package eval evaluates SQL conditions symbolically, for one kind of request.
//
// It resolves names as Postgres does, follows three-valued logic, and inlines
// views and the SQL and PL/pgSQL functions that a condition calls. The result is
// the ways in which the condition can be true. Whatever it cannot read, and
// whatever lies past its limits, becomes an Unknown term.
//
// A query that is used as one value is taken to return at most one row, and a
// loop is taken to run for the one row that matters.
package eval

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/access/logic"
	"github.com/rlsvet/rlsvet/internal/access/watched"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/memo"
)

const (
	// maxSteps bounds the work on one expression or one call, with all that it calls.
	maxSteps = 10_000
	// maxCallDepth bounds nested functions and views.
	maxCallDepth = 12
)

// defaultPath is the search path of an API request.
var defaultPath = []string{"public", "extensions"}

// A Request says who is asking.
type Request struct {
	// Role is the database role.
	Role     string
	SignedIn bool
	// TokenRole is the role that the token names, if that is not Role.
	TokenRole string
}

// An Evaluator evaluates conditions for one kind of request.
type Evaluator struct {
	catalog  *watched.Catalog
	request  Request
	trees    *Trees
	expander logic.Expander

	clauses memo.Recursive[clause, []*logic.Way]
	missing memo.Table[catalog.Name, *catalog.Relation]
	task
}

// A task is the evaluation of one clause, view, trigger or traced function.
// Nothing of it is left for the next, whose result must not depend on the order.
type task struct {
	steps int
	// heavy holds the functions that have run out of steps, and are not tried again.
	heavy []*catalog.Function
	// active holds the functions and views that are being inlined.
	active []catalog.ID
	// requested is set while a function that a request calls is traced: no trigger is running.
	requested bool
	// askedWho is set whenever the token or a setting is read.
	askedWho bool
}

// begin starts a task, maybe in the middle of another. Calling end goes back to that one.
func (e *Evaluator) begin() (end func()) {
	outer := e.task
	e.task = task{}
	return func() { e.task = outer }
}

// A clause with no SQL stands for all of a table's SELECT policies together.
type clause struct {
	table *catalog.Relation
	sql   string
}

// anyRow is what a clause gives while it is being evaluated. Policies that read
// each other fail in Postgres, which is reported apart.
var anyRow = []*logic.Way{{}}

// New returns an evaluator. Those of one catalog should share their trees.
func New(c *watched.Catalog, request Request, trees *Trees) *Evaluator {
	e := &Evaluator{catalog: c, request: request, trees: trees}
	e.expander.Visible = e.readable
	return e
}

// Subject returns the row of a table that its policies are about.
func Subject(table *catalog.Relation) *logic.Row {
	return &logic.Row{ID: logic.SubjectID, Table: table}
}

// Clause returns the ways in which an expression holds of a table's subject row.
// An absent clause has none.
func (e *Evaluator) Clause(table *catalog.Relation, expr *catalog.Expr) []*logic.Way {
	if expr == nil {
		return nil
	}
	return e.clauses.Get(e.catalog.Graph, clause{table, expr.SQL}, anyRow, func() []*logic.Way {
		return e.ways(func() *logic.Formula {
			s := &scope{frame: &frame{path: defaultPath}, sources: []*source{e.tableSource(table.Name.Name, Subject(table))}}
			return e.truthOf(e.text(expr.SQL, s)).yes
		})
	})
}

// ways expands the formula that build makes, within a fresh budget.
func (e *Evaluator) ways(build func() *logic.Formula) []*logic.Way {
	defer e.begin()()
	return e.expander.Ways(build())
}

func (e *Evaluator) exhausted() bool {
	e.steps++
	return e.steps > maxSteps
}

// HasRLS reports whether a table's policies are in force. One that was made elsewhere
// and has policies is taken to have RLS, since without it all that they admit is open too.
func HasRLS(table *catalog.Relation) bool {
	return table.RLS || table.Origin == catalog.FromElsewhere && !table.RLSSetAt.IsValid() && len(table.Policies) > 0
}

// Bypasses reports whether a table's policies do not bind a role.
func Bypasses(c *catalog.Catalog, role string, table *catalog.Relation) bool {
	if r := c.Roles[role]; r != nil && (r.Superuser || r.BypassRLS) {
		return true
	}
	return !HasRLS(table) || !table.RLSForced && table.Owner != "" && c.ActsAs(role, table.Owner)
}

// Applies reports whether a policy governs a role's use of one of the commands.
func Applies(c *catalog.Catalog, p *catalog.Policy, role string, commands catalog.Privilege) bool {
	return p.Commands&commands != 0 && slices.ContainsFunc(p.Roles, func(to string) bool { return c.ActsAs(role, to) })
}

// Privileges returns what a role holds on a relation or on any of its columns.
func Privileges(c *catalog.Catalog, role string, r *catalog.Relation) catalog.Privilege {
	if r.Owner != "" && c.ActsAs(role, r.Owner) {
		return catalog.RowCommands | catalog.Truncate
	}
	held := c.Granted(role, r.ACL)
	for _, column := range r.Columns {
		held |= c.Granted(role, column.ACL)
	}
	return held
}

// readable returns the ways in which the request sees a row of a table.
func (e *Evaluator) readable(table *catalog.Relation) []*logic.Way {
	return e.clauses.Get(e.catalog.Graph, clause{table: table}, anyRow, func() []*logic.Way { return e.selectable(table) })
}

func (e *Evaluator) selectable(table *catalog.Relation) []*logic.Way {
	if table.Origin == catalog.FromElsewhere {
		return anyRow // it may have policies that no migration shows
	}
	var ways []*logic.Way
	for _, p := range table.Policies {
		if p.Permissive && Applies(e.catalog.Frame, p, e.request.Role, catalog.Select) {
			ways = logic.Either(ways, e.Clause(table, p.Using))
		}
	}
	for _, p := range table.Policies {
		if !p.Permissive && p.Using != nil && Applies(e.catalog.Frame, p, e.request.Role, catalog.Select) {
			ways = logic.Both(ways, e.Clause(table, p.Using))
		}
	}
	return ways
}
