package audit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/rlsvet/rlsvet/internal/analysis"
	"github.com/rlsvet/rlsvet/internal/deployed"
	"github.com/rlsvet/rlsvet/internal/listing"
	"github.com/rlsvet/rlsvet/internal/live"
	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/sqlast"
	"github.com/rlsvet/rlsvet/lint"
)

func database(t *testing.T, sql string) *pgx.Conn {
	conn := pgtest.Supabase(t).Connect(platform.Migrator)
	pgtest.Exec(t, conn, sql)
	return conn
}

func auditOf(t *testing.T, conn *pgx.Conn) *Report {
	t.Helper()
	result, err := analysis.Run(t.Context(), listing.Walk(fstest.MapFS{}, listing.Options{}), analysis.Options{})
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := live.ReadConn(t.Context(), conn)
	if err != nil {
		t.Fatal(err)
	}
	result.Units[0] = deployed.Attach(result.Units[0], snapshot)
	r, err := Build(Input{Unit: result.Units[0], Judged: lint.Judge(result), Server: &snapshot.Server, Schemas: []string{"public"}, Dir: "."})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const schema = `
alter default privileges in schema public revoke all on tables from anon;
create table orgs (id uuid primary key);
create table members (org_id uuid references orgs, user_id uuid references auth.users, primary key (org_id, user_id));
create table invoices (id int primary key, org_id uuid references orgs);
create table lines (id int primary key, invoice_id int references invoices);
create table posts (id int primary key, author uuid references auth.users, published bool);
create table orders (id int primary key, buyer uuid references auth.users);
create table rates (id int primary key, value numeric);
alter table orgs enable row level security;
alter table members enable row level security;
alter table invoices enable row level security;
alter table lines enable row level security;
alter table posts enable row level security;
create policy own on members for select using (user_id = auth.uid());
create policy "Team only" on invoices for select to authenticated using (1 = 1);
create policy idle on invoices as restrictive using (true);
create policy server on invoices to service_role using (true);
create policy shown on posts for select using (published);
create policy write on posts for insert with check (true);
grant select, insert, delete on posts to anon;
grant select on orders to public;
grant update (value) on rates to anon;
create schema private;
create table private.keys (id int);`

func TestLists(t *testing.T) {
	r := auditOf(t, database(t, schema))
	var got []string
	for _, table := range r.RLSOff {
		got = append(got, fmt.Sprint("1 ", table.Table, table.Roles))
	}
	for _, p := range r.AlwaysTrue {
		got = append(got, fmt.Sprintf("2 %s %s %s %s using=%s check=%s", p.Table, p.Policy, p.Command, p.Roles, p.Using, p.WithCheck))
	}
	for _, g := range r.AnonGrants {
		got = append(got, fmt.Sprint("3 ", g.Table, g.Grantees, g.Commands))
	}
	for _, s := range r.Suggestions {
		got = append(got, fmt.Sprintf("4 %s %s %s %.28s%.28s", s.Table, s.Role, s.Command, s.Expression, s.Note))
	}
	want := []string{
		"1 public.orders[anon authenticated]",
		"1 public.rates[anon authenticated]",
		"2 public.invoices Team only select [authenticated] using=(1 = 1) check=",
		"2 public.posts write insert [public] using= check=true",
		"3 public.orders[public] [{select all every row}]",
		"3 public.posts[anon] [{select matching rows where published} {insert all every row} {delete none no rows}]",
		"3 public.rates[anon] [{update all every row, but only value}]",
		"4 public.invoices authenticated select org_id in (select m.org_id f",
		"4 public.orders authenticated all buyer = (select auth.uid())",
		"4 public.posts authenticated insert author = (select auth.uid())",
		"4 public.rates   The table has no user column",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSuggestionsRunAndEmptyTheLists(t *testing.T) {
	conn := database(t, schema+oddTables())
	for _, suggestion := range auditOf(t, conn).Suggestions {
		pgtest.Exec(t, conn, suggestion.SQL)
	}
	if r := auditOf(t, conn); len(r.RLSOff)+len(r.AlwaysTrue)+len(r.Suggestions) > 0 {
		t.Errorf("left over: %v %v %v", r.RLSOff, r.AlwaysTrue, r.Suggestions)
	}
}

var oddNames = []string{
	"<script>x</script>", "<img src=x>", "[x](y)", "![x](y)", "a|b", `a\|b`, "`x`", "```", "a\n```\n# x", "**x**", `x"; select 1; --`, `x\`, "www.example.com", "&amp;",
}

// oddTables gives each odd name to a table, a column and a policy.
func oddTables() string {
	var sql strings.Builder
	for _, name := range oddNames {
		fmt.Fprintf(&sql, "create table %[1]s (%[1]s uuid references auth.users); create policy %[1]s on %[1]s using (true);", sqlast.QuoteIdent(name))
		fmt.Fprintf(&sql, "grant select on %s to anon;", sqlast.QuoteIdent(name))
	}
	return sql.String()
}

// parse returns the names of a page's elements and attributes, and the text of each element.
func parse(t *testing.T, page string) (markup, texts []string) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	for n := range root.Descendants() {
		switch n.Type {
		case html.TextNode:
			texts = append(texts, strings.Join(strings.Fields(n.Data), " "))
		case html.ElementNode:
			markup = append(markup, n.Data)
		}
		for _, a := range n.Attr {
			if markup = append(markup, "@"+a.Key); a.Key == "href" && !strings.HasPrefix(a.Val, "#") {
				t.Errorf("a link leads to %s", a.Val)
			}
		}
	}
	return markup, texts
}

func TestNamesStayText(t *testing.T) {
	r := auditOf(t, database(t, oddTables()))
	var markdown, rendered, page strings.Builder
	if err := r.Markdown(&markdown); err != nil {
		t.Fatal(err)
	}
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	if err := converter.Convert([]byte(markdown.String()), &rendered); err != nil {
		t.Fatal(err)
	}
	if err := r.HTML(&page); err != nil {
		t.Fatal(err)
	}
	for format, text := range map[string]string{"Markdown": rendered.String(), "HTML": page.String()} {
		markup, texts := parse(t, text)
		for _, element := range []string{"script", "img", "link", "iframe", "em", "@src"} {
			if slices.Contains(markup, element) {
				t.Errorf("%s has %s", format, element)
			}
		}
		if strings.Count(text, "<h1") != 1 || strings.Contains(text, "url(") {
			t.Errorf("%s has a second title, or loads something", format)
		}
		for _, name := range oddNames {
			if !slices.Contains(texts, "public."+strings.Join(strings.Fields(name), " ")) {
				t.Errorf("%s does not show the table %q", format, name)
			}
		}
	}
}

func TestSecretsAreHiddenBeforeEscaping(t *testing.T) {
	r := auditOf(t, database(t, `create table notes (body text);
		create policy open on notes using (true or body = 'postgresql://app:s3cret+horse@127.0.0.1/app')`))
	var out strings.Builder
	if err := r.Markdown(&out); err != nil {
		t.Fatal(err)
	}
	if err := r.HTML(&out); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String(), "horse") || strings.Count(out.String(), "app:****") < 2 {
		t.Error("the password is shown, or its policy is not")
	}
}

func outline(n *node) string {
	text := n.Label
	for _, b := range n.Branches {
		var tables []string
		for _, table := range slices.Concat(b.Owners, b.Leaves) {
			tables = append(tables, outline(table))
		}
		text += fmt.Sprintf("(%s: %s)", b.Column, strings.Join(tables, " "))
	}
	return text
}

func TestOwnershipGraph(t *testing.T) {
	var got []string
	for _, root := range auditOf(t, database(t, schema)).graph() {
		got = append(got, outline(root))
	}
	want := []string{"Tenants(: orgs(org_id: invoices(invoice_id: lines) members))", "Users(author: posts)(buyer: orders)", "No owner(: rates)"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
