// Benchmarks store operations on SQLite and on Redis with fsync on every write, with a no-store baseline.
import assert from "node:assert/strict";
import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import {
  createTempDirectory,
  formatDuration,
  measureInterleaved,
  printTable,
  runLoadTest,
  startRedis,
  startSolua,
  timeFunction,
} from "../lib/index.js";

const TOOL_BODIES = {
  "no store": "",
  get: `store.get "read"`,
  set: `store.set("key" .. math.random(10000), { text = "value" }, { ttl = 60 })`,
  "update, all on one key": `store.update("count", function(count) return (count or 0) + 1 end)`,
};

/** @param {string} body */
const buildToolSource = (body) => `
  local store = require "store"
  return { description = "Uses the store.", run = function() ${body}; return "stored" end }`;

const tools = createTempDirectory({
  ...Object.fromEntries(
    Object.values(TOOL_BODIES).map((body, index) => [`bench/case${index}.lua`, buildToolSource(body)]),
  ),
  "bench/fill.lua": buildToolSource(`store.set("read", { text = "value" })`),
});
const servers = {
  SQLite: await startSolua({ role: "agent", env: { SOLUA_TOOLS: tools } }),
  Redis: await startSolua({
    role: "agent",
    env: { SOLUA_TOOLS: tools, SOLUA_STORE: await startRedis() },
  }),
};
for (const solua of Object.values(servers)) await solua.call("bench.fill");

const rows = [];
for (const [index, label] of Object.keys(TOOL_BODIES).entries()) {
  /** @param {typeof servers.SQLite} solua */
  const createLoadTest = (solua) => () =>
    runLoadTest(solua, {
      path: "/mcp/call",
      headers: solua.headers,
      body: JSON.stringify({ tool: `bench.case${index}` }),
      check: (response) => assert.equal(response.data, "stored"),
      marker: "stored",
    });
  const { SQLite, Redis } = await measureInterleaved({
    SQLite: createLoadTest(servers.SQLite),
    Redis: createLoadTest(servers.Redis),
  });
  rows.push({
    "": label,
    "SQLite, calls/s": SQLite.rate,
    "SQLite, p99": formatDuration(SQLite.p99),
    "Redis, calls/s": Redis.rate,
    "Redis, p99": formatDuration(Redis.p99),
  });
}

const file = openSync(`${createTempDirectory()}/probe`, "a");
const fsyncSeconds = await timeFunction(() => (writeSync(file, "x"), fsyncSync(file)));
closeSync(file);
printTable(`The store at 64 connections, on a disk that takes ${formatDuration(fsyncSeconds)} per fsync`, rows);
