package synth

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rlsvet/rlsvet/internal/lists"
)

// solverSQL lets one round trip try many values, any of which may not even be of the type.
const solverSQL = `
set statement_timeout = '10s';
set session_replication_role = replica;
create function pg_temp.fitting(test text, candidates text[], wanted integer) returns setof text language plpgsql as $$
declare
  candidate text;
  fits boolean;
begin
  foreach candidate in array candidates loop
    begin
      execute test into fits using candidate;
    exception when others then
      continue;
    end;
    continue when not fits;
    return next candidate;
    wanted := wanted - 1;
    exit when wanted = 0;
  end loop;
end $$;
set session_replication_role = origin;`

// jointOptions is how many values of a column are tried against a check on several columns.
const jointOptions = 7

// fitting returns up to that many of the candidates that the column's type and own checks accept.
func (w *World) fitting(c *column, candidates []string, wanted int) []Value {
	plain := c.kind.isText() || c.kind.isNumber() || c.kind.isTime() || len(c.choices) > 0 ||
		slices.Contains([]string{"uuid", "json", "jsonb"}, c.kind.base)
	var fits []Value
	if plain && !c.kind.unsure && len(c.checks)+len(c.literals) == 0 {
		for _, text := range candidates[:min(wanted, len(candidates))] {
			fits = append(fits, Text(text))
		}
		return fits
	}
	test := fmt.Sprintf("select ((%s)) is not false from (select $1::%s as %s) as candidate",
		strings.Join(append([]string{ident(c.Name) + " is distinct from null"}, c.checks...), ") and ("), c.Type, ident(c.Name))
	quoted := make([]string, len(candidates))
	for i, text := range candidates {
		quoted[i] = quote(text)
	}
	rows := w.solve(fmt.Sprintf("select pg_temp.fitting(%s, array[%s]::text[], %d)", quote(test), strings.Join(quoted, ", "), wanted))
	for _, row := range rows {
		fits = append(fits, row[0])
	}
	return fits
}

// solve runs a query that reads no table. Every caller's drafts ask the same ones.
func (w *World) solve(sql string) [][]Value {
	if _, known := w.solved[sql]; !known {
		w.solved[sql], _ = w.query(sql) // an error leaves no options
	}
	return w.solved[sql]
}

// A recipe is what is settled about a row before its other values are chosen.
type recipe struct {
	values map[string]Value
	// optional are the settled columns that may be null instead, if a check demands it.
	optional map[string]bool
	// minimal leaves null whatever may be.
	minimal bool
	// skip counts each column's values that were already taken.
	skip   map[string]int
	serial int
}

// compose chooses the values that a recipe leaves open. What no value satisfies
// is left for the insert to fail on, which gives Postgres's own reason.
func (w *World) compose(t *Table, r recipe) map[string]Value {
	options := map[string][]Value{}
	values := maps.Clone(r.values)
	for _, c := range t.columns {
		value, settled := r.values[c.Name]
		switch {
		case !settled:
			options[c.Name] = w.options(c, r)
		case r.optional[c.Name] && !c.notNull:
			options[c.Name] = []Value{value, Null}
		default:
			options[c.Name] = []Value{value}
		}
		values[c.Name] = options[c.Name][0]
	}
	for _, group := range connected(t.joint) {
		maps.Copy(values, w.satisfy(t, group, options))
	}
	return values
}

func (t *Table) inJointCheck(name string) bool {
	return slices.ContainsFunc(t.joint, func(c condition) bool { return slices.Contains(c.columns, name) })
}

// options never returns an empty list.
func (w *World) options(c *column, r recipe) []Value {
	joint := c.table.inJointCheck(c.Name)
	leftNull := !c.notNull && (c.plain != nil && c.plain.Null || r.minimal && c.Default == nil && c.plain == nil)
	if leftNull && !joint {
		return []Value{Null}
	}
	wanted := 1
	if joint {
		wanted = max(jointOptions, len(c.choices))
	}
	candidates := c.candidates(r.serial)
	fits := w.fitting(c, candidates, wanted+r.skip[c.Name])
	switch fits = fits[min(r.skip[c.Name], max(len(fits)-1, 0)):]; {
	case leftNull:
		return slices.Insert(fits, 0, Null)
	case len(fits) == 0 && c.notNull && len(candidates) > 0:
		return []Value{Text(candidates[0])}
	case len(fits) == 0:
		return []Value{Null}
	case c.notNull:
		return fits
	}
	return slices.Insert(fits, 1, Null)
}

// connected groups the conditions that share columns, since each group can be solved alone.
func connected(conditions []condition) [][]condition {
	var groups [][]condition
	for _, next := range conditions {
		merged := []condition{next}
		groups = slices.DeleteFunc(groups, func(group []condition) bool {
			shares := slices.ContainsFunc(group, func(c condition) bool {
				return slices.ContainsFunc(c.columns, func(name string) bool { return slices.Contains(next.columns, name) })
			})
			if shares {
				merged = slices.Concat(group, merged)
			}
			return shares
		})
		groups = append(groups, merged)
	}
	return groups
}

// satisfy has Postgres search the options, as nested loops that each take the
// conditions they can decide. It returns the first combination that passes.
func (w *World) satisfy(t *Table, group []condition, options map[string][]Value) map[string]Value {
	var names []string
	for _, c := range group {
		names = lists.AppendNew(names, c.columns...)
	}
	// The columns that say what state a row is in go first, so that the others yield to them.
	slices.SortStableFunc(names, func(a, b string) int { return t.column(a).freedom(options) - t.column(b).freedom(options) })
	var picks, loops []string
	for i, name := range names {
		var list, tests []string
		for n, value := range options[name] {
			list = append(list, fmt.Sprintf("(%d, %s::%s)", n, value.SQL(), t.column(name).Type))
		}
		for _, c := range group {
			if slices.Contains(c.columns, name) && !slices.ContainsFunc(names[i+1:], func(later string) bool { return slices.Contains(c.columns, later) }) {
				tests = append(tests, "("+c.sql+") is not false")
			}
		}
		if tests = append(tests, "true"); i > 0 {
			tests = append(tests, picks[i-1]+" >= 0")
		}
		picks = append(picks, fmt.Sprintf("rlsvet_pick_%d", i))
		loops = append(loops, fmt.Sprintf("lateral (select * from (values %s) as v (%s, %s) where %s offset 0) as loop_%d",
			strings.Join(list, ", "), picks[i], ident(name), strings.Join(tests, " and "), i))
	}
	rows := w.solve("set local statement_timeout = '1s'; set local join_collapse_limit = 1; select " +
		strings.Join(picks, ", ") + " from " + strings.Join(loops, " cross join ") + " limit 1")
	chosen := map[string]Value{}
	for _, row := range rows {
		for i, name := range names {
			n, _ := strconv.Atoi(row[i].Text) // it is one of our own numbers
			chosen[name] = options[name][n]
		}
	}
	return chosen
}

func (c *column) freedom(options map[string][]Value) int {
	switch {
	case len(options[c.Name]) == 1:
		return 0
	case c.link != nil && c.link.Kind != ToShared && (c.link.IsTenant() || c.link == c.table.Owner):
		return 1
	case len(c.choices) > 0:
		return 2
	}
	return 3
}
