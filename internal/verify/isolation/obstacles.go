package isolation

import (
	"fmt"
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const mostObstacles = 8

// dropKeysSQL drops one foreign key, and the others that hold on to the same table's rows.
const dropKeysSQL = `do $keys$ declare k record; begin for k in select conrelid::regclass as child, conname from pg_constraint
where confdeltype in ('a', 'r') and conparentid = 0 and confrelid = (select confrelid from pg_constraint where conrelid = %[1]s::regclass and conname = %[2]s)
  or conrelid = %[1]s::regclass and conname = %[2]s and conparentid = 0
loop execute format('alter table %%s drop constraint %%I', k.child, k.conname); end loop; end $keys$`

// clearing runs a write, and again after each time that it has cleared away one
// of our own rows or keys that stood in its way.
func (q request) clearing(values map[string]synth.Value, w witness, statement string) *outcome {
	o := q.probe(q.act(statement), q.inspection(w))
	for range mostObstacles {
		step, found := q.obstacle(o, values)
		if !found || slices.Contains(q.setup, step) {
			break
		}
		// A table cannot be altered once a cursor is open on it.
		q.setup = slices.Concat(probe.Probe{step}, q.setup)
		o = q.probe(q.act(statement), q.inspection(w))
	}
	return o
}

func (q request) obstacle(o *outcome, values map[string]synth.Value) (probe.Step, bool) {
	if o.violated(foreignKeyViolation, restrictViolation) && (values == nil || o.err.Table != q.table.Name.Name) {
		// Deleting the children instead could take the caller's membership with them.
		return arrange(fmt.Sprintf(dropKeysSQL, sqlast.QuoteLiteral(sqlast.QuoteName(o.err.Schema, o.err.Table)), sqlast.QuoteLiteral(o.err.Constraint))), true
	}
	if !o.violated(uniqueViolation) || values == nil || len(q.rows) > 1 {
		return probe.Step{}, false
	}
	key := q.UniqueColumns(catalog.Name{Schema: o.err.Schema, Name: o.err.Table}, o.err.Constraint)
	wanted := merged(q.rows[0].Values, values)
	clash := slices.IndexFunc(q.table.Rows, func(row *synth.Row) bool {
		return row != q.rows[0] && !slices.ContainsFunc(key, func(name string) bool { return !row.Values[name].Same(wanted[name]) })
	})
	own := q.table.Owner != nil && q.rows[0].User == q.as && slices.Contains(key, q.table.Owner.Column()) && !slices.Contains(q.table.Rows, q.rows[0])
	switch {
	case len(key) == 0 || q.table.Ownership.Membership != nil && !q.table.Ownership.IsProfile:
		return probe.Step{}, false
	// A row that a trigger makes for everybody is always in a forger's way.
	case !own && (clash < 0 || q.table.Rows[clash].Adopted):
		return probe.Step{}, false
	}
	return arrange(synth.Unchecked("delete from " + q.table.SQL() + " where " + synth.Matching(wanted, key))), true
}
