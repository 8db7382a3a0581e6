// RPC methods about the cluster: its identity, blocks and fees.
import { z } from "zod";
import { BLOCKHASH_LIFETIME } from "../chain/chain.js";
import { computePriorityFee } from "../chain/transaction.js";
import {
  address,
  AGAVE_VERSION,
  checkMaxLength,
  count,
  createConfigSchema,
  defineMethod,
  withContext,
} from "./method.js";

export const clusterMethods = {
  getGenesisHash: defineMethod([], (chain) => chain.genesisHash),
  getHealth: defineMethod([], () => "ok"),
  getVersion: defineMethod([], () => ({ "feature-set": 0, "solana-core": AGAVE_VERSION })),
  getSlot: defineMethod([createConfigSchema({})], (chain) => chain.slot),
  getBlockHeight: defineMethod([createConfigSchema({})], (chain) => chain.blockHeight),
  getLatestBlockhash: defineMethod([createConfigSchema({})], (chain) =>
    withContext(chain, chain.getLatestBlockhash()),
  ),
  isBlockhashValid: defineMethod([address, createConfigSchema({})], (chain, hash) =>
    withContext(chain, chain.isBlockhashValid(hash)),
  ),
  getMinimumBalanceForRentExemption: defineMethod(
    [count.max(10 * 1024 * 1024), createConfigSchema({})],
    (chain, size) => chain.getRentExemptMinimum(size),
  ),

  getEpochInfo: defineMethod([createConfigSchema({})], (chain) => {
    const slotsInEpoch = Number(chain.svm.getEpochSchedule().slotsPerEpoch);
    return {
      absoluteSlot: chain.slot,
      blockHeight: chain.blockHeight,
      epoch: Math.floor(chain.slot / slotsInEpoch),
      slotIndex: chain.slot % slotsInEpoch,
      slotsInEpoch,
      transactionCount: chain.history.size,
    };
  }),

  // Returns the lowest compute unit price that landed in each recent slot. `keys` does not affect it.
  getRecentPrioritizationFees: defineMethod([z.array(address).nullish()], (chain, keys) => {
    checkMaxLength(keys ?? [], 128);
    /** @type {Map<number, bigint>} */
    const minPriceBySlot = new Map();
    for (const { slot, transaction } of chain.history.values()) {
      const { price } = computePriorityFee(transaction);
      if (price <= (minPriceBySlot.get(slot) ?? price)) minPriceBySlot.set(slot, price);
    }
    return Array.from({ length: BLOCKHASH_LIFETIME }, (_, i) => {
      const slot = chain.slot - BLOCKHASH_LIFETIME + 1 + i;
      return { prioritizationFee: minPriceBySlot.get(slot) ?? 0n, slot };
    });
  }),
};
