package verify

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
)

func psql(t *testing.T, url, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", url)
	cmd.Stdin = strings.NewReader(script)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("psql: %v\n%s", err, output[max(0, len(output)-2000):])
	}
	return string(output)
}

// withPgTAP returns a database that has run some migrations, and the test made fit for it.
// Debian's pgTAP is plain SQL, so a server from elsewhere gets it as a script.
func withPgTAP(t *testing.T, test string, migrations ...string) (*pgtest.Database, string) {
	db := pgtest.Supabase(t)
	pgtest.Exec(t, db.Connect(platform.Migrator), migrations...)
	admin := db.Connect(platform.Superuser)
	if pgtest.Value[bool](t, admin, "select exists (select from pg_available_extensions where name = 'pgtap')") {
		pgtest.Exec(t, admin, "create extension pgtap schema extensions")
		return db, test
	}
	scripts, _ := filepath.Glob("/usr/share/postgresql/*/extension/pgtap--?.?.?.sql")
	if len(scripts) == 0 {
		t.Fatal("pgTAP is not installed; run scripts/setup")
	}
	script, err := os.ReadFile(scripts[0])
	if err != nil {
		t.Fatal(err)
	}
	pgtest.Exec(t, admin, "set search_path = extensions", string(script))
	return db, strings.Replace(test, "create extension if not exists pgtap;", "", 1)
}

func TestPgTAPPassesUntilADefectIsAdded(t *testing.T) {
	t.Parallel()
	f := readFamily(t, "catalog")
	db, test := withPgTAP(t, run(t, f.project("reference.sql"), nil).PgTAP(), f["schema.sql"])
	output := psql(t, db.URL(platform.Migrator), test)
	if strings.Contains(output, "not ok") || strings.Contains(output, "Looks like") || strings.Count(output, "\nok ") < 100 {
		t.Errorf("on the correct schema:\n%s", output)
	}
	pgtest.Exec(t, db.Connect(platform.Migrator), f["forged-review.sql"])
	output = psql(t, db.URL(platform.Migrator), test)
	if !regexp.MustCompile(`not ok \d+ - public.reviews: stranger cannot forge author_id`).MatchString(output) {
		t.Errorf("on the defect:\n%s", output)
	}
}

func TestReplayAndReproductionShowTheFailure(t *testing.T) {
	t.Parallel()
	result := run(t, readFamily(t, "workspace").project("cross-tenant-read.sql"), nil)
	server := pgtest.Server(t)
	output := psql(t, server.URL("postgres", server.Superuser), result.Replay())
	failed := regexp.MustCompile(`(?m)^FAILED.*`).FindAllString(output, -1)
	if len(failed) == 0 || strings.Count(output, "\nok|") < 100 {
		t.Fatalf("the replay printed:\n%s", output)
	}
	for _, line := range failed {
		if !regexp.MustCompile(`public.organizations: b_\w+ cannot read\|allowed`).MatchString(line) {
			t.Errorf("the run did not see this: %s", line)
		}
	}
	_, reproduction, _ := strings.Cut(result.Report.Findings[0].Help, "rlsvet seed:\n")
	if output := psql(t, server.URL("rlsvet_scratch", platform.Migrator), reproduction); !strings.HasSuffix(output, "\n1\n") {
		t.Errorf("%s\nprinted:\n%s", reproduction, output)
	}
}
