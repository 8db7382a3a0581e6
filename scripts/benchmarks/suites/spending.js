// Benchmarks limited, journaled payments, and journal reads and limit checks on a large journal.
import assert from "node:assert/strict";
import {
  createTempDirectory,
  isQuickRun,
  measureInterleaved,
  printRatios,
  runLoadTest,
  startRedis,
  startSolua,
  timeFunction,
} from "../lib/index.js";
import { seedJournal } from "../lib/journal.js";
import { cases } from "../peers/cases.js";
import { buildSoluaRestRequest } from "../peers/requests.js";
import { startGateway } from "../peers/servers.js";

const DAY_MS = 86_400_000;
const LARGE_ENTRY_COUNT = isQuickRun ? 50_000 : 1_000_000;

const tools = createTempDirectory({
  "bench/check.lua": `
    local spending = require "spending"
    return {
      description = "Checks a payment against the caller's limits 100 times.",
      effect = "read",
      run = function()
        for _ = 1, 100 do
          spending.primitives.reserve { amounts = { { asset = "SOL", amount = 1 } }, checkOnly = true }
        end
        return true
      end,
    }`,
});
const gateway = await startGateway();

/** @param {Record<string, string>} env */
const startAgentServer = (env) =>
  startSolua({ role: "agent", env: { API_BASE_URL: gateway.url, SOLANA_RPC_URL: gateway.url, SOLUA_TOOLS: tools, ...env } });

/** @param {number} entryCount */
async function startSeededServer(entryCount) {
  const state = createTempDirectory();
  const solua = await startAgentServer({ SOLUA_STATE: state });
  seedJournal(state, entryCount, /** @type {{walletId: string}} */ (cases.write.args).walletId);
  return solua;
}

const servers = {
  SQLite: await startAgentServer({}),
  Redis: await startAgentServer({ SOLUA_STORE: await startRedis() }),
};
const rates = await measureInterleaved(
  Object.fromEntries(
    Object.entries(servers).map(([name, solua]) => [
      name,
      async () => (await runLoadTest(solua, buildSoluaRestRequest(cases.write, solua.headers), { seconds: 5 })).rate,
    ]),
  ),
);
for (const solua of Object.values(servers)) {
  assert.ok((await solua.call("journal.summary")).totals[0].payments > 1);
  await solua.stop();
}

const [small, large] = [await startSeededServer(1000), await startSeededServer(LARGE_ENTRY_COUNT)];
const day = new Date(Date.now() - 15 * DAY_MS).toISOString().slice(0, 10);
const seconds = await measureInterleaved({
  page: () =>
    timeFunction(async () =>
      assert.equal((await large.call("journal.list", { until: day, limit: 50 })).entries.length, 50),
    ),
  summary: () =>
    timeFunction(async () => {
      const { totals } = await large.call("journal.summary", { since: day, until: day });
      assert.ok(Math.abs(totals[0].payments - LARGE_ENTRY_COUNT / 30) <= 1);
    }),
  smallCheck: () => timeFunction(() => small.call("bench.check")),
  largeCheck: () => timeFunction(() => large.call("bench.check")),
});

const size = `${LARGE_ENTRY_COUNT.toLocaleString("en")} entries`;
printRatios("Spending controls", [
  ...Object.entries(rates).map(([name, value]) => ({
    label: `Limited, journaled tx.create at 64 connections, on ${name}`,
    value,
    atLeast: 1000,
    unit: "/s",
  })),
  { label: `A page of 50 from journal.list, with ${size}`, value: seconds.page * 1000, atMost: 20, unit: " ms" },
  { label: `One day of journal.summary, with ${size}`, value: seconds.summary * 1000, atMost: 20, unit: " ms" },
  {
    label: `A limit check with ${size}, against 1,000`,
    value: seconds.largeCheck / seconds.smallCheck,
    atMost: 1.2,
  },
]);
