create table key (id uuid primary key default gen_random_uuid(), name text, status text, key_type text);
grant usage on schema pgsodium to postgres;
