// Timing functions. Rounds are interleaved, so that background load affects every candidate equally.

/** True under --quick: run only enough iterations for a smoke test. */
export const isQuickRun = Boolean(process.env.SOLUA_BENCH_QUICK);

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Runs every candidate once per round, reversing the order in odd rounds. Returns each candidate's
 * median result, or the median of each field if it returns an object.
 * @template {number | Record<string, number>} Result
 * @param {Record<string, () => Result | Promise<Result>>} candidates
 * @returns {Promise<Record<string, Result>>}
 */
export async function measureInterleaved(candidates, rounds = isQuickRun ? 1 : 5) {
  const names = Object.keys(candidates);
  /** @type {Record<string, any[]>} */
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const name of round % 2 ? names.toReversed() : names) samples[name].push(await candidates[name]());
  }
  /** @type {(results: any[]) => any} */
  const summarize = (results) =>
    typeof results[0] === "number"
      ? median(results)
      : Object.fromEntries(Object.keys(results[0]).map((key) => [key, median(results.map((result) => result[key]))]));
  return Object.fromEntries(names.map((name) => [name, summarize(samples[name])]));
}

/**
 * Returns the duration of one call to `operation` in seconds. Awaits a returned promise.
 * @param {() => unknown} operation
 */
export async function timeOnce(operation) {
  const started = performance.now();
  await operation();
  return (performance.now() - started) / 1000;
}

/**
 * Returns the mean duration of `operation` in seconds. Doubles the call count until one batch lasts
 * at least half of `seconds`; the earlier batches are the warm-up. Awaits a returned promise.
 * @param {(index: number) => unknown} operation
 */
export async function timeFunction(operation, seconds = isQuickRun ? 0.05 : 0.4) {
  for (let callCount = 1; ; callCount *= 2) {
    const started = performance.now();
    for (let index = 0; index < callCount; index++) {
      const result = operation(index);
      if (result instanceof Promise) await result;
    }
    const elapsed = (performance.now() - started) / 1000;
    if (elapsed >= seconds / 2 && callCount > 1) return elapsed / callCount;
  }
}
