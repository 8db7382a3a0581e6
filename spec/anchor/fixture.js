// Starts localnet and solua for the specs of the Anchor tools.
import assert from "node:assert/strict";
import { after } from "node:test";
import { PRACTICE, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { startSolua } from "../support/solua.js";

export const SIGNER = PRACTICE.signer.address;

/** The tool `test.build`, which returns an instruction without creating a proposal. */
export const BUILD_TOOL = {
  "test/build.lua":
    'return { description = "Builds.", input = { type = "object" }, run = require("anchor").instruction }',
};

/**
 * Starts localnet and solua, and stops both after the test file.
 * @param {{vault?: boolean, tools?: Record<string, string> | string}} [options]
 */
export async function startFixture({ vault = false, tools = BUILD_TOOL } = {}) {
  const net = await startLocalnet({ slotMs: 0, vault });
  const solua = await startSolua({ env: { ...net.env, SOLUA_SIGNER: SIGNER }, tools });
  after(async () => {
    await solua.stop();
    await net.close();
  });
  return {
    net,
    solua,

    /**
     * Publishes `idl` for a new program id, and returns the id.
     * @type {(idl: any, source?: "legacy" | "metadata") => Promise<string>}
     */
    async publish(idl, source) {
      const programId = randomAddress();
      await net.publishIdl(programId, idl, source);
      return programId;
    },

    /** @type {(owner: string, data: Buffer, address?: string) => string} */
    createAccount(owner, data, address = randomAddress()) {
      net.setAccount(address, { owner, data });
      return address;
    },

    /** @type {(tool: string, args: object) => Promise<string>} */
    async getErrorMessage(tool, args) {
      const { status, error, text } = await solua.call(tool, args);
      assert.equal(status, 400, text);
      return error;
    },
  };
}
