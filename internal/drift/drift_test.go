package drift_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/deployed"
	"github.com/rlsvet/rlsvet/internal/drift"
	"github.com/rlsvet/rlsvet/internal/finding"
	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
)

const migration = `
create table orgs (id uuid primary key, name text not null);
create table members (org_id uuid references orgs, user_id uuid references auth.users, role text default 'member', primary key (org_id, user_id));
create table invoices (id int primary key, org_id uuid not null references orgs, total numeric, voided bool);
create table notes (id int primary key, user_id uuid references auth.users, title varchar(20), shared bool default false);
create table jobs (id int);
alter table orgs enable row level security;
alter table members enable row level security;
alter table invoices enable row level security;
alter table notes enable row level security;
revoke all on jobs from anon, authenticated;

create function is_member(org uuid) returns bool language sql stable security definer set search_path = '' as $$
  select exists (select from public.members where org_id = org and user_id = auth.uid()) $$;
create function purge() returns void language plpgsql security definer set search_path = '' as $$ begin delete from public.notes; end $$;
revoke all on function purge from public, anon, authenticated;
create function stamp() returns trigger language plpgsql as $$ begin new.user_id := auth.uid(); return new; end $$;
create trigger stamp before insert on notes for each row execute function stamp();

create policy read on invoices for select to authenticated using (is_member(org_id));
create policy not_voided on invoices as restrictive using (not voided);
create policy own on notes to authenticated using (user_id = (select auth.uid()) and title in ('a', 'b'));
create policy logos on storage.objects for select using (bucket_id = 'logos');
create policy scans on storage.objects for select using (bucket_id = 'scans' and owner = auth.uid());
create view titles with (security_invoker) as select id, title from notes where shared;
insert into storage.buckets (id, name, public) values ('scans', 'scans', false);`

// compare runs the first script as a migration and the others as the superuser, and compares the result with files.
func compare(t *testing.T, db *pgtest.Database, files map[string]string, scripts ...string) *finding.Report {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	result, err := analysis.Run(t.Context(), listing.Walk(fsys, listing.Options{}), analysis.Options{})
	if err != nil {
		t.Fatal(err)
	}
	pgtest.Exec(t, db.Connect(platform.Migrator), scripts[0])
	pgtest.Exec(t, db.Connect(platform.Superuser), scripts[1:]...)
	snapshot, err := live.Read(t.Context(), db.URL(platform.Migrator))
	if err != nil {
		t.Fatal(err)
	}
	return drift.Compare(result.Units[0], deployed.Attach(result.Units[0], snapshot), snapshot)
}

func describe(r *finding.Report) string {
	var lines []string
	for _, f := range r.Findings {
		lines = append(lines, fmt.Sprintf("%s: %s", f.Severity, f.Message))
	}
	for _, g := range r.Gaps {
		lines = append(lines, "gap: "+g.Reason)
	}
	return strings.Join(lines, "\n")
}

const first = "supabase/migrations/001_init.sql"

// expect demands one line of the report, which starts with want, or none if want is "".
func expect(t *testing.T, r *finding.Report, want string) {
	t.Helper()
	if got := describe(r); !strings.HasPrefix(got, want) || strings.Contains(got, "\n") || want == "" && got != "" {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestEditsInTheDatabase(t *testing.T) {
	const helper = "create or replace function is_member(org uuid) returns bool language sql stable security definer set search_path = '' as "
	for edit, want := range map[string]string{
		"select": "",
		"alter policy own on notes using (title::text = any ('{b,a}') and auth.uid() = notes.user_id)":                            "",
		helper + "$$ SELECT EXISTS (SELECT FROM public.members m /* same */ WHERE m.user_id = auth.uid() AND m.org_id = org); $$": "",

		"alter table notes disable row level security":       "error: table public.notes has row level security off in the live database",
		"alter table jobs enable row level security":         "warning: table public.jobs has row level security on",
		"create table leads (email text)":                    "error: table public.leads exists only in the live database. Live is more open: anon can select every row",
		"drop table jobs":                                    "warning: table public.jobs is missing from the live database",
		"alter table notes add body text":                    "warning: column public.notes.body exists only",
		"alter table invoices drop total":                    "warning: column public.invoices.total is missing",
		"alter table invoices alter total type int":          "warning: column public.invoices.total has type integer in the live database, and numeric",
		"alter table members alter role set default 'admin'": "warning: column public.members.role has default `'admin'::text`",
		"alter table notes owner to authenticated":           "error: table public.notes has owner authenticated",

		"alter policy read on invoices using (true)":                                                `error: policy "read" on public.invoices has USING ` + "`true`",
		"alter policy read on invoices using (auth.uid() is not null)":                              `error: policy "read" on public.invoices has USING`,
		"alter policy read on invoices using (is_member(org_id) and id > 0)":                        `warning: policy "read" on public.invoices has USING`,
		"alter policy own on notes using (user_id = auth.uid())":                                    `error: policy "own" on public.notes has USING`,
		"alter policy own on notes with check (true)":                                               `error: policy "own" on public.notes has WITH CHECK`,
		"alter policy read on invoices to public":                                                   `error: policy "read" on public.invoices has roles public`,
		"create policy peek on notes for select using (shared)":                                     `error: policy "peek" on public.notes exists only`,
		"create policy server on notes to service_role using (true)":                                `warning: policy "server" on public.notes exists only`,
		"create policy files on storage.objects for select using (true)":                            `error: policy "files" on storage.objects exists only`,
		"alter policy scans on storage.objects using (bucket_id = 'scans' and owner <> auth.uid())": `error: policy "scans" on storage.objects has USING`,
		"drop policy read on invoices":                                                              `warning: policy "read" on public.invoices is missing`,
		"drop policy not_voided on invoices":                                                        `error: policy "not_voided" on public.invoices is missing`,

		"grant select on jobs to anon":            "error: table public.jobs has grants in the live database that the migrations do not give (select to anon)",
		"grant update (id) on jobs to public":     "error: column public.jobs.id has grants",
		"revoke delete on notes from anon":        "warning: table public.notes lacks grants",
		"grant execute on function purge to anon": "error: function public.purge() has grants",
		"grant create on schema public to anon":   "error: schema public has grants",

		"alter view titles reset (security_invoker)":                                           "error: view public.titles has security_invoker off",
		"create or replace view titles with (security_invoker) as select id, title from notes": "error: view public.titles has another query",

		helper + "'select auth.uid() is not null'": "error: function public.is_member(uuid) has another body in the live database. Live is more open: stranger can select",
		helper + "'select false'":                  "warning: function public.is_member(uuid) has another body",
		"alter function stamp security definer":    "error: function public.stamp() has SECURITY DEFINER on",
		"drop function purge":                      "warning: function public.purge() is missing",
		"create function everything() returns setof notes language sql security definer as 'table notes'": "error: function public.everything() exists only",

		"alter table notes disable trigger stamp":                                             `warning: trigger "stamp" on public.notes is off`,
		"drop trigger stamp on notes":                                                         `warning: trigger "stamp" on public.notes is missing`,
		"update storage.buckets set public = true":                                            `error: bucket "scans" has public access on`,
		"insert into supabase_migrations.schema_migrations (version) values ('001'), ('002')": "warning: migration 002 has run in the live database, but has no file",
	} {
		t.Run(edit, func(t *testing.T) {
			t.Parallel()
			expect(t, compare(t, pgtest.Supabase(t), map[string]string{first: migration}, migration, edit), want)
		})
	}
}

func TestRoleThatCameToBypassRLS(t *testing.T) {
	r := compare(t, pgtest.IsolatedSupabase(t), map[string]string{first: migration}, migration, "alter role anon bypassrls")
	expect(t, r, "error: role anon has BYPASSRLS on")
}

func TestFunctionThatNamesTheCaller(t *testing.T) {
	const redefined = "warning: function auth.uid() does more in the live database than read the caller's token"
	for body, want := range map[string]string{
		`select coalesce(nullif(current_setting('request.jwt.claim.sub', true), ''), (nullif(current_setting('request.jwt.claims', true), '')::jsonb ->> 'sub'))::uuid`: "",
		`select (current_setting('request.headers', true)::json ->> 'x-user-id')::uuid`:                                                                                 redefined,
		`select coalesce(auth.jwt() ->> 'sub', '00000000-0000-4000-8000-000000000001')::uuid`:                                                                           redefined,
	} {
		db := pgtest.Supabase(t)
		pgtest.Exec(t, db.Connect(platform.Superuser), "create or replace function auth.uid() returns uuid language sql stable as $$"+body+"$$")
		expect(t, compare(t, db, map[string]string{first: migration}, migration), want)
	}
}

func TestPendingMigration(t *testing.T) {
	const second = "supabase/migrations/002_protect.sql"
	r := compare(t, pgtest.Supabase(t), map[string]string{first: migration, second: "alter table jobs enable row level security;"},
		migration, "insert into supabase_migrations.schema_migrations (version) values ('001')")
	if len(r.Findings) != 2 || r.Findings[0].Severity != finding.Error || !strings.Contains(r.Findings[1].Message, "002 is pending") {
		t.Fatal(describe(r))
	}
	for _, f := range r.Findings {
		if f.At.File != second || !strings.HasPrefix(f.Help, "apply this migration") {
			t.Errorf("%q is at %s, with the help %q", f.Message, f.At.File, f.Help)
		}
	}
}

func TestWhatReplayCannotKnowIsAGap(t *testing.T) {
	const sql = `create table notes (id int);
		do $$ begin if random() < 2 then create policy maybe on notes using (true); end if; end $$;
		do $$ begin if not exists (select from notes) then alter table notes add body text; end if; end $$;`
	if r := compare(t, pgtest.Supabase(t), map[string]string{first: sql}, sql, "drop policy maybe on notes"); len(r.Findings) > 0 {
		t.Errorf("where it did not run: %s", describe(r))
	}
	if r := compare(t, pgtest.Supabase(t), map[string]string{first: sql}, sql, "alter policy maybe on notes using (id = 1)"); len(r.Findings) > 0 || len(r.Gaps) == 0 {
		t.Errorf("where it ran: %s", describe(r))
	}
}

func TestADoubtExplainsOnlyWhatItCouldMake(t *testing.T) {
	const sql = `create table events (day date) partition by list (day);
		do $$ begin execute format('create table %I partition of events default', 'events_' || to_char(now(), 'YYYY')); end $$;`
	r := compare(t, pgtest.Supabase(t), map[string]string{first: sql}, sql, "create table leads (id int)")
	if len(r.Findings) != 1 || r.Findings[0].Object != "public.leads" || len(r.Gaps) != 1 {
		t.Error(describe(r))
	}
}

func TestTableMadeInTheDashboard(t *testing.T) {
	const sql = "alter table notes enable row level security; create policy own on notes using (user_id = auth.uid());"
	r := compare(t, pgtest.Supabase(t), map[string]string{first: sql}, "create table notes (user_id uuid); create policy other on notes using (false);"+sql,
		"alter policy own on notes using (true)")
	if len(r.Findings) != 1 || r.Findings[0].Policy != "own" || r.Findings[0].Severity != finding.Error || len(r.Gaps) != 1 {
		t.Error(describe(r))
	}
}

func TestIgnoresApply(t *testing.T) {
	r := compare(t, pgtest.Supabase(t), map[string]string{
		first: migration, "rlsvet.toml": "[[ignore]]\nrule = 'schema-drift'\nobject = 'public.import_*'\nreason = 'made by the nightly import'",
	}, migration, "create table import_1 (id int)")
	if expect(t, r, ""); r.Ignored != 1 {
		t.Errorf("ignored %d", r.Ignored)
	}
}
