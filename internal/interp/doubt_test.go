package interp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rlsvet/rlsvet/internal/catalog"
)

const twoTables = "create table a (n int); create table b (n int); create table log_1 (); create table other.x ();"

// stateOfRLS lists the project's tables that have RLS on, and those whose RLS is in doubt.
func stateOfRLS(c *catalog.Catalog) (locked, doubted []string) {
	for _, r := range c.SortedRelations() {
		if r.Origin != catalog.FromProject {
			continue
		}
		if r.RLS {
			locked = append(locked, r.Name.Name)
		}
		if slices.ContainsFunc(c.Doubts, func(d catalog.Doubt) bool {
			return d.Aspects&catalog.AspectRLS != 0 && slices.Contains(d.Objects, r.ID)
		}) {
			doubted = append(doubted, r.Name.Name)
		}
	}
	slices.Sort(doubted)
	return locked, doubted
}

func TestDoubts(t *testing.T) {
	const lockA = "alter table a enable row level security;"
	tests := []struct {
		name, body string
		// locked are the tables that end with RLS on, and doubted those whose RLS is in doubt.
		locked, doubted string
		gap             string
	}{
		{"a catalog test is sure", "if to_regclass('a') is not null then " + lockA + " end if;", "a", "", ""},
		{"data that is guessed absent", "if exists (select from b where n > 0) then " + lockA + " end if;", "", "a", "not run, because it depends on the rows of public.b"},
		{"data that is guessed empty", "if (select count(*) from b) = 0 then " + lockA + " end if;", "a", "a", "taken to run"},
		{"rows that the file added", "insert into b values (1); if exists (select from b) then " + lockA + " end if;", "a", "a", "taken to run"},
		{"rows that may have been there", "insert into b values (1) on conflict do nothing; if exists (select from b) then " + lockA + " end if;", "a", "a", "taken to run"},
		{"data that guards only data", "if exists (select from b) then delete from b; end if; " + lockA, "a", "", ""},
		{"an assertion on data", "if not exists (select from b) then raise exception 'empty'; end if; " + lockA, "a", "", ""},
		{"the clock", "if now() > '2020-01-01' then " + lockA + " end if;", "", "a", "the clock"},
		{"a setting", "if current_setting('app.env', true) = 'live' then " + lockA + " end if;", "", "a", "the setting app.env"},
		{"an early return not taken", "if exists (select from b) then return; end if; " + lockA, "a", "a", "taken to run"},
		{"an early return taken", "if not exists (select from b) then return; end if; " + lockA, "", "a", "not run"},
		{"a variable set on a doubtful path", "t := 'a'; if exists (select from b) then t := 'b'; end if; execute format('alter table %I enable row level security', t);", "a", "a", "taken to run"},
		{"a name from data", "for t in select n from b loop execute format('alter table public.%I enable row level security', t); end loop;", "", "a b log_1", "the rows of public.b"},
		{"a name from the clock", "execute 'alter table log_' || to_char(now(), 'YYYY') || ' enable row level security';", "", "log_1", "the clock"},
		{"a command from data", "select n into t from b; execute t;", "", "a b log_1 x", "the rows of public.b"},
		{"a query from data", "for t in select n from b loop execute format('update %I set n = 1', t); end loop;", "", "", ""},
		{"a grant leaves RLS sure", "if exists (select from b) then revoke all on a from anon; end if;", "", "", "not run"},
		{"a batch loop ends", "loop update b set n = 1 where n = 0; exit when not found; end loop; " + lockA, "a", "", ""},
		{"a long seed loop", "for i in 1..100000000 loop insert into b values (i); end loop; " + lockA, "a", "", ""},
		{"an endless loop", "loop null; end loop; " + lockA, "a", "", "did not end"},
		{"an endless loop of DDL", "while true loop " + lockA + " end loop;", "a", "a", "did not end"},
		{"endless recursion", "create function f() returns void language sql as 'select 1'; create or replace function f() returns void language sql as 'select f()'; perform f(); " + lockA, "", "a b log_1 x", "more steps"},
		{"a huge join", "perform from generate_series(1, 9999) x, generate_series(1, 9999) y; " + lockA, "", "a b log_1 x", "more steps"},
		{"a text that doubles", "t := 'x'; for i in 1..99 loop t := t || t; end loop; " + lockA, "a", "", ""},
		{"a record that doubles", "declare r record; begin select '\"' a into r; for i in 1..60 loop select r b into r; end loop; execute r::text; end;", "", "a b log_1 x", "size limit"},
		{"a document that doubles", "t := '1'; for i in 1..60 loop t := jsonb_build_array(t, t); comment on table a is ''; end loop; execute t;", "", "a b log_1 x", "size limit"},
		{"a costly pattern", "if repeat('a', 1000000) ~ repeat('(a|b){0,200}', 4) then " + lockA + " end if;", "", "a", "a regular expression"},
		{"too deep an expression", "t := " + strings.Repeat("(", 5000) + "1" + strings.Repeat(")", 5000) + ";" + lockA, "a", "", "too deeply nested"},
		{"a sure error", "raise exception 'stop'; " + lockA, "a", "", "would raise an error"},
		{"bad syntax", "if then " + lockA, "", "a b log_1 x", "could not be parsed"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			result := run(t, "create schema other;"+twoTables+"do $$ declare t text; begin "+test.body+" end $$;")
			locked, doubted := stateOfRLS(result.Catalog)
			if got := strings.Join(locked, " "); got != test.locked {
				t.Errorf("RLS is on for %q, want %q", got, test.locked)
			}
			if got := strings.Join(doubted, " "); got != test.doubted {
				t.Errorf("RLS is in doubt for %q, want %q", got, test.doubted)
			}
			if len(result.Gaps) == 0 && test.gap != "" || len(result.Gaps) > 0 && (test.gap == "" || !strings.Contains(result.Gaps[0].Reason, test.gap)) {
				t.Errorf("gaps are %v, want %q", result.Gaps, test.gap)
			}
			for _, problem := range result.Problems {
				t.Errorf("refused: %s", problem.Reason)
			}
		})
	}
}

func TestWritesThatSetOffDDL(t *testing.T) {
	const setup = `create schema other;` + twoTables + `
		create function lock(name text) returns int language plpgsql as $$ begin
		  execute format('alter table public.%I enable row level security', name); return 1; end $$;
		create function provision() returns trigger language plpgsql as $$ begin perform lock('log_' || new.n); return new; end $$;
		create function audit() returns trigger language plpgsql as $$ begin
		  -- create table rows for the log
		  execute tg_argv[0] using new; return new; end $$;
		create trigger provision after insert or update on a for each row execute function provision();
		create trigger audit after insert on b for each row execute function audit('select 1');`
	for _, test := range []struct {
		sql, locked, doubted string
		gaps                 int
	}{
		{"insert into a values (1)", "", "log_1", 1},
		{"copy public.a from stdin;\n1\n\\.\n", "", "log_1", 1},
		{"do $$ begin update a set n = 2; end $$", "", "log_1", 1},
		{"alter table a disable trigger provision; insert into a values (1)", "", "", 0},
		{"insert into b values (1)", "", "", 0},
		{"insert into b select lock(tablename) from pg_tables where tablename in ('a', 'b')", "a b", "", 0},
		{"insert into b values (lock('a'))", "a", "", 0},
		{"update b set n = lock('a')", "", "", 1},
	} {
		result := run(t, setup+test.sql)
		locked, doubted := stateOfRLS(result.Catalog)
		if strings.Join(locked, " ") != test.locked || strings.Join(doubted, " ") != test.doubted || len(result.Gaps) != test.gaps {
			t.Errorf("%s: RLS is on for %v and in doubt for %v, with gaps %v", test.sql, locked, doubted, result.Gaps)
		}
	}
}

func TestPlaces(t *testing.T) {
	const policy, call = "create policy p on a using (true)", "select protect('b');"
	migration := "create schema other;" + twoTables + "do $$ begin execute $q$" + policy + "$q$; end $$;" +
		"create function protect(t text) returns void language plpgsql as $$ begin execute format('create policy p on %I using (true)', t); end $$;" + call
	c := run(t, migration).Catalog
	for table, want := range map[string]string{"a": policy, "b": call} {
		at := c.Relations[catalog.Name{Schema: "public", Name: table}].Policies[0].CreatedAt
		if got := migration[at.Start:at.End]; got != want {
			t.Errorf("the policy on %s is at %q, want %q", table, got, want)
		}
	}
}

func TestBuckets(t *testing.T) {
	result := run(t, `
		do $$ declare b text; begin
		  foreach b in array '{open,closed}'::text[] loop
		    if not exists (select from storage.buckets where id = b) then
		      insert into storage.buckets (id, name, public) values (b, b, b = 'open');
		    end if;
		  end loop;
		end $$;
		with made as (insert into storage.buckets (id, name) values ('third', 'third') returning id) select * from made;`)
	buckets := result.Catalog.Buckets
	if len(buckets) != 3 || !buckets["open"].Public || buckets["closed"].Public || len(result.Gaps) > 0 {
		t.Errorf("buckets are %v, with gaps %v", buckets, result.Gaps)
	}
}
