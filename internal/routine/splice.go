package routine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/rlsvet/rlsvet/internal/access/eval"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/plpgsql"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqllex"
)

// A Splice is an argument that reaches EXECUTE as SQL.
type Splice struct {
	Argument string
	// In holds the EXECUTE, which may be a function that is called.
	In        *catalog.Function
	statement plpgsql.Range
}

// An Injection is a splice that a request can reach.
type Injection struct {
	Splice
	// Severity is a warning if the function's checks limit who gets that far.
	Severity finding.Severity
	Roles    []string
	At       source.Span
}

// Injection returns nil unless a request can make a function run SQL of its own.
func (a *Analysis) Injection(f *catalog.Function) *Injection { return a.injections(f) }

func (a *Analysis) findInjection(f *catalog.Function) *Injection {
	defer clear(a.runs)
	roles := a.Callers(f)
	if len(roles) == 0 {
		return nil
	}
	var found *Injection
	for _, splice := range a.splicesOf(f) {
		open := slices.DeleteFunc(slices.Clone(roles), func(role string) bool { return !a.run(f, role).reaches(splice) })
		injection := &Injection{Splice: splice, Severity: finding.Error, Roles: open, At: placeOf(splice.In, splice.statement)}
		if len(open) == 0 {
			injection.Severity, injection.Roles = finding.Warning, roles
		}
		if found == nil || injection.Severity > found.Severity {
			found = injection
		}
	}
	return found
}

// reaches reports whether a caller with no privilege surely gets to an EXECUTE.
func (u *run) reaches(splice Splice) bool {
	return slices.ContainsFunc(u.Operations, func(op *eval.Operation) bool {
		return op.Command == catalog.Execute && op.In == splice.In && op.At == splice.statement &&
			slices.ContainsFunc(u.routes(op.Path), func(r *route) bool { return r.unknown == "" })
	})
}

func (a *Analysis) splicesOf(f *catalog.Function) []Splice {
	return a.splices.Get(a.catalog.Graph, f, nil, func() []Splice { return a.findSplices(f) })
}

func (a *Analysis) findSplices(f *catalog.Function) []Splice {
	t := &tainter{Analysis: a, function: f, holds: map[string][]string{}}
	for i, p := range f.Inputs() {
		if holdsText(p.Type) {
			name := eval.ParameterName(p, i)
			t.holds[name], t.holds["$"+strconv.Itoa(i+1)] = []string{name}, []string{name}
		}
	}
	if len(t.holds) == 0 || !a.mayRunText(f) {
		return nil
	}
	if f.Language == "sql" {
		t.callsIn(&plpgsql.SQL{Text: f.Body})
	} else if block, err := plpgsql.Parse(f.Body); err == nil && f.Language == "plpgsql" {
		t.walk(block)
	}
	return t.found
}

// mayRunText spares the parse of a body that neither has an EXECUTE nor names a function that has.
func (a *Analysis) mayRunText(f *catalog.Function) bool {
	if a.hasExecute(f) {
		return true
	}
	path := eval.SearchPath(f, []string{"public"})
	for schema, name := range sqlast.CalledNames(f.Body) {
		if slices.ContainsFunc(a.catalog.FindFunctions(schema, name, path), a.hasExecute) {
			return true
		}
	}
	return false
}

func (a *Analysis) hasExecute(f *catalog.Function) bool {
	return a.executes.Get(a.catalog.Graph, f, func() bool {
		for token := range sqllex.Tokens(f.Body) {
			if token.Is("execute") {
				return true
			}
		}
		return false
	})
}

func holdsText(typ string) bool {
	return slices.ContainsFunc([]string{"text", "character", "varchar", "bpchar", "name", "json", "citext", "extensions.citext", "record"}, func(start string) bool {
		return strings.HasPrefix(typ, start)
	})
}

// A tainter follows the text of arguments through one body.
type tainter struct {
	*Analysis
	function *catalog.Function
	// holds maps a variable to the arguments whose unquoted text it may hold.
	holds map[string][]string
	// typed are the variables whose type cannot hold SQL.
	typed []string
	found []Splice
}

func (t *tainter) walk(statements ...plpgsql.Statement) {
	for _, statement := range statements {
		for _, sql := range plpgsql.Embedded(statement) {
			t.callsIn(sql)
		}
		if rows := plpgsql.RowsOf(statement); rows != nil && rows.Command != nil {
			for _, argument := range t.carried(rows.Command) {
				t.found = added(t.found, Splice{argument, t.function, statement.Bounds()})
			}
		}
		switch s := statement.(type) {
		case *plpgsql.Block:
			t.block(s)
		case *plpgsql.Assign:
			t.assign(t.carried(s.Value), s.Target)
		case *plpgsql.Exec:
			if s.Into != nil {
				t.assign(t.carried(s.Query), s.Into.Targets...)
			}
		case *plpgsql.Assert:
			t.validate(parse(s.Condition), true)
		case *plpgsql.If:
			t.branch(s)
		case *plpgsql.Loop:
			t.loop(s)
		}
	}
}

func (t *tainter) block(b *plpgsql.Block) {
	for _, v := range b.Variables {
		if v.AliasFor == "" && !holdsText(v.Type) {
			t.typed = append(t.typed, v.Name)
		}
		t.assign(append(t.carried(v.Default), t.holds[v.AliasFor]...), plpgsql.Target{Path: []string{v.Name}})
	}
	t.walk(b.Body...)
	for _, h := range b.Handlers {
		t.walk(h.Body...)
	}
}

func (t *tainter) loop(s *plpgsql.Loop) {
	from := s.Array
	if s.Rows != nil {
		from = s.Rows.Query
	}
	before := maps.Clone(t.holds)
	t.assign(t.carried(from), s.Targets...)
	t.walk(s.Body...)
	// A check on each element, which leaves it clean, is a check on the whole.
	if len(s.Targets) == 1 && len(t.holds[s.Targets[0].Path[0]]) == 0 {
		return
	}
	t.holds = union(before, t.holds)
}

func (t *tainter) assign(arguments []string, targets ...plpgsql.Target) {
	for _, target := range targets {
		name := target.Path[0]
		switch {
		case slices.Contains(t.typed, name):
		case len(target.Path)+len(target.Subscripts) > 1:
			t.holds[name] = added(t.holds[name], arguments...)
		default:
			t.holds[name] = arguments
		}
	}
}

func union(a, b map[string][]string) map[string][]string {
	both := map[string][]string{}
	for _, each := range []map[string][]string{a, b} {
		for name, arguments := range each {
			both[name] = added(both[name], arguments...)
		}
	}
	return both
}

func (t *tainter) branch(s *plpgsql.If) {
	var after map[string][]string
	take := func(body []plpgsql.Statement) {
		if t.walk(body...); !leaves(body) {
			after = union(after, t.holds)
		}
	}
	for _, b := range s.Branches {
		condition := parse(b.Condition)
		if s.Subject != nil {
			condition = parse(&plpgsql.SQL{Text: "(" + s.Subject.Text + "\n) in (" + b.Condition.Text + "\n)", IsExpression: true})
		}
		before := maps.Clone(t.holds)
		t.validate(condition, true)
		take(b.Body)
		t.holds = before
		t.validate(condition, false)
	}
	if !s.Exhaustive {
		take(s.Else)
	}
	t.holds = union(after, nil)
}

func leaves(body []plpgsql.Statement) bool {
	return slices.ContainsFunc(body, func(statement plpgsql.Statement) bool {
		switch s := statement.(type) {
		case *plpgsql.Raise:
			return s.IsError()
		case *plpgsql.Exit:
			return s.When == nil
		}
		_, returns := statement.(*plpgsql.Return)
		return returns
	})
}

// parse returns the expression itself, or a query. It returns nil for SQL that does not parse.
func parse(sql *plpgsql.SQL) *pg.Node {
	if sql == nil {
		return nil
	}
	statements, _ := sqlast.Parse(sql.Query()) // what does not parse carries nothing
	if len(statements) == 0 {
		return nil
	}
	last := statements[len(statements)-1].Stmt
	if query := last.GetSelectStmt(); sql.IsExpression && len(query.GetTargetList()) == 1 && len(query.GetFromClause()) == 0 {
		return query.TargetList[0].GetResTarget().GetVal()
	}
	return last
}

// callsIn finds the arguments that are handed to another function's EXECUTE.
func (t *tainter) callsIn(sql *plpgsql.SQL) {
	for _, call := range sqlast.Find[*pg.FuncCall](parse(sql)) {
		schema, name := sqlast.SplitName(call.Funcname)
		for _, callee := range t.catalog.FindFunctions(schema, name, eval.SearchPath(t.function, []string{"public"})) {
			inputs := callee.Inputs()
			for i, node := range call.Args[:min(len(call.Args), len(inputs))] {
				parameter := cmp.Or(node.GetNamedArgExpr().GetName(), eval.ParameterName(inputs[i], i))
				for _, splice := range t.splicesOf(callee) {
					for _, argument := range t.carriedBy(node) {
						if splice.Argument == parameter {
							t.found = added(t.found, Splice{argument, splice.In, splice.statement})
						}
					}
				}
			}
		}
	}
}
