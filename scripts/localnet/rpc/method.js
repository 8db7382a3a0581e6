// Helpers for defining RPC methods: parameter schemas, errors and the response context.
import { isAddress, isSignature } from "@solana/kit";
import { z } from "zod";

/**
 * @typedef {import("../chain/chain.js").Chain} Chain
 * @typedef {(chain: Chain, params: unknown) => unknown} Method
 */

/** The release of Agave whose runtime LiteSVM embeds. */
export const AGAVE_VERSION = "4.3.0";

export class RpcError extends Error {
  /**
   * @param {number} code
   * @param {string} message
   * @param {unknown} [data]
   */
  constructor(code, message, data) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/** @param {string} message */
export const createParamsError = (message) => new RpcError(-32602, message);

export const address = z.string().refine((text) => Boolean(isAddress(text)), "not an address");
export const signature = z.string().refine((text) => Boolean(isSignature(text)), "not a signature");
export const count = z.int().min(0);
export const u64 = z
  .union([z.int(), z.bigint()])
  .transform((value) => BigInt(value))
  .pipe(
    z
      .bigint()
      .min(0n)
      .lt(2n ** 64n),
  );
export const commitment = z.enum(["processed", "confirmed", "finalized"]).nullish();

/**
 * Returns the schema of a method's optional last parameter. As in Agave, null is treated as absent
 * and unknown members are ignored.
 * @template {z.ZodRawShape} Shape
 * @param {Shape} shape
 */
export function createConfigSchema(shape) {
  const members = z.object({ commitment, minContextSlot: u64.nullish() }).extend(shape);
  return z.preprocess((value) => value ?? {}, members);
}

/**
 * Returns a method that validates each positional parameter against `schemas`, then calls `handler`.
 * @template {[] | [z.ZodType, ...z.ZodType[]]} Params
 * @param {Params} schemas
 * @param {(chain: Chain, ...params: {[K in keyof Params]: z.output<Params[K]>}) => unknown} handler
 * @returns {Method}
 */
export function defineMethod(schemas, handler) {
  return (chain, params) => {
    if (!Array.isArray(params) || params.length > schemas.length) {
      throw createParamsError(`Invalid params: expected an array of at most ${schemas.length}`);
    }
    /** @type {any} */
    const values = schemas.map((schema, i) => {
      const { data, error } = schema.safeParse(params[i]);
      if (!error) return data;
      const [{ path, message }] = error.issues;
      throw createParamsError(`Invalid params: ${[i, ...path].join(".")}: ${message}`);
    });
    if (values.at(-1)?.minContextSlot > chain.slot) {
      throw new RpcError(-32016, "Minimum context slot has not been reached", {
        contextSlot: chain.slot,
      });
    }
    return handler(chain, ...values);
  };
}

/**
 * @param {unknown[]} list
 * @param {number} limit
 * @param {string} itemName
 */
export function checkMaxLength(list, limit, itemName = "inputs") {
  if (list.length > limit) throw createParamsError(`Too many ${itemName} provided; max ${limit}`);
}

/**
 * @param {Chain} chain
 * @param {unknown} value
 */
export const withContext = (chain, value) => ({
  context: { apiVersion: AGAVE_VERSION, slot: chain.slot },
  value,
});
