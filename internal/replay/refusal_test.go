package replay

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/cache"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// TestAgreesWithPostgresOnRefusals holds each problem to the server's own SQLSTATE and words.
func TestAgreesWithPostgresOnRefusals(t *testing.T) {
	setup := fixture(t, "setup.sql")
	conn := pgtest.IsolatedSupabase(t).Connect(platform.Superuser)
	pgtest.Exec(t, conn, "set search_path = public, extensions", setup)
	kept := cache.InMemory()
	try := func(sql string) (*pgconn.PgError, []Problem) {
		pgtest.Exec(t, conn, "begin")
		_, err := conn.Exec(t.Context(), sql)
		pgtest.Exec(t, conn, "rollback")
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		tree, p := projectOf(setup, sql)
		tree.Cache = kept
		return refusal, run(t, tree, p).Problems
	}
	for _, sql := range statementsOf(fixture(t, "accepted.sql")) {
		if refusal, problems := try(sql); refusal != nil || problems != nil {
			t.Errorf("%s\n\tPostgres: %v\n\treplay: %v", sql, refusal, problems)
		}
	}
	for _, sql := range statementsOf(fixture(t, "refused.sql")) {
		if want, problems := try(sql); want == nil || problems == nil {
			t.Errorf("%s\n\tPostgres: %v\n\treplay: %v", sql, want, problems)
		} else if got := problems[0]; got.Code != want.Code || !strings.HasPrefix(got.Reason, want.Message) {
			t.Errorf("%s\n\tgot  %s %s\n\twant %s %s", sql, got.Code, got.Reason, want.Code, want.Message)
		}
	}
}
