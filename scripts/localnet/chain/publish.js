// Writes a program's Web3MCP config or Anchor IDL to its standard account.
import { deflateSync } from "node:zlib";
import { findAddress, fromBase58, sha256, toBase58 } from "./keys.js";

/**
 * @typedef {import("./chain.js").Chain} Chain
 * @typedef {object | string | Uint8Array} Document An object is serialized as JSON; a string or bytes are published unchanged.
 */

const PROGRAM_METADATA = "ProgM6JCCvbYkfKqJYHePx4xxSUSqJp7rh8Lyv7nk7S";
const NO_AUTHORITY = Buffer.alloc(32);
const PUBLISHED = 2;

/**
 * Returns Anchor's 8-byte discriminator for `name`, such as "account:Vault".
 * @param {string} name
 */
export const computeDiscriminator = (name) => sha256(name).subarray(0, 8);

/** @param {number} value */
const encodeU32 = (value) => Buffer.from(Uint32Array.of(value).buffer);

/** @param {Document} document */
function serializeDocument(document) {
  if (document instanceof Uint8Array) return document;
  return Buffer.from(typeof document === "string" ? document : JSON.stringify(document));
}

/**
 * Writes `config` to the config account of `programId`, and returns that account's address.
 * @param {Chain} chain
 * @param {string} programId
 * @param {Document} config
 */
export function publishConfig(chain, programId, config) {
  const payload = serializeDocument(config);
  const length = encodeU32(payload.length);
  const header = [
    computeDiscriminator("account:Web3McpConfig"),
    NO_AUTHORITY,
    Buffer.of(PUBLISHED),
    length,
    sha256(payload),
  ];
  const address = findAddress(programId, ["web3mcp", "config"]);
  chain.setAccount(address, {
    owner: programId,
    data: Buffer.concat([...header, length, payload]),
  });
  return address;
}

/**
 * Writes `idl` to an IDL account of `programId`, and returns that account's address.
 * @param {Chain} chain
 * @param {string} programId
 * @param {Document} idl
 * @param {"legacy" | "metadata"} [where] The legacy IDL account, or Program Metadata.
 */
export function publishIdl(chain, programId, idl, where = "legacy") {
  const program = fromBase58(programId);
  const compressed = deflateSync(serializeDocument(idl));
  if (where === "legacy") {
    const address = toBase58(
      sha256(fromBase58(findAddress(programId, [])), "anchor:idl", program),
    );
    const data = Buffer.concat([
      computeDiscriminator("internal:IdlAccount"),
      NO_AUTHORITY,
      encodeU32(compressed.length),
      compressed,
    ]);
    chain.setAccount(address, { owner: programId, data });
    return address;
  }
  const seed = Buffer.from("idl".padEnd(16, "\0"));
  const address = findAddress(PROGRAM_METADATA, [program, seed]);
  const data = Buffer.concat([
    Buffer.of(2), // a metadata account
    program,
    NO_AUTHORITY,
    Buffer.of(1, 1), // mutable, canonical
    seed,
    Buffer.of(1, 2, 1, 0), // UTF-8, zlib, JSON, inline data
    encodeU32(compressed.length),
    Buffer.alloc(5),
    compressed,
  ]);
  chain.setAccount(address, { owner: PROGRAM_METADATA, data });
  return address;
}
