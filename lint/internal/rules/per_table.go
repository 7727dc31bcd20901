package rules

import (
	"cmp"
	"reflect"
	"runtime"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/memo"
	"github.com/rlsvet/rlsvet/internal/source"
)

// perTable returns what judge makes of one table, which is reused in later runs
// until something that it read changes. So judge must be a top-level function,
// and it gets a narrow pass that hides whatever the memo graph does not watch:
//
//   - Catalog has the roles and schemas, and the table's own revokes and missed
//     drops. Other objects are looked up in Access.Catalog().
//   - There is no Tree, Replay or list of migrations. textAt and runsAfter work.
//   - It knows of the code only which of the table's columns a guard trusts.
//   - A shared value lasts for the one table.
func perTable[T any](p *Pass, table *catalog.Relation, judge func(*Pass, *catalog.Relation) T) T {
	return keptAs(p.schema, judge, judge)(table)
}

// eachTable makes a rule of a check that perTable runs on each table and view.
func eachTable(check func(*Pass, *catalog.Relation)) func(*Pass) {
	return func(p *Pass) {
		for _, f := range findingsByTable(p, check) {
			p.Report(f)
		}
	}
}

// findingsByTable is eachTable for a rule that has more to do before it reports.
func findingsByTable(p *Pass, check func(*Pass, *catalog.Relation)) (findings []finding.Finding) {
	outcomeOf := keptAs(p.schema, check, func(narrow *Pass, table *catalog.Relation) Outcome {
		check(narrow, table)
		return Outcome{narrow.findings, narrow.gaps}
	})
	for _, table := range p.Access.Relations() {
		outcome := outcomeOf(table)
		findings, p.gaps = append(findings, outcome.Findings...), append(p.gaps, outcome.Gaps...)
	}
	return findings
}

// keptAs declares judge to the graph, once, under the name of a function.
func keptAs[T any](s *watchedSchema, namesake any, judge func(*Pass, *catalog.Relation) T) func(*catalog.Relation) T {
	name := runtime.FuncForPC(reflect.ValueOf(namesake).Pointer()).Name()
	if s.judges[name] == nil {
		s.judges[name] = memo.Keep(s.unit.Access.Catalog().Graph, name, func(table *catalog.Relation) T { return judge(s.narrowTo(table), table) })
	}
	return s.judges[name].(func(*catalog.Relation) T)
}

// A watchedSchema is what the rules about the schema read besides the access model.
type watchedSchema struct {
	unit     *analysis.Unit
	judges   map[string]any
	contexts func(*catalog.Relation) tableContext
	digests  func(file string) string
	// order compares two files by when they run.
	order func([2]string) int
}

// A tableContext is what is known of a table, but not kept in it.
type tableContext struct {
	revokes     []catalog.Revoke
	missedDrops []catalog.MissedDrop
	trusted     map[string]finding.Place
}

func watchSchema(unit *analysis.Unit, code reliance) *watchedSchema {
	revokes, drops, positions := map[catalog.ID][]catalog.Revoke{}, map[catalog.ID][]catalog.MissedDrop{}, map[string]int{}
	for _, revoke := range unit.Catalog.Revokes {
		revokes[revoke.Object] = append(revokes[revoke.Object], revoke)
	}
	for _, drop := range unit.Catalog.MissedDrops {
		drops[drop.Table] = append(drops[drop.Table], drop)
	}
	for i, m := range unit.Project.Migrations {
		positions[m.Path] = i + 1
	}
	g := unit.Access.Catalog().Graph
	return &watchedSchema{
		unit: unit, judges: map[string]any{},
		contexts: memo.Watch(g, "table context", func(table *catalog.Relation) tableContext {
			return tableContext{revokes[table.ID], drops[table.ID], code.trusted[table.Name]}
		}),
		digests: memo.Watch(g, "file", func(file string) string {
			if unit.Tree.Cache == nil {
				return ""
			}
			return unit.Tree.Digest(file)
		}),
		order: memo.Watch(g, "file order", func(files [2]string) int { return cmp.Compare(positions[files[0]], positions[files[1]]) }),
	}
}

func (s *watchedSchema) narrowTo(table *catalog.Relation) *Pass {
	context, objects, settings := s.contexts(table), *s.unit.Access.Catalog().Frame, s.unit.Project.Frame()
	objects.Revokes, objects.MissedDrops = context.revokes, context.missedDrops
	return &Pass{
		Unit:   &analysis.Unit{Project: settings, Catalog: &objects, Access: s.unit.Access, Routines: s.unit.Routines},
		code:   reliance{trusted: map[catalog.Name]map[string]finding.Place{table.Name: context.trusted}},
		schema: s, values: map[reflect.Type]any{},
	}
}

// runsAfter reports whether one statement runs later than another. The platform's run first.
func runsAfter(p *Pass, a, b source.Span) bool {
	return cmp.Or(p.schema.order([2]string{a.File, b.File}), cmp.Compare(a.Start, b.Start)) > 0
}

// textAt returns a part of a migration, or "".
func textAt(p *Pass, at source.Span) string {
	p.schema.digests(at.File)
	if text, _ := p.schema.unit.Tree.Text(at.File); at.End <= len(text) { // replay has read it
		return text[at.Start:at.End]
	}
	return ""
}
