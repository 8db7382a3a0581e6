// The soak test; see scripts/soak. Arguments: the number of calls, and optionally "https".
import { cpSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  buildDirectory,
  createTempDirectory,
  formatMegabytes,
  median,
  printTable,
  readProcessStatus,
  runCommand,
  startSolua,
} from "../benchmarks/lib/index.js";
import { ARRIVED, NOT_SENT, runRandomCall, TIMEOUT_S } from "./calls.js";
import { sendRequest } from "./clients.js";
import { startUpstream } from "./upstream.js";

const [callCount, isHttp2] = [Number(process.argv[2]), process.argv[3] === "https"];
const [WORKER_COUNT, SAMPLE_COUNT, MAX_ERRORS] = [64, 100, 20];
const [RELOAD_INTERVAL_MS, CALLS_PER_OUTAGE] = [100, Math.min(callCount >> 1, 20_000)];
const CALLS_PER_IDLE_CLOSE = 701;
const MAX_SECONDS = 480 + callCount / 300;

/**
 * The allowed growth of each resource from the second quarter of the run to the last, as a ratio plus
 * an absolute tolerance. The tolerance is needed because pools reach their full size at random times.
 */
const MAX_GROWTH = {
  memory: { ratio: 0.05, tolerance: callCount < 200_000 ? 16e6 : 2e6 },
  threads: { ratio: 0, tolerance: 0 },
  descriptors: { ratio: 0.25, tolerance: 32 },
};

const toolsDirectory = createTempDirectory({
  "_lib/revision.lua": "return { number = 0 }",
  "_lib/revision_copy.lua": 'return require("revision").number',
});
cpSync(new URL("tools", import.meta.url), toolsDirectory, { recursive: true });
const upstream = await startUpstream(callCount, isHttp2);
const env = {
  ...upstream.env,
  SOLUA_TOOLS: toolsDirectory,
  SOLUA_STATE: createTempDirectory(),
  SOLUA_TIMEOUT: `${TIMEOUT_S}`,
  SOLUA_LUA_MS: "200",
};
const operatorToken = runCommand([`${buildDirectory}/solua`, "token", "add", "reloader", "--role", "operator"], {
  env,
}).trim();
const sanitizerOptions = Object.entries(process.env).filter(([name]) => name.endsWith("SAN_OPTIONS"));
const server = await startSolua({
  role: "agent",
  env: { ...env, .../** @type {object} */ (Object.fromEntries(sanitizerOptions)) },
});

const reportedWrites = new Uint8Array(callCount);
/** @type {Record<string, number>} */
const outcomeCounts = {};
/** @type {Record<string, number>[]} */
const samples = [];
/** @type {string[]} */
const errors = [];
let [nextCallNumber, revision] = [0, 0];
const started = performance.now();
const getElapsedSeconds = () => (performance.now() - started) / 1000;
const isAlive = () => server.child.exitCode === null && server.child.signalCode === null;
const shouldContinue = () =>
  nextCallNumber < callCount && errors.length < MAX_ERRORS && isAlive() && getElapsedSeconds() < MAX_SECONDS;

function sampleResources() {
  samples.push({
    memory: readProcessStatus(server.pid, "VmRSS") * 1024,
    threads: readProcessStatus(server.pid, "Threads"),
    descriptors: readdirSync(`/proc/${server.pid}/fd`).length,
  });
}

async function runCallLoop() {
  while (shouldContinue()) {
    const callNumber = nextCallNumber++;
    try {
      if (callNumber % Math.floor(callCount / SAMPLE_COUNT) === 0) sampleResources();
      if (callNumber % CALLS_PER_OUTAGE === CALLS_PER_OUTAGE >> 1 && upstream.outageEpoch % 2 === 0)
        await upstream.simulateOutage();
      if (isHttp2 && callNumber % CALLS_PER_IDLE_CLOSE === 0 && upstream.outageEpoch % 2 === 0)
        await upstream.closeIdleConnections();
      const outcome = await runRandomCall({ server, upstream, reportedWrites }, callNumber);
      outcomeCounts[outcome] = (outcomeCounts[outcome] ?? 0) + 1;
    } catch (error) {
      errors.push(`Call ${callNumber}: ${error}`);
    }
  }
}

/** Rewrites a module repeatedly. Every fifth version has a syntax error; every seventh forces a reload. */
async function runReloadLoop() {
  for (; shouldContinue(); await sleep(RELOAD_INTERVAL_MS)) {
    writeFileSync(`${toolsDirectory}/_lib/.temp`, ++revision % 5 ? `return { number = ${revision} }` : "return {");
    renameSync(`${toolsDirectory}/_lib/.temp`, `${toolsDirectory}/_lib/revision.lua`);
    if (revision % 14 === 0) server.child.kill("SIGHUP");
    if (revision % 14 !== 7) continue;
    const { status, text } = await sendRequest(server, {
      path: "/admin/reload",
      body: "",
      headers: { authorization: `Bearer ${operatorToken}` },
    });
    if (status !== 200) errors.push(`POST /admin/reload returned status ${status}: ${text}`);
  }
}

function checkWrites() {
  const counts = {
    "arrived twice": 0,
    "reported as succeeded or rejected, but never arrived": 0,
    "reported as not sent, but arrived": 0,
  };
  for (const [callNumber, arrivals] of upstream.writeCounts.entries()) {
    if (arrivals > 1) counts["arrived twice"]++;
    if (reportedWrites[callNumber] === ARRIVED && !arrivals)
      counts["reported as succeeded or rejected, but never arrived"]++;
    if (reportedWrites[callNumber] === NOT_SENT && arrivals) counts["reported as not sent, but arrived"]++;
  }
  for (const [label, count] of Object.entries(counts)) if (count) errors.push(`${count} writes ${label}`);
  const arrived = upstream.writeCounts.reduce((sum, count) => sum + count, 0);
  printTable(
    "Writes",
    Object.entries({ arrived, ...counts }).map(([label, count]) => ({ "": label, Count: count.toLocaleString("en") })),
  );
}

function checkGrowth() {
  const rows = Object.entries(MAX_GROWTH).map(([name, { ratio, tolerance }]) => {
    const quarters = [0, 1, 2, 3].map((index) =>
      median(
        samples
          .filter((_, sampleIndex) => Math.floor((sampleIndex * 4) / samples.length) === index)
          .map((sample) => sample[name]),
      ),
    );
    // Sanitizers quarantine freed memory, so memory growth is not checked under them.
    const isChecked = name !== "memory" || !process.env.SOLUA_SANITIZE;
    if (isChecked && quarters[3] > quarters[1] * (1 + ratio) + tolerance)
      errors.push(`Growth in ${name}: from ${quarters[1]} in quarter 2 to ${quarters[3]} in quarter 4`);
    return {
      "": name,
      ...Object.fromEntries(
        quarters.map((value, index) => [`Quarter ${index + 1}`, name === "memory" ? formatMegabytes(value) : value]),
      ),
    };
  });
  printTable("Medians", rows);
}

await Promise.all([
  runReloadLoop().catch((error) => errors.push(`Reloading: ${error}`)),
  ...Array.from({ length: WORKER_COUNT }, runCallLoop),
]);
const title = `${nextCallNumber.toLocaleString("en")} calls over ${isHttp2 ? "HTTP/2" : "HTTP/1.1"} in ${Math.round(getElapsedSeconds())} s, with ${revision} saves and ${upstream.outageEpoch / 2} outages`;
if (nextCallNumber < callCount) errors.push(`The run stopped after ${nextCallNumber} of ${callCount} calls`);

// Shutdown drains the calls of disconnected clients, so every write arrives before writes are counted.
server.child.kill("SIGTERM");
await Promise.race([server.waitForExit(), sleep(30_000)]);
if (server.child.exitCode !== 0)
  errors.push(
    `solua did not exit with status 0 (${server.child.signalCode ?? server.child.exitCode}):\n${server.readLog().slice(-3000)}`,
  );

printTable(
  title,
  Object.keys(outcomeCounts)
    .sort()
    .map((outcome) => ({ "": outcome, Calls: outcomeCounts[outcome].toLocaleString("en") })),
);
checkWrites();
checkGrowth();
console.log(`\n${errors.join("\n") || "The soak test passed."}`);
process.exit(errors.length ? 1 : 0);
