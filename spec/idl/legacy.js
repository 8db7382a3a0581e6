// Discriminators, and conversion of the legacy IDL format.
import { createHash } from "node:crypto";

/** @param {string} text */
export const discriminator = (text) => [...createHash("sha256").update(text).digest().subarray(0, 8)];

/**
 * Converts an IDL from before Anchor 0.30 to the current format, the only one that the library reads.
 * @param {any} legacyIdl
 */
export function convertLegacyIdl(legacyIdl) {
  if (legacyIdl.metadata?.spec) return { accounts: [], events: [], types: [], ...legacyIdl };
  const text = JSON.stringify(legacyIdl)
    .replace(/(?<!"name":)"publicKey"/g, '"pubkey"')
    .replace(/"defined":("[^"]*")/g, '"defined":{"name":$1}')
    .replaceAll('"isMut":', '"writable":')
    .replaceAll('"isSigner":', '"signer":')
    .replaceAll('"isOptional":', '"optional":');
  const { name, version, instructions, accounts = [], events = [], types = [] } = JSON.parse(text);
  // The library drops one of two fields with the same name, as in Drift's LPPool.
  for (const { fields = [] } of accounts.map((/** @type {any} */ account) => account.type)) {
    for (const field of fields) {
      if (fields.findLast((/** @type {any} */ last) => last.name === field.name) !== field) field.name = `_${field.name}`;
    }
  }
  /** @type {(list: any[], namespace: string, convertName?: (name: string) => string) => any[]} */
  const addDiscriminators = (list, namespace, convertName = String) =>
    list.map((entry) => ({ ...entry, discriminator: discriminator(`${namespace}:${convertName(entry.name)}`) }));
  /** @param {any} event */
  const toTypeDefinition = (event) => ({ name: event.name, type: { kind: "struct", fields: event.fields } });
  return {
    metadata: { name, version, spec: "0.1.0" },
    instructions: addDiscriminators(instructions, "global", (identifier) => identifier.replace(/[A-Z]/g, "_$&").toLowerCase()),
    accounts: addDiscriminators(accounts, "account", (identifier) => identifier[0].toUpperCase() + identifier.slice(1)),
    events: addDiscriminators(events, "event"),
    types: [...types, ...accounts, ...events.map(toTypeDefinition)],
  };
}
