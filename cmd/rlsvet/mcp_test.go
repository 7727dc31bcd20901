package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rlsvet/rlsvet/internal/pgtest"
	"github.com/rlsvet/rlsvet/internal/platform"
	"github.com/rlsvet/rlsvet/internal/scripttest"
)

type arguments = map[string]any

// An agent works in a committed copy of testdata/mcp/billing.txtar.
type agent struct {
	t       *testing.T
	dir     string
	env     []string
	files   map[string]string
	session *mcp.ClientSession
}

func newAgent(t *testing.T) *agent {
	t.Parallel()
	archive, err := txtar.ParseFile("../../testdata/mcp/billing.txtar")
	if err != nil {
		t.Fatal(err)
	}
	a := &agent{t: t, dir: t.TempDir(), files: map[string]string{}}
	a.env = append(scripttest.Environment(t), "PATH="+os.Getenv("PATH"))
	for _, file := range archive.Files {
		if a.files[file.Name] = string(file.Data); !strings.HasPrefix(file.Name, "steps/") {
			a.write(file.Name, string(file.Data))
		}
	}
	a.run("git", "init", "-q")
	a.run("git", "add", ".")
	a.run("git", "commit", "-qm", "Start")
	return a
}

func (a *agent) write(name, text string) {
	name = filepath.Join(a.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		a.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		a.t.Fatal(err)
	}
}

func (a *agent) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = a.dir, a.env, os.Stderr
	return cmd
}

func (a *agent) run(name string, args ...string) string {
	a.t.Helper()
	out, err := a.command(name, args...).Output()
	if err != nil {
		a.t.Fatalf("%s %v: %v", name, args, err)
	}
	return string(out)
}

func (a *agent) connect(flags ...string) *agent {
	transport := &mcp.CommandTransport{Command: a.command("rlsvet", append([]string{"mcp"}, flags...)...)}
	var err error
	if a.session, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(a.t.Context(), transport, nil); err != nil {
		a.t.Fatal(err)
	}
	a.t.Cleanup(func() {
		if err := a.session.Close(); err != nil {
			a.t.Errorf("the server did not end well: %v", err)
		}
	})
	return a
}

// call demands that the text of a tool's answer match each pattern or, if that
// starts with "!", not match the rest. The text of an error starts with "error: ".
func (a *agent) call(tool string, args arguments, patterns ...string) {
	a.t.Helper()
	result, err := a.session.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		text = "error: " + text
	} else if structured, _ := result.StructuredContent.(map[string]any); structured["source"] == nil || structured["as_of"] == nil {
		a.t.Errorf("%s does not say what it read, or when: %s", tool, text)
	}
	for _, pattern := range patterns {
		expr, negated := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile(expr).MatchString(text) == negated {
			a.t.Errorf("%s %v: want %s in\n%s", tool, args, pattern, text)
		}
	}
}

const billingMigration = "supabase/migrations/20260102000000_billing.sql"

func TestMCPScenario(t *testing.T) {
	a := newAgent(t).connect()
	organizations := arguments{"table": "organizations"}
	a.call("db_table_schema", organizations, `"source":"migrations"`, `organizations.sql:1"`, `memberships_org_id_fkey`, `!billing_status`)
	a.call("db_rls", organizations, `members read`, `owners update`, `"owner"`)
	a.call("schema_usage", arguments{"object": "organizations"}, `lib/organizations.ts:5`, `GET /api/organizations/\[id\]`, `public.rename_organization\(uuid, text\)`)

	draft := a.files["steps/billing.sql"]
	a.call("preview_migration", arguments{"sql": draft}, `"proceed":true`, `added column public.organizations.billing_status`, `types-stale`)
	if status := a.run("git", "status", "--porcelain"); status != "" {
		t.Errorf("a tool wrote to the project: %s", status)
	}

	a.write(billingMigration, draft)
	a.call("db_table_schema", organizations, `billing_status`)
	a.call("db_reef_refresh", nil, `"files":\["added `+billingMigration, `added column public.organizations.billing_status`, `"new_findings":\[[^\]]*billing_status is missing`)

	a.write("lib/database.types.ts", strings.Replace(a.files["lib/database.types.ts"], "{ id: string;", "{ billing_status: string; id: string;", 1))
	a.call("db_reef_refresh", nil, `"new_findings":\[\]`, `"resolved_findings":\[[^\]]*types-stale`, `"schema":\[\]`)
	a.call("tenant_leak_audit", nil, `"errors":0`, `"warnings":0`, `"gaps":\[\]`, `"members_in":\["public.memberships"\]`, `"tenant_columns":\["org_id"\]`)

	a.call("git_precommit_check", nil, `"proceed":true`, `nothing .* is staged`)
	a.run("git", "add", ".")
	a.call("git_precommit_check", nil, `"proceed":true`, `"source":"index"`, `"findings":\[\]`, `go on`)
}

func TestMCPCatchesWrongPolicies(t *testing.T) {
	a := newAgent(t).connect()
	for _, step := range []string{"steps/members-write.sql", "steps/everyone-reads.sql"} {
		draft := a.files["steps/billing.sql"] + a.files[step]
		a.write(billingMigration, "")
		a.call("preview_migration", arguments{"sql": draft}, `"proceed":false`, `"severity":"error"`, `<draft>.sql:3`, `!"access":\[\]`)
		a.write(billingMigration, draft)
		a.call("tenant_leak_audit", nil, `!"errors":0`, billingMigration+`:3`)
		a.run("git", "add", ".")
		a.call("git_precommit_check", nil, `"proceed":false`, `stop`)
	}
}

func TestMCPTools(t *testing.T) {
	a := newAgent(t).connect()
	listed, err := a.session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(listed.Tools) != 12 || slices.ContainsFunc(listed.Tools, func(tool *mcp.Tool) bool { return !tool.Annotations.ReadOnlyHint || tool.OutputSchema == nil }) {
		t.Errorf("want 12 tools, each read-only and with an output schema; got %d", len(listed.Tools))
	}
	a.call("db_ping", nil, `"connected":false`, `rlsvet connect`)
	a.call("db_rpc", arguments{"name": "role_in", "argTypes": []string{"UUID"}}, `definer`, `from public.memberships`, `authenticated`)
	a.call("db_rpc", arguments{"name": "role_in", "argTypes": []string{"int"}}, `^error: .*role_in\(uuid\)`)
	a.call("trace_rpc", arguments{"name": "rename_organization"}, `route.ts:13`, `"touches":\[{[^}]*"object":"public.organizations","operation":"update"`)
	a.call("route_context", arguments{"route": "PATCH /api/organizations/7"}, `"kind":"user"`, `"clients":\["caller"\]`, `"reaches":\["update public.organizations"\]`, `owners update`, `!"GET"`)
	a.call("flow_map", arguments{"from": "/api/organizations/[id]", "to": "organizations"},
		`"lib/organizations.ts","public.organizations"\]`, `"public.rename_organization\(\)","public.organizations"\]`)
	a.call("flow_map", arguments{"from": "lib/organizations.ts"}, `"GET /api/organizations/\[id\]"`, `!PATCH`)

	a.call("tenant_leak_audit", arguments{"limit": 1}, `"next_offset":1`, `"totals":{[^}]*"tables":2`, `!"table":"public.organizations"`)
	a.call("tenant_leak_audit", arguments{"offset": 1, "limit": 50}, `!next_offset`, `"table":"public.organizations"`)

	a.call("db_rls", arguments{"table": "organisations"}, `^error: .*nearest names are organizations`)
	a.call("db_rls", arguments{"table": "organizations", "source": "live"}, `^error: no live database`)
	a.call("db_rls", arguments{"table": 7}, `^error: .*table`)
	a.call("db_rls", nil, `^error: .*table`)
	a.call("preview_migration", arguments{"sql": "do $$ begin loop end loop; end $$"}, `"proceed":true`, `read the warnings and the gaps`)
	a.call("preview_migration", arguments{"sql": "alter tabel x"}, `"proceed":false`, `migration-invalid`)
	a.call("preview_migration", arguments{"sql": "alter table organizations drop column name"}, `"proceed":false`, `lib/organizations.ts:5[^}]*dropped`)

	// A broken config is an error only while it lasts.
	a.write("rlsvet.toml", "[nonsense]")
	a.call("db_rls", arguments{"table": "organizations"}, `^error: rlsvet.toml`)
	a.write("rlsvet.toml", "")
	a.write(billingMigration, "create function call_out() returns text language sql as $$ select 'sb_secret_"+"Zq3vT8mKw1Lr5Yb7Nd2Hc9_Fj4Gs6Pu' $$;")
	a.call("db_rpc", arguments{"name": "call_out"}, `sb_secret_\*+`, `!Zq3v`)
	a.call("db_rpc", arguments{"name": "call_out", "limit": "sb_secret_" + "Zq3vT8mKw1Lr5Yb7Nd2Hc9_Fj4Gs6Pu"}, `^error: .*limit`, `!Zq3v`)
}

func TestMCPAnswersHoldWhatAChangeNeeds(t *testing.T) {
	a := newAgent(t)
	a.write(billingMigration, `create type plan as enum ('free', 'paid');
		alter table organizations add column plan plan;
		alter policy "members read" on organizations using (role_in(id) = 'member');
		create policy "owners read" on organizations for select to authenticated using (role_in(id) = 'owner');
		create function role_in(org uuid, fallback text default 'none') returns text return fallback;
		insert into storage.buckets (id, name) values ('logos', 'logos');
		create policy logos on storage.objects for select using (bucket_id = 'logos');`)
	a.connect().call("db_table_schema", arguments{"table": "organizations"}, `"labels":\["free","paid"\]`, `{"added_at":"`+billingMigration+`:2","name":"plan"`)
	a.call("db_rls", arguments{"table": "organizations"}, `"changed_at":"`+billingMigration+`:3"`,
		`"overlaps":\[{"command":"select","policies":\["members read","owners read"\],"roles":\["authenticated"\]}\]`)
	a.call("db_rls", arguments{"table": "logos"}, `"bucket":"logos"`, `"table":"storage.objects"`)
	a.call("db_rpc", arguments{"name": "public.role_in(uuid, text)"}, `"arg_defaults":\["'none'"\]`, `!memberships`)
	a.call("db_rpc", arguments{"name": "auth.uid"}, `"origin":"platform"`, `!"body"`)
	a.call("preview_migration", arguments{"sql": "revoke delete on organizations from anon; create index on memberships (role); alter table organizations add unique (name)"},
		`"schema":\["added constraint [^,]*name_key[^,]*","changed grants on public.organizations","added index [^,]*role_idx[^,]*"\]`)
}

func TestMCPTakesNamesAsAgentsGiveThem(t *testing.T) {
	a := newAgent(t).connect()
	const get = `"route":"GET /api/organizations/\[id\]"`
	a.call("db_rls", arguments{"table": "ORGANIZATIONS", "schema": nil, "project": a.dir}, `members read`)
	a.call("db_rls", arguments{"table": "role_in"}, `^error: public.role_in\(\) is a function`)
	a.call("db_rls", arguments{"table": "teams"}, `^error: .*the choices are memberships and organizations`)
	a.call("route_context", arguments{"route": "GET https://example.com/api/organizations/7?full=1"}, get, `!PATCH`)
	a.call("route_context", arguments{"route": filepath.Join(a.dir, "lib/organizations.ts")}, get, `!PATCH`)
	a.call("route_context", arguments{"route": "PUT /api/organizations/7"}, `^error: .*PATCH /api/organizations/\[id\]`)
	a.call("flow_map", arguments{"from": "organizations.ts"}, `^error: .*lib/organizations.ts`)
}

func TestMCPSeesWhatGitNowIgnores(t *testing.T) {
	a := newAgent(t)
	a.write(".gitignore", ".env\n.cursor/mcp.json\n")
	a.write(".env", "KEY=sb_secret_"+"Zq3vT8mKw1Lr5Yb7Nd2Hc9_Fj4Gs6Pu\n")
	a.run("git", "add", "--force", ".env")
	a.connect().call("tenant_leak_audit", nil, `"errors":1`, `secret-committed`, `!Zq3v`)
	a.run("git", "rm", "-q", "--cached", ".env")
	a.call("tenant_leak_audit", nil, `"errors":0`)
	a.write(".cursor/mcp.json", `{"mcpServers": {"supabase": {"url": "https://mcp.supabase.com/mcp"}}}`)
	a.call("tenant_leak_audit", nil, `mcp-writable`)
}

func TestMCPSeesAnotherLinkedProject(t *testing.T) {
	a, ref := newAgent(t), strings.Repeat("a", 20)
	a.write(".gitignore", ".temp\n")
	a.write("supabase/.temp/project-ref", ref)
	a.write(".mcp.json", `{"mcpServers": {"supabase": {"url": "https://mcp.supabase.com/mcp?project_ref=`+ref+`"}}}`)
	a.connect().call("tenant_leak_audit", nil, `!mcp-unscoped`)
	a.write("supabase/.temp/project-ref", strings.Repeat("b", 20))
	a.call("tenant_leak_audit", nil, `mcp-unscoped`)
}

func TestMCPRefreshTrustsNoFileTime(t *testing.T) {
	a, old := newAgent(t), time.Now().Add(-time.Hour)
	write := func(change string) {
		a.write(billingMigration, "alter table organizations "+change+" row level security;")
		if err := os.Chtimes(filepath.Join(a.dir, billingMigration), old, old); err != nil {
			t.Fatal(err)
		}
	}
	write("enable ")
	a.connect().call("tenant_leak_audit", nil, `!rls-disabled`)
	write("disable")
	a.call("db_reef_refresh", nil, `rls-disabled`)
}

func TestMCPKeepsAnswersShort(t *testing.T) {
	a := newAgent(t)
	var sql strings.Builder
	for i := range 40 {
		fmt.Fprintf(&sql, "create function long(%s) returns text language sql as $$ select '%s' $$;\n", strings.Repeat("int,", i)+"int", strings.Repeat("x", 2000))
	}
	sql.WriteString(`create table posts (user_id uuid references auth.users, pinned bool, shared bool);
		alter table posts enable row level security;
		create policy shown on posts for select using (pinned or shared);`)
	a.write(billingMigration, sql.String())
	a.connect().call("db_rpc", arguments{"name": "long"}, `"next_offset":12`, `"totals":{"overloads":40}`)
	a.call("db_rls", arguments{"table": "posts"}, `"condition":"pinned or shared"`)
}

func TestMCPPicksAProject(t *testing.T) {
	a := newAgent(t)
	a.write("shop/supabase/migrations/1_init.sql", "create table carts (id int);")
	a.connect().call("db_table_schema", arguments{"table": "carts"}, `^error: .*"project".*shop/supabase`)
	a.call("db_table_schema", arguments{"table": "carts", "project": "shop"}, `shop/supabase/migrations/1_init.sql:1`)
}

func TestMCPLive(t *testing.T) {
	a, db := newAgent(t), pgtest.Supabase(t)
	conn := db.Connect(platform.Migrator)
	pgtest.Exec(t, conn, a.files["supabase/migrations/20260101000000_organizations.sql"])
	a.env = append(a.env, "DB="+db.URL(platform.Migrator))
	a.connect("--db-env", "DB")
	a.call("db_ping", nil, `"connected":true`)
	a.call("db_reef_refresh", arguments{"source": "live"}, `not been read before`)

	pgtest.Exec(t, conn, a.files["steps/billing.sql"], a.files["steps/everyone-reads.sql"])
	a.call("db_table_schema", arguments{"table": "organizations", "source": "live"}, `"source":"live"`, `billing_status`)
	a.call("db_table_schema", arguments{"table": "organizations"}, `"source":"migrations"`, `!billing_status`)
	a.call("db_reef_refresh", arguments{"source": "live"}, `added policy \\"billing\\"`, `"severity":"error"`)
}

func TestMCPAnswersMalformedMessages(t *testing.T) {
	cmd := newAgent(t).command("rlsvet", "mcp")
	cmd.Stdin = strings.NewReader(strings.Join([]string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":`, "\xff\x00", ``, `[]`, `7`, strings.Repeat("x", 17<<20),
		`{"jsonrpc":"1.0","id":2,"method":"ping"}`,
		`{"jsonrpc":"2.0","id":3}`,
		`{"jsonrpc":"2.0","id":null,"method":"ping"}`, `{"jsonrpc":"2.0","id":1.5,"method":"ping"}`,
		`{"jsonrpc":"2.0","id":4,"method":"nonsense"}`,
		`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"execute_sql"}}`,
		`{"jsonrpc":"2.0","id":6,"method":"tools/call","params":[1]}`,
		`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"tenant_leak_audit"}}`,
	}, "\n"))
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(string(out)) {
		var response struct {
			ID    any
			Error struct{ Code int }
		}
		if err := json.Unmarshal([]byte(line), &response); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		got = append(got, fmt.Sprint(response.ID, " ", response.Error.Code))
	}
	slices.Sort(got)
	want := []string{
		"1 0", "2 -32600", "3 -32600", "4 -32601", "5 -32602", "6 -32602", "7 0",
		"<nil> -32600", "<nil> -32600", "<nil> -32600", "<nil> -32600", "<nil> -32600", "<nil> -32700", "<nil> -32700",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got ids and codes %q, want %q", got, want)
	}
}

func TestMCPWithTheTypeScriptSDK(t *testing.T) {
	a := newAgent(t)
	client := filepath.Join(t.TempDir(), "client.mjs")
	// The SDK's CommonJS dependencies need a require in the bundle.
	const banner = `--banner:js=import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`
	build := exec.Command("../../node_modules/.bin/esbuild", "mcpclient/client.mts", "--bundle", "--platform=node", "--format=esm", banner, "--outfile="+client)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v; has \"npm ci\" run?\n%s", err, out)
	}
	if out := a.run("node", client); !strings.Contains(out, `"tools":12`) || !strings.Contains(out, "owners update") {
		t.Errorf("got %s", out)
	}
}
