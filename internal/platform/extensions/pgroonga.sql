create function pgroonga_match_text(text, text) returns boolean language sql immutable as 'select strpos($1, $2) > 0';
create operator &@ (leftarg = text, rightarg = text, function = pgroonga_match_text);
create operator &@~ (leftarg = text, rightarg = text, function = pgroonga_match_text);
create function pgroonga_score(tableoid oid, ctid tid) returns float8 language sql as 'select 0::float8';
