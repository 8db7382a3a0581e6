// Deterministic random values. SOLUA_SEED selects the sequences.
import { createCipheriv, createHash } from "node:crypto";

export const SEED = process.env.SOLUA_SEED ?? "1";

const BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";

/** @typedef {ReturnType<typeof createRng>} Random */

/** @param {string | number} streamName Each name has an independent sequence. */
export function createRng(streamName) {
  const cipherKey = createHash("sha256").update(`${SEED} ${streamName}`).digest();
  const stream = createCipheriv("aes-256-ctr", cipherKey, Buffer.alloc(16));
  /** @type {(length: number) => Buffer} */
  const bytes = (length) => stream.update(Buffer.alloc(length));
  /** @type {(limit: number) => number} */
  const nextInt = (limit) => bytes(4).readUInt32LE() % limit;
  /** @type {<T>(count: number, create: (index: number) => T) => T[]} */
  const times = (count, create) => Array.from({ length: count }, (_, index) => create(index));
  return {
    bytes,
    nextInt,
    times,
    /** @type {<T>(items: T[]) => T} */
    pick: (items) => items[nextInt(items.length)],
    /** @type {<T>(maxCount: number, create: (index: number) => T) => T[]} */
    some: (maxCount, create) => times(nextInt(maxCount + 1), create),
    // Any 44 base58 digits that start with 2 to H decode to 32 bytes.
    key: () => Array.from(bytes(44), (byte, index) => BASE58[index ? byte % 58 : 1 + (byte % 16)]).join(""),
  };
}
