-- Installs one extension, or an inert stand-in for it. The stand-in gets a row in
-- pg_extension and owns its objects, so later statements treat it as the real thing.
-- The variables are declared by Extension.SQL.
declare
  caller_path constant text := pg_catalog.current_setting('search_path');
  caller_checks constant text := pg_catalog.current_setting('check_function_bodies');
  extension oid;
begin
  if exists (select from pg_catalog.pg_extension where extname operator(pg_catalog.=) wanted) then
    return;
  end if;
  perform pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
  if harmless and exists (select from pg_available_extensions where name = wanted) then
    execute format('create extension %I schema %I cascade', wanted, target);
  else
    if to_regnamespace(quote_ident(target)) is null then
      execute format('create schema %I', target);
    end if;
    extension := pg_nextoid('pg_extension', 'oid', 'pg_extension_oid_index');
    insert into pg_extension (oid, extname, extowner, extnamespace, extrelocatable, extversion)
    select extension, wanted, (select oid from pg_roles where rolname = current_user), oid, true, 'stand-in'
    from pg_namespace where nspname = target;
    perform set_config('check_function_bodies', 'off', true);
    perform set_config('search_path', format('%I, pg_temp', target), true);
    execute script;
    perform pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    insert into pg_depend
    select class, oid, 0, 'pg_extension'::regclass, extension, 0, 'e' from (
      select tableoid, oid from pg_proc union all
      select tableoid, oid from pg_type union all
      select tableoid, oid from pg_operator union all
      select tableoid, oid from pg_cast union all
      select tableoid, oid from pg_namespace union all
      select tableoid, oid from pg_class where relkind in ('r', 'v', 'S')) as made (class, oid)
    where oid > extension;
  end if;
  perform set_config('check_function_bodies', caller_checks, true);
  perform set_config('search_path', caller_path, true);
end
