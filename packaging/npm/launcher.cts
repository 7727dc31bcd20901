#!/usr/bin/env node
// Runs the binary of the platform package that the package manager installed.
import { spawn } from "node:child_process";
import { constants } from "node:os";

// Exit code 1 means findings, so a launcher that fails must not use it.
const exitFailed = 2;

function fail(reason: string): never {
  console.error(`rlsvet: ${reason}`);
  process.exit(exitFailed);
}

function findBinary(): string {
  const override = process.env["RLSVET_BINARY"];
  if (override) {
    return override;
  }
  const platformPackage = `@rlsvet/${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${platformPackage}/bin/rlsvet${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    const manifest: { optionalDependencies: Record<string, string> } = require("../package.json");
    const remedy =
      platformPackage in manifest.optionalDependencies
        ? `${platformPackage} is not installed; install again without --omit=optional`
        : `this package has no binary for ${process.platform}-${process.arch}; build one with Go`;
    return fail(`${remedy}, or set RLSVET_BINARY to the path of a binary`);
  }
}

// These come before the spawn, so that no signal finds the binary running and nobody listening.
// A terminal sends Ctrl-C to the binary as well, and a second one would cut
// short its clean-up of a scratch database.
process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
for (const signal of ["SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => child.kill(signal));
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot run ${binary}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : (code ?? exitFailed)));
