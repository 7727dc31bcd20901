-- The one way in which a migration gets anything done as a superuser: it may run
-- a statement that rlsvet has vetted and stored here, and cannot store one itself.
create schema rlsvet_sandbox;
grant usage on schema rlsvet_sandbox to public;
create table rlsvet_sandbox.approved (id integer primary key, statement text not null);

-- Replica mode keeps the project's event triggers from running as the superuser.
create function rlsvet_sandbox.run(wanted integer) returns void language plpgsql security definer
set search_path = pg_catalog, pg_temp set session_replication_role = replica set standard_conforming_strings = on
as $$ begin execute (select statement from rlsvet_sandbox.approved where id = wanted); end $$;

-- Anybody may install a trusted extension, and its script then runs as a superuser
-- and fires event triggers. This one goes before the project's, and stops that.
create function rlsvet_sandbox.guard() returns event_trigger language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  if (select rolsuper from pg_roles where rolname = current_user) then
    raise insufficient_privilege using message = 'once an event trigger exists, CREATE EXTENSION must be a plain statement';
  end if;
end $$;

-- Default privileges would let the migration role write to the table.
do $$
declare
  grantee regrole;
begin
  for grantee in select distinct acl.grantee from pg_class, aclexplode(relacl) acl
                 where oid = 'rlsvet_sandbox.approved'::regclass and acl.grantee <> relowner loop
    execute format('revoke all on rlsvet_sandbox.approved from %s', grantee);
  end loop;
end $$;
