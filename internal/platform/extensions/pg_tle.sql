grant usage on schema pgtle to postgres;
create function uninstall_extension_if_exists(extname text) returns boolean language sql as 'select true';
create function install_extension(name text, version text, description text, ext text, requires text[] default null) returns boolean language sql as 'select true';
