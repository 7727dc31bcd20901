-- Base types stored as text. array_ndims stands in for the reader of modifiers
-- such as (Point, 4326), because it accepts any list.
create function postgis_typmod_in(cstring[]) returns integer language internal immutable strict as 'array_ndims';
do $types$
declare
  name text;
begin
  foreach name in array '{geometry,geography}'::text[] loop
    execute replace($type$
      create type NAME;
      create function NAME_in(cstring) returns NAME language internal immutable strict as 'textin';
      create function NAME_out(NAME) returns cstring language internal immutable strict as 'textout';
      create type NAME (input = NAME_in, output = NAME_out, like = text, typmod_in = postgis_typmod_in);
      create function st_distance(NAME, NAME) returns float8 language sql immutable as 'select 0::float8';
      create function st_dwithin(NAME, NAME, float8) returns boolean language sql immutable as 'select true';
      create function st_intersects(NAME, NAME) returns boolean language sql immutable as 'select true';
      create function st_astext(NAME) returns text language sql immutable as 'select $1::text';
      create function st_asgeojson(NAME) returns text language sql immutable as $$ select '{}' $$;
      create function st_area(NAME) returns float8 language sql immutable as 'select 0::float8';
      create operator <-> (leftarg = NAME, rightarg = NAME, function = st_distance);
      create operator && (leftarg = NAME, rightarg = NAME, function = st_intersects);
    $type$, 'NAME', name);
  end loop;
end $types$;
create cast (geometry as geography) without function as implicit;
create cast (geography as geometry) without function;
create function st_point(float8, float8) returns geometry language sql immutable as $$ select 'POINT(0 0)'::geometry $$ set search_path from current;
create function st_makepoint(float8, float8) returns geometry language sql immutable as $$ select 'POINT(0 0)'::geometry $$ set search_path from current;
create function st_geomfromtext(text, integer default 0) returns geometry language sql immutable as 'select $1::geometry' set search_path from current;
create function st_geogfromtext(text) returns geography language sql immutable as 'select $1::geography' set search_path from current;
create function st_setsrid(geometry, integer) returns geometry language sql immutable as 'select $1';
create function st_transform(geometry, integer) returns geometry language sql immutable as 'select $1';
create function st_centroid(geometry) returns geometry language sql immutable as 'select $1';
create function st_contains(geometry, geometry) returns boolean language sql immutable as 'select true';
create function st_within(geometry, geometry) returns boolean language sql immutable as 'select true';
create function st_x(geometry) returns float8 language sql immutable as 'select 0::float8';
create function st_y(geometry) returns float8 language sql immutable as 'select 0::float8';
