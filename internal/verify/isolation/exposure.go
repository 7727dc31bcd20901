package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lists"
	"github.com/rlsvet/rlsvet/internal/verify/probe"
	"github.com/rlsvet/rlsvet/internal/verify/synth"
)

// A view or a function can return rows in any shape. Side A's are recognised in
// the output by their markers, the values that only they hold.

// A sighting is a marker, and the row that it gives away.
type sighting struct {
	row *synth.Row
	synth.Marker
}

// sourceTables lists the tables that some SQL reads, directly or through views.
func (r *run) sourceTables(sql string) []*synth.Table {
	texts, seen := []string{sql}, map[catalog.Name]bool{}
	source := r.Read(texts...)
	for grown := true; grown; source = r.Read(texts...) {
		grown = false
		for name, view := range r.Catalog.Relations {
			if view.Query != nil && !seen[name] && source.Mentions(name.Name) {
				texts, seen[name], grown = append(texts, view.Query.SQL), true, true
			}
		}
	}
	tables := lists.Filter(r.Tables, func(t *synth.Table) bool { return source.Mentions(t.Name.Name) })
	if users := r.Table(catalog.Name{Schema: "auth", Name: "users"}); users != nil && strings.Contains(strings.ReplaceAll(source.Text, `"`, ""), "auth.users") {
		tables = append(tables, users)
	}
	return tables
}

// markers lists those of side A's rows in some tables, leaving out the caller's own.
func markers(tables []*synth.Table, p *synth.Person) []sighting {
	var all []sighting
	for _, t := range tables {
		for _, row := range t.RowsOf(synth.A) {
			for _, marker := range row.Markers() {
				if (row.User != p || t.Owner == nil) && (t.Origin == catalog.FromProject || marker.Column == "email") {
					all = append(all, sighting{row, marker})
				}
			}
		}
	}
	return all
}

// search runs a query as a caller, and returns the markers that its output holds.
func (r *run) search(p *synth.Person, from string, wanted []sighting, setup ...probe.Step) (*outcome, []sighting) {
	tests, rows := make([]string, len(wanted)), make([]*synth.Row, len(wanted))
	for i, s := range wanted {
		tests[i], rows[i] = "strpos(output, "+s.SQL()+") > 0", s.row
	}
	if len(wanted) == 0 {
		tests, rows = []string{"false"}, []*synth.Row{{}}
	}
	step := probe.Step{
		Kind: probe.Read, As: p, Plain: "select * from " + from,
		SQL: fmt.Sprintf("select array[%s]::text[] from (select string_agg(row(r.*)::text, ' ') from %s as r) as found (output)", strings.Join(tests, ", "), from),
	}
	o := r.try(nil, rows, append(slices.Clone(setup), step)...)
	var seen []sighting
	for _, i := range o.positions {
		seen = append(seen, wanted[i])
	}
	return o, seen
}

// hidden drops the markers that a caller can get from the tables themselves.
func (r *run) hidden(p *synth.Person, all []sighting) []sighting {
	known := r.known[p]
	if known == "" {
		var text strings.Builder
		for _, t := range r.tables {
			for _, row := range slices.DeleteFunc(t.RowsOf(synth.A), func(row *synth.Row) bool { return !r.sees(p, row) }) {
				for column, value := range row.Values {
					if r.holds(p, t.Relation, catalog.Select, column) {
						text.WriteString(value.Text + "\n")
					}
				}
			}
		}
		known = text.String() + "\n"
		r.known[p] = known
	}
	return slices.DeleteFunc(slices.Clone(all), func(s sighting) bool {
		t := s.row.Table
		intent := r.Model.Intent(t.Name)
		return strings.Contains(known, s.Text) || t.Origin == catalog.FromProject && (intent.Public || !intent.Private && !t.Owned())
	})
}

// keptFrom reports whether a table holds private data of side A's, none of which a caller can read.
func (r *run) keptFrom(p *synth.Person, t *synth.Table) bool {
	rows := t.RowsOf(synth.A)
	return r.Model.Intent(t.Name).Private && t.Ownership.Membership == nil && (len(t.Ownership.Members) == 0 || len(t.Scopes()) > 0) && len(rows) > 0 &&
		!slices.ContainsFunc(rows, func(row *synth.Row) bool { return r.sees(p, row) })
}

// An exposure is what a view or a function shows to an outsider.
type exposure struct {
	// shown is the search for all of side A's rows, and leak that for the hidden ones.
	shown, leak *outcome
	severity    finding.Severity
	worst       sighting
}

func (r *run) expose(p *synth.Person, from string, tables []*synth.Table, setup ...probe.Step) exposure {
	// What the caller passed in gives nothing away.
	all := slices.DeleteFunc(markers(tables, p), func(s sighting) bool { return strings.Contains(r.Literal(from), s.Text) })
	shown, seen := r.search(p, from, all, setup...)
	e := exposure{shown: shown, leak: shown}
	if shown.allowed() {
		e.severity, e.worst = r.weighSightings(p, seen, all)
		e.leak, _ = r.search(p, from, r.hidden(p, all), setup...)
	}
	return e
}

// weighSightings judges what an outsider saw, and names the worst of it.
func (r *run) weighSightings(p *synth.Person, seen, wanted []sighting) (finding.Severity, sighting) {
	// Whatever shows a table's published rows and no others was written to publish them, with what they refer to.
	publishes, filters := false, false
	for _, s := range seen {
		sameTable := func(other sighting) bool { return other.row.Table == s.row.Table }
		publishes = publishes || !slices.ContainsFunc(seen, func(other sighting) bool { return sameTable(other) && !other.row.Has(synth.Published) })
		filters = filters || len(s.row.Traits) > 0 && slices.ContainsFunc(wanted, func(other sighting) bool {
			return sameTable(other) && len(other.row.Traits) == 0 && other.row.User == s.row.User && !slices.ContainsFunc(seen, func(third sighting) bool { return third.row == other.row })
		})
	}
	worst, severity := sighting{}, accepted
	for _, s := range r.hidden(p, seen) {
		t, weight := s.row.Table, finding.Error
		intent := r.Model.Intent(t.Name)
		switch {
		case t.Origin != catalog.FromProject || slices.Contains(intent.Secret, s.Column):
		case publishes, t.Ownership.IsProfile && !slices.Contains(intent.Personal, s.Column) && slices.Equal(t.Owner.Columns, s.row.KeyAmong(anyColumn)):
			weight = accepted
		// Policies that show some of a table's rows and hide the others leave no doubt.
		case filters || intent.Published && (!slices.Contains(r.tables, t) || !r.cell(t, catalog.Select, r.Stranger).allowed()):
			weight = finding.Warning
		}
		if weight > severity || weight == severity && !isText(worst) {
			worst, severity = s, weight
		}
	}
	return severity, worst
}

func anyColumn(string) bool { return true }

func isText(s sighting) bool { return s.row != nil && !strings.Contains(s.Text, "-") }
