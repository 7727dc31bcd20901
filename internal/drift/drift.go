// Package drift compares a live database with what its migrations build.
//
// It covers what decides access and what code relies on: relations, columns,
// RLS, policies, grants, views, functions, triggers, roles, buckets and the
// migration history. A difference that a statement with an unknown effect could
// explain is a gap, and so is SQL that is neither the same nor surely different.
package drift

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/lazy"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlequal"
	"github.com/rlsvet/rlsvet/internal/suppress"
	"github.com/rlsvet/rlsvet/lint"
)

// A side is one of the two things compared.
type side struct {
	*analysis.Unit
	// findings runs the rules, which only a difference calls for.
	findings func() []finding.Finding
}

func sideOf(unit *analysis.Unit) side {
	return side{unit, sync.OnceValue(func() []finding.Finding {
		return lint.Judge(&analysis.Result{Tree: unit.Tree, Units: []*analysis.Unit{unit}}).Findings
	})}
}

// Compare reports the differences between the migrations and the database that
// snapshot was read from, under the project's ignores and severities.
func Compare(migrations, database *analysis.Unit, snapshot *live.Snapshot) *finding.Report {
	c := &comparer{want: sideOf(migrations), have: sideOf(database), snapshot: snapshot, doubtedCode: map[source.Span][]string{}}
	c.history()
	c.roles()
	c.schemas()
	c.relations()
	c.functions()
	c.buckets()

	r := &finding.Report{Tree: migrations.Tree, Gaps: c.gaps, Checked: finding.Counts{Projects: 1}, Assumptions: database.Project.Assumptions}
	r.Checked.Tables, r.Checked.Policies, r.Checked.Functions = database.Catalog.Census()
	suppress.Read(r.Tree, migrations.Files()).Apply(r, c.findings, migrations.Project.Config)
	r.Sort()
	return r
}

// A comparer holds what the migrations want against what the database has.
type comparer struct {
	want, have  side
	snapshot    *live.Snapshot
	pending     []string // the paths of the migrations that have not run
	doubtedCode map[source.Span][]string
	findings    []finding.Finding
	gaps        []finding.Gap
}

// An openness says how a difference changes access.
type openness uint8

const (
	undecided openness = iota
	notWider
	wider
)

func widerIf(is bool) openness {
	if is {
		return wider
	}
	return notWider
}

// A subject is the object that differs.
type subject struct {
	finding.Identity
	// label names it in a sentence.
	label string
	// name and madeBy are set for what only the database has: its own name, and the statement that makes its kind.
	name   string
	madeBy *lazy.Regexp
	// id and at come from the migrations. For something attached to a relation, id is the relation's.
	id catalog.ID
	at source.Span
}

// A difference is one way in which a subject differs.
type difference struct {
	aspect catalog.Aspect
	// detail tells it from the subject's other differences, and never changes.
	detail string
	// text continues the subject's label.
	text     string
	openness openness
	// why says how the database is more open, where text does not show it.
	why  string
	fold string
	// at, if valid, is closer than the subject's place.
	at source.Span
}

const (
	onlyLive = "exists only in the live database"
	missing  = "is missing from the live database"
)

func versus(what string, have, want any) string {
	return fmt.Sprintf("has %s %v in the live database, and %v in the migrations", what, have, want)
}

func (c *comparer) report(s subject, d difference) {
	if doubt := c.doubtAbout(s, d); doubt != nil {
		c.gaps = append(c.gaps, finding.Gap{At: doubt.At, Reason: fmt.Sprintf("%s %s, which this statement may explain", s.label, d.text)})
		return
	}
	if d.openness == undecided {
		if d.why = c.newDefect(s); d.why != "" {
			d.openness = wider
		}
	}
	f := finding.Finding{
		Rule: finding.SchemaDrift, Severity: finding.Warning, At: cmp.Or(d.at, s.at), Identity: s.Identity,
		Help: "write a migration that records the change, or undo it in the database",
	}
	f.Project, f.Detail = c.want.Project.Dir, s.Detail+" "+d.detail
	switch f.Message = s.label + " " + d.text + ". "; d.openness {
	case wider:
		f.Severity = finding.Error
		if f.Message += "Live is more open"; d.why != "" {
			f.Message += ": " + d.why
		}
	case notWider:
		f.Message, f.Fold = f.Message+"Live is not more open", d.fold
	default:
		f.Message += "Whether live is more open is not known"
	}
	if slices.Contains(c.pending, f.At.File) {
		f.Help = "apply this migration, which the database has not run"
	}
	c.findings = append(c.findings, f)
}

// differs tells whether a verdict is Different, and records a gap if it is Unknown.
func (c *comparer) differs(s subject, what string, verdict sqlequal.Verdict) bool {
	if verdict == sqlequal.Unknown {
		c.gaps = append(c.gaps, finding.Gap{At: s.at, Reason: fmt.Sprintf("cannot tell whether the %s of %s means the same in the live database", what, s.label)})
	}
	return verdict == sqlequal.Different
}

// compareExprs compares two expressions, either of which may be absent, over two versions of a table.
func (c *comparer) compareExprs(t pair[*catalog.Relation], want, have *catalog.Expr) sqlequal.Verdict {
	return compareExprs(pair[*catalog.Catalog]{c.want.Catalog, c.have.Catalog}, t, want, have)
}

func compareExprs(cats pair[*catalog.Catalog], t pair[*catalog.Relation], want, have *catalog.Expr) sqlequal.Verdict {
	switch {
	case want == nil && have == nil:
		return sqlequal.Same
	case want == nil || have == nil:
		return sqlequal.Different
	}
	return sqlequal.Compare(sqlequal.Expr(cats.want, t.want, want.SQL), sqlequal.Expr(cats.have, t.have, have.SQL))
}
