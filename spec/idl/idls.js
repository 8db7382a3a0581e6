// Builders for small IDLs.
import { discriminator } from "./legacy.js";

/** @param {Record<string, any>} fields */
const toFieldList = (fields) => Object.entries(fields).map(([name, type]) => ({ name, type }));

/** @type {(name: string, ...generics: any[]) => any} */
export const defined = (name, ...generics) => ({ defined: { name, generics } });

/** @type {(name: string, fields: Record<string, any>, attributes?: object) => any} */
export const struct = (name, fields, attributes) => ({ name, type: { kind: "struct", fields: toFieldList(fields) }, ...attributes });

/** @type {(name: string, variants: Record<string, any[]>, attributes?: object) => any} */
export const enumType = (name, variants, attributes) => ({
  name,
  type: { kind: "enum", variants: Object.entries(variants).map(([variant, fields]) => ({ name: variant, fields })) },
  ...attributes,
});

/** @type {(name: string, args?: Record<string, any>, accounts?: any[]) => any} */
export const instruction = (name, args = {}, accounts = []) => ({
  name,
  discriminator: discriminator(`global:${name}`),
  args: toFieldList(args),
  accounts,
});

/**
 * Builds an IDL in which each of `types` is also an account type.
 * @type {(types: any[], instructions?: any[], overrides?: object) => any}
 */
export const buildIdl = (types, instructions = [], overrides = {}) => ({
  metadata: { name: "sample", version: "1.0.0", spec: "0.1.0" },
  instructions,
  accounts: types.map(({ name }) => ({ name, discriminator: discriminator(`account:${name}`) })),
  types,
  ...overrides,
});

/**
 * Returns account data: the discriminator of `name`, then `parts`. A string part is hex, with optional
 * spaces.
 * @type {(name: string, ...parts: (string | Uint8Array)[]) => Buffer}
 */
export const buildAccountData = (name, ...parts) =>
  Buffer.concat([
    Buffer.from(discriminator(`account:${name}`)),
    ...parts.map((part) => (typeof part === "string" ? Buffer.from(part.replaceAll(" ", ""), "hex") : part)),
  ]);
