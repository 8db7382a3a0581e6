// RPC methods that read accounts.
import { z } from "zod";
import { fromBase58, toBase58 } from "../chain/keys.js";
import { findTokenAccounts, getTokenBalance, TOKEN_PROGRAMS } from "../chain/tokens.js";
import {
  address,
  checkMaxLength,
  count,
  createConfigSchema,
  createParamsError,
  defineMethod,
  RpcError,
  withContext,
} from "./method.js";

/** @typedef {import("../chain/chain.js").Account} Account */

const RENT_EXEMPT_EPOCH = 2n ** 64n - 1n;
const MAX_BASE58_BYTES = 128;

const encodingOptions = {
  encoding: z.enum(["binary", "base58", "base64"]).nullish(),
  dataSlice: z.object({ offset: count, length: count }).nullish(),
};

const memcmp = z
  .union([
    z.object({ offset: count, bytes: z.base64(), encoding: z.literal("base64") }),
    z.object({
      offset: count,
      bytes: z.string().regex(/^[1-9A-HJ-NP-Za-km-z]*$/),
      encoding: z.literal("base58").nullish(),
    }),
  ])
  .transform(({ offset, bytes, encoding }) => ({
    offset,
    bytes: encoding === "base64" ? Buffer.from(bytes, "base64") : fromBase58(bytes),
  }))
  .refine(({ bytes }) => bytes.length <= MAX_BASE58_BYTES, "DataTooLarge");
const filterSchema = z.union([z.strictObject({ dataSize: count }), z.strictObject({ memcmp })]);

/**
 * @param {Buffer} data
 * @param {z.output<typeof filterSchema>} accountFilter
 */
function matchesFilter(data, accountFilter) {
  if ("dataSize" in accountFilter) return data.length === accountFilter.dataSize;
  const { offset, bytes } = accountFilter.memcmp;
  return bytes.equals(data.subarray(offset, offset + bytes.length));
}

/**
 * @param {Buffer} data
 * @param {string} encoding
 */
function encodeData(data, encoding) {
  if (encoding === "base64") return [data.toString("base64"), encoding];
  if (data.length > MAX_BASE58_BYTES) {
    throw new RpcError(
      -32600,
      "Encoded binary (base 58) data should be less than 128 bytes, please use Base64 encoding.",
    );
  }
  return encoding === "base58" ? [toBase58(data), encoding] : toBase58(data);
}

/**
 * @param {Account | null} account
 * @param {{encoding?: string | null, dataSlice?: {offset: number, length: number} | null}} options
 */
export function encodeAccount(account, { encoding, dataSlice }) {
  if (!account) return null;
  const { data, executable, lamports, owner } = account;
  const slicedData = dataSlice
    ? data.subarray(dataSlice.offset, dataSlice.offset + dataSlice.length)
    : data;
  return {
    data: encodeData(slicedData, encoding ?? "binary"),
    executable,
    lamports,
    owner,
    rentEpoch: RENT_EXEMPT_EPOCH,
    space: data.length,
  };
}

/**
 * @param {{pubkey: string, account: Account}[]} accounts
 * @param {Parameters<typeof encodeAccount>[1]} options
 */
const encodeKeyedAccounts = (accounts, options) =>
  accounts.map(({ pubkey, account }) => ({ pubkey, account: encodeAccount(account, options) }));

export const accountMethods = {
  getBalance: defineMethod([address, createConfigSchema({})], (chain, key) =>
    withContext(chain, chain.getBalance(key)),
  ),

  getAccountInfo: defineMethod(
    [address, createConfigSchema(encodingOptions)],
    (chain, key, options) => withContext(chain, encodeAccount(chain.getAccount(key), options)),
  ),

  getMultipleAccounts: defineMethod(
    [z.array(address), createConfigSchema(encodingOptions)],
    (chain, keys, { encoding, dataSlice }) => {
      checkMaxLength(keys, 100);
      const options = { encoding: encoding ?? "base64", dataSlice };
      return withContext(
        chain,
        keys.map((key) => encodeAccount(chain.getAccount(key), options)),
      );
    },
  ),

  getProgramAccounts: defineMethod(
    [
      address,
      createConfigSchema({
        ...encodingOptions,
        filters: z.array(filterSchema).nullish(),
        withContext: z.boolean().nullish(),
      }),
    ],
    (chain, programId, options) => {
      const filters = options.filters ?? [];
      checkMaxLength(filters, 4, "filters");
      const accounts = chain.findProgramAccounts(programId, (data) =>
        filters.every((accountFilter) => matchesFilter(data, accountFilter)),
      );
      const value = encodeKeyedAccounts(accounts, options);
      return options.withContext ? withContext(chain, value) : value;
    },
  ),

  getTokenAccountsByOwner: defineMethod(
    [
      address,
      z.union([z.strictObject({ mint: address }), z.strictObject({ programId: address })]),
      createConfigSchema(encodingOptions),
    ],
    (chain, owner, selector, options) => {
      const mint = "mint" in selector ? selector.mint : undefined;
      const programId =
        "mint" in selector ? chain.getAccount(selector.mint)?.owner : selector.programId;
      if (!programId) throw createParamsError("Invalid param: could not find mint");
      if (!TOKEN_PROGRAMS.includes(programId)) {
        throw createParamsError(
          `Invalid param: ${mint ? "not a Token mint" : "unrecognized Token program id"}`,
        );
      }
      return withContext(
        chain,
        encodeKeyedAccounts(findTokenAccounts(chain, programId, owner, mint), options),
      );
    },
  ),

  getTokenAccountBalance: defineMethod([address, createConfigSchema({})], (chain, key) => {
    const account = chain.getAccount(key);
    const balance = getTokenBalance(account, (mint) => chain.getAccount(mint));
    if (!balance)
      throw createParamsError(
        `Invalid param: ${account ? "not a Token account" : "could not find account"}`,
      );
    return withContext(chain, balance.uiTokenAmount);
  }),
};
