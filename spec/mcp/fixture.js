// A scripted gateway, the fixture tools and the protocol revisions.
import { once } from "node:events";
import { cpSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createTempDirectory } from "../support/solua.js";

/** Legacy revisions. The first supports batches, and the last is the newest. */
export const LEGACY = ["2025-03-26", "2024-11-05", "2025-06-18", "2025-11-25"];

/** Set `respond` to a function that returns the `data` of a response, as JSON text. */
export async function startGateway() {
  const gateway = { requests: [], respond: () => "{}" };
  const server = createServer(async (request, response) => {
    gateway.requests.push(request.resume());
    response.end(`{"status":"success","data":${await gateway.respond(request)}}`);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  server.on("connection", (socket) => socket.unref());
  const url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(gateway, { env: { API_BASE_URL: url, SOLANA_RPC_URL: url } });
}

/** Copies the fixture tools to a temporary directory, and returns its path. */
export function copyFixtureTools() {
  const directory = createTempDirectory();
  cpSync(new URL("./fixtures/tools", import.meta.url), directory, { recursive: true });
  return directory;
}

export function addTool(directory, name) {
  const source = `return { description = "New.", effect = "read", run = function() return { name = "${name}" } end }`;
  writeFileSync(join(directory, "demo", `${name}.lua`), source);
}

export function addPrompt(directory, name) {
  writeFileSync(join(directory, "_prompts", `${name}.lua`), `return { description = "New.", run = function() return "${name}" end }`);
}
