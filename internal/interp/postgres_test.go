package interp_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/replay"
)

// run replays one migration.
func run(t testing.TB, migration string) *replay.Result {
	t.Helper()
	tree := listing.Walk(fstest.MapFS{"supabase/migrations/001_test.sql": {Data: []byte(migration)}}, listing.Options{})
	projects, _, err := project.Discover(tree, project.Options{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := replay.Run(t.Context(), tree, projects[0])
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func read(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// probes returns the lines of a file that are not blank or comments.
func probes(t testing.TB, name string) []string {
	var all []string
	for line := range strings.Lines(read(t, name)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
			all = append(all, line)
		}
	}
	return all
}

// agree runs blocks here and in Postgres. Each leaves its result as the comment of a table.
func agree(t *testing.T, blocks []string) {
	script := read(t, "schema.sql") + "create schema probe;\n"
	for i, block := range blocks {
		script += fmt.Sprintf(`create table probe.p%d ();
do $probe$ declare result text := ''; begin %s
execute format('comment on table probe.p%[1]d is %%L', '=' || coalesce(result, 'NULL')); end $probe$;
`, i, block)
	}
	conn := pgtest.Supabase(t).Connect(platform.Migrator)
	pgtest.Exec(t, conn, script)
	replayed := run(t, script)
	for _, problem := range replayed.Problems {
		t.Errorf("refused: %s", problem.Reason)
	}
	for i, block := range blocks {
		want := pgtest.Value[string](t, conn, fmt.Sprintf("select obj_description('probe.p%d'::regclass)", i))
		if got := replayed.Catalog.Relations[catalog.Name{Schema: "probe", Name: fmt.Sprint("p", i)}].Comment; got != want {
			t.Errorf("%s\n got %s\nwant %s", block, got, want)
		}
	}
}

func TestQueriesAgreeWithPostgres(t *testing.T) {
	var blocks []string
	for _, query := range probes(t, "queries.sql") {
		blocks = append(blocks, "declare each_row record; begin for each_row in "+strings.TrimSuffix(query, ";")+" loop result := result || each_row::text; end loop; end;")
	}
	agree(t, blocks)
}

func TestBlocksAgreeWithPostgres(t *testing.T) { agree(t, probes(t, "blocks.sql")) }
