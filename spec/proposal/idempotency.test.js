import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { TOKEN_2022_PROGRAM, createKeypair, randomAddress } from "../../scripts/localnet/localnet.js";
import { fetchAndSign, SIGNER, SOL, startFixture, submit, waitForStatus } from "./fixture.js";
import { buildMintInstructions, buildNewAccountArguments, buildTokenPayments } from "./scenarios.js";

describe("a repeated proposal", () => {
  let fixture, alice, bob;
  const call = (args, headers = alice) => fixture.solua.call("solana.transfer", args, headers);
  const propose = (args, headers = alice) => fixture.solua.data("solana.transfer", args, headers);
  const createArgs = (idempotencyKey) => ({ to: randomAddress(), sol: "1", idempotencyKey });

  before(async () => {
    fixture = await startFixture();
    const createToken = async (name) => {
      const { stdout } = await fixture.solua.run(["token", "add", name, "--role", "agent"]);
      return { authorization: `Bearer ${stdout.trim()}` };
    };
    [alice, bob] = [await createToken("alice"), await createToken("bob")];
    fixture.solua = await fixture.solua.restart();
  });
  after(() => fixture.close());

  it("is one proposal for 8 concurrent calls with one key, and another for another caller", async () => {
    const args = createArgs("concurrent");
    const results = await Promise.all(Array.from({ length: 8 }, () => propose(args)));
    assert.equal(new Set(results.map(({ reviewUrl }) => reviewUrl)).size, 1);
    assert.equal(results.filter(({ idempotentReplay }) => idempotentReplay).length, 7);
    assert.notEqual((await propose(args, bob)).proposalId, results[0].proposalId);
  });

  it("returns the confirmed proposal for its key, and rejects other arguments as invalid", async () => {
    const args = createArgs("signed");
    const first = await propose(args);
    await submit(first, await fetchAndSign(first));
    await waitForStatus(first, "confirmed");
    const replay = await propose(args);
    assert.deepEqual([replay.proposalId, replay.status], [first.proposalId, "confirmed"]);
    assert.equal(BigInt(fixture.net.account(args.to).lamports), SOL);
    assert.equal((await call({ ...args, sol: "2" })).details.kind, "invalid");
  });

  it("is a duplicate as a batch, and with a one-time key that differs", async () => {
    for (const [tool, args] of [
      ["demo.batch", { groups: buildTokenPayments(fixture.net, 12).groups }],
      ["demo.create_account", buildNewAccountArguments(buildMintInstructions())],
    ]) {
      const { proposalId } = await fixture.solua.data(tool, args, alice);
      assert.equal((await fixture.solua.call(tool, args, alice)).details.data.proposalId, proposalId);
    }
  });

  it("is a duplicate after a day of interest has changed its base units", async (t) => {
    const { net, solua } = fixture;
    t.after(() => net.advance());
    const data = Buffer.alloc(52);
    data.writeInt16LE(500, 50);
    const mint = net.setMint({ programId: TOKEN_2022_PROGRAM, decimals: 6, extensions: [{ type: 10, data }] });
    net.setTokenAccount({ mint, owner: SIGNER, amount: 9_000_000n });
    const args = { to: createKeypair().address, mint, amount: "2" };
    const first = await solua.data("solana.transfer_token", args, alice);
    const clock = net.svm.getClock();
    clock.unixTimestamp += 86_400n;
    net.svm.setClock(clock);
    assert.equal((await solua.call("solana.transfer_token", args, alice)).details.data.proposalId, first.proposalId);
    assert.notEqual((await solua.data("solana.transfer_token", args, bob)).transfer.amount, first.transfer.amount);
  });

  it("is a duplicate with no key while the first is pending, but not with a key or after a cancel", async () => {
    const args = createArgs();
    const first = await propose(args);
    const { error, details } = await call(args);
    assert.deepEqual([details.kind, details.data.proposalId], ["duplicate", first.proposalId]);
    assert.match(error, /pass a new idempotencyKey/);
    const second = await propose({ ...args, idempotencyKey: "again" });
    await fixture.solua.data("proposal.cancel", { proposalId: second.proposalId }, alice);
    assert.equal((await call(args)).details.data.proposalId, first.proposalId);
    await fixture.solua.data("proposal.cancel", { proposalId: first.proposalId }, alice);
    assert.equal((await propose(args)).status, "pending");
  });

  it("has its id in the journal, and not its review URL", async () => {
    const { proposalId, reviewUrl } = await propose(createArgs());
    const { entries } = await fixture.solua.data("journal.list", { limit: 1 }, alice);
    assert.equal(entries[0].proposalId, proposalId);
    assert.ok(!JSON.stringify(entries).includes(reviewUrl.split("/").at(-1)));
  });

  it("is replayed for a key that a user's tool passes to proposal.create", async () => {
    const { instructions } = await propose(createArgs());
    const args = { instructions, idempotencyKey: "user-tool" };
    const first = await fixture.solua.data("demo.propose", args, bob);
    assert.equal((await fixture.solua.data("demo.propose", args, bob)).proposalId, first.proposalId);
  });
});
