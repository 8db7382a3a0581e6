// Proposals encoded from a program's published config or IDL, which may change before signing.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import {
  PRACTICE,
  VAULT_CONFIG,
  VAULT_IDL,
  VAULT_PROGRAM_ID as programId,
  vaultAddress,
  vaultInstruction,
} from "../../scripts/localnet/localnet.js";
import { SIGNER, getDetails, fetchAndSign, startFixture, submit } from "./fixture.js";

let fixture, net, vault;
before(async () => {
  ({ net } = fixture = await startFixture({ vault: true }));
  net.send([await vaultInstruction("initialize", SIGNER)], [PRACTICE.signer]);
  vault = await vaultAddress(SIGNER);
});
after(() => fixture.close());

const call = { programId, args: { amount: "7" } };
const prepare = {
  "Web3MCP config": () => fixture.solua.data("web3mcp.prepare", { ...call, tool: "deposit" }),
  "Anchor IDL": () => fixture.solua.data("anchor.prepare", { ...call, instruction: "deposit" }),
};

describe("a prepared instruction", () => {
  for (const source of Object.keys(prepare)) {
    it(`is named from its ${source}, as unverified metadata`, async () => {
      const proposal = await prepare[source]();
      const [instruction] = (await getDetails(proposal)).instructions;
      assert.deepEqual([instruction.name, instruction.namedBy], ["deposit", source]);
      assert.deepEqual(instruction.args, [{ label: "amount", text: "7" }]);
      assert.deepEqual(instruction.accounts[1], { pubkey: vault, name: "vault", rights: "writable" });
      assert.equal((await submit(proposal, await fetchAndSign(proposal))).data.status, "confirmed");
    });
  }

  const changes = [
    ["the program is deployed again", "Web3MCP config", () => net.deploy(programId)],
    [
      "the config changes",
      "Web3MCP config",
      () => net.publishConfig(programId, { ...VAULT_CONFIG, tools: VAULT_CONFIG.tools.slice(1) }),
    ],
    ["the IDL changes", "Anchor IDL", () => net.publishIdl(programId, { ...VAULT_IDL, errors: [] })],
  ];
  for (const [name, source, change] of changes) {
    it(`is not sent if ${name} while the wallet signs`, async () => {
      const proposal = await prepare[source]();
      const signed = await fetchAndSign(proposal);
      const initialBalance = net.balance(vault);
      await change();
      assert.match((await submit(proposal, signed)).error, /changed/);
      assert.match((await getDetails(proposal)).obstacle, /changed/);
      assert.equal(net.balance(vault), initialBalance);
    });
  }
});
