package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const (
	mostChanges = 12
	// wholeRow also shows a delete that a trigger turned into an update.
	wholeRow       = "row(t.*)"
	cursor         = "rlsvet_row"
	filterOnCursor = " where current of " + cursor
)

// A request is one caller's attempt on some rows of a table.
type request struct {
	*run
	table *synth.Table
	as    *synth.Person
	rows  []*synth.Row
	// setup goes before each of its probes.
	setup probe.Probe
}

func (r *run) request(t *synth.Table, as *synth.Person, rows []*synth.Row, setup ...probe.Step) request {
	return request{r, t, as, rows, setup}
}

func (q request) on(rows ...*synth.Row) request {
	q.rows = rows
	return q
}

func (q request) after(steps ...probe.Step) request {
	q.setup = slices.Concat(q.setup, steps)
	return q
}

func (q request) probe(steps ...probe.Step) *outcome {
	return q.try(q.table.Relation, q.rows, slices.Concat(q.setup, steps)...)
}

// do reads, updates or deletes the rows. For an insert they are drafts.
func (q request) do(command catalog.Privilege) *outcome {
	switch {
	case len(q.rows) == 0:
		return &outcome{}
	case command == catalog.Select:
		return q.read()
	case command == catalog.Insert:
		return q.insert(false)
	case command == catalog.Update:
		return q.update(q.Changes(q.table))
	}
	return q.write("delete from "+q.table.SQL(), nil, q.stored(wholeRow))
}

// may reports whether the caller's role holds a privilege on a column.
func (q request) may(privilege catalog.Privilege, column string) bool {
	return q.holds(q.as, q.table.Relation, privilege, column)
}

func (r *run) holds(p *synth.Person, on *catalog.Relation, privilege catalog.Privilege, column string) bool {
	held := r.Catalog.RelationPrivileges(p.Caller.Role, on)
	for _, c := range on.Columns {
		if column == "" || c.Name == column {
			held |= r.Catalog.Granted(p.Caller.Role, c.ACL)
		}
	}
	return held&privilege != 0
}

// filters returns the caller's condition for each row, on columns that they may read.
func (q request) filters() []string {
	filters := make([]string, len(q.rows))
	for i, row := range q.rows {
		filters[i] = row.Matching(row.KeyAmong(func(column string) bool { return q.may(catalog.Select, column) })...)
	}
	return filters
}

func (q request) read() *outcome {
	o := q.probe(q.reading(probe.Read))
	if o.allowed() {
		// The reproduction shows one row that was seen.
		o.probe[len(o.probe)-1].Plain = q.on(o.reached[0]).reading(probe.Read).Plain
	}
	return o
}

func (q request) reading(kind probe.Kind) probe.Step {
	filters := q.filters()
	return probe.Step{
		Kind: kind, As: q.as,
		SQL: fmt.Sprintf("select array[bool_or(%s) is true]::text[] from %s where %s",
			strings.Join(filters, ") is true, bool_or("), q.table.SQL(), strings.Join(filters, " or ")),
		Plain: fmt.Sprintf("select count(*) from %s where %s", q.table.SQL(), filters[0]),
	}
}

// A witness gives, for one row, an expression whose change shows that a write took effect.
type witness func(row *synth.Row) string

func (q request) stored(expr string) witness {
	return func(row *synth.Row) string {
		return fmt.Sprintf("(select min(%s::text) from %s as t where %s)", expr, q.table.SQL(), row.Where())
	}
}

func (q request) counted(values map[string]synth.Value, columns ...string) witness {
	return func(*synth.Row) string {
		return fmt.Sprintf("(select count(*) from %s where %s)", q.table.SQL(), synth.Matching(values, columns))
	}
}

func (q request) inspection(w witness) probe.Step {
	values := make([]string, len(q.rows))
	for i, row := range q.rows {
		values[i] = w(row)
	}
	return probe.Step{Kind: probe.Inspect, SQL: "select array[" + strings.Join(values, ", ") + "]::text[]"}
}

func (q request) act(sql string) probe.Step { return probe.Step{Kind: probe.Act, As: q.as, SQL: sql} }

func arrange(sql string) probe.Step { return probe.Step{Kind: probe.Arrange, SQL: sql} }

// update tries one ordinary column after another, for as long as a trigger or a check may be what refuses.
func (q request) update(changes []synth.Change) *outcome {
	granted := lists.Filter(changes, func(c synth.Change) bool { return q.may(catalog.Update, c.Column) })
	if len(granted) == 0 {
		granted = changes[:min(len(changes), 1)]
	}
	if len(granted) == 0 {
		return q.touch()
	}
	o := &outcome{}
	for _, change := range granted[:min(len(granted), mostChanges)] {
		next := q.change(map[string]synth.Value{change.Column: change.Value}, q.stored("t."+sqlast.QuoteIdent(change.Column)))
		unchanged := slices.ContainsFunc(q.rows, func(row *synth.Row) bool { return row.Values[change.Column].Same(change.Value) })
		final := next.err == nil && !unchanged && (!hasTrigger(q.table, catalog.Update) || !q.touch().allowed())
		if o.add(next); o.allowed() && !o.onlyPublished() || final || next.recursed() {
			break
		}
	}
	// Checks are made after the policies, so only our values were wrong.
	if o.violated(checkViolation, uniqueViolation) {
		o.add(q.touch())
	}
	return o
}

// touch writes a row back as it is, which shows whether the policies let it through.
func (q request) touch() *outcome {
	for _, c := range q.table.Columns {
		if value, known := q.rows[0].Values[c.Name]; known && c.Identity != "always" && q.may(catalog.Update, c.Name) {
			q = q.on(q.rows[0])
			return q.change(map[string]synth.Value{c.Name: value}, q.stored("t.ctid"))
		}
	}
	return &outcome{}
}

func hasTrigger(t *synth.Table, command catalog.Privilege) bool {
	return slices.ContainsFunc(t.Triggers, func(trigger *catalog.Trigger) bool {
		return trigger.Events&command != 0 && trigger.Timing == "before" && !trigger.Disabled
	})
}

func (q request) change(values map[string]synth.Value, w witness) *outcome {
	return q.write("update "+q.table.SQL()+" set "+q.table.Assignments(values), values, w)
}

// write tries an update or a delete with no WHERE clause, which no SELECT policy
// limits, and then with one, as the API sends it.
func (q request) write(statement string, values map[string]synth.Value, w witness) *outcome {
	blind := q.probe(q.act(statement), q.inspection(w))
	if blind.verdict == refused && (blind.err == nil || strings.HasPrefix(blind.err.Message, "permission denied for")) || blind.recursed() {
		return blind
	}
	o := q.clearing(values, w, statement+" where "+strings.Join(q.filters(), " or "))
	if o.err != nil && !o.recursed() && len(q.rows) > 1 {
		o = &outcome{}
		for _, row := range q.rows {
			one := q.on(row)
			if o.add(one.clearing(values, w, statement+" where "+one.filters()[0])); o.allowed() && !o.onlyPublished() {
				break
			}
		}
	}
	switch {
	case o.allowed() && !o.onlyPublished():
		return o
	case blind.err == nil:
		return o.add(blind)
	}
	// The error may have come from any row that the caller reaches. A cursor
	// aims the statement at one, still without reading a column.
	one := q.on(q.rows[0]).after(arrange(fmt.Sprintf("declare %[1]s cursor for select from %[2]s where %[3]s for update; move %[1]s", cursor, q.table.SQL(), q.rows[0].Where())))
	if aimed := one.clearing(values, w, statement+filterOnCursor); aimed.allowed() {
		o.add(aimed)
	} else if o.verdict == refused && o.err == nil && aimed.verdict == refused {
		o = aimed.add(o) // it may show that only the new row was refused
	}
	return o
}

// insert tries the drafts until one goes in where it was aimed. With named set,
// it must also name the users that the draft does.
func (q request) insert(named bool, columns ...string) *outcome {
	o := &outcome{}
	for _, draft := range q.rows {
		aim := slices.Concat(columns, scopeColumns(draft))
		for _, l := range q.table.Links {
			if l == q.table.Owner && (named || len(aim) == 0) && !draft.Values[l.Column()].Null {
				aim = append(aim, l.Column())
			}
		}
		statement := draft.RequestSQL(func(column string) bool {
			return q.may(catalog.Insert, column) || named && slices.Contains(aim, column)
		})
		next := q.on(draft).clearing(draft.Values, q.counted(draft.Values, aim...), statement)
		if next.err != nil && next.err.Code != insufficientPrivilege && q.refusesOurRows(q.table) && len(next.err.Functions) > 0 {
			next.verdict, next.failure = untested, nil
		}
		o.drafts = append(o.drafts, next)
		if o.add(next); o.allowed() && !o.onlyPublished() || next.recursed() || !q.may(catalog.Insert, "") {
			break
		}
	}
	return o
}

// scopeColumns lists the columns that put a row in its tenant.
func scopeColumns(row *synth.Row) []string {
	var tenants, others []string
	for _, l := range row.Table.Scopes() {
		if row.Values[l.Column()].Null {
			continue
		}
		if others = append(others, l.Column()); l.IsTenant() {
			tenants = append(tenants, l.Column())
		}
	}
	if len(tenants) > 0 {
		return tenants
	}
	return others
}
