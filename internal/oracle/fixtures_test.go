package oracle

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/deployed"
	"github.com/rlsvet/rlsvet/internal/drift"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/replay"
	"github.com/rlsvet/rlsvet/internal/scratch"
	"github.com/rlsvet/rlsvet/lint"
)

var projects = flag.String("projects", "", "compare the projects in the folders that this `pattern` matches, in place of the fixtures")

const testdata = "../../testdata/"

// fixtures returns every archive under testdata, or else the folders that -projects names.
func fixtures(t *testing.T) map[string]fs.FS {
	all := map[string]fs.FS{}
	if *projects != "" {
		dirs, _ := filepath.Glob(*projects) // a bad pattern matches nothing
		for _, dir := range dirs {
			all[filepath.Base(dir)] = os.DirFS(dir)
		}
		return all
	}
	err := fs.WalkDir(os.DirFS(testdata), ".", func(path string, _ fs.DirEntry, err error) error {
		name, isArchive := strings.CutSuffix(path, ".txtar")
		// A script changes its files as it goes, so they need not make a history.
		if err != nil || !isArchive || strings.HasPrefix(name, "scripts/") {
			return err
		}
		archive, err := txtar.ParseFile(testdata + path)
		if err != nil {
			return err
		}
		files := fstest.MapFS{}
		for _, file := range archive.Files {
			files[file.Name] = &fstest.MapFile{Data: file.Data}
		}
		all[name] = files
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func analyse(t *testing.T, files fs.FS) []*analysis.Unit {
	t.Helper()
	result, err := analysis.Run(t.Context(), listing.Walk(files, listing.Options{}), analysis.Options{SkipCode: true})
	if err != nil {
		t.Fatal(err)
	}
	return result.Units
}

func TestFixtures(t *testing.T) {
	all := fixtures(t)
	if len(all) == 0 {
		t.Fatal("there is nothing to compare")
	}
	for name, files := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, unit := range analyse(t, files) {
				if unit.SchemaKnown() {
					// The oracle's own fixtures must apply, and leave nothing unknown.
					judgeByPostgres(t, unit, strings.HasPrefix(name, "oracle/"))
				}
			}
		})
	}
}

func judgeByPostgres(t *testing.T, unit *analysis.Unit, strict bool) {
	snapshot, refusals := apply(t, unit)
	if len(refusals) > 0 {
		reported := slices.ContainsFunc(unit.Replay.Problems, func(p replay.Problem) bool { return refusals[0].At.Contains(p.At) })
		if t.Logf("Postgres refuses %v (reported: %t)", refusals[0], reported); strict {
			t.FailNow()
		}
		// The files that it accepts still make a history to compare.
		if rest := without(t, unit, refusals); rest.SchemaKnown() && !unit.Project.Declarative {
			judgeByPostgres(t, rest, false)
		}
		return
	}
	for _, p := range unit.Replay.Problems {
		t.Errorf("%s:%d: replay refuses what Postgres accepts: %s", p.At.File, unit.Tree.Position(p.At.File, p.At.Start).Line, p.Reason)
	}
	agree(t, unit.Catalog, snapshot.Catalog, strict)

	database := deployed.Attach(unit, snapshot)
	differences := drift.Compare(unit, database, snapshot)
	for _, f := range differences.Findings {
		t.Errorf("drift: %s", f.Message)
	}
	for _, g := range differences.Gaps {
		t.Logf("drift gap: %s", g.Reason)
	}
	t.Logf("compared %d tables and %d policies", differences.Checked.Tables, differences.Checked.Policies)
	// A database settles what a statement that was not replayed, or a script that is run by hand, leaves in doubt.
	settled := len(unit.Catalog.Doubts) == 0 && (!unit.Project.ByHand || len(unit.Tree.Paths()) == len(unit.Project.Migrations))
	if diff := cmp.Diff(accessDefects(judge(unit)), accessDefects(judge(database))); diff != "" && settled {
		t.Errorf("check (-) and check --live (+) differ:\n%s", diff)
	}
}

func agree(t *testing.T, replayed, actual *catalog.Catalog, strict bool) {
	t.Helper()
	wrong, unknown := differences(replayed, actual)
	if strict {
		wrong, unknown = append(wrong, unknown...), nil
	}
	for _, line := range wrong {
		t.Error("wrong: " + line)
	}
	for _, line := range unknown {
		t.Log("unknown: " + line)
	}
}

// without replays a project without the files that hold the refusals.
func without(t *testing.T, unit *analysis.Unit, refusals []*scratch.MigrationError) *analysis.Unit {
	refused := func(path string) bool {
		return slices.ContainsFunc(refusals, func(r *scratch.MigrationError) bool { return r.At.File == path })
	}
	p := *unit.Project
	p.Migrations = slices.DeleteFunc(slices.Clone(p.Migrations), func(m project.Migration) bool { return refused(m.Path) })
	if refused(p.RolesFile) {
		p.RolesFile = ""
	}
	replayed, err := replay.Run(t.Context(), unit.Tree, &p)
	if err != nil {
		t.Fatal(err)
	}
	return (&analysis.Unit{Tree: unit.Tree, Project: &p, Replay: replayed, App: unit.App, Imports: unit.Imports}).WithCatalog(replayed.Catalog)
}

func judge(unit *analysis.Unit) []finding.Finding {
	return lint.Judge(&analysis.Result{Tree: unit.Tree, Units: []*analysis.Unit{unit}}).Findings
}

// accessDefects describes the findings about the schema, with their places.
func accessDefects(findings []finding.Finding) []string {
	var defects []string
	for _, f := range findings {
		if !strings.HasPrefix(string(f.Rule), "migration-") {
			defects = append(defects, fmt.Sprintf("%s %s %s(%s) %q %s %v %v %v", f.Severity, f.Rule, f.Object, f.Signature, f.Policy, f.Detail, f.Callers, f.Commands, f.At))
		}
	}
	slices.Sort(defects)
	return defects
}
