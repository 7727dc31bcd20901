-- name: begin
begin isolation level repeatable read read only;
-- With only pg_catalog on the path, every other name is printed with its schema.
set local search_path = pg_catalog, pg_temp;
set local statement_timeout = '30s';
set local lock_timeout = '5s';
set local idle_in_transaction_session_timeout = '30s';
set local jit = off;
set local standard_conforming_strings = on;
set local quote_all_identifiers = off;

-- name: server
select current_setting('server_version') as version,
       current_setting('server_version_num')::int / 10000 as major_version,
       current_user as "user", current_database() as database,
       current_setting('transaction_read_only')::bool as read_only,
       exists (select from pg_class where oid >= 16384 and relkind in ('r', 'p')
               and has_table_privilege(oid, 'insert, update, delete, truncate')) as role_can_write,
       exists (select from pg_roles where rolname = 'supabase_auth_admin')
         or exists (select from pg_roles, pg_proc p join pg_namespace n on n.oid = pronamespace
                    where rolname = 'authenticated' and nspname = 'auth' and proname = 'uid') as supabase;

-- name: roles
-- From PostgreSQL 16 each membership says for itself whether it is inherited.
with membership as (
  select m.member, pg_get_userbyid(m.roleid) as parent, (to_jsonb(m) ->> 'inherit_option')::bool as inherited
  from pg_auth_members m)
select rolname as name, rolsuper as superuser, rolbypassrls as bypass_rls, rolcanlogin as login, inherit,
       array(select distinct parent from membership
             where member = r.oid and coalesce(inherited, inherit) = inherit order by 1)::text[] as member_of
from pg_roles r,
     lateral (select rolinherit or exists (select from membership where member = r.oid and inherited) as inherit) i;

-- name: schemas
select oid, nspname as name, pg_get_userbyid(nspowner) as owner
from pg_namespace where nspname !~ '^pg_' and nspname <> 'information_schema' order by nspname;

-- name: relations
select c.oid, nspname as schema, relname as local_name, pg_get_userbyid(relowner) as owner,
       case relkind when 'r' then 'table' when 'p' then 'partitioned' when 'v' then 'view'
                    when 'm' then 'matview' when 'f' then 'foreign' else 'sequence' end as kind,
       relrowsecurity as rls, relforcerowsecurity as rls_forced, relispartition as is_partition,
       array(select inhparent from pg_inherits where inhrelid = c.oid order by inhseqno) as parent_oids,
       case when relkind in ('v', 'm') then pg_get_viewdef(c.oid) end as query_sql,
       coalesce((options ->> 'security_invoker')::bool, false) as security_invoker,
       coalesce((options ->> 'security_barrier')::bool, false) as security_barrier,
       coalesce(lower(options ->> 'check_option'), '') as check_option
from pg_class c join pg_namespace n on n.oid = relnamespace,
     lateral (select jsonb_object_agg(option_name, option_value) as options from pg_options_to_table(reloptions)) o
where relkind in ('r', 'p', 'v', 'm', 'f', 'S') and nspname !~ '^pg_' and nspname <> 'information_schema'
order by nspname, relname;

-- name: types
select t.oid, nspname as schema, typname as local_name, pg_get_userbyid(typowner) as owner, typrelid as relation_oid,
       case typtype when 'e' then 'enum' when 'd' then 'domain' when 'c' then 'composite'
                    when 'r' then 'range' else 'base' end as kind,
       case typtype when 'e' then
         array(select enumlabel::text from pg_enum where enumtypid = t.oid order by enumsortorder) end as labels,
       case typtype when 'd' then format_type(typbasetype, typtypmod) else '' end as base_type,
       typnotnull as not_null, typarray as array_oid
from pg_type t join pg_namespace n on n.oid = typnamespace left join pg_class c on c.oid = typrelid
where nspname !~ '^pg_' and nspname <> 'information_schema' and typarray <> 0 and typtype <> 'm'
  and (typtype <> 'c' or relkind = 'c')
order by nspname, typname;

-- name: columns
select attrelid as relation_oid, attnum::int as number, attname as name, format_type(atttypid, atttypmod) as type,
       attnotnull as not_null, attgenerated <> '' as is_generated,
       case attidentity when 'a' then 'always' when 'd' then 'by default' else '' end as identity,
       coalesce(d.oid, 0) as default_oid, pg_get_expr(adbin, adrelid) as default_sql
from pg_attribute join pg_class c on c.oid = attrelid join pg_namespace n on n.oid = relnamespace
     left join pg_attrdef d on adrelid = attrelid and adnum = attnum
where attnum > 0 and not attisdropped and relkind in ('r', 'p', 'v', 'm', 'f', 'c')
  and nspname !~ '^pg_' and nspname <> 'information_schema'
order by attrelid, attnum;

-- name: functions
-- Postgres itself makes the constructors of a range type, which depend on it internally.
select p.oid, nspname as schema, proname as local_name, pg_get_userbyid(proowner) as owner,
       case prokind when 'p' then 'procedure' when 'a' then 'aggregate' else 'function' end as kind,
       (select json_agg(json_build_object(
                 'name', name, 'type', format_type(type, null), 'default', pg_get_function_arg_default(p.oid, i::int),
                 'mode', case mode when 'o' then 'out' when 'b' then 'inout' when 'v' then 'variadic'
                                   when 't' then 'table' else 'in' end) order by i)
        from unnest(coalesce(proallargtypes, proargtypes::oid[]), proargnames, proargmodes)
             with ordinality a (type, name, mode, i)) as parameters,
       format_type(prorettype, null) as returns, proretset as returns_set, lanname as language,
       case provolatile when 'i' then 'immutable' when 's' then 'stable' else 'volatile' end as volatility,
       proisstrict as strict, prosecdef as security_definer, proconfig as config,
       prosrc as body, pg_get_function_sqlbody(p.oid) as standard_body
from pg_proc p join pg_namespace n on n.oid = pronamespace join pg_language l on l.oid = prolang
where nspname !~ '^pg_' and nspname <> 'information_schema'
  and not exists (select from pg_depend where classid = 'pg_proc'::regclass and objid = p.oid and deptype = 'i')
order by nspname, proname, p.oid;

-- name: constraints
-- A foreign key to a partitioned table has a hidden copy for each partition.
select c.oid, conrelid as relation_oid, contypid as type_oid, conname as name, condeferrable as deferrable,
       case contype when 'p' then 'primary key' when 'u' then 'unique' when 'f' then 'foreign key'
                    when 'c' then 'check' else 'exclusion' end as kind,
       conkey as column_numbers, confrelid as referenced_oid, confkey as referenced_numbers,
       pg_get_expr(conbin, conrelid) as check_sql,
       coalesce(actions ->> confdeltype::text, '') as on_delete, coalesce(actions ->> confupdtype::text, '') as on_update
from pg_constraint c join pg_namespace n on n.oid = connamespace,
     jsonb_build_object('a', 'no action', 'r', 'restrict', 'c', 'cascade', 'n', 'set null', 'd', 'set default') actions
where contype in ('p', 'u', 'f', 'c', 'x') and nspname !~ '^pg_' and nspname <> 'information_schema'
  and not exists (select from pg_constraint parent where parent.oid = c.conparentid and parent.conrelid = c.conrelid)
order by c.oid;

-- name: indexes
select c.oid, indrelid as relation_oid, relname as name, amname as method, indisunique as "unique",
       (indkey::int2[])[0:indnkeyatts - 1] as column_numbers, pg_get_expr(indpred, indrelid) as where_sql
from pg_index join pg_class c on c.oid = indexrelid join pg_namespace n on n.oid = relnamespace
     join pg_am am on am.oid = relam
where nspname !~ '^pg_' and nspname <> 'information_schema'
order by c.oid;

-- name: triggers
select t.oid, tgrelid as relation_oid, tgname as name, tgtype as flags, tgattr::int2[] as column_numbers,
       json_build_object('schema', nspname, 'name', proname) as function, tgargs as packed_arguments,
       tgenabled in ('D', 'R') as disabled, tgparentid <> 0 as inherited,
       case when tgqual is not null then pg_get_triggerdef(t.oid) end as definition
from pg_trigger t join pg_proc p on p.oid = tgfoid join pg_namespace n on n.oid = pronamespace
where not tgisinternal
order by tgname;

-- name: policies
select oid, polrelid as relation_oid, polname as name, polpermissive as permissive, polcmd::text as command,
       array(select distinct case r when 0 then 'public' else pg_get_userbyid(r) end
             from unnest(polroles) r order by 1)::text[] as roles,
       pg_get_expr(polqual, polrelid) as using_sql, pg_get_expr(polwithcheck, polrelid) as with_check_sql
from pg_policy
order by oid;

-- name: extensions
select extname as name, nspname as schema from pg_extension join pg_namespace n on n.oid = extnamespace;

-- name: event triggers
select evtname as name, evtevent as event, evttags as tags, evtenabled in ('D', 'R') as disabled,
       json_build_object('schema', nspname, 'name', proname) as function
from pg_event_trigger join pg_proc p on p.oid = evtfoid join pg_namespace n on n.oid = pronamespace;

-- name: publications
select pubname as name, puballtables as all_tables,
       array(select prrelid from pg_publication_rel where prpubid = p.oid
             union select c.oid from pg_publication_namespace join pg_class c on relnamespace = pnnspid
                   where pnpubid = p.oid and relkind in ('r', 'p')) as table_oids
from pg_publication p;

-- name: default privileges
select pg_get_userbyid(defaclrole) as role, coalesce(nspname, '') as schema, d.oid,
       case defaclobjtype when 'r' then 'tables' when 'S' then 'sequences' when 'f' then 'functions'
                          when 'T' then 'types' else 'schemas' end as objects
from pg_default_acl d left join pg_namespace n on n.oid = defaclnamespace
where defaclobjtype in ('r', 'S', 'f', 'T', 'n')
order by 1, 2, 4;

-- name: grants
-- An object that no GRANT or REVOKE has touched has a null ACL, which stands for the defaults.
with acl (class, oid, number, schema_oid, items) as (
  select 'pg_namespace', oid, 0, oid, coalesce(nspacl, acldefault('n', nspowner)) from pg_namespace
  union all
  select 'pg_class', oid, 0, relnamespace,
         coalesce(relacl, acldefault(case relkind when 'S' then 's' else 'r' end::"char", relowner))
  from pg_class where relkind in ('r', 'p', 'v', 'm', 'f', 'S')
  union all
  select 'pg_class', attrelid, attnum, relnamespace, attacl
  from pg_attribute join pg_class c on c.oid = attrelid where attacl is not null and attnum > 0 and not attisdropped
  union all
  select 'pg_proc', oid, 0, pronamespace, coalesce(proacl, acldefault('f', proowner)) from pg_proc
  union all
  select 'pg_default_acl', oid, 0, null, defaclacl from pg_default_acl)
select class, acl.oid, number, case grantee when 0 then 'public' else pg_get_userbyid(grantee) end as grantee,
       is_grantable as grant_option, array_agg(privilege_type) as privilege_names
from acl left join pg_namespace n on n.oid = schema_oid, aclexplode(items)
where schema_oid is null or nspname !~ '^pg_' and nspname <> 'information_schema'
group by 1, 2, 3, 4, 5
order by 1, 2, 3, 4, 5;

-- name: comments
-- 16384 is the first OID that does not belong to Postgres itself; schema public lies below it.
select classoid::regclass::text as class, objoid as oid, objsubid as number, description as text
from pg_description where objoid >= 16384 or classoid = 'pg_namespace'::regclass;

-- name: dependencies
-- What a view's rule depends on is listed under the view.
select distinct case when r.oid is null then classid::regclass::text else 'pg_class' end as class,
       coalesce(ev_class, objid) as oid, refclassid::regclass::text as used_class, refobjid as used_oid,
       refobjsubid as used_number
from pg_depend left join pg_rewrite r on classid = 'pg_rewrite'::regclass and r.oid = objid and rulename = '_RETURN'
where objid >= 16384 and (
  deptype = 'e'
  or deptype = 'n' and refclassid in ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass)
     and (r.oid is not null and refobjid <> ev_class
          or classid in ('pg_policy'::regclass, 'pg_attrdef'::regclass, 'pg_constraint'::regclass, 'pg_trigger'::regclass,
                         'pg_proc'::regclass)))
order by 1, 2, 3, 4, 5;

-- name: readable platform tables
-- A plain table that no policy filters can be read in full without running anybody's code.
select relname as name
from pg_class c join pg_namespace n on n.oid = relnamespace
     join (values ('storage', 'buckets', '{id,public}'::name[]), ('supabase_migrations', 'schema_migrations', '{version}'))
          wanted (schema, name, columns) on nspname = schema and relname = name
where relkind = 'r' and not relhassubclass and has_schema_privilege(n.oid, 'usage') and not row_security_active(c.oid)
  and columns <@ array(select attname from pg_attribute
                       where attrelid = c.oid and has_column_privilege(c.oid, attnum, 'select'));

-- name: buckets
select id::text, public is true as public from storage.buckets;

-- name: applied migrations
select version::text from supabase_migrations.schema_migrations order by version::text collate "C";

-- name: end
rollback;
