create table public.invoices (
  id bigint generated always as identity primary key,
  team_id uuid not null references public.teams on delete cascade,
  total_cents integer not null
);
