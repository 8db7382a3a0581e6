// Reference encoding from @coral-xyz/anchor.
import assert from "node:assert/strict";
import anchor from "@coral-xyz/anchor";
import { runDriver } from "./driver.js";
import { getTypeBody, listFields, generateValue } from "./values.js";

const { PublicKey } = anchor.web3;

/**
 * @param {any} idl
 * @param {any} type
 * @param {any} value In solua's form
 * @param {(name: string) => string} [convertName] Converts an IDL name to the client's case
 * @returns {any}
 */
export function toAnchorValue(idl, type, value, convertName = (name) => name) {
  if (value === null) return null;
  if (type === "pubkey") return new PublicKey(value);
  if (type === "bytes") return Buffer.from(value, "base64");
  if (typeof type === "string") return /^[iu](64|128|256)$/.test(type) ? new anchor.BN(value) : value;
  /** @type {(inner: any, part: any) => any} */
  const convert = (inner, part) => toAnchorValue(idl, inner, part, convertName);
  const body = getTypeBody(idl, type);
  if (body.alias ?? body.option) return convert(body.alias ?? body.option, value);
  if (Array.isArray(value)) return value.map((item) => convert(body.vec ?? body.array[0], item));
  if (body.variants) {
    const { name, fields } = body.variants.find((/** @type {any} */ variant) => Object.hasOwn(value, variant.name));
    return { [convertName(name)]: convert({ fields }, value[name]) };
  }
  const entries = listFields(body.fields).map(([name, inner]) => [convertName(name), convert(inner, value[name])]);
  return Object.fromEntries(entries);
}

/** @param {any} entry An instruction, an account type or an event */
export const getEntryType = (entry) => (entry.args ? { fields: entry.args } : { defined: { name: entry.name } });

const scratch = Buffer.alloc(1 << 20);

/**
 * Returns an encoder that uses the library's layouts directly, because its `encode` is limited to 1000 bytes.
 * @param {any} idl
 * @returns {(kind: string, entry: any, value: any) => Buffer}
 */
export function createReferenceEncoder(idl) {
  /** @type {any} */
  const coder = new anchor.BorshCoder(idl);
  /** @type {Record<string, Map<string, any>>} */
  const layouts = {
    instructions: coder.instruction.ixLayouts,
    accounts: coder.accounts.accountLayouts,
    events: coder.events.layouts,
  };
  return (kind, entry, value) => {
    const length = layouts[kind].get(entry.name).layout.encode(toAnchorValue(idl, getEntryType(entry), value), scratch);
    return Buffer.concat([Buffer.from(entry.discriminator), scratch.subarray(0, length)]);
  };
}

/**
 * Asserts that random values of every entry encode to the library's bytes, and decode back.
 * @param {import("./values.js").Random} random
 * @param {any} inputIdl The IDL that solua loads
 * @param {any} idl The equivalent IDL in the library's format
 * @param {number} valuesPerEntry
 * @returns {number} The number of entries
 */
export function compareCodecs(random, inputIdl, idl, valuesPerEntry) {
  const encode = createReferenceEncoder(idl);
  const cases = ["instructions", "accounts", "events"].flatMap((kind) =>
    idl[kind].flatMap((/** @type {any} */ entry) =>
      Array.from({ length: valuesPerEntry }, () => {
        const value = generateValue(random, idl, getEntryType(entry));
        return { kind, name: entry.name, value, bytes: encode(kind, entry, value).toString("base64") };
      }),
    ),
  );
  const responses = runDriver(
    inputIdl,
    cases.flatMap(({ kind, name, value, bytes }) => [
      { in: kind, name, encode: value },
      { in: kind, decode: [bytes] },
    ]),
  );
  cases.forEach(({ name, value, bytes }, index) => {
    assert.deepEqual({ name, ...responses[2 * index] }, { name, data: bytes });
    assert.deepEqual({ name, ...responses[2 * index + 1] }, { name, data: [value] });
  });
  return cases.length / valuesPerEntry;
}
