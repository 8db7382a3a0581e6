// Starts localnet and solua, and provides a small config for tests to modify.
import assert from "node:assert/strict";
import { after } from "node:test";
import { findAddress } from "../../scripts/localnet/chain/keys.js";
import { PRACTICE, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { startSolua } from "../support/solua.js";

export const SYSTEM_PROGRAM = "11111111111111111111111111111111";
export const SIGNER = PRACTICE.signer.address;
const U64 = { type: "string", pattern: "^[1-9][0-9]*$" };
export const PUBKEY = { type: "string", pattern: "^[1-9A-HJ-NP-Za-km-z]{32,44}$" };

export const findConfigAddress = (programId) => findAddress(programId, ["web3mcp", "config"]);

export const buildInputSchema = (properties) => ({
  type: "object",
  properties: structuredClone(properties),
  required: Object.keys(properties),
  additionalProperties: false,
});

/** Builds a config with one instruction tool, `tip`, and one read tool, `get_jar`. */
export function buildTipJarConfig(programId) {
  const createSeed = () => ({ kind: "const", value: [106, 97, 114] });
  return {
    standard: "web3mcp",
    version: "0.2.0",
    programId,
    idl: {
      address: programId,
      metadata: { name: "tip_jar", version: "1.0.0", spec: "0.1.0" },
      instructions: [
        {
          name: "tip",
          discriminator: [1, 2, 3, 4, 5, 6, 7, 8],
          accounts: [
            { name: "fan", writable: true, signer: true },
            { name: "jar", pda: { seeds: [createSeed(), { kind: "account", path: "artist" }] } },
            { name: "artist" },
          ],
          args: [
            { name: "lamports", type: "u64" },
            { name: "quiet", type: "bool" },
          ],
        },
      ],
      accounts: [{ name: "Jar", discriminator: [8, 7, 6, 5, 4, 3, 2, 1] }],
      types: [
        {
          name: "Jar",
          type: {
            kind: "struct",
            fields: [
              { name: "open", type: "bool" },
              { name: "total", type: "u64" },
            ],
          },
        },
      ],
    },
    tools: [
      {
        name: "tip",
        inputSchema: buildInputSchema({ artist: PUBKEY, lamports: U64, quiet: { type: "boolean" } }),
        solana: {
          kind: "instruction",
          instruction: "tip",
          accounts: {
            fan: { source: "signer" },
            jar: { source: "idl" },
            artist: { source: "input", input: "artist" },
          },
          effects: { stateChanging: true, financial: true },
        },
      },
      {
        name: "get_jar",
        inputSchema: buildInputSchema({ artist: PUBKEY }),
        solana: {
          kind: "accountRead",
          account: "Jar",
          accounts: { jar: { source: "pda", seeds: [createSeed(), { kind: "input", input: "artist" }] } },
        },
      },
    ],
  };
}

/** Starts localnet and solua, and stops both after the test file. */
export async function startFixture({ env, ...options } = {}) {
  const net = await startLocalnet({ slotMs: 0 });
  const solua = await startSolua({ ...options, env: { ...net.env, ...env } });
  after(() => solua.stop().finally(net.close));

  /** Publishes the tip jar config and returns the program id. `mutate` modifies the config, or returns a
   * replacement string. */
  async function publish(mutate = () => {}, programId = randomAddress()) {
    if (!net.account(programId)) net.deploy(programId);
    const config = buildTipJarConfig(programId);
    const replacement = mutate(config);
    await net.publishConfig(programId, typeof replacement === "string" ? replacement : config);
    return programId;
  }
  return { net, solua, publish };
}

export const skipWithoutClang = (net) => ({ skip: !net.vaultProgramId && "needs clang" });

export function assertRejected(response, pattern, status = 400) {
  assert.equal(response.status, status, response.text);
  assert.match(response.error, pattern);
  assert.equal(response.data, undefined);
}
