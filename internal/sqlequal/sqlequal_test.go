package sqlequal_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/sqlequal"
)

const schema = `
	create type level as enum ('member', 'admin');
	create domain email as text;
	create table members (org_id uuid, user_id uuid, level level, title varchar(20));
	create table notes (id int, org_id uuid, user_id uuid, title varchar(20), mail email, price numeric,
	                    tags text[], data jsonb, shared bool, created_at timestamptz);
	create function totals() returns table (total int) language sql as 'select 1';
	create function is_member(org uuid, least_level level default 'member') returns bool language sql as 'select true';`

// conditions all differ in meaning.
var conditions = []string{
	`true`,
	`false`,
	`user_id = auth.uid()`,
	`user_id <> auth.uid()`,
	`org_id = (select auth.uid())::uuid`,
	`user_id = auth.uid() or shared`,
	`user_id = auth.uid() and shared = 't'`,
	`title in ('a', 'b')`,
	`title in ('a', 'c')`,
	`title not in ('a', 'b')`,
	`title in ('a')`,
	`title in ('a', 'b', mail)`,
	`title like 'a%' escape '!'`,
	`title not ilike 'a%'`,
	`mail = auth.jwt() ->> 'email'`,
	`mail = auth.jwt() -> 'user_metadata' ->> 'email'`,
	`jsonb_extract_path_text(auth.jwt(), 'a', 'b') = trim(title)`,
	`id between -1 and '5'`,
	`id not between -1 and 5`,
	`price > id * 1.50`,
	`(id, title) = (1, 'a')`,
	`user_id is not distinct from auth.uid()`,
	`user_id is distinct from null`,
	`user_id = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'`,
	`created_at > now() - interval '1 hour 30 mins'`,
	`created_at > now() - '2 weeks'::interval`,
	`created_at > '2026-01-01'::date`,
	`data @> '{"b":1,"a":[true]}'`,
	`data @> '{"b":2,"a":[true]}'`,
	`tags && '{a, "b c"}'`,
	`auth.uid()::text = any (tags)`,
	`(storage.foldername(title))[1] = auth.uid()::text`,
	`(storage.foldername(title))[2] = auth.uid()::text`,
	`case when shared then coalesce(title, '') <> '' end`,
	`is_member(org_id)`,
	`is_member(org_id, least_level => 'admin')`,
	`exists (select * from members m where m.org_id = notes.org_id and m.user_id = auth.uid())`,
	`exists (select * from members m where m.org_id = org_id and m.user_id = auth.uid())`,
	`org_id in (select org_id from members where level = any (array['admin']::level[]))`,
	`org_id in (select org_id from members where level = 'member')`,
	`org_id not in (select org_id from members join members b using (org_id) order by 1 desc limit 3)`,
	`exists (select from jsonb_array_elements(data) e where e ->> 'id' = title)`,
	`(with mine as (select org_id o from members) select count(*) from mine where o = notes.org_id) > 0`,
}

var queries = []string{
	`select * from notes`,
	`select id, title from notes where shared`,
	`select id, title from notes`,
	`select n.org_id, count(*) filter (where shared) total from notes n left join members m on m.org_id = n.org_id group by 1 order by total desc`,
	`select distinct on (org_id) org_id, rank() over (partition by user_id order by id) from notes`,
	`select id from notes union all select 1 order by id`,
	`with recursive up(n) as (select 1 union select n + 1 from up where n < 5) select * from up`,
	`select total from totals()`,
	`select jsonb_path_query_array(data, '$[*].email') from notes`,
	`select a, t from (values (1), (2)) v (a), unnest(array['x']) t`,
}

func read(t *testing.T, scripts ...string) *catalog.Catalog {
	t.Helper()
	conn := pgtest.Supabase(t).Connect(platform.Migrator)
	pgtest.Exec(t, conn, append([]string{schema}, scripts...)...)
	snapshot, err := live.ReadConn(t.Context(), conn)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot.Catalog
}

func TestWrittenAgainstReprintedConditions(t *testing.T) {
	var scripts []string
	for i, condition := range conditions {
		scripts = append(scripts, fmt.Sprintf("create policy p%d on notes using (%s)", i, condition))
	}
	cat := read(t, scripts...)
	notes := cat.FindRelation("public", "notes", nil)
	for i, written := range conditions {
		for j, policy := range notes.Policies {
			got := sqlequal.Compare(sqlequal.Expr(cat, notes, written), sqlequal.Expr(cat, notes, policy.Using.SQL))
			if want := map[bool]sqlequal.Verdict{true: sqlequal.Same, false: sqlequal.Different}[i == j]; got != want {
				t.Errorf("%s\nagainst %s\nis %s, want %s", written, policy.Using.SQL, got, want)
			}
		}
	}
}

func TestWrittenAgainstReprintedQueries(t *testing.T) {
	var scripts []string
	for i, query := range queries {
		scripts = append(scripts, fmt.Sprintf("create view v%d as %s", i, query))
	}
	cat := read(t, scripts...)
	for i, written := range queries {
		for j := range queries {
			printed := cat.FindRelation("public", fmt.Sprint("v", j), nil).Query.SQL
			got := sqlequal.Compare(sqlequal.Query(cat, written), sqlequal.Query(cat, printed))
			if i == j && got != sqlequal.Same || i != j && (got == sqlequal.Same || got == sqlequal.Unknown && i*j > 0) {
				t.Errorf("%s\nagainst %s\nis %s", written, printed, got)
			}
		}
	}
}

func TestPairs(t *testing.T) {
	cat := read(t)
	notes := cat.FindRelation("public", "notes", nil)
	for _, test := range []struct {
		a, b    string
		want    sqlequal.Verdict
		implies bool
	}{
		{`auth.uid() = user_id and shared`, `shared and user_id = (select auth.uid())`, sqlequal.Same, true},
		{`exists (select 1 from members a where a.title = notes.title)`, `exists (select from members b where notes.title = title)`, sqlequal.Same, true},
		{`shared`, `shared or id = 1`, sqlequal.Different, true},
		{`shared or id = 1`, `shared`, sqlequal.Different, false},
		{`title in ('a')`, `title in ('b', 'a')`, sqlequal.Different, true},
		{`shared`, `true`, sqlequal.Different, true},
		{`exists (select from members where level = 'admin' and title = 'a')`, `exists (select from members where title = 'a')`, sqlequal.Different, true},
		{`not (shared and id = 1)`, `not shared`, sqlequal.Different, false},
		{`created_at::date = current_date`, `created_at = current_date`, sqlequal.Unknown, false},
		{`id::text < '5'`, `id < '5'`, sqlequal.Unknown, false},
		{`created_at > 'epoch'`, `created_at > '1970-01-01 00:00:00+00'::timestamptz`, sqlequal.Unknown, false},
		{`shared )`, `shared`, sqlequal.Unknown, false},
		{"id in (" + strings.Repeat("1, ", 3000) + "2)", "id in (" + strings.Repeat("1, ", 3000) + "3)", sqlequal.Different, false},
	} {
		a, b := sqlequal.Expr(cat, notes, test.a), sqlequal.Expr(cat, notes, test.b)
		if got, implies := sqlequal.Compare(a, b), sqlequal.Implies(a, b); got != test.want || implies != test.implies {
			t.Errorf("%.80s against %.80s: %s, implies %t; want %s, %t", test.a, test.b, got, implies, test.want, test.implies)
		}
	}
}

func TestWhatAlwaysHolds(t *testing.T) {
	for condition, want := range map[string]bool{
		`true`: true, `(select true)`: true, `1 = 1.0`: true, `'a' <> 'b'`: true, `not false`: true, `shared or 't'`: true, `true and 1 = 1`: true,
		`false`: false, `null`: false, `not null`: false, `1 = 2`: false, `id = id`: false, `true and shared`: false, `not (false or shared)`: false,
	} {
		if got := sqlequal.Implies(sqlequal.Expr(catalog.New(), nil, "true"), sqlequal.Expr(catalog.New(), nil, condition)); got != want {
			t.Errorf("%s: got %t", condition, got)
		}
	}
}

func TestSameType(t *testing.T) {
	for types, want := range map[[2]string]bool{
		{"public.geography(point)", "extensions.geography(Point,4326)"}: true, {"public.vector(3)", "extensions.vector(3)"}: true,
		{"public.vector(3)", "public.vector(4)"}: false, {"app.level", "public.level"}: false, {"numeric(5,2)", "numeric"}: false,
	} {
		if got := sqlequal.SameType(types[0], types[1]); got != want {
			t.Errorf("%s: got %t", types, got)
		}
	}
}

func TestBodies(t *testing.T) {
	cat := read(t, `create function atomic(org uuid) returns bigint begin atomic select count(*) from notes where org_id = $1; end`)
	printed := sqlequal.Body{Catalog: cat, Function: cat.FindFunctions("public", "atomic", nil)[0]}
	written := func(language, body string) sqlequal.Body {
		f := *printed.Function
		f.Language, f.Body, f.BodyIsBound = language, body, false
		return sqlequal.Body{Catalog: cat, Function: &f}
	}
	for _, test := range []struct {
		a, b sqlequal.Body
		want sqlequal.Verdict
	}{
		{written("sql", "select count(*) from notes where org_id = $1"), printed, sqlequal.Same},
		{written("sql", "select count(*) from notes"), printed, sqlequal.Different},
		{written("sql", "delete from notes"), written("sql", "delete from members"), sqlequal.Different},
		{written("plpgsql", "begin return 1; end"), written("plpgsql", "BEGIN -- one\r\n RETURN 1;\r\nEND;"), sqlequal.Same},
		{written("plpgsql", "begin return 'a'; end"), written("plpgsql", "begin return 'A'; end"), sqlequal.Different},
		{written("plv8", "return a"), written("plv8", "return A"), sqlequal.Different},
	} {
		if got := sqlequal.CompareBodies(test.a, test.b); got != test.want {
			t.Errorf("%q against %q is %s, want %s", test.a.Function.Body, test.b.Function.Body, got, test.want)
		}
	}
}
