package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/access"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const viewHelp = "set security_invoker = true on the view, or revoke the API roles' grants on it"

func (r *run) tryViews() {
	for _, view := range r.Catalog.SortedRelations() {
		if view.Query == nil || view.Origin != catalog.FromProject || !r.served(view.Name.Schema) {
			continue
		}
		r.Progress(view.Name.String())
		name := sqlast.Quoted(view.Name)
		var setup probe.Probe
		if view.Kind == catalog.MaterializedView {
			setup = probe.Probe{arrange("refresh materialized view " + name)}
		}
		tables := r.sourceTables(view.Query.SQL)
		for _, p := range r.outsiders(nil) {
			r.readView(view, tables, p, setup)
			if view.Kind == catalog.View && len(tables) > 0 {
				r.writeView(view, tables, p)
			}
		}
		r.expectOfView(view, tables, setup)
	}
}

// readable returns what a caller may select from, which under column grants is not the whole view.
func (r *run) readable(view *catalog.Relation, p *synth.Person) string {
	name, columns := sqlast.Quoted(view.Name), ""
	for _, c := range view.Columns {
		if r.holds(p, view, catalog.Select, c.Name) {
			columns += ", " + sqlast.QuoteIdent(c.Name)
		}
	}
	if columns == "" || r.Catalog.RelationPrivileges(p.Caller.Role, view)&catalog.Select != 0 {
		return name
	}
	return fmt.Sprintf("(select %s from %s)", columns[2:], name)
}

func (r *run) readView(view *catalog.Relation, tables []*synth.Table, p *synth.Person, setup probe.Probe) {
	e := r.expose(p, r.readable(view, p), tables, setup...)
	shown, o, severity, worst := e.shown, e.leak, e.severity, e.worst
	if shown.refused() && shown.err == nil {
		if keyed, by := r.searchByKey(view, tables, p, setup); keyed.allowed() {
			shown, o, severity, worst = keyed, keyed, finding.Error, by
		}
	}
	r.enter(view.Name.String(), key(p), catalog.Select, shown)
	if shown.verdict == untested {
		r.untested(view.Name.String(), "it could not be read"+because(shown))
	}
	if !shown.recursed() {
		r.reportError(view, catalog.Select, p, shown)
	}
	// A view can leave out every marker, or every row of ours, so only a refusal shows that it is closed.
	if fact := (Fact{view.Name.String(), claimOf(p), catalog.Select}); shown.allowed() || shown.err != nil {
		r.note(fact, shown)
	}
	line, declared := r.outsiderLine(view.Name, p)
	f := Failure{Claim: OutsiderReaches, Object: view.Name, Commands: catalog.Select, Severity: severity, Help: viewHelp}
	switch {
	case line.Commands&catalog.Select != 0 || r.Model.Intent(view.Name).Public || p != r.Anon && r.Project.Config.Access.StaffOnly:
		f.Severity = accepted
	case severity != accepted:
		f.Message = fmt.Sprintf("{who} can read other people's rows of %s through the view %s, %s included", worst.row.Table.Name, view.Name, worst.Column)
	case declared && shown.allowed() && (!line.Implied || !shown.onlyPublished()):
		o, f.Severity, f.Message = shown, finding.Error, fmt.Sprintf("{who} can read the view %s, which [expect] does not allow", view.Name)
	}
	var failure *Failure
	if f.Severity != accepted {
		failure = r.fail(r.soften(f, p), p, o)
	}
	r.mustRefuse(view.Name, p.Name+" cannot read hidden rows", o, failure)
}

// searchByKey looks for rows that a view files under a hidden parent's key, as in
// totals for each tenant. A number is no marker, so it counts only in its own column.
func (r *run) searchByKey(view *catalog.Relation, tables []*synth.Table, p *synth.Person, setup probe.Probe) (*outcome, sighting) {
	for _, t := range tables {
		if !r.keptFrom(p, t) || r.Model.Intent(t.Name).Published {
			continue
		}
		row := t.RowsOf(synth.A)[0]
		for _, l := range t.Scopes() {
			column, value := view.Column(l.Column()), row.Values[l.Column()]
			if column == nil || !strings.Contains(column.Type, "int") || value.Null || l.Parent == nil || !r.holds(p, view, catalog.Select, column.Name) ||
				slices.ContainsFunc(l.Parent.RowsOf(synth.A), func(parent *synth.Row) bool { return r.sees(p, parent) }) {
				continue
			}
			from := fmt.Sprintf("from %s as r where %s = %s", r.readable(view, p), sqlast.QuoteIdent(column.Name), value.SQL())
			read := probe.Step{Kind: probe.Read, As: p, Plain: "select * " + from, SQL: "select array[exists (select " + from + ")]::text[]"}
			if o := r.try(nil, []*synth.Row{row}, append(slices.Clone(setup), read)...); o.allowed() {
				return o, sighting{row, synth.Marker{Column: column.Name, Value: value}}
			}
		}
	}
	return &outcome{}, sighting{}
}

// writeView tries the writes that a simple view passes on to its table.
func (r *run) writeView(view *catalog.Relation, tables []*synth.Table, p *synth.Person) {
	name := sqlast.Quoted(view.Name)
	line, _ := r.outsiderLine(view.Name, p)
	for _, t := range tables {
		statements := map[catalog.Privilege]string{catalog.Delete: "delete from " + name}
		for _, change := range slices.Backward(r.Changes(t)) {
			if view.Column(change.Column) != nil {
				statements[catalog.Update] = fmt.Sprintf("update %s set %s", name, t.Assignments(map[string]synth.Value{change.Column: change.Value}))
			}
		}
		q := r.request(t, p, t.RowsOf(synth.A))
		for _, command := range []catalog.Privilege{catalog.Update, catalog.Delete} {
			direct := slices.Contains(r.tables, t) && r.cell(t, command, p).allowed()
			if statements[command] == "" || len(q.rows) == 0 || direct || line.Commands&command != 0 || !r.holds(p, view, command, "") {
				continue
			}
			o := q.clearing(nil, q.stored(wholeRow), statements[command])
			if !o.allowed() && !o.refused() {
				continue // most views cannot be written at all
			}
			r.enter(view.Name.String(), key(p), command, o)
			r.note(Fact{view.Name.String(), claimOf(p), command}, o)
			r.forbid(r.soften(Failure{
				Claim: OutsiderReaches, Object: view.Name, Commands: command, Detail: "write", Help: viewHelp,
				Message: fmt.Sprintf("{who} can {commands} other people's rows of %s through the view %s", t.Name, view.Name),
			}, p), p, access.Verbs(command)+" rows of "+t.Name.Name, o)
		}
	}
}

// expectOfView judges who reads a view. Which of its rows is a caller's own cannot be told, so self is the author.
func (r *run) expectOfView(view *catalog.Relation, tables []*synth.Table, setup probe.Probe) {
	for _, line := range r.Model.Expectations(view.Name) {
		people := map[string][]*synth.Person{"anon": {r.Anon}, "stranger": {r.Stranger}, "self": {r.Cast(synth.A).Author, r.Cast(synth.A).Founder}}[line.Caller]
		listed, outsider := line.Commands&catalog.Select != 0, people != nil && line.Caller != "self"
		if people == nil && len(tables) > 0 {
			people = r.holders(tables[0], line.Caller)
		}
		o := &outcome{}
		for _, p := range people {
			if listed || !outsider && !p.Understudy {
				shown, _ := r.search(p, r.readable(view, p), markers(tables, nil), setup...)
				o.add(shown)
			}
		}
		if o.verdict == notTried {
			continue
		}
		r.enter(view.Name.String(), line.Caller, catalog.Select, o)
		f := Failure{Claim: Unexpected, Object: view.Name, Commands: catalog.Select, Detail: line.Caller, Caller: line.Caller, Help: "correct the view's grants, or rlsvet.toml"}
		switch {
		case !listed:
			f.Message = fmt.Sprintf("The caller %s can read the view %s, which [expect] does not allow", line.Caller, view.Name)
			r.forbid(f, people[0], "read", o)
		case o.allowed():
			r.mustAllow(view.Name, line.Caller+" can read", o, nil)
		case o.refused() && o.err != nil:
			f.Rule, f.Message = finding.OperationBroken, fmt.Sprintf("The caller %s cannot read the view %s, although [expect] says so%s", line.Caller, view.Name, because(o))
			r.mustAllow(view.Name, line.Caller+" can read", o, r.fail(f, people[0], o))
		default:
			r.untested(view.Name.String(), "none of our rows could be recognised in what "+line.Caller+" reads from it")
		}
	}
}
