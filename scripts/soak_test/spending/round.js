// One round: a new chain and store, random calls under faults, reconciliation, and the checks.
import { setTimeout as sleep } from "node:timers/promises";
import { PRACTICE, startLocalnet } from "../../localnet/localnet.js";
import { createRandom } from "../random.js";
import { decidePayment, rejectHeldPayments } from "./approvals.js";
import { fetchResult } from "./client.js";
import { Cluster } from "./cluster.js";
import { createCohort, formatGrantOptions } from "./cohort.js";
import { injectFaults, STALL_MS } from "./faults.js";
import { checkInvariants, isOpen, readTransfers } from "./invariants.js";
import { runPayment } from "./payments.js";
import { listWriteTools, runWrite } from "./writes.js";

/**
 * @typedef {object} Options
 * @property {number} index
 * @property {number} minCallCount
 * @property {string} store
 * @property {(event: string, count?: number) => void} countEvent
 * @property {string[]} violations
 * @typedef {object} State
 * @property {import("./cohort.js").Localnet} net
 * @property {Cluster} cluster
 * @property {import("./cohort.js").Cohort[]} cohorts
 * @property {import("./writes.js").Tool[]} writeTools
 * @property {Map<number, import("./payments.js").Payment>} payments By index.
 * @property {{tokens: import("./cohort.js").Token[], startedAt: number, endedAt: number}[]} freezes
 * @property {number} callCount
 * @property {number} writeCount
 * @property {number} operationCount An operation is one payment with its retries and decisions, or one other write.
 * @typedef {Options & State} Run
 */

const WORKER_COUNT = 24;
const OPERATIONS_PER_COHORT = 130;
const [CALLS_PER_KILL, CALLS_PER_FREEZE] = [300, 200];
const RECONCILIATION_TIMEOUT_MS = 30_000;

/** @param {Run} run */
const shouldContinue = (run) => run.callCount < run.minCallCount;
/** @param {Run} run */
const getCurrentCohort = (run) => run.cohorts[Math.floor(run.operationCount / OPERATIONS_PER_COHORT)];

/** @param {Run} run */
async function createCohorts(run) {
  for (let index = 0; index <= run.minCallCount / OPERATIONS_PER_COHORT; index++) {
    const cohort = createCohort(run.net, `cohort-${index}`, createRandom(run.index, "cohort", index));
    run.cohorts.push(cohort);
    for (const token of cohort.tokens) {
      const options = ["--role", token.role, ...formatGrantOptions(token)];
      token.secret = await run.cluster.runCommand(["token", "add", token.name, ...options]);
    }
  }
}

/** @param {Run} run */
async function runOperationLoop(run) {
  while (shouldContinue(run)) {
    const cohort = getCurrentCohort(run);
    const index = run.operationCount++;
    const random = createRandom(run.index, "operation", index);
    if (random.nextBoolean(0.2)) await runWrite(run, cohort, random);
    else await decidePayment(run, cohort, random, await runPayment(run, cohort, random, index));
  }
}

/**
 * Runs `action` about once in each `interval` calls, until the round ends.
 * @param {Run} run
 * @param {number} interval
 * @param {(run: Run, random: import("../random.js").Random) => Promise<void>} action
 */
async function runPeriodically(run, interval, action) {
  const random = createRandom(run.index, action.name);
  for (let nextCallCount = interval / 2; shouldContinue(run); await sleep(5)) {
    if (run.callCount < nextCallCount) continue;
    await action(run, random);
    nextCallCount = run.callCount + random.nextInt(interval / 2, interval * 1.5);
  }
}

/** @type {Parameters<typeof runPeriodically>[2]} */
async function restartReplica({ cluster, countEvent }, random) {
  await cluster.killReplica(random.nextInt(0, 1));
  await cluster.startReplicas();
  countEvent("replicas killed");
}

/** @type {Parameters<typeof runPeriodically>[2]} */
async function freezeTokens(run, random) {
  const agents = getCurrentCohort(run).tokens.filter(({ role }) => role === "agent");
  const token = random.nextBoolean(0.75) ? random.chooseItem(agents) : undefined;
  const names = token ? [token.name] : [];
  await run.cluster.runCommand(["freeze", ...names]);
  const [startedAt, endCallCount] = [performance.now(), run.callCount + (token ? 60 : 20)];
  while (shouldContinue(run) && run.callCount < endCallCount) await sleep(5);
  run.freezes.push({ tokens: token ? [token] : agents, startedAt, endedAt: performance.now() });
  await run.cluster.runCommand(["unfreeze", ...names]);
  run.countEvent("freezes");
}

/** @param {Run} run */
async function readJournal(run) {
  const entries = [];
  let cursor;
  do {
    const page = await fetchResult(run, "journal.list", { limit: 200, cursor });
    entries.push(...page.entries);
    cursor = page.nextCursor;
  } while (cursor);
  return entries;
}

/**
 * Returns the journal once no entry is open, or after the timeout.
 * @param {Run} run
 */
async function waitForReconciliation(run) {
  for (const deadline = Date.now() + RECONCILIATION_TIMEOUT_MS; ; await sleep(1000)) {
    await rejectHeldPayments(run);
    run.net.expireBlockhash();
    const entries = await readJournal(run);
    if (!entries.some(isOpen) || Date.now() > deadline) return entries;
  }
}

/** @param {Options} options */
export async function runRound(options) {
  const net = await startLocalnet({ vault: false });
  net.gateway.settings.enforcesControls = false;
  const cluster = new Cluster();
  await cluster.configure({ ...net.env, SOLUA_SIGNER: PRACTICE.signer.address }, options.store);
  /** @type {Run} */
  const run = {
    ...options,
    net,
    cluster,
    cohorts: [],
    writeTools: await listWriteTools(cluster),
    payments: new Map(),
    freezes: [],
    callCount: 0,
    writeCount: 0,
    operationCount: 0,
  };
  await createCohorts(run);
  await cluster.startReplicas();

  injectFaults(run, createRandom(run.index, "faults"));
  await Promise.all([
    runPeriodically(run, CALLS_PER_KILL, restartReplica),
    runPeriodically(run, CALLS_PER_FREEZE, freezeTokens),
    ...Array.from({ length: WORKER_COUNT }, () => runOperationLoop(run)),
  ]);
  net.intercept();
  await sleep(STALL_MS);

  const entries = await waitForReconciliation(run);
  const transfers = readTransfers(run);
  checkInvariants(run, transfers, entries);
  run.countEvent("calls", run.callCount);
  run.countEvent("transactions on the chain", transfers.length);
  run.countEvent("journal entries", entries.length);
  run.countEvent("journal entries resolved after their call", entries.filter((entry) => entry.resolvedAt).length);
  await cluster.stop();
  await net.close();
}
