// Connects 2,000 clients of the official MCP SDK to solua and to MCP Toolbox. Each subscribes, and calls
// a tool every 1 to 7 s. Meanwhile a tool is added to solua; Toolbox has no subscriptions.
// Every client then lists the tools at once, which blocks this process, so p99 covers only the first half.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  createTempDirectory,
  formatDuration,
  formatMegabytes,
  getCpuSeconds,
  isQuickRun,
  printTable,
  readProcessStatus,
  startSolua,
  timeOnce,
  waitUntil,
} from "../lib/index.js";
import { cases } from "../peers/cases.js";
import { startGateway, startToolbox } from "../peers/servers.js";

const [CLIENT_COUNT, DURATION_MS] = isQuickRun ? [300, 4000] : [2000, 12_000];
const CONNECT_BATCH_SIZE = 100;
const NEW_TOOL = 'return { description = "New.", effect = "read", input = { type = "object" }, run = function() end }';

/**
 * @param {import("../lib/process.js").Server & {headers?: Record<string, string>}} server
 * @param {string} toolName
 * @param {() => void} [addTool] Adds the tool `added`.
 */
async function runClients(server, toolName, addTool) {
  let [failedCount, updatedCount] = [0, 0];
  /** @type {number[]} */
  const durations = [];
  let firstHalfCount = 0;
  /** @type {Client[]} */
  const clients = [];

  async function connectClient() {
    /** @type {(error: unknown, tools: {name: string}[] | null) => unknown} */
    const onChanged = (error, tools) => (tools?.some(({ name }) => name === "added") ? updatedCount++ : failedCount++);
    const client = new Client({ name: "bench", version: "1" }, { listChanged: { tools: { onChanged } } });
    client.onerror = () => void failedCount++;
    const requestInit = { headers: server.headers };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit }));
    clients.push(client);
  }
  while (clients.length < CLIENT_COUNT) await Promise.all(Array.from({ length: CONNECT_BATCH_SIZE }, connectClient));

  const [endTime, cpuBefore] = [performance.now() + DURATION_MS, getCpuSeconds(server.pid)];
  /** @param {Client} client */
  async function runCallLoop(client) {
    const callTool = async () => {
      const result = await client.callTool({ name: toolName, arguments: { ...cases.route.args } });
      assert(!result.isError && JSON.stringify(result).includes(cases.route.marker));
    };
    for (let delayMs; performance.now() + (delayMs = 1000 + Math.random() * 6000) < endTime; ) {
      await sleep(delayMs);
      durations.push(await timeOnce(() => callTool().catch(() => failedCount++)));
    }
  }
  async function endFirstHalf() {
    await sleep(DURATION_MS / 2);
    firstHalfCount = durations.length;
    addTool?.();
  }
  await Promise.all([endFirstHalf(), ...clients.map(runCallLoop)]);
  if (addTool) await waitUntil("every client to list the new tool", () => updatedCount + failedCount >= CLIENT_COUNT);

  const row = {
    Calls: durations.length.toLocaleString("en"),
    Errors: failedCount,
    "Saw the new tool": addTool ? updatedCount.toLocaleString("en") : "",
    p99: formatDuration(durations.slice(0, firstHalfCount).sort((a, b) => a - b)[Math.floor(firstHalfCount * 0.99)]),
    CPU: formatDuration(getCpuSeconds(server.pid) - cpuBefore),
    "Peak memory": formatMegabytes(1024 * readProcessStatus(server.pid, "VmHWM")),
  };
  await Promise.all(clients.map((client) => client.close()));
  await server.stop();
  return row;
}

const gateway = await startGateway();
const toolsDirectory = createTempDirectory();
// The filter keeps the listing as short as Toolbox's, as this one process parses it for every client.
const env = { API_BASE_URL: gateway.url, SOLUA_TOOLS: toolsDirectory, SOLUA_ONLY: `${cases.route.tool},added` };
const addTool = () => writeFileSync(`${toolsDirectory}/added.lua`, NEW_TOOL);
const solua = await runClients(await startSolua({ role: "agent", env }), cases.route.tool, addTool);
const toolbox = await runClients(await startToolbox(gateway.url), cases.route.peerTool);

printTable(`${CLIENT_COUNT.toLocaleString("en")} subscribed clients, each calling every 1 to 7 s`, [
  { Server: "solua", ...solua },
  { Server: "Toolbox", ...toolbox },
]);
assert.equal(solua.Errors, 0, "a client of solua had an error");
