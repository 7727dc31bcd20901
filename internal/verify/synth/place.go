package synth

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/lists"
)

const (
	uniqueViolation    = "23505"
	exclusionViolation = "23P01"
	mostAttempts       = 8
	mostSeeded         = 12
)

// place stores a row, or takes over the one that a trigger already made in its place.
func (w *World) place(t *Table, spec Spec) (*Row, error) {
	b, err := w.bind(t, spec)
	if err != nil {
		return nil, err
	}
	var row *Row
	if t.perUser() || t.privileged {
		identity := slices.Clone(t.Owner.Columns)
		if l := t.TenantLink(); l != nil && !t.Ownership.IsProfile {
			identity = lists.AppendNew(identity, l.Columns...)
		}
		row = w.adopt(t, b, identity)
	}
	if row == nil {
		if row, err = w.insert(t, b); err != nil {
			return nil, err
		}
	}
	for _, c := range t.columns {
		delete(w.promised, t.promise(spec, c.Name))
	}
	for _, l := range b.waiting {
		w.deferred = append(w.deferred, deferredLink{row, l, spec})
	}
	if (t.perUser() || t.privileged) && spec.User != nil {
		t.Rows = slices.DeleteFunc(t.Rows, func(old *Row) bool { return old == spec.User.rows[t] && t.Ownership.IsProfile })
		spec.User.rows[t] = row
	}
	t.Rows = append(t.Rows, row)
	return row, nil
}

// insert gives way step by step: other values for a key that is taken, then
// fewer columns, and last of all no triggers.
func (w *World) insert(t *Table, b *binding) (*Row, error) {
	m := mode(!b.unchecked)
	by := b.spec.User
	if t.Ownership.Membership != nil && !t.Ownership.IsProfile {
		by = w.casts[b.spec.Side].Founder
	}
	var first *pgconn.PgError
	for range mostAttempts {
		row := w.finish(t, b)
		stored, refusal := w.commit(by, row.InsertSQL(), m, t.selectList()...)
		if refusal == nil && len(stored) > 0 {
			w.record(row, stored[0])
			return row, nil
		}
		if refusal == nil {
			refusal = &pgconn.PgError{Message: "a trigger discards the row", Where: "trigger"}
		}
		if first == nil || m == triggersOff {
			first = refusal
		}
		key := w.UniqueColumns(catalog.Name{Schema: refusal.SchemaName, Name: refusal.TableName}, refusal.ConstraintName)
		switch taken := (refusal.Code == uniqueViolation || refusal.Code == exclusionViolation) && refusal.Where == ""; {
		case taken && b.vary(t, key):
		case taken:
			if row := w.adopt(t, b, key); row != nil {
				return row, nil
			}
			return nil, describe(refusal)
		case refusal.Where != "" && m == triggersOn && (b.minimal || !strings.HasPrefix(refusal.Code, "22")):
			m, t.Unvalidated = triggersOff, true
		case !b.minimal:
			b.minimal = true
		default:
			return nil, describe(first)
		}
	}
	return nil, describe(first)
}

func describe(refusal *pgconn.PgError) error {
	if refusal.Code == "" {
		return errors.New(refusal.Message)
	}
	return fmt.Errorf("%s (SQLSTATE %s)", refusal.Message, refusal.Code)
}

// vary moves on to other values for the columns of a key that are ours to choose, if any are.
func (b *binding) vary(t *Table, key []string) bool {
	varied := false
	for _, name := range key {
		// Another role would give the row's user more than we mean to.
		if _, settled := b.values[name]; !settled && t.column(name) != nil && (t.Owner == nil || !privilegedName.in(name)) {
			b.skip[name]++
			varied = true
		}
	}
	return varied
}

// adopt takes over a row that agrees with a binding on some columns, unless it is one of ours already.
func (w *World) adopt(t *Table, b *binding, identity []string) *Row {
	if slices.ContainsFunc(identity, func(name string) bool { return b.values[name].Null || b.values[name] == Value{} }) {
		return nil
	}
	if t.perUser() && !slices.Contains(identity, t.Owner.Column()) {
		return nil // it is another user's
	}
	where := Matching(b.values, identity)
	if !t.perUser() && !t.privileged && slices.ContainsFunc(t.Rows, func(row *Row) bool { return w.Literal(row.Matching(identity...)) == w.Literal(where) }) {
		return nil
	}
	rows, _ := w.query(fmt.Sprintf("select %s from %s where %s limit 1", strings.Join(t.selectList(), ", "), t.SQL(), where))
	if len(rows) == 0 {
		return nil
	}
	wanted := w.finish(t, b)
	row := &Row{Table: t, Side: wanted.Side, User: wanted.User, Parent: wanted.Parent, Traits: wanted.Traits, Adopted: true, Values: map[string]Value{}}
	for _, name := range identity {
		row.Values[name] = b.values[name]
	}
	w.absorb(row, rows[0], identity)
	w.amend(row, row.shortfall(wanted, b))
	// Texts of our own let a view or a function be caught showing the row.
	if cast := w.casts[row.Side]; row.Side != Neither && row.User == cast.Author {
		blanks := map[string]Value{}
		for _, c := range t.columns {
			if c.link == nil && c.kind.isText() && row.Values[c.Name].Text == "" && !wanted.Values[c.Name].Null {
				blanks[c.Name] = wanted.Values[c.Name]
			}
		}
		w.amend(row, blanks)
	}
	return row
}

// shortfall lists what an adopted row lacks of the one that was wanted: its role, its tenant, and being live and private.
func (r *Row) shortfall(wanted *Row, b *binding) map[string]Value {
	changes := map[string]Value{}
	for _, c := range r.Table.columns {
		value, stored := wanted.Values[c.Name], r.Values[c.Name]
		_, settled := b.values[c.Name]
		pinned := settled && (c.link == nil && c.Name != "email" || c.link != nil && c.link.Kind != ToUser && !value.Null)
		// The role that a trigger gave a tenant's founder is the one that the project means them to have.
		if m := r.Table.Ownership.Membership; m != nil && m.RoleColumn == c.Name && !r.Table.Ownership.IsProfile && r.User.Caller.Name == "" {
			pinned = false
		}
		if flag := c.plain != nil && c.plainness(stored) < c.plainness(*c.plain)-4; (pinned || flag) && !value.Same(stored) {
			changes[c.Name] = value
		}
	}
	return changes
}

// amend changes a stored row, past any trigger that would refuse or undo the change.
func (w *World) amend(row *Row, changes map[string]Value) {
	if len(changes) == 0 {
		return
	}
	t := row.Table
	sql := fmt.Sprintf("update %s set %s where %s", t.SQL(), t.Assignments(changes), row.Where())
	for _, m := range []mode{triggersOn, triggersOff} {
		stored, _ := w.commit(nil, sql, m, t.selectList()...)
		if len(stored) == 0 {
			continue
		}
		kept := true
		for i, c := range t.columns {
			if value, changed := changes[c.Name]; changed && !c.kind.isTime() && !value.Same(stored[0][i]) {
				kept = false
			}
		}
		if kept || m == triggersOff {
			maps.Copy(row.Values, changes)
			return
		}
	}
}

func (t *Table) selectList() []string {
	list := make([]string, len(t.columns))
	for i, c := range t.columns {
		list[i] = ident(c.Name) + "::text"
	}
	return append(list, "true") // a table may have no columns
}

// record notes what Postgres stored of a row of ours, which a trigger may have changed.
func (w *World) record(row *Row, stored []Value) {
	t := row.Table
	kept := map[string]bool{}
	for i, c := range t.columns {
		// Other types may just be printed differently.
		exact := c.kind.isText() || c.kind.base == "uuid" || strings.Contains(c.kind.base, "int") || len(c.choices) > 0
		kept[c.Name] = row.Values[c.Name].Same(stored[i]) || !exact && !row.Values[c.Name].Null
	}
	w.absorb(row, stored, t.keyFor(row.Values, func(name string) bool { return kept[name] }))
}

// absorb takes in the stored values that a row does not have. Each comes with
// the query that finds it by key, since another run may get another.
func (w *World) absorb(row *Row, stored []Value, key []string) {
	row.key = key
	where := row.Where()
	for i, c := range row.Table.columns {
		if known, has := row.Values[c.Name]; has && known.Same(stored[i]) || slices.Contains(key, c.Name) {
			continue
		}
		value := stored[i]
		if !value.Null && c.plain == nil {
			w.lookups = append(w.lookups, lookup{value.Text, fmt.Sprintf("select %s from %s where %s limit 1", ident(c.Name), row.Table.SQL(), where)})
			value.lookup = len(w.lookups)
		}
		row.Values[c.Name] = value
	}
}

// read returns rows that somebody else made, in an order that does not depend on random keys.
func (w *World) read(t *Table, where string, limit int) []*Row {
	stable := func(name string) bool {
		c := t.column(name)
		return c.Default == nil && (c.link == nil || c.kind.base != "uuid") && c.Identity == "" || c.preset != nil
	}
	key := t.keyFor(nil, stable)
	if len(key) == 0 {
		key = t.keyFor(nil, func(string) bool { return true })
	}
	order := []string{"1 + 0"}
	for _, name := range key {
		order = append(order, "source."+ident(name))
	}
	stored, _ := w.query(fmt.Sprintf("select %s from %s as source where %s order by %s limit %d",
		strings.Join(t.selectList(), ", "), t.SQL(), where, strings.Join(order, ", "), limit))
	var rows []*Row
	for _, fields := range stored {
		row := &Row{Table: t, Adopted: true, Values: map[string]Value{}}
		for i, c := range t.columns {
			if stable(c.Name) || slices.Contains(key, c.Name) {
				row.Values[c.Name] = fields[i]
			}
		}
		w.absorb(row, fields, key)
		rows = append(rows, row)
	}
	return rows
}

func (w *World) readSeeded(t *Table) { t.seeded = w.read(t, "true", mostSeeded) }

// refresh forgets the rows that a later trigger removed or moved.
func (w *World) refresh() {
	for _, t := range w.Tables {
		if len(t.Rows) == 0 {
			continue
		}
		tests := make([]string, len(t.Rows))
		for i, row := range t.Rows {
			tests[i] = fmt.Sprintf("exists (select from %s where %s)::text", t.SQL(), row.Where())
		}
		found, _ := w.query("select unnest(array[" + strings.Join(tests, ", ") + "])")
		var kept []*Row
		for i, present := range found {
			if present[0].Text == "true" {
				kept = append(kept, t.Rows[i])
			}
		}
		if t.Rows = kept; len(t.RowsOf(A)) == 0 && t.Problem == "" {
			t.Problem = "its rows could not be found again after they were added"
		}
	}
}
