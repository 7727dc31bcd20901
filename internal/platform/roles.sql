-- The roles of a Supabase cluster. "postgres", who runs the migrations, is no
-- superuser but belongs to the service admin roles.
create role postgres login createrole createdb replication bypassrls;
create role anon nologin;
create role authenticated nologin;
create role service_role nologin bypassrls;
create role authenticator login noinherit;
create role supabase_auth_admin login noinherit createrole;
create role supabase_storage_admin login noinherit createrole;
create role supabase_functions_admin login noinherit createrole;
create role supabase_realtime_admin nologin noinherit;
create role supabase_replication_admin login replication;
create role supabase_read_only_user login bypassrls;
create role dashboard_user nologin createrole createdb replication;
create role pgbouncer login;
create role pgsodium_keyiduser nologin;
create role pgsodium_keyholder nologin;
create role pgsodium_keymaker nologin;
grant anon, authenticated, service_role to authenticator;
grant anon, authenticated, service_role, authenticator, supabase_auth_admin, supabase_storage_admin,
      supabase_functions_admin, supabase_realtime_admin, pgsodium_keyiduser, pgsodium_keyholder,
      pgsodium_keymaker, pg_monitor, pg_read_all_data to postgres with admin option;
grant pg_read_all_data to supabase_read_only_user;
grant set on parameter session_replication_role, log_min_messages to postgres;
alter role postgres set search_path = "$user", public, extensions;
