// Starts "rlsvet lsp" for each folder of the workspace.
import { createRequire } from "node:module";
import { join } from "node:path";
import { commands, window, workspace, type ExtensionContext, type WorkspaceFolder } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// By name and not by language, since extensions give SQL files many language ids.
const files = "**/*.{sql,ts,tsx,mts,cts,js,jsx,mjs,cjs,svelte,vue,astro,toml,json,jsonc}";

let clients: LanguageClient[] = [];
let restarting = Promise.resolve();

export function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("rlsvet.restart", restart),
    workspace.onDidChangeWorkspaceFolders(restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("rlsvet") && restart()),
  );
  return restart();
}

export async function deactivate(): Promise<void> {
  await Promise.allSettled(clients.splice(0).map((client) => client.dispose()));
}

// Restarts run one after another, or two could each leave a server behind.
function restart(): Promise<void> {
  restarting = restarting.then(async () => {
    await deactivate();
    clients = (workspace.workspaceFolders ?? []).map(newClient);
    const started = await Promise.allSettled(clients.map((client) => client.start()));
    if (started.some((result) => result.status === "rejected")) {
      void window.showErrorMessage('rlsvet did not start. Install it, or set "rlsvet.path".');
    }
  });
  return restarting;
}

function newClient(folder: WorkspaceFolder): LanguageClient {
  return new LanguageClient(
    "rlsvet",
    { command: findBinary(folder), args: ["lsp"], options: { cwd: folder.uri.fsPath } },
    {
      workspaceFolder: folder,
      documentSelector: [{ scheme: "file", pattern: { baseUri: folder.uri.toString(), pattern: files } }],
    },
  );
}

function findBinary(folder: WorkspaceFolder): string {
  const configured = workspace.getConfiguration("rlsvet", folder).get<string>("path");
  if (configured) {
    return configured;
  }
  try {
    // pnpm shows the platform package only to the launcher that depends on it.
    const launcher = createRequire(join(folder.uri.fsPath, "package.json")).resolve("rlsvet/package.json");
    const program = process.platform === "win32" ? "rlsvet.exe" : "rlsvet";
    return createRequire(launcher).resolve(`@rlsvet/${process.platform}-${process.arch}/bin/${program}`);
  } catch {
    return "rlsvet";
  }
}
