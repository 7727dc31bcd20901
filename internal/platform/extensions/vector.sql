-- A domain cannot take a length, as in vector(1536), so these are base types stored as text.
do $types$
declare
  name text;
begin
  foreach name in array '{vector,halfvec,sparsevec}'::text[] loop
    execute replace($type$
      create type NAME;
      create function NAME_in(cstring) returns NAME language internal immutable strict as 'textin';
      create function NAME_out(NAME) returns cstring language internal immutable strict as 'textout';
      create type NAME (input = NAME_in, output = NAME_out, like = text,
        typmod_in = pg_catalog.varchartypmodin, typmod_out = pg_catalog.varchartypmodout);
      create function cosine_distance(NAME, NAME) returns float8 language sql immutable as 'select 0::float8';
      create function l2_distance(NAME, NAME) returns float8 language sql immutable as 'select 0::float8';
      create function inner_product(NAME, NAME) returns float8 language sql immutable as 'select 0::float8';
      create function vector_dims(NAME) returns integer language sql immutable
        as $$ select cardinality(string_to_array($1::text, ',')) $$;
      create operator <=> (leftarg = NAME, rightarg = NAME, function = cosine_distance);
      create operator <-> (leftarg = NAME, rightarg = NAME, function = l2_distance);
      create operator <#> (leftarg = NAME, rightarg = NAME, function = inner_product);
      create cast (real[] as NAME) with inout as assignment;
      create cast (float8[] as NAME) with inout as assignment;
    $type$, 'NAME', name);
  end loop;
end $types$;
create cast (vector as halfvec) without function as implicit;
create cast (halfvec as vector) without function as assignment;
