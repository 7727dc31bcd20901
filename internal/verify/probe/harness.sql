-- Replica mode keeps the project's event triggers away from these objects.
set session_replication_role = replica;
create schema rlsvet_probe;
create table rlsvet_probe.callers (name text primary key, role text not null, settings text not null);

create function rlsvet_probe.as_owner(statement text, answers boolean) returns text[] language plpgsql security definer as $$
declare
  answer text[];
begin
  if answers then execute statement into answer; else execute statement; end if;
  return answer;
end $$;

-- A step is {kind, caller, SQL}. The kinds "arrange" and "inspect" run as the
-- tables' owner, and the others with the caller's role.
create function rlsvet_probe.take(kind text, caller text, statement text) returns text[] language plpgsql as $$
declare
  answers constant boolean := kind in ('inspect', 'look', 'read');
  who rlsvet_probe.callers;
  answer text[];
begin
  if caller <> '' then
    select * into strict who from rlsvet_probe.callers where name = caller;
    execute who.settings;
  end if;
  if kind in ('arrange', 'inspect') then
    return rlsvet_probe.as_owner(statement, answers);
  end if;
  perform set_config('role', who.role, true);
  if answers then execute statement into answer; else execute statement; set constraints all immediate; end if;
  perform set_config('role', 'none', true);
  return answer;
end $$;

-- Takes the steps and rolls them back. The last one gives a value for each row
-- at stake. After "read", the rows reached are those with 'true'; otherwise they
-- are those whose value differs from what it was before the "act" step.
create function rlsvet_probe.attempt(steps text[], out reached integer[], out stage text, out code text, out message text,
  out context text, out in_schema text, out in_table text, out in_constraint text) language plpgsql as $$
declare
  final constant integer := array_length(steps, 1);
  earlier text[];
  later text[];
begin
  for i in 1 .. final loop
    if steps[i][1] = 'act' and steps[final][1] <> 'read' then
      stage := steps[final][1];
      earlier := rlsvet_probe.take(steps[final][1], steps[final][2], steps[final][3]);
    end if;
    stage := steps[i][1];
    later := rlsvet_probe.take(steps[i][1], steps[i][2], steps[i][3]);
  end loop;
  reached := '{}';
  for i in 1 .. coalesce(array_length(later, 1), 0) loop
    if (case stage when 'read' then later[i] = 'true' else later[i] is distinct from earlier[i] end) then
      reached := reached || i;
    end if;
  end loop;
  raise sqlstate 'RV000';
exception when others then
  if reached is null then
    get stacked diagnostics code = returned_sqlstate, message = message_text, context = pg_exception_context,
      in_schema = schema_name, in_table = table_name, in_constraint = constraint_name;
  end if;
end $$;

create function rlsvet_probe.verdict(at_stake integer[], steps text[]) returns text language sql as $$
  select case
    when reached && at_stake then 'allowed'
    when code is null or code in ('42501', 'P0001', '23514') and stage in ('act', 'read') then 'refused'
    else code || ': ' || message
  end from rlsvet_probe.attempt(steps)
$$;

grant usage on schema rlsvet_probe to public;
grant select on rlsvet_probe.callers to public;
grant execute on all functions in schema rlsvet_probe to public;
set session_replication_role = origin;
