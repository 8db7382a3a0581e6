// Benchmarks MCP over stdio against the TypeScript SDK serving the same list: startup, then sequential calls.
import assert from "node:assert/strict";
import {
  buildDirectory,
  createSoluaEnv,
  createTempDirectory,
  formatDuration,
  isQuickRun,
  measureInterleaved,
  printRatios,
  printTable,
  startStdio,
  timeFunction,
} from "../lib/index.js";
import { cases } from "../peers/cases.js";
import { buildJsonRpcRequest, buildPeerMcpRequest, buildSoluaMcpRequest, PROTOCOL_VERSION } from "../peers/requests.js";
import { SDK_SERVER, startGateway } from "../peers/servers.js";

/**
 * Starts a server, initializes it and lists its tools. `startUp` is the total time in seconds.
 * @param {string[]} command
 * @param {Record<string, string>} env
 */
async function startSession(command, env) {
  const started = performance.now();
  const { sendRequest, sendNotification, stop } = startStdio(command, env);
  await sendRequest(
    buildJsonRpcRequest(
      "initialize",
      { protocolVersion: PROTOCOL_VERSION, capabilities: {}, clientInfo: { name: "bench", version: "1" } },
      -1,
    ),
  );
  sendNotification(JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" }));
  const { tools } = (await sendRequest(buildJsonRpcRequest("tools/list", {}, 0))).result;
  return { startUp: (performance.now() - started) / 1000, tools, sendRequest, stop };
}

const gateway = await startGateway();
const soluaCommand = [`${buildDirectory}/solua`, "stdio"];
const settings = createSoluaEnv({ API_BASE_URL: gateway.url });
const { tools, stop } = await startSession(soluaCommand, settings);
await stop();
const listing = `${createTempDirectory({ listing: JSON.stringify({ tools }) })}/listing`;

/**
 * @param {string[]} command
 * @param {Record<string, string>} env
 * @param {import("../lib/load.js").Request} request
 */
async function measureSession(command, env, { body, check }) {
  const server = await startSession(command, env);
  assert.deepEqual(server.tools, tools);
  const message = JSON.parse(String(body));
  let id = 0;
  const call = await timeFunction(async () =>
    check(await server.sendRequest(JSON.stringify({ ...message, id: ++id }))),
  );
  await server.stop();
  return { startUp: server.startUp, call };
}

const results = await measureInterleaved(
  {
    solua: () => measureSession(soluaCommand, settings, buildSoluaMcpRequest(cases.route)),
    SDK: () =>
      measureSession(SDK_SERVER, { API_BASE_URL: gateway.url, LISTING: listing }, buildPeerMcpRequest(cases.route)),
  },
  isQuickRun ? 1 : 11,
);

printTable(
  `stdio, with ${tools.length} tools`,
  Object.entries(results).map(([name, { startUp, call }]) => ({
    Server: name,
    "Start to the first tools/list": formatDuration(startUp),
    "One call": formatDuration(call),
  })),
);
printRatios("solua over stdio", [
  {
    label: "Start to the first tools/list against SDK",
    value: results.solua.startUp / results.SDK.startUp,
    atMost: 0.1,
  },
  { label: "Call latency against SDK", value: results.solua.call / results.SDK.call },
]);
