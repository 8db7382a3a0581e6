// Polls for state that another process changes.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

/** Returns the first truthy result of `predicate`. */
export async function waitUntil(predicate, { seconds = 20, intervalMs = 10 } = {}) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(intervalMs)) {
    const result = await predicate();
    if (result) return result;
  }
  return assert.fail(`timed out waiting for ${predicate}`);
}

/** Returns the first result of `attempt` that does not throw. Rethrows after 30 seconds. */
export async function retryUntilSuccess(attempt) {
  for (const deadline = Date.now() + 30_000; ; await sleep(20)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
