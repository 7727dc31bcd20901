package access

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/catalog"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
)

var seeds = flag.Uint64("seeds", 100, "how many sets of policies to try on Postgres")

const world = `
create table orgs (id int primary key);
create table members (
  org_id int not null references orgs, user_id uuid not null references auth.users,
  role text not null check (role in ('member', 'admin')), primary key (org_id, user_id));
create table staff (user_id uuid primary key references auth.users);
create table folders (id int primary key, org_id int not null references orgs);
create table docs (
  id int primary key, org_id int not null references orgs, user_id uuid not null references auth.users,
  folder_id int not null references folders, published boolean, status text, touched boolean);
alter table members enable row level security;
alter table staff enable row level security;
alter table folders enable row level security;
alter table docs enable row level security;
create policy own on members for select using (user_id = auth.uid());
create policy own on staff for select using (user_id = auth.uid());
create function is_member(org int) returns boolean language sql security definer set search_path = public as
  $$ select exists (select 1 from members where org_id = org and user_id = auth.uid()) $$;
create function role_in(org int) returns text language plpgsql security definer set search_path = public as $$
declare held text;
begin
  select role into held from members where org_id = org and user_id = auth.uid();
  return held;
end $$;
create function may_edit(org int, author uuid) returns boolean language plpgsql as $$
begin
  if auth.uid() is null then return false;
  elsif author = auth.uid() then return true;
  end if;
  return role_in(org) = 'admin';
end $$;
create function unless_other(author uuid) returns boolean language plpgsql as $$
begin
  if auth.uid() <> author then return false; end if;
  return true;
end $$;
create policy tenant on folders for select using (is_member(org_id));
`

// probe returns the ids of the rows that a request reaches, and undoes its writes.
const probe = `
create function probe(as_role text, claims text, command text) returns int[] language plpgsql as $$
declare reached int[] := '{}'; doc docs; before int[] := array(select id from docs); rows docs[] := array(select d from docs d);
begin
  perform set_config('request.jwt.claims', claims, true), set_config('role', as_role, true);
  case command
  when 'select' then reached := array(select id from docs);
  when 'delete' then delete from docs; reset role; reached := array(select unnest(before) except select id from docs);
  when 'update' then update docs set touched = true; reset role; reached := array(select id from docs where touched);
  else
    foreach doc in array rows loop
      begin
        insert into docs values (-doc.id, doc.org_id, doc.user_id, doc.folder_id, doc.published, doc.status);
        reached := reached || doc.id;
      exception when insufficient_privilege then null;
      end;
    end loop;
  end case;
  raise sqlstate 'UNDO1';
exception
  when sqlstate 'UNDO1' then return reached;
  when insufficient_privilege then return '{}';
  when sqlstate '42P17' then return '{0}';
end $$`

var atoms = []string{
	"true", "false", "null::boolean", "published", "status = 'draft'", "status in ('draft', 'final')", "status is null", "status is distinct from 'final'",
	"user_id = auth.uid()", "user_id = (select auth.uid())", "user_id = coalesce(auth.uid(), user_id)", "user_id is not distinct from auth.uid()",
	"auth.uid() is not null", "auth.role() = 'authenticated'", "current_user = 'anon'", "auth.jwt() -> 'app_metadata' ->> 'role' = 'support'",
	"is_member(org_id)", "role_in(org_id) = 'admin'", "role_in(org_id) in ('member', 'admin')", "role_in(org_id) <> 'member'",
	"may_edit(org_id, user_id)", "unless_other(user_id)",
	"org_id in (select org_id from members)", "org_id = any (array(select m.org_id from members m where m.role = 'admin'))",
	"exists (select 1 from members m where m.org_id = docs.org_id and m.user_id = auth.uid())",
	"exists (select 1 from staff)", "(select count(*) from staff where user_id = auth.uid()) > 0",
	"exists (select 1 from folders f where f.id = folder_id)",
}

type generator struct{ *rand.Rand }

func (g generator) oneOf(items ...string) string { return items[g.IntN(len(items))] }

func (g generator) condition(depth int) string {
	if depth == 0 || g.IntN(4) == 0 {
		return "(" + g.oneOf(atoms...) + ")"
	}
	shape := g.oneOf("A and B", "A and B", "A or B", "A or B", "not A", "coalesce(A, B)", "A is not false", "case when A then B else C end")
	return "(" + strings.NewReplacer("A", g.condition(depth-1), "B", g.condition(depth-1), "C", g.condition(0)).Replace(shape) + ")"
}

func (g generator) policies() string {
	var sql strings.Builder
	for i := range 1 + g.IntN(4) {
		command, condition := g.oneOf("all", "all", "select", "insert", "update", "delete"), g.condition(2)
		if g.IntN(25) == 0 {
			condition = "(exists (select 1 from docs d where d.id < 0) or " + condition + ")"
		}
		fmt.Fprintf(&sql, "create policy p%d on docs as %s for %s to %s %s %s;\n", i, g.oneOf("permissive", "permissive", "permissive", "restrictive"),
			command, g.oneOf("public", "public", "authenticated", "anon"), pick(command == "insert", "with check", "using"), condition)
	}
	if g.IntN(5) == 0 {
		fmt.Fprintf(&sql, "revoke %s on docs from %s;\n", g.oneOf("insert", "update", "delete"), g.oneOf("anon", "authenticated"))
	}
	return sql.String()
}

func userID(n int) string { return fmt.Sprintf("00000000-0000-0000-0000-%012d", n) }

// rows makes the documents of user 1 in tenant 1. The stranger runs another tenant.
func (g generator) rows(selfRole string) string {
	sql := fmt.Sprintf(`insert into members values (1, '%s', '%s'), (2, '%s', 'admin'), (1, '%s', 'member'), (1, '%s', 'admin');
		insert into staff values ('%s');`, userID(1), selfRole, userID(2), userID(3), userID(4), userID(5))
	for id := 1; id <= 6; id++ {
		sql += fmt.Sprintf("insert into docs values (%d, 1, '%s', 1, %s, %s);", id, userID(1), g.oneOf("true", "false", "null"), g.oneOf("'draft'", "'final'", "'other'", "null"))
	}
	return sql
}

func claimsOf(c Caller) string {
	claims := map[string]any{"role": c.Role}
	if c.Kind != Anon {
		claims["sub"] = userID(1 + slices.Index([]string{"self", "stranger", "member", "admin", "staff"}, c.Name))
	}
	if c.Claim != "" {
		claims["app_metadata"] = map[string]string{"role": c.Value}
	}
	text, _ := json.Marshal(claims)
	return string(text)
}

// claimed turns a reach into SQL over user 1's rows. It is "" if the model does not claim to know.
func claimed(reach Reach, c Caller) string {
	conditions := []string{"false"}
	for _, part := range reach.Parts {
		switch {
		case part.Extent == Own && c.Kind != Self, part.Extent == Tenant && c.Kind != Member:
		case part.Extent == Unknown || strings.Contains(part.Condition, ".") || strings.Contains(part.Condition, "no row") || strings.Contains(part.Condition, "the caller"):
			return ""
		default:
			conditions = append(conditions, pick(part.Condition == "", "true", part.Condition))
		}
	}
	return "(" + strings.Join(conditions, ") or (") + ")"
}

// TestPostgresAgrees generates policies and rows, and runs every command as every caller.
func TestPostgresAgrees(t *testing.T) {
	db := pgtest.Supabase(t)
	pgtest.Exec(t, db.Connect(platform.Migrator), world)
	conn := db.Connect(platform.Superuser)
	pgtest.Exec(t, conn, probe, "insert into orgs values (1), (2); insert into folders values (1, 1), (2, 2)")
	for user := range 7 {
		pgtest.Exec(t, conn, fmt.Sprintf("insert into auth.users (id) values ('%s')", userID(user)))
	}
	var known, all int
	for seed := range *seeds {
		g := generator{rand.New(rand.NewPCG(seed, 4))}
		policies := g.policies()
		m := modelOf(t, world+policies)
		docs := m.catalog.Relation(public("docs"))
		lowest := m.lowestMember(docs)
		pgtest.Exec(t, conn, "begin", policies, g.rows(lowest.Value))
		for _, c := range m.Callers(docs.Name) {
			for _, command := range catalog.RowCommands.Each() {
				reach := m.Reach(docs.Name, command, c)
				if all++; claimed(reach, c) == "" {
					continue
				}
				known++
				if got, want := compare(t, conn, reach, command, c); !slices.Equal(got, want) {
					t.Errorf("seed %d: %s as %s reaches %v, but the model says %v: %s %s\n%s", seed, command, c.Name, got, want, reach, reach.Refusal, policies)
				}
			}
		}
		pgtest.Exec(t, conn, "rollback")
	}
	if t.Logf("the model claimed to know %d of %d reaches", known, all); known < all*9/10 {
		t.Error("that is too few for agreement to mean much")
	}
}

// compare returns the rows that Postgres gives, and those that the model says. Recursion is row 0.
func compare(t *testing.T, conn *pgx.Conn, reach Reach, command catalog.Privilege, c Caller) (got, want []int32) {
	t.Helper()
	query := "select probe($1, $2, $3), array(select id from docs where " + claimed(reach, c) + " order by id)"
	if err := conn.QueryRow(t.Context(), query, pgx.QueryExecModeSimpleProtocol, c.Role, claimsOf(c), command.String()).Scan(&got, &want); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	slices.Sort(got)
	// Postgres rewrites a query before it checks the grants, so either refusal may come first.
	if reach.Refusal == Recursion || reach.Refusal == NoGrant && slices.Equal(got, []int32{0}) {
		want = []int32{0}
	}
	return got, want
}
