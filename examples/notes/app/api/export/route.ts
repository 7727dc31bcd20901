import { admin } from "../../../lib/supabase";

export async function GET(request: Request) {
  const team = new URL(request.url).searchParams.get("team");
  const { data } = await admin.from("notes").select("id, body").eq("team_id", team);
  return Response.json(data);
}
