-- Writes the two lists of this package. Run it here with psql, as a superuser,
-- in a scratch database of the newest PostgreSQL with contrib and pgvector.
\set ON_ERROR_STOP on
begin;
\copy (select proname, case when count(distinct prorettype) = 1 and not bool_or(typtype = 'p') then min(format_type(prorettype, null)) else '' end from pg_proc join pg_type t on t.oid = prorettype where pronamespace = 'pg_catalog'::regnamespace and not 'internal'::regtype = any (proargtypes) and prorettype <> 'internal'::regtype group by 1 order by 1) to 'functions.tsv'

select format('create extension if not exists %I cascade', name)
from unnest('{autoinc,bloom,btree_gin,btree_gist,citext,cube,dblink,dict_int,earthdistance,fuzzystrmatch,hstore,insert_username,
  intarray,lo,ltree,moddatetime,pg_stat_statements,pg_trgm,pgcrypto,postgres_fdw,refint,tablefunc,tcn,tsm_system_rows,
  tsm_system_time,unaccent,uuid-ossp,vector}'::text[]) name \gexec

set search_path = '';
create temp view members as
select extname, kind, name, replace(arguments, 'public.', '@.') as arguments, defaults, replace(result, 'public.', '@.') as result
from pg_extension e
join pg_depend d on d.refobjid = e.oid and d.deptype = 'e'
join (
  select tableoid, oid, 'function', proname, oidvectortypes(proargtypes), pronargdefaults, format_type(prorettype, null) from pg_proc
  union all
  select tableoid, oid, 'type', typname, '', 0, '' from pg_type where typrelid = 0 and typcategory <> 'A'
  union all
  select tableoid, oid, 'view', relname, '', 0, '' from pg_class where relkind = 'v'
) o (classid, objid, kind, name, arguments, defaults, result) using (classid, objid)
where extname <> 'plpgsql';
\copy (select * from pg_temp.members order by extname, kind, name, arguments collate "C") to 'extensions.tsv'
rollback;
