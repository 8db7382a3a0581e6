// RPC methods about transactions that have landed. On a single node, they are finalized immediately.
import { z } from "zod";
import { toBase58 } from "../chain/keys.js";
import {
  address,
  checkMaxLength,
  count,
  createConfigSchema,
  createParamsError,
  defineMethod,
  RpcError,
  signature,
  withContext,
} from "./method.js";

const confirmationStatus = "finalized";
const commitment = z
  .enum(["confirmed", "finalized"], "Method does not support commitment below `confirmed`")
  .nullish();

/** @param {import("../chain/chain.js").Execution} execution */
const getStatus = ({ err }) => ({ err, status: err ? { Err: err } : { Ok: null } });

/** @param {import("../chain/transaction.js").Transaction} transaction */
function encodeTransactionJson({
  version,
  signatures,
  header,
  keys,
  blockhash,
  instructions,
  lookups,
}) {
  if (version === 1)
    throw createParamsError("Invalid params: localnet returns a v1 transaction only as base64");
  const addressTableLookups = lookups.map(({ lookupTableAddress, ...indexes }) => ({
    accountKey: lookupTableAddress,
    ...indexes,
  }));
  const message = {
    accountKeys: keys,
    addressTableLookups: version === 0 ? addressTableLookups : undefined,
    header: {
      numReadonlySignedAccounts: header.numReadonlySignerAccounts,
      numReadonlyUnsignedAccounts: header.numReadonlyNonSignerAccounts,
      numRequiredSignatures: header.numSignerAccounts,
    },
    instructions: instructions.map((instruction) => ({
      ...instruction,
      data: toBase58(instruction.data),
      stackHeight: 1,
    })),
    recentBlockhash: blockhash,
  };
  return { message, signatures };
}

const MEMO_PROGRAMS = [
  "Memo1UhkJRfHyvLMcVucJwxXeuD728EqVDDwQDxFMNo",
  "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr",
  "Memo4c2pN8afCj432Lb7RMVKi9PbQnnW7ewFFaV3oAH",
];

/** @param {import("../chain/transaction.js").Transaction} transaction */
const formatMemos = ({ keys, instructions }) =>
  instructions
    .filter(({ programIdIndex }) => MEMO_PROGRAMS.includes(keys[programIdIndex]))
    .map(({ data }) => `[${data.length}] ${Buffer.from(data)}`)
    .join("; ") || null;

const MAX_BLOCK_RANGE = 500_000;

export const historyMethods = {
  minimumLedgerSlot: defineMethod([], (chain) => chain.firstSlot),

  getBlocks: defineMethod(
    [count, count.nullish(), createConfigSchema({ commitment })],
    (chain, start, end) => {
      const last = Math.min(end ?? start + MAX_BLOCK_RANGE, chain.slot);
      if (last - start > MAX_BLOCK_RANGE)
        throw createParamsError(`Slot range too large; max ${MAX_BLOCK_RANGE}`);
      const first = Math.max(start, chain.firstSlot);
      return Array.from({ length: last - first + 1 }, (_, index) => first + index);
    },
  ),

  getBlock: defineMethod(
    [
      count,
      createConfigSchema({
        commitment,
        transactionDetails: z.literal("none", 'localnet supports only transactionDetails "none"'),
      }),
    ],
    (chain, slot) => {
      const blockHeight = chain.getBlockHeight(slot);
      if (blockHeight === undefined)
        throw new RpcError(-32004, `Block not available for slot ${slot}`);
      return {
        blockHeight,
        blockTime: null,
        blockhash: chain.getBlockhash(slot),
        parentSlot: slot - 1,
        previousBlockhash: chain.getBlockhash(slot - 1),
      };
    },
  ),

  getSignatureStatuses: defineMethod(
    [z.array(signature), createConfigSchema({})],
    (chain, signatures) => {
      checkMaxLength(signatures, 256);
      const statuses = signatures.map((id) => {
        const landed = chain.history.get(id);
        return landed
          ? {
              confirmationStatus,
              confirmations: null,
              slot: landed.slot,
              ...getStatus(landed.execution),
            }
          : null;
      });
      return withContext(chain, statuses);
    },
  ),

  getSignaturesForAddress: defineMethod(
    [
      address,
      createConfigSchema({
        commitment,
        limit: count.nullish(),
        before: signature.nullish(),
        until: signature.nullish(),
      }),
    ],
    (chain, key, { limit, before, until }) => {
      if (limit === 0 || (limit ?? 0) > 1000) throw createParamsError("Invalid limit; max 1000");
      const unknown = [before, until].find((id) => id && !chain.history.has(id));
      if (unknown) throw new RpcError(-32020, `Transaction ${unknown} not found`);
      const newestFirst = [...chain.history].reverse();
      const start = newestFirst.findIndex(([id]) => id === before) + 1;
      const end = newestFirst.findIndex(([id]) => id === until);
      return newestFirst
        .slice(start, end < 0 ? undefined : end)
        .filter(([, { execution }]) => execution.keys.includes(key))
        .slice(0, limit ?? 1000)
        .map(([id, { transaction, execution, slot, blockTime }]) => ({
          blockTime,
          confirmationStatus,
          err: execution.err,
          memo: formatMemos(transaction),
          signature: id,
          slot,
        }));
    },
  ),

  getTransaction: defineMethod(
    [
      signature,
      createConfigSchema({
        commitment,
        encoding: z.enum(["json", "base64"]).nullish(),
        maxSupportedTransactionVersion: count.nullish(),
      }),
    ],
    (chain, id, options) => {
      const landed = chain.history.get(id);
      if (!landed) return null;
      const { transaction, execution, slot, blockTime } = landed;
      const { version } = transaction;
      const supported = options.maxSupportedTransactionVersion ?? -1;
      if (version !== "legacy" && version > supported) {
        throw new RpcError(
          -32015,
          `Transaction version (${version}) is not supported by the requesting client. Please try the request ` +
            `again with the following configuration parameter: "maxSupportedTransactionVersion": ${version}`,
        );
      }
      return {
        blockTime,
        meta: {
          ...getStatus(execution),
          ...execution.effects,
          computeUnitsConsumed: execution.units,
          innerInstructions: execution.inner,
          logMessages: execution.logs,
          returnData: execution.returnData ?? undefined,
          rewards: [],
        },
        slot,
        transaction:
          options.encoding === "base64"
            ? [transaction.serialized.toString("base64"), "base64"]
            : encodeTransactionJson(transaction),
        version: supported < 0 ? undefined : version,
      };
    },
  ),
};
