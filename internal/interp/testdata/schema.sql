create schema app;
create type app.mood as enum ('sad', 'ok', 'happy');
create domain app.code as varchar(8) check (value <> '');
create table app.orgs (id serial primary key, name varchar(40) not null unique, mood app.mood default 'ok', tags text[], code app.code);
create table app."Line Items" (
  id bigint generated always as identity primary key,
  org_id integer not null references app.orgs on delete cascade,
  owner uuid, status text default 'new' check (status in ('new', 'done')), price numeric(10, 2), made timestamptz default now());
create table app.events (day date) partition by range (day);
create table app.events_2026 partition of app.events for values from ('2026-01-01') to ('2027-01-01');
create index by_status on app."Line Items" (status, org_id) where owner is not null;
create view app.names with (security_invoker = true) as select name from app.orgs;
create materialized view app.totals as select count(*) from app.orgs;
comment on table app.orgs is 'tenants';
alter table app."Line Items" enable row level security;
create policy own on app."Line Items" for update to authenticated, anon using (owner = (select auth.uid()) and status = 'new') with check (true);
create policy narrow on app."Line Items" as restrictive using (owner = auth.uid() or owner is null);
grant usage on schema app to anon;
grant select, insert on app.orgs to anon;
grant update (name) on app.orgs to authenticated;
create function app.add(a integer, b integer default 1) returns integer language sql immutable strict as 'select a + b';
create function app.add(a text, variadic more text[]) returns text language sql as $$ select a || array_to_string(more, '') $$;
create function app.pairs(n integer) returns table (i integer, square integer) language plpgsql stable security definer set search_path = app, public as $$
begin
  for k in 1..n loop i := k; square := k * k; return next; end loop;
end $$;
create function app.split(whole text, out head text, out tail text) language plpgsql as $$ begin head := left(whole, 1); tail := substr(whole, 2); end $$;
create function app.factorial(n integer) returns integer language plpgsql as $$ begin if n <= 1 then return 1; end if; return n * app.factorial(n - 1); end $$;
create function app.named(regclass) returns text language plpgsql set search_path = '' as $$ begin return $1::text; end $$;
create function app.touch() returns trigger language plpgsql as $$ begin return new; end $$;
revoke execute on function app.factorial from public;
create trigger touch before insert or update on app.orgs for each row execute function app.touch();
create table public.visible (id integer);
alter publication supabase_realtime add table app.orgs;
