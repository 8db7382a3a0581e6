// Benchmarks tools/list over /mcp against the TypeScript SDK serving the same list.
import assert from "node:assert/strict";
import { createTempDirectory, printRatios, printTable, startSolua } from "../lib/index.js";
import { compareServers, printResults } from "../peers/compare.js";
import { buildJsonRpcRequest, MCP_HEADERS } from "../peers/requests.js";
import { startSdk } from "../peers/servers.js";

const [solua, agentServer] = [await startSolua({ role: "operator" }), await startSolua({ role: "agent" })];

/** @type {(label: string, server: typeof solua, query?: string) => Promise<Record<string, string | number>>} */
async function measureListing(label, server, query = "") {
  const response = await fetch(`${server.url}/mcp${query}`, {
    method: "POST",
    headers: server.headers,
    body: buildJsonRpcRequest("tools/list"),
  });
  const body = await response.text();
  return { Listing: label, Tools: JSON.parse(body).result.tools.length, Bytes: Buffer.byteLength(body) };
}

printTable("The size of tools/list", [
  await measureListing("operator", solua),
  await measureListing("agent", agentServer),
  await measureListing("agent, read-only", agentServer, "?read-only"),
  await measureListing("agent, only=wallet.*,tx.*", agentServer, "?only=wallet.*,tx.*"),
  await measureListing("compact", agentServer, "?compact"),
]);
await agentServer.stop();

const listRequest = { headers: { ...MCP_HEADERS, ...solua.headers }, body: buildJsonRpcRequest("tools/list") };
const text = await (await fetch(`${solua.url}/mcp`, { method: "POST", ...listRequest })).text();
const { tools } = JSON.parse(text).result;
const sdk = await startSdk("", { LISTING: `${createTempDirectory({ listing: JSON.stringify({ tools }) })}/listing` });

/** @type {import("../lib/load.js").Request} */
const request = {
  path: "/mcp",
  ...listRequest,
  check: (response) => assert.deepEqual(response.result.tools, tools),
  marker: "wallet_balance",
};
const results = await compareServers({ solua: [solua, request], SDK: [sdk, request] });

printResults(`tools/list: ${tools.length} tools, ${Buffer.byteLength(text)} bytes`, results);
printRatios("solua's tools/list", [
  { label: "Listings per CPU-second against SDK", value: results.SDK.cpu / results.solua.cpu },
]);
