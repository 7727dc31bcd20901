package access

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/config"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/project"
	"github.com/rlsvet/rlsvet/internal/replay"
	"github.com/rlsvet/rlsvet/internal/source"
	"github.com/rlsvet/rlsvet/internal/sqlast"
)

func public(name string) catalog.Name { return catalog.Name{Schema: "public", Name: name} }

func modelOf(t testing.TB, sql string) *Model {
	t.Helper()
	return Build(replayed(t, sql))
}

func replayed(t testing.TB, sql string) (*catalog.Catalog, *project.Project) {
	t.Helper()
	const file = "1_schema.sql"
	p := &project.Project{Supabase: true, Config: &config.Config{}, Settings: project.DefaultSettings(), Migrations: []project.Migration{{Path: file}}}
	result, err := replay.Run(t.Context(), source.NewTree(fstest.MapFS{file: {Data: []byte(sql)}}, []string{file}), p)
	if err != nil || len(result.Problems) > 0 {
		t.Fatal(err, result.Problems)
	}
	return result.Catalog, p
}

const owners = `
create table profiles (id bigint primary key, auth_id uuid not null unique references auth.users);
create table teams (id bigint primary key);
create table team_members (team_id bigint references teams, profile_id bigint references profiles, role text default 'guest');
create table boards (id bigint primary key, team_id bigint not null references teams, created_by uuid references auth.users);
create table cards (id bigint primary key, board_id bigint not null references boards);
create table "Diary" ("Who" uuid default auth.uid());
create table clerk_notes (user_id text not null);
create table products (id bigint primary key);
create table likes (product_id bigint references products, user_id uuid references auth.users, primary key (product_id, user_id));
`

func TestOwnership(t *testing.T) {
	m := modelOf(t, owners)
	for table, want := range map[string]string{
		"profiles":     "profile user:auth_id",
		"teams":        "members:team_members",
		"team_members": "user:profile_id(indirect) tenant:team_id roles:guest",
		"boards":       "user:created_by tenant:team_id",
		"cards":        "parent:boards",
		"Diary":        "user:Who",
		"clerk_notes":  "user:user_id",
		"products":     "",
		"likes":        "user:user_id",
	} {
		if got := spell(m.Ownership(public(table))); got != want {
			t.Errorf("%s: got %q, want %q", table, got, want)
		}
	}
}

func spell(o Ownership) string {
	words := pick(o.IsProfile, []string{"profile"}, nil)
	for _, u := range o.UserColumns {
		words = append(words, "user:"+u.Column+pick(u.Indirect, "(indirect)", ""))
	}
	for _, l := range o.TenantColumns {
		words = append(words, "tenant:"+l.Column)
	}
	for _, member := range o.Members {
		words = append(words, "members:"+member.Table.Name)
	}
	if o.Membership != nil {
		words = append(words, "roles:"+strings.Join(o.Membership.Roles, ","))
	}
	if o.Parent != nil {
		words = append(words, "parent:"+o.Parent.Table.Name)
	}
	return strings.Join(words, " ")
}

// Postgres must accept each suggestion, and it must leave strangers nothing.
func TestSuggestions(t *testing.T) {
	m, sql := modelOf(t, owners), owners
	var scoped []catalog.Name
	for _, r := range m.Relations() {
		s := m.Suggest(r.Name, catalog.RowCommands)
		if (s.SQL == "") != (r.Name.Name == "products") || s.SQL == "" && !strings.Contains(s.Why, "no user or tenant column") {
			t.Errorf("%s: %+v", r.Name, s)
		}
		if s.SQL != "" {
			sql, scoped = sql+"alter table "+sqlast.Quoted(r.Name)+" enable row level security;"+s.SQL, append(scoped, r.Name)
		}
	}
	pgtest.Exec(t, pgtest.Supabase(t).Connect(platform.Migrator), sql)
	m = modelOf(t, sql)
	for _, table := range scoped {
		reaches := func(c Caller) bool { return m.Reach(table, catalog.Select, c).Extent != None }
		if reaches(m.Anon()) || reaches(m.Stranger()) || !slices.ContainsFunc(m.Callers(table), reaches) {
			t.Errorf("%s: the suggestion admits outsiders, or nobody", table)
		}
	}
}

func TestTrust(t *testing.T) {
	m := modelOf(t, world+"create policy p on docs using (role_in(org_id) = 'admin');")
	var got []string
	for _, trusted := range m.Trust() {
		got = append(got, fmt.Sprint(trusted.Table.Name, ".", trusted.Column, trusted.Values))
	}
	if slices.Sort(got); !slices.Equal(got, []string{"members.org_id[]", "members.role[admin]"}) {
		t.Errorf("got %v", got)
	}
	if m.CanSet(public("members"), "role") || !m.CanSet(public("orgs"), "id") {
		t.Error("only the table without RLS can be written")
	}
}

func hardConditions() map[string]string {
	doubling := "create function f0(x int) returns boolean language sql as 'select is_member(x) or opaque(x)';"
	for i := range 30 {
		doubling += fmt.Sprintf("create function f%d(x int) returns boolean language sql as 'select f%[2]d(x) and not f%[2]d(x + 1) or f%[2]d(x + 2)';", i+1, i)
	}
	var wide []string
	for i := range 200 {
		wide = append(wide, fmt.Sprintf("(id + %d > 0 or id - %[1]d < org_id)", i))
	}
	const opaque = "create function opaque(x int) returns boolean language plpgsql as $$ declare b boolean; begin execute 'select 1' || x into b; return b; end $$;"
	return map[string]string{
		"recursive": "create function f(x int) returns boolean language plpgsql as 'begin return f(x + 1); end'; create policy p on docs using (f(id));",
		"dynamic":   opaque + "create policy p on docs using (opaque(id));",
		"doubling":  opaque + doubling + "create policy p on docs using (f30(id));",
		"wide":      "create policy p on docs using (" + strings.Join(wide, " and ") + ");",
	}
}

func TestWhatCannotBeWorkedOutIsUnknown(t *testing.T) {
	for name, sql := range hardConditions() {
		m := modelOf(t, world+sql)
		if reach := m.Reach(public("docs"), catalog.Select, m.Anon()); reach.Extent != Unknown {
			t.Errorf("%s: got %s", name, reach)
		}
	}
}

func BenchmarkHardConditions(b *testing.B) {
	for name, sql := range hardConditions() {
		c, p := replayed(b, world+sql)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m := Build(c, p)
				m.Reach(public("docs"), catalog.Select, m.Stranger())
			}
		})
	}
}
