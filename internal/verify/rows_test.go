package verify

import (
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
)

// awkward has what makes rows hard to invent. Its sign-up trigger and its seeds choose random keys.
const awkward = `
create type mood as enum ('sad', 'glad');
create type pair as (a int, b text);
create domain code as varchar(6) not null check (value ~ '^[A-Z]{2}\d{4}$');
create function valid_scopes(text[]) returns boolean language sql immutable as $$ select $1 <@ array['read', 'write'] and $1 <> '{}' $$;

create table plans (id uuid primary key default gen_random_uuid(), name text not null unique);
insert into plans (name) values ('free'), ('pro');
create table teams (id uuid primary key default gen_random_uuid(), plan_id uuid not null references plans, lead_id uuid not null, "Näme" text);
create table profiles (id uuid primary key references auth.users, team_id uuid not null references teams deferrable initially deferred);
alter table teams add foreign key (lead_id) references profiles deferrable initially deferred;

create table wallets (id uuid primary key default gen_random_uuid(), user_id uuid not null unique references auth.users, opened timestamptz default now());
create function sign_up() returns trigger language plpgsql as $$ begin insert into public.wallets (user_id) values (new.id); return new; end $$;
create trigger sign_up after insert on auth.users for each row execute function sign_up();
create table entries (wallet_id uuid not null references wallets, cents bigint not null check (cents < 0));

create table kinds (
	id smallint generated always as identity primary key, mood mood[] not null, pair pair not null, code code unique,
	span interval not null, during tstzrange not null, address inet not null, digest bytea not null check (length(digest) = 32),
	hash text not null check (hash ~ '^[0-9a-f]{64}$'), ratio numeric(3, 2) not null check (ratio > 0 and ratio < 1),
	doc jsonb not null check (jsonb_typeof(doc) = 'array'), essay text not null check (length(essay) >= 200), at time not null,
	scopes text[] not null check (valid_scopes(scopes)), total numeric generated always as (ratio * 2) stored);
create table bookings (
	id serial primary key, starts date not null, ends date not null check (ends > starts), email text, phone text,
	state text not null check (state in ('paid', 'due')), paid_at timestamptz,
	check (num_nonnulls(email, phone) = 1), check (state <> 'paid' or paid_at is not null));
create table transfers (source int not null references bookings, target int not null references bookings, check (source <> target));
create table nodes (id int primary key, root int not null references nodes);
create table events (day date not null, note text) partition by range (day);
create table events_2031 partition of events for values from ('2031-01-01') to ('2032-01-01');
create table uploads (object_id uuid primary key references storage.objects);
`

const impossible = `
create table licences (id int primary key, key text not null check (md5(key) = md5('open ' || 'sesame')));
create table seats (licence_id int not null references licences);
`

func seed(t *testing.T, project files) *Rows {
	t.Helper()
	unit, opts := prepare(t, project, nil)
	rows, err := Seed(t.Context(), unit, opts)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestSeedIsRepeatableAndFillsAnotherDatabase(t *testing.T) {
	t.Parallel()
	rows := seed(t, files{first: awkward})
	if len(rows.Unfilled) > 0 {
		t.Errorf("unfilled: %v", rows.Unfilled)
	}
	if again := seed(t, files{first: awkward}); again.SQL != rows.SQL {
		t.Errorf("two runs differ:\n%s\n%s", rows.SQL, again.SQL)
	}
	conn := pgtest.Supabase(t).Connect(platform.Migrator)
	pgtest.Exec(t, conn, awkward, rows.SQL)
	for _, table := range strings.Fields("teams profiles wallets entries kinds bookings transfers nodes events uploads") {
		if pgtest.Value[int](t, conn, "select count(*) from "+table) < 2 {
			t.Errorf("%s lacks a row for each tenant", table)
		}
	}
	const dangling = `select count(*) from teams full join profiles on profiles.team_id = teams.id
		where teams.id is null or lead_id not in (select id from profiles)`
	if n := pgtest.Value[int](t, conn, dangling); n > 0 {
		t.Errorf("%d rows of the cycle refer to nothing", n)
	}
}

func TestTableThatCannotBeFilledIsUntested(t *testing.T) {
	t.Parallel()
	result := run(t, files{first: impossible}, nil)
	if len(result.Report.Gaps) != 2 || !strings.Contains(result.Untested[0].Reason, "licences_key_check") ||
		!strings.Contains(result.Untested[1].Reason, "needs a row in public.licences") || len(result.Matrix) > 0 {
		t.Errorf("untested: %v, matrix: %v", result.Untested, result.Matrix)
	}
}

func TestSuppliedRowsFillATableAndItsChildren(t *testing.T) {
	t.Parallel()
	result := run(t, files{
		first: impossible, "rlsvet.toml": "[verify]\nrows = \"rows.sql\"", "rows.sql": "insert into licences values (1, 'open sesame') -- the only key",
	}, nil)
	if result.Database.Filled != 2 || !strings.Contains(messages(result.Report.Findings), "the rows of public.licences") {
		t.Errorf("untested: %v, findings:%s", result.Untested, messages(result.Report.Findings))
	}
}

func TestPlainPostgresTakesTheTenantFromASetting(t *testing.T) {
	t.Parallel()
	result := run(t, files{
		"rlsvet.toml": "[paths]\nmigrations = \"db\"\n[database]\nplatform = \"postgres\"\nuser_roles = [\"app\"]",
		"db/1.sql": `
			create table tenants (id bigint primary key);
			create table invoices (id serial primary key, tenant_id bigint not null references tenants, total numeric);
			create table receipts (like invoices including all);
			grant select, update on invoices, receipts to app;
			alter table invoices enable row level security;
			alter table receipts enable row level security;
			create policy own on invoices using (tenant_id = current_setting('app.tenant_id')::bigint);
			create policy own on receipts using (tenant_id <> current_setting('app.tenant_id')::bigint);`,
	}, nil)
	got := messages(result.Report.Findings)
	if !strings.Contains(got, "rows of public.receipts") || strings.Contains(got, "invoices") || len(result.Untested) > 0 {
		t.Errorf("untested: %v, findings:%s", result.Untested, got)
	}
	for _, line := range result.Matrix {
		if line.Object == "public.invoices" && line.Caller == "member" && line.Update == "yes" {
			return
		}
	}
	t.Errorf("no member updates an invoice: %v", result.Matrix)
}
