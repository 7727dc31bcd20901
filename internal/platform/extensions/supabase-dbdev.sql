create schema dbdev;
grant usage on schema dbdev to postgres;
create function dbdev.install(package_name text) returns boolean language sql as 'select true';
