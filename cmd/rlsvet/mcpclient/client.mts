// Connects to "rlsvet mcp" with the TypeScript SDK, which checks each answer
// against the tool's output schema, and prints what it got.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: "rlsvet", args: ["mcp"] }));
const { tools } = await client.listTools();
const result = await client.callTool({ name: "db_rls", arguments: { table: "organizations" } });
console.log(JSON.stringify({ tools: tools.length, answer: result.structuredContent }));
await client.close();
