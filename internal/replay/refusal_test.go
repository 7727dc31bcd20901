package replay

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/sqlparse"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// TestRefusesAsPostgresDoes holds each problem to the server's own SQLSTATE and words.
func TestRefusesAsPostgresDoes(t *testing.T) {
	setup, refused := fixture(t, "setup.sql"), fixture(t, "refused.sql")
	db := pgtest.IsolatedSupabase(t)
	conn := db.Connect(platform.Superuser)
	pgtest.Exec(t, conn, "set search_path = public, extensions", setup)
	if result := replayed(t, setup); len(result.Problems)+len(result.Gaps) > 0 {
		t.Fatalf("the setup gives %v and %v", result.Problems, result.Gaps)
	}
	for s := range sqlparse.Statements(refused) {
		sql := refused[s.Start:s.End]
		pgtest.Exec(t, conn, "begin")
		_, err := conn.Exec(t.Context(), sql)
		pgtest.Exec(t, conn, "rollback")
		want, ok := errors.AsType[*pgconn.PgError](err)
		if !ok {
			t.Errorf("%s\n\tPostgres does not refuse it: %v", sql, err)
			continue
		}
		problems := replayed(t, setup, sql).Problems
		if len(problems) == 0 {
			t.Errorf("%s\n\taccepted, want %s %s", sql, want.Code, want.Message)
		} else if got := problems[0]; got.Code != want.Code || !strings.HasPrefix(got.Reason, want.Message) {
			t.Errorf("%s\n\tgot  %s %s\n\twant %s %s", sql, got.Code, got.Reason, want.Code, want.Message)
		}
	}
}
