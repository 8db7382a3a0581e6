// The model-based test of spending controls; see scripts/soak. Arguments: the number of calls, and the store.
import { printTable } from "../../benchmarks/lib/index.js";
import { SEED } from "../random.js";
import { runRound } from "./round.js";

const [callCount, store] = [Number(process.argv[2]), process.argv[3]];
/** Each round has its own chain and store, which bounds the memory of localnet's history. */
const MAX_ROUND_CALLS = 5000;
const MAX_PRINTED_VIOLATIONS = 5;
/** A run in which few calls pay proves little. */
const MIN_TRANSFERS_PER_CALL = 0.15;

/** @type {Map<string, number>} */
const eventCounts = new Map();
/** @param {string} event */
function countEvent(event, count = 1) {
  eventCounts.set(event, (eventCounts.get(event) ?? 0) + count);
}

/** @type {string[]} Each starts with the invariant's name and a colon. */
const violations = [];
const roundCount = Math.ceil(callCount / MAX_ROUND_CALLS);
for (let index = 0; index < roundCount && violations.length === 0; index++) {
  await runRound({ index, minCallCount: callCount / roundCount, store, countEvent, violations });
  console.log(`Round ${index + 1} of ${roundCount} ended after ${Math.round(performance.now() / 1000)} s`);
}
const [transferCount, totalCalls] = ["transactions on the chain", "calls"].map((event) => eventCounts.get(event) ?? 0);
if (transferCount < totalCalls * MIN_TRANSFERS_PER_CALL)
  violations.push(`coverage: only ${transferCount} of ${totalCalls} calls paid`);

printTable(
  `Spending controls on ${store}, with SOLUA_SEED=${SEED}`,
  [...eventCounts].sort().map(([event, count]) => ({ "": event, Count: count.toLocaleString("en") })),
);
for (const [invariant, messages] of Map.groupBy(violations, (message) => message.split(":")[0]))
  console.log(`\n${messages.length} violations of "${invariant}"\n${messages.slice(0, MAX_PRINTED_VIOLATIONS).join("\n")}`);
if (violations.length === 0) console.log("\nThe spending test passed.");
process.exit(violations.length ? 1 : 0);
