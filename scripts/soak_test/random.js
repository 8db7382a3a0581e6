// A seeded pseudorandom number generator.
import { createHash } from "node:crypto";

export const SEED = Number(process.env.SOLUA_SEED ?? 1);
const MODULUS = 2147483647;

/** @typedef {ReturnType<typeof createRandom>} Random */

/**
 * Returns a generator whose sequence depends only on `SEED` and `labels`.
 * @param {...(string | number)} labels
 */
export function createRandom(...labels) {
  const hash = createHash("sha256").update(`${[SEED, ...labels]}`).digest();
  let state = (hash.readUInt32LE() % (MODULUS - 1)) + 1;
  const nextFloat = () => (state = (state * 48271) % MODULUS) / MODULUS;
  /** @type {(min: number, max: number) => number} Both bounds are inclusive. */
  const nextInt = (min, max) => min + Math.floor(nextFloat() * (max - min + 1));
  return {
    nextFloat,
    nextInt,
    /** @param {number} probability Of `true`. */
    nextBoolean: (probability) => nextFloat() < probability,
    /** @type {<T>(items: T[]) => T} */
    chooseItem: (items) => items[nextInt(0, items.length - 1)],
    /**
     * @template {{weight: number}} T
     * @param {Record<string, T>} choices
     */
    chooseWeighted(choices) {
      const entries = Object.entries(choices);
      let remainingWeight = nextFloat() * entries.reduce((sum, [, { weight }]) => sum + weight, 0);
      return entries.find(([, { weight }]) => (remainingWeight -= weight) < 0) ?? entries[0];
    },
  };
}
