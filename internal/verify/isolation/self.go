package isolation

import (
	"slices"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// A self is the user whom some rows name.
type self struct {
	person *synth.Person
	rows   []*synth.Row
	// drafts says that the rows are not stored, and each probe adds its own.
	drafts   bool
	outcomes map[catalog.Privilege]*outcome
}

func (r *run) self(t *synth.Table) *self {
	if _, chosen := r.selves[t]; !chosen {
		if r.selves[t] = r.chooseSelf(t); r.selves[t] != nil {
			r.selves[t].outcomes = map[catalog.Privilege]*outcome{}
		}
	}
	return r.selves[t]
}

func (r *run) chooseSelf(t *synth.Table) *self {
	rows, cast := t.RowsOf(synth.A), r.Cast(synth.A)
	for _, p := range r.ranked(t) {
		if row := p.Row(t); row != nil && t.Ownership.Membership != nil {
			return &self{person: p, rows: []*synth.Row{row}}
		}
	}
	owned := namingRow(rows[0])
	if owned == nil {
		return nil
	}
	stored := func(p *synth.Person) *self {
		return &self{person: p, rows: slices.DeleteFunc(slices.Clone(rows), func(row *synth.Row) bool { return t.Owner != nil && row.User != p })}
	}
	line, declared := r.expectation(t, "self")
	inserts := line.Commands&catalog.Insert != 0
	if t.Owner == nil && personal(owned.Table) && slices.Contains(r.tables, owned.Table) && r.self(owned.Table).person != owned.User {
		return nil // owning the parent takes a role that our row's owner lacks
	}
	if t.Owner == nil || personal(t) && (!inserts || r.cell(t, catalog.Insert, owned.User).allowed()) {
		return stored(owned.User)
	}
	candidates := slices.Concat([]*synth.Person{r.Stranger}, r.ranked(t), []*synth.Person{cast.Author, cast.Founder, cast.Partner})
	if inserts {
		candidates = append(candidates, r.byPower(slices.DeleteFunc(r.insiders(t), func(p *synth.Person) bool { return !r.isStaff(p) }))...)
	}
	mayInsert := func(p *synth.Person) bool {
		return r.cell(t, catalog.Insert, p).allowed() && (p != r.Stranger || !r.intrudes(t, p))
	}
	// Where users do not add their own rows, the least that lets them see one will do.
	onlyReads := declared && !inserts && (r.Model.OthersAddRows(t.Name) || !slices.ContainsFunc(candidates, mayInsert))
	for _, p := range candidates {
		s := stored(p)
		if len(s.rows) == 0 {
			s.rows, s.drafts = r.draftsFor(t, p), true
		}
		if onlyReads && r.asSelf(t, s, request.read).allowed() || !onlyReads && mayInsert(p) {
			return s
		}
	}
	return stored(owned.User)
}

// namingRow returns the row itself if it names a user, or else the nearest parent that gives its user access, or nil.
func namingRow(row *synth.Row) *synth.Row {
	owned := row
	for owned != nil && owned.Table.Owner == nil {
		owned = owned.Parent
	}
	if owned == nil || owned.User == nil || owned != row && !owned.Table.Owner.Grants {
		return nil
	}
	return owned
}

func (r *run) selfCell(t *synth.Table, s *self, command catalog.Privilege) *outcome {
	switch {
	case s.outcomes[command] != nil:
	case command == catalog.Insert && t.Ownership.Membership != nil && !t.Ownership.IsProfile:
		s.outcomes[command] = &outcome{}
	case command == catalog.Insert:
		s.outcomes[command] = r.cell(t, command, s.person)
	default:
		s.outcomes[command] = r.asSelf(t, s, func(q request) *outcome { return q.do(command) })
	}
	return s.outcomes[command]
}

// asSelf makes a request on a user's own rows.
func (r *run) asSelf(t *synth.Table, s *self, do func(request) *outcome) *outcome {
	if len(s.rows) == 0 {
		return &outcome{}
	}
	if !s.drafts {
		return do(r.request(t, s.person, s.rows))
	}
	o := &outcome{}
	for _, draft := range s.rows {
		if o.add(do(r.request(t, s.person, []*synth.Row{draft}, storing(draft)))); o.allowed() {
			break
		}
	}
	return o
}

// storing adds a draft as it is, in place of any row with one of its keys.
func storing(draft *synth.Row) probe.Step {
	sql := ""
	for _, index := range draft.Table.Indexes {
		if index.Unique && !slices.Contains(index.Columns, "") && !slices.ContainsFunc(index.Columns, func(name string) bool { return !draft.Table.IsLink(name) }) {
			sql += "delete from " + draft.Table.SQL() + " where " + draft.Matching(index.Columns...) + ";\n"
		}
	}
	return arrange(synth.Unchecked(sql + draft.InsertSQL()))
}
