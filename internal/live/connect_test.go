package live

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/live/livetest"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
)

const (
	ref      = "abcdefghijklmnopqrst"
	password = "s3cret@pass/word"
)

func poolerURL(address, password, options string) string {
	return fmt.Sprintf("postgresql://%s@%s/app?%s", url.UserPassword("postgres."+ref, password), address, options)
}

func TestThroughATransactionPoolerWithTLS(t *testing.T) {
	db := pgtest.Supabase(t)
	pgtest.Exec(t, db.Connect(platform.Migrator), "create table notes (id int)")
	pooler := livetest.StartPooler(t, db, platform.Migrator, "postgres."+ref, password)
	for _, options := range []string{"", "pgbouncer=true&connection_limit=1", "sslmode=verify-full&sslrootcert=" + pooler.Certificate} {
		snapshot, err := Read(t.Context(), poolerURL(pooler.Address, password, options))
		if err != nil {
			t.Fatalf("with %q: %v", options, err)
		}
		if s := snapshot.Server; !s.TLS || !s.ReadOnly || s.ProjectRef != ref || snapshot.Catalog.FindRelation("public", "notes", nil) == nil {
			t.Errorf("with %q: read %+v", options, s)
		}
	}
}

func TestFailuresAreOneLineWithoutThePassword(t *testing.T) {
	db := pgtest.Supabase(t)
	pooler := livetest.StartPooler(t, db, platform.Migrator, "postgres."+ref, password)
	cut := func(limit int64) string {
		return fmt.Sprintf("postgresql://postgres:s3cret@%s/%s?sslmode=disable", livetest.CutAfter(t, db, limit), db.Name)
	}
	closed := livetest.ClosedAddress(t)
	for _, test := range []struct{ url, want string }{
		{poolerURL(pooler.Address, "s3cret-wrong", ""), "authentication failed"},
		{poolerURL(pooler.Address, password, "sslmode=disable"), "SSL required"},
		{poolerURL(pooler.Address, password, "sslmode=verify-full"), "failed to verify certificate"},
		{poolerURL(pooler.Address, password, "sslmode=verify-full&sslrootcert="+t.TempDir()+"/absent.pem"), "absent.pem: no such file"},
		{poolerURL(closed, password, ""), "cannot connect to the database at " + closed + ": connection refused"},
		{poolerURL(livetest.Listen(t).Addr().String(), password, "connect_timeout=1&sslmode=require"), "no answer within the time limit"},
		{poolerURL(livetest.CutAfter(t, db, 1000), password, "sslmode=require"), "server refused TLS"},
		{cut(10), "the connection was cut"},
		{cut(20_000), "the connection was cut"},
		{"postgresql://postgres:s3cret@pass@" + closed + "/app", "percent-encode"},
		{"postgresql://postgres:s3cret#pass@" + closed + "/app", "percent-encode"},
		{"postgresql://postgres:s3cret%zz@" + closed + "/app", "percent-encode"},
		{"password=s3cret", "must look like postgresql://"},
	} {
		_, err := Read(t.Context(), test.url)
		if got := fmt.Sprint(err); !strings.Contains(got, test.want) || strings.Contains(got, "s3cret") || strings.Contains(got, "\n") {
			t.Errorf("%s: got %q, want %q", test.url, got, test.want)
		}
	}
}

func TestHostedURLs(t *testing.T) {
	for _, url := range []string{
		"postgresql://postgres:x@db." + ref + ".supabase.co:5432/postgres",
		"postgres://auditor." + ref + ":x@aws-0-eu-west-1.pooler.supabase.com:6543/postgres?supa=base-pooler.x",
	} {
		config, err := parseURL(url) // which connects to nothing
		if err != nil {
			t.Fatal(err)
		}
		if projectRef(config) != ref || config.TLSConfig == nil || len(config.Fallbacks) > 0 {
			t.Errorf("%s: ref %q, with %d ways around TLS", url, projectRef(config), len(config.Fallbacks))
		}
	}
}
