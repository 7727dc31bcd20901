package replay

import (
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

// FuzzRun looks for faults that replay would survive only as a gap, and for a
// catalog that later stages could not trust.
func FuzzRun(f *testing.F) {
	setup := fixture(f, "setup.sql")
	accepted := statementsOf(fixture(f, "accepted.sql"))
	for i := range accepted {
		f.Add(accepted[i], accepted[(i+1)%len(accepted)])
	}
	kept := cache.InMemory()
	f.Fuzz(func(t *testing.T, first, second string) {
		tree, p := projectOf(setup)
		tree.Cache = kept
		saved, done := newCheckpoints(tree, p, p.Migrations).latest()
		if done == 0 {
			run(t, tree, p)
			saved, _ = newCheckpoints(tree, p, p.Migrations).latest()
		}
		tree, p = projectOf(setup, first+";\n"+second)
		r := newReplayer(tree, p, saved)
		for file := range readAhead(t.Context(), tree, p.Migrations[1:]) {
			r.runFile(file)
		}
		for _, gap := range r.Gaps {
			if strings.HasPrefix(gap.Reason, internalError) {
				t.Error(gap.Reason)
			}
		}
		for name, rel := range r.Catalog.Relations {
			if rel.Name != name || r.relations[rel.ID] != rel {
				t.Errorf("%s is listed as %s", rel.Name, name)
			}
			if rel.Origin != catalog.FromPlatform {
				checkReferences(t, r, rel)
			}
		}
	})
}

func checkReferences(t *testing.T, r *replayer, rel *catalog.Relation) {
	for _, c := range rel.Constraints {
		if c.Kind == catalog.ForeignKey && r.Catalog.Relations[c.References] == nil && c.References.Schema != "pg_catalog" {
			t.Errorf("%s references %s, which is gone", c.Name, c.References)
		}
	}
	eachExpr(rel, func(e *catalog.Expr, _ sqlbind.Env) {
		if e == nil {
			return
		}
		if _, err := sqlast.ParseExpr(e.SQL); err != nil {
			t.Errorf("%s holds %q: %v", rel.Name, e.SQL, err)
		}
	})
	if rel.Query != nil {
		if _, err := sqlast.ParseStatement(rel.Query.SQL); err != nil {
			t.Errorf("%s is %q: %v", rel.Name, rel.Query.SQL, err)
		}
	}
}
