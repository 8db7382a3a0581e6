// Seeded generators of keys and instructions.
import * as kit from "@solana/kit";
import { createRng } from "../support/rng.js";

export const encodeBase58 = kit.getBase58Decoder().decode;

/** @param {string} topic Selects an independent random stream. */
export function createGenerators(topic) {
  const { bytes, nextInt, pick, times } = createRng(topic);
  /** Generates an address; one in eight has leading zero bytes. */
  const address = () => encodeBase58(bytes(32).fill(0, 0, nextInt(8) ? 0 : 1 + nextInt(8)));

  /** @param {string[]} keys Only the first two can be signers. */
  function instructions(keys) {
    const programs = times(2, address);
    return times(nextInt(5), () => ({
      programId: pick(programs),
      accounts: times(nextInt(7), () => pick(keys)).map((pubkey) => ({
        pubkey,
        isSigner: keys.indexOf(pubkey) < 2 && nextInt(2) === 0,
        isWritable: nextInt(2) === 0,
      })),
      data: bytes(pick([0, 1, 12, 127, 128])).toString("base64"),
    }));
  }
  return { bytes, nextInt, pick, times, address, instructions };
}
