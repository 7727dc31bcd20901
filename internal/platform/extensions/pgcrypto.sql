create function gen_random_uuid() returns uuid language sql as 'select pg_catalog.gen_random_uuid()';
create function gen_random_bytes(integer) returns bytea language sql
  as $$ select decode(string_agg(left(md5(random()::text), 2), ''), 'hex') from generate_series(1, $1) $$;
create function digest(bytea, text) returns bytea language sql immutable as 'select sha256($1)';
create function digest(text, text) returns bytea language sql immutable as $$ select sha256(convert_to($1, 'UTF8')) $$;
create function hmac(bytea, bytea, text) returns bytea language sql immutable as 'select sha256($1 || $2)';
create function hmac(text, text, text) returns bytea language sql immutable as $$ select sha256(convert_to($1 || $2, 'UTF8')) $$;
create function gen_salt(text, integer default 0) returns text language sql as 'select $1';
create function crypt(text, text) returns text language sql immutable as 'select md5($1)';
