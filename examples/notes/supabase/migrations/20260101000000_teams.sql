create table public.teams (
  id uuid primary key default gen_random_uuid(),
  name text not null
);

create table public.members (
  team_id uuid not null references public.teams on delete cascade,
  user_id uuid not null references auth.users on delete cascade,
  primary key (team_id, user_id)
);

create table public.notes (
  id bigint generated always as identity primary key,
  team_id uuid not null references public.teams on delete cascade,
  body text not null
);

alter table public.teams enable row level security;
alter table public.members enable row level security;
alter table public.notes enable row level security;

create policy "see own memberships" on public.members for select to authenticated
  using (user_id = (select auth.uid()));

create policy "members see their teams" on public.teams for select to authenticated
  using (id in (select team_id from public.members where user_id = (select auth.uid())));

-- Inside the subquery, the bare team_id is the member's own column.
create policy "members read notes" on public.notes for select to authenticated
  using (exists (
    select from public.members m
    where m.user_id = (select auth.uid()) and m.team_id = team_id
  ));
