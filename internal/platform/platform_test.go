package platform_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
)

func TestClaimsReachAuthFunctions(t *testing.T) {
	db := pgtest.Supabase(t)
	const id = "00000000-0000-4000-8000-000000000001"
	got := pgtest.Value[string](t, db.Connect(platform.Authenticator),
		`set role authenticated; set request.jwt.claims = '{"sub": "`+id+`"}'`, "select auth.uid()::text")
	if got != id {
		t.Errorf("auth.uid() = %s, want %s", got, id)
	}
}

func TestEveryStandInLoadsAndBelongsToItsExtension(t *testing.T) {
	files, err := os.ReadDir("extensions")
	if err != nil {
		t.Fatal(err)
	}
	admin := pgtest.Supabase(t).Connect(platform.Superuser)
	pgtest.Exec(t, admin, `drop extension pgcrypto, "uuid-ossp", pgjwt; create sequence public.watermark`)
	for _, file := range files {
		extension := platform.Extension{Name: strings.TrimSuffix(file.Name(), ".sql"), Schema: "extensions"}
		pgtest.Exec(t, admin, strings.Replace(extension.SQL(), "boolean := true", "boolean := false", 1))
	}
	pgtest.Exec(t, admin, `set search_path = extensions;
		create table public.places (e vector(3), at geography(point, 4326));
		insert into public.places values ('[1,2,3]', st_point(1, 2));
		select e <=> e, gen_random_bytes(4) from public.places`)
	loose := pgtest.Value[int](t, admin, `select count(*) from pg_proc p where oid > 'public.watermark'::regclass
		and not exists (select from pg_depend where objid = p.oid and deptype = 'e')`)
	if loose != 0 {
		t.Errorf("%d stand-in functions belong to no extension", loose)
	}
}

func TestExtensionsThatReachOutAreNeverInstalled(t *testing.T) {
	admin := pgtest.Supabase(t).Connect(platform.Superuser)
	for _, name := range []string{"dblink", "file_fdw", "postgres_fdw", "it's $extension$"} {
		pgtest.Exec(t, admin, platform.Extension{Name: name, Schema: "public"}.SQL())
	}
	standIns := pgtest.Value[int](t, admin, `select count(*) from pg_extension
		where extnamespace = 'public'::regnamespace and extversion = '`+platform.StandInVersion+`'`)
	if standIns != 4 {
		t.Errorf("got %d stand-ins, want 4", standIns)
	}
}
