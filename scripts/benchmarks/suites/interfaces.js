// Measures the latency of sequential calls, for each kind of tool and each interface, with default settings.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { PRACTICE, startLocalnet, VAULT_PROGRAM_ID, vaultInstruction } from "../../localnet/localnet.js";
import {
  buildDirectory,
  createSoluaEnv,
  formatDuration,
  isQuickRun,
  listenOnFreePort,
  median,
  printTable,
  startProcess,
  startSolua,
  startStdio,
  timeOnce,
} from "../lib/index.js";
import { buildJsonRpcRequest, MCP_HEADERS, parseToolResult } from "../peers/requests.js";
import { BENCH_TOOLS } from "../peers/servers.js";

const CALL_COUNT = isQuickRun ? 3 : 21;

/** @param {number} bytes The approximate size of the result as JSON. */
const createRecords = (bytes) =>
  Array.from({ length: bytes / 100 }, (_, id) => ({ id, note: `"é" ${id}`.padEnd(75, "x") }));

/** @param {number} bytes The size of the wallet's list. */
const formatWalletId = (bytes) => `00000000-0000-4000-8000-${`${bytes}`.padStart(12, "0")}`;
const SIZES = { "1 KB": 1e3, "300 KB": 3e5, "3 MB": 3e6 };
const responses = new Map(
  Object.values(SIZES).map((bytes) => [
    formatWalletId(bytes),
    Buffer.from(JSON.stringify({ data: createRecords(bytes) })),
  ]),
);
const gateway = createServer(({ url = "" }, response) => response.end(responses.get(url.split("/")[4])));
const port = await listenOnFreePort(gateway);

const net = await startLocalnet({ slotMs: 0 });
const [programId, signer] = [VAULT_PROGRAM_ID, PRACTICE.signer.address];
net.send([await vaultInstruction("initialize", signer)], [PRACTICE.signer]);

const env = createSoluaEnv({ ...net.env, API_BASE_URL: `http://127.0.0.1:${port}`, SOLUA_TOOLS: BENCH_TOOLS });
let depositCount = 0;
const solua = await startSolua({ env, role: "agent" });
const stdio = startStdio([`${buildDirectory}/solua`, "stdio"], env);
const vault = (await solua.call("web3mcp.read", { programId, tool: "get_vault", args: { owner: signer } })).address;

/** @type {Record<string, (tool: string, args: object) => Promise<any>>} */
const interfaces = {
  REST: solua.call,
  async MCP(name, args) {
    const request = {
      method: "POST",
      headers: { ...MCP_HEADERS, ...solua.headers },
      body: buildJsonRpcRequest("tools/call", { name, arguments: args }),
    };
    return parseToolResult(await (await fetch(`${solua.url}/mcp`, request)).json());
  },
  stdio: async (name, args) =>
    parseToolResult(await stdio.sendRequest(buildJsonRpcRequest("tools/call", { name, arguments: args }))),
  async "solua call"(tool, args) {
    const { child } = startProcess([`${buildDirectory}/solua`, "call", tool, "-"], { env, piped: true });
    assert.ok(child.stdin && child.stdout);
    child.stdin.end(JSON.stringify(args));
    return JSON.parse(await text(child.stdout));
  },
};

/** @type {[title: string, tool: string, args: object, isExpected: (result: any) => boolean][]} */
const calls = [];
for (const [size, bytes] of Object.entries(SIZES)) {
calls.push([
    `tx.list_by_wallet, ${size} response`,
    "tx.list_by_wallet",
    { walletId: formatWalletId(bytes) },
    (result) => (result.data ?? result)[9].id === 9,
  ]);
}
for (const [size, bytes] of Object.entries(SIZES)) {
  calls.push([
    `Lua, ${size} in and out`,
    "bench.echo",
    { items: createRecords(bytes) },
    (result) => result.items[9].id === 9,
  ]);
}
calls.push(
  ["store.update, on disk", "bench.count", {}, (result) => result.count > 0],
  [
    "solana.pda",
    "solana.pda",
    {
      programId,
      seeds: [
        { type: "utf8", value: "vault" },
        { type: "pubkey", value: signer },
      ],
    },
    (result) => result.address === vault,
  ],
  ["solana.balance", "solana.balance", { address: signer }, (result) => Number(result.lamports) > 0],
  [
    "web3mcp.read",
    "web3mcp.read",
    { programId, tool: "get_vault", args: { owner: signer } },
    (result) => result.data.owner === signer,
  ],
  ["anchor.read", "anchor.read", { address: vault }, (result) => result.data.owner === signer],
  [
    "web3mcp.prepare",
    "web3mcp.prepare",
    // Each amount differs, as an identical proposal is a duplicate.
    { programId, tool: "deposit", args: { amount: { toJSON: () => String(++depositCount) } }, signer },
    (result) => result.status === "pending",
  ],
);

const rows = [];
for (const [title, tool, args, isExpected] of calls) {
  /** @type {Record<string, string>} */
  const row = { "": title };
  for (const [name, call] of Object.entries(interfaces)) {
    const times = [];
    for (let index = 0; index < CALL_COUNT; index++) {
      times.push(
        await timeOnce(async () =>
          assert.ok(isExpected(await call(tool, args)), `${title}: incorrect result through ${name}`),
        ),
      );
    }
    row[name] = formatDuration(median(times));
  }
  rows.push(row);
}
printTable("Median latency per call, including client and upstream time", rows);
await Promise.all([solua.stop(), stdio.stop(), net.close()]);
gateway.close();
