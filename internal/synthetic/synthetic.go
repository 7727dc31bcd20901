// Package synthetic makes a multi-tenant project of any size, for benchmarks and tests.
package synthetic

import (
	"fmt"
	"strings"
)

// A Size says how much of each thing a project has. Each must be at least 1.
type Size struct {
	Migrations, Tables, Policies, SourceFiles int
}

// Project maps each path to its text. A few tables and routes leak.
func Project(size Size) map[string]string {
	var statements []string
	for i := range size.Tables {
		statements = append(statements, fmt.Sprintf(table, i))
	}
	for i := range size.Policies {
		policy := policies[i/size.Tables%len(policies)]
		if i%50 == 49 {
			policy = "for select using (true)"
		}
		statements = append(statements, fmt.Sprintf("create policy p%d on public.t%d %s;\n", i, i%size.Tables, policy))
	}
	files := map[string]string{
		"package.json":                   `{"dependencies": {"next": "15", "@supabase/supabase-js": "2"}}`,
		"tsconfig.json":                  `{"compilerOptions": {"paths": {"@/*": ["./*"]}}}`,
		"lib/db.ts":                      database,
		"supabase/migrations/0_team.sql": teams,
	}
	for i := range size.Migrations {
		share := statements[i*len(statements)/size.Migrations : (i+1)*len(statements)/size.Migrations]
		files[fmt.Sprintf("supabase/migrations/2%013d_step.sql", i)] = strings.Join(share, "") + fmt.Sprintf(redefinition, i%size.Tables, i)
	}
	for i := range size.SourceFiles {
		guard := "await requireMember(request, team);"
		if i%90 == 0 {
			guard = ""
		}
		switch name := i / 3; i % 3 {
		case 0:
			files[fmt.Sprintf("app/api/r%d/route.ts", name)] = fmt.Sprintf(route, name, guard)
		case 1:
			files[fmt.Sprintf("lib/q%d.ts", name)] = fmt.Sprintf(query, name%size.Tables)
		default:
			files[fmt.Sprintf("components/c%d.tsx", name)] = fmt.Sprintf(component, name)
		}
	}
	return files
}

const teams = `create table public.teams (id uuid primary key default gen_random_uuid(), name text not null);
create table public.members (
  team_id uuid not null references public.teams,
  user_id uuid not null references auth.users,
  role text not null check (role in ('owner', 'editor', 'viewer')),
  primary key (team_id, user_id)
);
alter table public.teams enable row level security;
alter table public.members enable row level security;
create function public.has_role(team uuid, roles text[]) returns boolean
language sql stable security definer set search_path = '' as $$
  select exists (select from public.members where team_id = team and user_id = auth.uid() and role = any (roles))
$$;
create policy own on public.members for select using (user_id = auth.uid());
create policy own on public.teams for select using (public.has_role(id, array['owner', 'editor', 'viewer']));
`

const table = `create table public.t%[1]d (
  id bigint generated always as identity primary key,
  team_id uuid not null references public.teams,
  author_id uuid not null references auth.users,
  title text not null,
  created_at timestamptz not null default now()
);
create index on public.t%[1]d (team_id);
alter table public.t%[1]d enable row level security;
`

var policies = []string{
	"for select to authenticated using (public.has_role(team_id, array['owner', 'editor', 'viewer']))",
	"for insert to authenticated with check (author_id = auth.uid() and public.has_role(team_id, array['owner', 'editor']))",
	"for update to authenticated using (author_id = auth.uid() and public.has_role(team_id, array['owner', 'editor']))",
	"for delete to authenticated using (public.has_role(team_id, array['owner']))",
}

const redefinition = `create or replace function public.titles_%[1]d(team uuid) returns setof text
language plpgsql security definer set search_path = '' as $$
begin
  if not public.has_role(team, array['owner']) then
    raise exception 'not allowed in version %[2]d';
  end if;
  return query select title from public.t%[1]d where team_id = team;
end $$;
`

const database = `import { createClient } from "@supabase/supabase-js";

export const admin = createClient(process.env.SUPABASE_URL!, process.env.SUPABASE_SERVICE_ROLE_KEY!);

export async function requireMember(request: Request, team: string) {
  const { data: { user } } = await admin.auth.getUser(request.headers.get("authorization") ?? "");
  if (!user) throw new Error("not signed in");
  const { data } = await admin.from("members").select("role").eq("team_id", team).eq("user_id", user.id).single();
  if (!data) throw new Error("not a member");
}
`

const route = `import { requireMember } from "@/lib/db";
import { list } from "@/lib/q%d";

export async function GET(request: Request) {
  const team = new URL(request.url).searchParams.get("team") ?? "";
  %s
  return Response.json(await list(team));
}
`

const query = `import { admin } from "./db";

export async function list(team: string) {
  const { data, error } = await admin.from("t%d").select("id, title").eq("team_id", team).order("created_at");
  if (error) throw error;
  return data;
}
`

const component = `"use client";
import { useEffect, useState } from "react";

export function List({ team }: { team: string }) {
  const [rows, setRows] = useState<{ id: number; title: string }[]>([]);
  useEffect(() => {
    fetch("/api/r%d?team=" + team).then((response) => response.json()).then(setRows);
  }, [team]);
  return <ul>{rows.map((row) => <li key={row.id}>{row.title}</li>)}</ul>;
}
`
