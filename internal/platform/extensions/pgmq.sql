grant all on schema pgmq to postgres;
create type message_record as (msg_id bigint, read_ct integer, enqueued_at timestamptz, vt timestamptz, message jsonb, headers jsonb);
create table meta (queue_name varchar unique, is_partitioned boolean, is_unlogged boolean, created_at timestamptz default now());
create function format_table_name(queue_name text, prefix text) returns text language sql immutable as $$ select lower($2 || '_' || $1) $$;
create function "create"(queue_name text) returns void language plpgsql as $$ begin
  execute format('create table if not exists pgmq.%I (msg_id bigint generated always as identity primary key, read_ct integer default 0, enqueued_at timestamptz default now(), vt timestamptz, message jsonb, headers jsonb)', 'q_' || queue_name);
  execute format('create table if not exists pgmq.%I (msg_id bigint primary key, read_ct integer, enqueued_at timestamptz, archived_at timestamptz, vt timestamptz, message jsonb, headers jsonb)', 'a_' || queue_name);
  insert into pgmq.meta values (queue_name, false, false) on conflict do nothing; end $$;
create function list_queues() returns setof meta language sql as 'select * from pgmq.meta';
create function drop_queue(queue_name text) returns boolean language sql as 'delete from pgmq.meta where queue_name = $1; select true';
create function send(queue_name text, msg jsonb, delay integer default 0) returns setof bigint language sql as 'select 0::bigint';
create function send_batch(queue_name text, msgs jsonb[], delay integer default 0) returns setof bigint language sql as 'select 0::bigint';
create function read(queue_name text, vt integer, qty integer, conditional jsonb default '{}') returns setof message_record language plpgsql as 'begin end';
create function read_with_poll(queue_name text, vt integer, qty integer, max_poll_seconds integer default 5, poll_interval_ms integer default 100,
  conditional jsonb default '{}') returns setof message_record language plpgsql as 'begin end';
create function pop(queue_name text) returns setof message_record language plpgsql as 'begin end';
create function set_vt(queue_name text, msg_id bigint, vt integer) returns setof message_record language plpgsql as 'begin end';
create function archive(queue_name text, msg_id bigint) returns boolean language sql as 'select true';
create function archive(queue_name text, msg_ids bigint[]) returns setof bigint language sql as 'select unnest($2)';
create function delete(queue_name text, msg_id bigint) returns boolean language sql as 'select true';
create function delete(queue_name text, msg_ids bigint[]) returns setof bigint language sql as 'select unnest($2)';
