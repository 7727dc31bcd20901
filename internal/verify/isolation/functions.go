package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

const functionHelp = "check in the function that the caller may reach those rows, or revoke execute from public, anon and authenticated"

var (
	counter = lazy.Compile(`increment|decrement|view|like|vote|click|track|count|bump|download`)
	money   = lazy.Compile(`revenue|sales|balance|payout|earning|invoice|spend|credit|salary|billing`)
)

// tryFunctions has outsiders call each security definer function with side A's ids.
func (r *run) tryFunctions() {
	for _, f := range r.Catalog.SortedFunctions() {
		if f.Origin != catalog.FromProject || f.Kind != "function" || !f.SecurityDefiner || f.IsTrigger() || !r.served(f.Name.Schema) ||
			r.Project.Config.Public.Functions.MatchObject(f.Name.String()) {
			continue
		}
		r.Progress(f.Name.String())
		tables := r.sourceTables(f.Body)
		calls := r.calls(f, tables)
		for _, p := range []*synth.Person{r.Anon, r.Stranger, r.Cast(synth.B).Founder} {
			if p.Privileged || p.Caller.Role == "" || p != r.Anon && r.Project.Config.Access.StaffOnly || !r.Catalog.CanExecute(p.Caller.Role, f) {
				continue
			}
			for _, c := range calls {
				if r.readThrough(f, c, tables, p) || f.Volatility == "volatile" && r.writeThrough(f, c, tables, p) {
					break
				}
			}
		}
	}
}

func (r *run) functionFailure(f *catalog.Function, p *synth.Person, command catalog.Privilege, severity finding.Severity, does string) Failure {
	return r.soften(Failure{
		Claim: OutsiderReaches, Object: f.Name, Function: f, Commands: command, Severity: severity, Detail: command.String(), Help: functionHelp,
		Message: fmt.Sprintf("{who} can %s by calling %s(%s)", does, f.Name, f.Signature()),
	}, p)
}

// readThrough reports whether it found a failure.
func (r *run) readThrough(f *catalog.Function, c call, tables []*synth.Table, p *synth.Person) bool {
	if f.Returns == "void" || f.Returns == "boolean" {
		return false
	}
	e := r.expose(p, "(select "+c.sql(p, synth.A)+")", tables)
	o, severity, worst := e.leak, e.severity, e.worst
	o.probe[0].Plain = "select " + c.sql(p, synth.A)
	if severity == finding.Error && !isText(worst) && strings.HasPrefix(f.Returns, "uuid") {
		severity = finding.Warning // a helper for policies, which gives away no more than ids
	}
	if severity != accepted {
		does := fmt.Sprintf("read other people's rows of %s, %s included,", worst.row.Table.Name, worst.Column)
		r.forbid(r.functionFailure(f, p, catalog.Select, severity, does), p, "read hidden rows", o)
		return true
	}
	r.mustRefuse(f.Name, p.Name+" cannot read hidden rows", o, nil)
	return o.err == nil && !e.shown.allowed() && r.measureThrough(f, c, tables, p)
}

// measureThrough catches a figure, which has no marker: it differs from the one for an id that nobody has.
func (r *run) measureThrough(f *catalog.Function, c call, tables []*synth.Table, p *synth.Person) bool {
	private := slices.IndexFunc(tables, func(t *synth.Table) bool { return r.keptFrom(p, t) })
	helper := slices.ContainsFunc(r.tables, func(t *synth.Table) bool { return t.PolicySource.Mentions(f.Name.Name) })
	if private < 0 || helper || c.sql(p, synth.A) == c.sql(p, synth.Neither) || f.Volatility == "volatile" && writes.MatchString(f.Body) {
		return false
	}
	// Digits within words and ids are dropped, so that an echo of the argument is no figure.
	figures := func(side synth.Side) string {
		return fmt.Sprintf(`(select coalesce(string_agg(figure[1], ' '), '') from (select %s) as r, regexp_matches(row(r.*)::text, '(?<![\w:.-])([0-9.]*[1-9][0-9.]*)(?![\w:-])', 'g') as figure)`, c.sql(p, side))
	}
	o := r.try(nil, tables[private].RowsOf(synth.A)[:1], probe.Step{
		Kind: probe.Read, As: p, Plain: "select " + c.sql(p, synth.A),
		SQL: fmt.Sprintf("select array[%s not in ('', %s)]::text[]", figures(synth.A), figures(synth.Neither)),
	})
	if !o.allowed() {
		return false
	}
	severity := finding.Error
	if !money.MatchString(f.Name.Name) && slices.ContainsFunc(c.rows(), func(row *synth.Row) bool { return r.sees(p, row) }) {
		severity = finding.Warning // it may be a rating or a count that goes with a public row
	}
	does := fmt.Sprintf("get figures from other people's rows of %s", tables[private].Name)
	r.forbid(r.functionFailure(f, p, catalog.Select, severity, does), p, "get figures", o)
	return true
}

var writes = lazy.Compile(`(?i)\b(insert\s+into|update\s+\S+\s+(\w+\s+)?set|delete\s+from)\b`)

// writeThrough reports whether it found a failure.
func (r *run) writeThrough(f *catalog.Function, c call, tables []*synth.Table, p *synth.Person) bool {
	var rows []*synth.Row
	var values []string
	for _, t := range tables {
		q := r.request(t, p, nil)
		for _, row := range t.RowsOf(synth.A) {
			if t.Owned() || t.Origin != catalog.FromProject {
				rows, values = append(rows, row), append(values, q.stored(wholeRow)(row))
			}
		}
	}
	if len(rows) == 0 || !writes.MatchString(r.Read(f.Body).Text) {
		return false
	}
	act := probe.Step{Kind: probe.Act, As: p, SQL: "select " + c.sql(p, synth.A)}
	o := r.try(nil, rows, act, probe.Step{Kind: probe.Inspect, SQL: "select array[" + strings.Join(values, ", ") + "]"})
	hidden := slices.IndexFunc(o.reached, func(row *synth.Row) bool { return !r.sees(p, row) })
	public := slices.ContainsFunc(c.rows(), func(row *synth.Row) bool { return r.sees(p, row) })
	switch {
	case o.allowed() && counter.MatchString(f.Name.Name) && hidden < 0:
	case o.allowed():
		// It may be housekeeping, or a sale that takes from the stock of a public product.
		severity := finding.Error
		if len(c.arguments) == 0 || public && strings.Contains(r.Read(f.Body).Text, "uid()") || counter.MatchString(f.Name.Name) && !money.MatchString(f.Name.Name) {
			severity = finding.Warning
		}
		does := "change other people's rows of " + o.reached[max(hidden, 0)].Table.Name.String()
		r.forbid(r.functionFailure(f, p, catalog.Update, severity, does), p, "change rows", o)
		return true
	case o.err == nil && p != r.Anon:
		return r.joinThrough(f, act, tables, p, public)
	}
	r.mustRefuse(f.Name, p.Name+" cannot change rows", o, nil)
	return false
}

func (r *run) joinThrough(f *catalog.Function, act probe.Step, tables []*synth.Table, p *synth.Person, public bool) bool {
	for _, members := range tables {
		if members.Ownership.Membership == nil || len(members.Rows) == 0 {
			continue
		}
		q := r.request(members, p, members.Rows[:1])
		everything := func(*synth.Row) string {
			return "(select md5(string_agg(" + wholeRow + "::text, '')) from " + members.SQL() + " as t)"
		}
		changed := q.probe(act, q.inspection(everything))
		if !changed.allowed() {
			continue
		}
		if g, gains := r.gained(p, p, preparation(changed), r.consults(members)); gains {
			severity := finding.Error
			if public {
				severity = finding.Warning
			}
			r.forbid(r.functionFailure(f, p, catalog.Insert, severity, "join a tenant, and then "+g.String()+","), p, "join a tenant", g.outcome)
			return true
		}
	}
	return false
}
