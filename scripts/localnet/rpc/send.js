// RPC methods that price, simulate and send transactions.
import { z } from "zod";
import { fromBase58 } from "../chain/keys.js";
import { formatError } from "../chain/result.js";
import {
  computeFee,
  decodeMessage,
  decodeTransaction,
  SYSTEM_PROGRAM,
} from "../chain/transaction.js";
import { encodeAccount } from "./accounts.js";
import {
  address,
  checkMaxLength,
  commitment,
  createConfigSchema,
  createParamsError,
  defineMethod,
  RpcError,
  u64,
  withContext,
} from "./method.js";

/** @typedef {import("../chain/chain.js").Execution} Execution */

const optionalBoolean = z.boolean().nullish();
const encoding = z.enum(["base58", "base64"]).nullish();
const createSignatureError = () =>
  new RpcError(-32003, "Transaction signature verification failure");

/**
 * @template T
 * @param {(bytes: Buffer) => T} decode
 * @param {string} text
 * @param {string | null} [format] Defaults to base58, as in Agave.
 */
function deserialize(decode, text, format) {
  try {
    return decode(
      format === "base64" ? Buffer.from(z.base64().parse(text), "base64") : fromBase58(text),
    );
  } catch (error) {
    const reason =
      error instanceof z.ZodError
        ? "invalid base64 encoding"
        : /** @type {Error} */ (error).message;
    throw createParamsError(`failed to deserialize: ${reason}`);
  }
}

/**
 * Formats an inner instruction as simulateTransaction does: with addresses instead of indexes, and
 * parsed if the program is known. Only SOL transfers are parsed here, which exercises both forms.
 * @param {import("../chain/result.js").InnerInstruction} instruction
 * @param {string[]} keys
 */
function formatInnerInstruction({ programIdIndex, accounts: indexes, data, stackHeight }, keys) {
  const programId = keys[programIdIndex];
  const accounts = indexes.map((index) => keys[index]);
  const bytes = fromBase58(data);
  if (programId !== SYSTEM_PROGRAM || bytes.length !== 12 || bytes.readUInt32LE() !== 2) {
    return { accounts, data, programId, stackHeight };
  }
  const info = {
    destination: accounts[1],
    lamports: bytes.readBigUInt64LE(4),
    source: accounts[0],
  };
  return { parsed: { info, type: "transfer" }, program: "system", programId, stackHeight };
}

/** @param {Execution} execution */
const formatSimulation = ({ err, logs, units, returnData }) => ({
  accounts: null,
  err,
  innerInstructions: null,
  loadedAccountsDataSize: null, // LiteSVM does not report it
  logs,
  replacementBlockhash: null,
  returnData,
  unitsConsumed: units,
});

const simulationConfig = createConfigSchema({
  encoding,
  sigVerify: optionalBoolean,
  replaceRecentBlockhash: optionalBoolean,
  innerInstructions: optionalBoolean,
  accounts: z
    .object({ addresses: z.array(address), encoding: z.literal("base64").nullish() })
    .nullish(),
});

export const sendMethods = {
  getFeeForMessage: defineMethod([z.string(), createConfigSchema({})], (chain, text) => {
    const message = deserialize(decodeMessage, text, "base64");
    return withContext(
      chain,
      chain.isBlockhashValid(message.blockhash) ? computeFee(message) : null,
    );
  }),

  requestAirdrop: defineMethod([address, u64, createConfigSchema({})], (chain, key, lamports) => {
    try {
      return chain.airdrop(key, lamports);
    } catch (error) {
      throw new RpcError(-32603, `Internal error: ${/** @type {Error} */ (error).message}`);
    }
  }),

  simulateTransaction: defineMethod([z.string(), simulationConfig], (chain, text, options) => {
    const { sigVerify, replaceRecentBlockhash, innerInstructions, accounts } = options;
    if (sigVerify && replaceRecentBlockhash)
      throw createParamsError("sigVerify may not be used with replaceRecentBlockhash");
    const transaction = deserialize(decodeTransaction, text, options.encoding);
    if (sigVerify && !transaction.verify()) throw createSignatureError();
    const execution = chain.simulate(transaction, {
      skipBlockhashCheck: Boolean(replaceRecentBlockhash),
    });
    checkMaxLength(accounts?.addresses ?? [], execution.keys.length, "accounts");
    const postAccounts = accounts?.addresses.map((key) =>
      execution.err ? null : encodeAccount(execution.getPostAccount(key), { encoding: "base64" }),
    );
    const inner = execution.inner.map(({ index, instructions }) => ({
      index,
      instructions: instructions.map((instruction) =>
        formatInnerInstruction(instruction, execution.keys),
      ),
    }));
    return withContext(chain, {
      ...formatSimulation(execution),
      ...execution.effects,
      fee: execution.lands ? execution.effects.fee : null,
      accounts: postAccounts ?? null,
      innerInstructions: innerInstructions ? inner : null,
      replacementBlockhash: replaceRecentBlockhash ? chain.getLatestBlockhash() : null,
    });
  }),

  sendTransaction: defineMethod(
    [
      z.string(),
      createConfigSchema({
        encoding,
        skipPreflight: optionalBoolean,
        preflightCommitment: commitment,
      }),
    ],
    (chain, text, options) => {
      const transaction = deserialize(decodeTransaction, text, options.encoding);
      if (!options.skipPreflight) {
        if (!transaction.verify()) throw createSignatureError();
        const execution = chain.simulate(transaction);
        if (execution.err)
          throw new RpcError(
            -32002,
            `Transaction simulation failed: ${formatError(execution.err)}`,
            formatSimulation(execution),
          );
      }
      chain.submit(transaction);
      return transaction.signatures[0];
    },
  ),
};
