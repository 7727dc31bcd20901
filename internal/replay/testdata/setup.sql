create schema app;
create type mood as enum ('sad', 'fine');
create type pair as (a int, b text);
create type entry as (a int);
create table entries of entry;
create domain positive as int constraint above_zero check (value > 0);
create table orgs (id uuid primary key, name text constraint orgs_name unique, slug text);
create unique index orgs_slug on orgs (slug);
create table notes (
  id bigint generated always as identity primary key,
  org_id uuid references orgs,
  org_slug text references orgs (slug),
  author uuid,
  body text,
  size int generated always as (length(body)) stored,
  feeling mood,
  done boolean
);
create table plain (a int, b serial);
create table app.plain (a int);
create function is_member(org uuid, strict_match boolean default false) returns boolean language sql as 'select true';
create function twice(int) returns int language sql immutable as 'select $1 * 2';
create function twice(text) returns text language sql immutable as 'select $1 || $1';
create function listing() returns table (a int, b text) language sql as $$ select 1, '' $$;
create function touch() returns trigger language plpgsql as 'begin return new; end';
create function total() returns bigint return (select sum(a) from app.plain);
create function later() returns bigint language plpgsql as 'begin return (select count(*) from nothing); end';
create function year_of(d date) returns numeric language sql as 'select extract(year from d) from pg_class, unnest(array[1])';
create procedure tidy() language sql as '';
create index plain_twice on plain (twice(a));
create policy members on notes for select using (is_member(org_id) and author = auth.uid());
create policy writers on notes for insert with check (true);
create trigger touched before update of done on notes for each row execute function touch();
create view org_names as select id, name from orgs;
create materialized view org_count as select count(*) from orgs;
create sequence counter;
create table events (id int, at date, constraint sane check (id > 0)) partition by range (at);
create index events_at on events (at);
create table events_1 partition of events for values from ('2020-01-01') to ('2021-01-01');
create trigger stamped before insert on events for each row execute function touch();
create table base (a int);
create table derived (b int) inherits (base);
create publication feed for table orgs;
create role editors;
create role writers in role editors;
grant select on plain to editors;
create extension citext;
