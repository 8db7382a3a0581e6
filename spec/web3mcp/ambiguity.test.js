// Ambiguous or invisible content in a config is rejected, reported or removed.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertRejected, skipWithoutClang, SIGNER, startFixture } from "./fixture.js";

const { net, solua, publish } = await startFixture();

describe("a Web3MCP config", skipWithoutClang(net), () => {
  it("is rejected at prepare if a writable signer may be a new account", async () => {
    const programId = await publish(({ idl, tools }) => {
      for (const name of ["payer", "receipt"]) {
        idl.instructions[0].accounts.unshift({ name, writable: true, signer: true });
        tools[0].solana.accounts[name] = { source: "signer" };
      }
    });
    const args = { artist: SIGNER, lamports: "1", quiet: false };
    const response = await solua.call("web3mcp.prepare", { programId, tool: "tip", args, signer: SIGNER });
    assertRejected(response, /signing account receipt may be a new account/);
  });

  it("reports the bytes of an account that its type leaves unread", async () => {
    const request = { programId: await publish(), tool: "get_jar", args: { artist: SIGNER } };
    const { address } = await solua.data("web3mcp.read", request);
    for (const [byteCount, expected] of [[9, undefined], [16, 7], [5009, 5000]]) {
      net.setAccount(address, { owner: request.programId, data: Buffer.concat([Buffer.of(8, 7, 6, 5, 4, 3, 2, 1), Buffer.alloc(byteCount)]) });
      assert.equal((await solua.data("web3mcp.read", request)).extraBytes, expected);
    }
  });

  it("has soft hyphens, variation selectors, fillers and other invisible characters removed", async () => {
    const invisible = "\u00ad\u034f\u115f\u180e\u2065\u3164\ufe0f\uffa0\ufff9\u{1d173}\u{e0002}\u{e0100}";
    const programId = await publish(({ tools }) => void (tools[0].description = `Tip${invisible} é 日本 🙂`));
    const { tools } = await solua.data("web3mcp.discover", { programId });
    assert.equal(tools[0].publisher.description, "Tip é 日本 🙂");
  });
});
