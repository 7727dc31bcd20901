import { asCaller } from "../../../lib/supabase";

export async function GET() {
  const supabase = await asCaller();
  const { data } = await supabase.from("notes").select("id, body");
  return Response.json(data);
}
