// Measures the Web3MCP tools on localnet with a 64 KiB config: latency, solua's CPU time and RPC round trips.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { PRACTICE, startLocalnet, VAULT_CONFIG, VAULT_PROGRAM_ID, vaultInstruction } from "../../localnet/localnet.js";
import { formatDuration, getCpuSeconds, isQuickRun, median, printTable, startSolua, timeOnce } from "../lib/index.js";

const PAYLOAD_BYTES = 65536;
const CALL_COUNT = isQuickRun ? 10 : 200;
/** Delays each RPC response, so that concurrent requests overlap and count as one round trip. */
const RESPONSE_DELAY_MS = 50;

/**
 * Returns the vault's config, padded to PAYLOAD_BYTES with copies of its tools.
 * @param {number} revision A distinct value prevents a cache hit.
 */
function buildFullConfig(revision) {
  const config = { ...VAULT_CONFIG, version: `0.2.${revision}`, tools: [...VAULT_CONFIG.tools] };
  for (let index = 0, size = JSON.stringify(config).length; size < PAYLOAD_BYTES - 1000; index++) {
    config.tools.push({ ...config.tools[index % 4], name: `copy_${index}` });
    size += JSON.stringify(config.tools.at(-1)).length + 1;
  }
  return JSON.stringify(config).padEnd(PAYLOAD_BYTES);
}

const net = await startLocalnet({ slotMs: 0 });
const solua = await startSolua({ env: net.env, role: "agent" });
const [programId, signer] = [VAULT_PROGRAM_ID, PRACTICE.signer.address];
net.send([await vaultInstruction("initialize", signer)], [PRACTICE.signer]);

let [revision, depositCount] = [0, 0];
const republish = () => net.publishConfig(programId, buildFullConfig(++revision));
const discover = async () => assert((await solua.call("web3mcp.discover", { programId })).tools.length > 100);
const read = async () =>
  assert.equal(
    (await solua.call("web3mcp.read", { programId, tool: "get_vault", args: { owner: signer } })).data.owner,
    signer,
  );
const prepare = async () =>
  assert.equal(
    (await solua.call("web3mcp.prepare", { programId, tool: "deposit", args: { amount: String(++depositCount) }, signer })).status,
    "pending",
  );

/**
 * Counts the RPC requests of `operation`. A request that arrives while none is pending starts a round trip.
 * @param {() => Promise<unknown>} operation
 */
async function countRequests(operation) {
  const counts = { "RPC round trips": 0, "RPC requests": 0 };
  let pendingCount = 0;
  net.intercept(async (_, forward) => {
    counts["RPC requests"]++;
    if (pendingCount++ === 0) counts["RPC round trips"]++;
    await sleep(RESPONSE_DELAY_MS);
    pendingCount--;
    return forward();
  });
  await operation();
  net.intercept();
  return counts;
}

/**
 * @param {string} name
 * @param {() => Promise<unknown>} operation
 * @param {() => unknown} setUp Runs before each call, and is not timed.
 */
async function measureOperation(name, operation, setUp = () => {}) {
  const times = [];
  const cpuBefore = getCpuSeconds(solua.pid);
  for (let index = 0; index < CALL_COUNT; index++) {
    await setUp();
    times.push(await timeOnce(operation));
  }
  const cpu = (getCpuSeconds(solua.pid) - cpuBefore) / CALL_COUNT;
  await setUp();
  return {
    "": name,
    "Median latency, including the node": formatDuration(median(times)),
    "solua's CPU": formatDuration(cpu),
    ...(await countRequests(operation)),
  };
}

printTable("Web3MCP with a 64 KiB config", [
  await measureOperation("discover, cold", discover, republish),
  await measureOperation("discover, cached", discover),
  await measureOperation("read", read),
  await measureOperation("prepare", prepare),
]);
await net.close();
