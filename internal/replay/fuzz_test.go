package replay

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/internal/sqlbind"
)

func FuzzRun(f *testing.F) {
	accepted := statementsOf(fixture(f, "accepted.sql"))
	for i := range accepted {
		f.Add(accepted[i], accepted[(i+1)%len(accepted)])
	}
	check := newChecker(f)
	f.Fuzz(func(t *testing.T, first, second string) { check(t, first+";\n"+second) })
}

var shuffles = flag.Int("shuffles", 150, "how many shuffled histories to try")

// TestShuffledHistories reaches the states that only a broken history gets into.
func TestShuffledHistories(t *testing.T) {
	accepted := statementsOf(fixture(t, "accepted.sql"))
	pool := slices.Concat(accepted, accepted, statementsOf(fixture(t, "setup.sql")), statementsOf(fixture(t, "refused.sql")))
	check := newChecker(t)
	for seed := range uint64(*shuffles) {
		random := rand.New(rand.NewPCG(seed, 0))
		random.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
		if check(t, strings.Join(pool[:40], "\n")); t.Failed() {
			t.Fatalf("after:\n%s", strings.Join(pool[:40], "\n"))
		}
	}
}

// newChecker returns a function that replays SQL after setup.sql. It looks for faults
// that replay survives only as a gap, and for a catalog that later stages could not trust.
func newChecker(tb testing.TB) func(t *testing.T, sql string) {
	setup := fixture(tb, "setup.sql")
	tree, p := projectOf(setup)
	tree.Cache = onDisk(tb)
	run(tb, tree, p)
	tree.Cache.Flush()
	afterSetup := newCheckpoints(tree, p, p.Migrations)
	return func(t *testing.T, sql string) {
		saved, _ := afterSetup.latest()
		tree, p := projectOf(setup, sql)
		r := newReplayer(tree, p, saved)
		for file := range readAhead(t.Context(), tree, p.Migrations[1:]) {
			r.runFile(file)
		}
		for _, gap := range r.Gaps {
			if strings.HasPrefix(gap.Reason, internalError) {
				t.Errorf("%s\nin: %s", gap.Reason, tree.Slice(gap.At))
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
	}
}

func checkReferences(t *testing.T, r *replayer, rel *catalog.Relation) {
	for _, c := range rel.Constraints {
		if c.Kind == catalog.ForeignKey && r.Catalog.Relations[c.References] == nil && c.References.Schema != "pg_catalog" {
			t.Errorf("%s references %s, which is gone", c.Name, c.References)
		}
	}
	for _, parent := range rel.Parents {
		if r.Catalog.Relations[parent] == nil {
			t.Errorf("%s inherits from %s, which is gone", rel.Name, parent)
		}
	}
	eachExpr(rel, func(e *catalog.Expr, _ sqlbind.Env) {
		if e == nil {
			return
		}
		for _, use := range e.Uses {
			if !use.Guess && r.relations[use.Object] == nil && r.functions[use.Object] == nil && r.types[use.Object] == nil {
				t.Errorf("%s holds %q, which uses what is gone", rel.Name, e.SQL)
			}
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
