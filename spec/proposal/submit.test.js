// #threads
// The modifications that a wallet may make, and that a proposal never pays twice.
import assert from "node:assert/strict";
import { after, afterEach, before, describe, it } from "node:test";
import {
  AddressLookupTableAccount,
  ComputeBudgetProgram as Budget,
  Keypair,
  PublicKey,
  SystemProgram,
  VersionedTransaction,
} from "@solana/web3.js";
import { SLOW_TEST } from "../support/suite_options.js";
import { DROP, PRACTICE, startLocalnet } from "../../scripts/localnet/localnet.js";
import { startRedis } from "../support/redis.js";
import { startSolua } from "../support/solua.js";
import {
  KEYPAIR,
  SIGNER,
  SOL,
  sendRequest,
  rebaseReviewUrl,
  getDetails,
  fetchAndSign,
  installLighthouse,
  createLighthouseInstruction,
  waitForStatus,
  startFixture,
  submit,
  pollUntil,
} from "./fixture.js";

let fixture, net;
before(async () => {
  ({ net } = fixture = await startFixture());
  installLighthouse(net);
});
afterEach(() => net.intercept());
after(() => fixture.close());

const getSendCount = () => net.counts.get("sendTransaction") ?? 0;
const otherKeypair = Keypair.generate();
const unreviewedTransfer = SystemProgram.transfer({
  fromPubkey: KEYPAIR.publicKey,
  toPubkey: otherKeypair.publicKey,
  lamports: 1_000_000,
});
const buildPriorityFee = (microLamports) => [
  Budget.setComputeUnitLimit({ units: 100_000 }),
  Budget.setComputeUnitPrice({ microLamports }),
];

describe("a signed transaction", () => {
  const acceptedCases = {
    "is returned unchanged": undefined,
    "is returned as v0": (draft) => draft.compileToV0Message(),
    "has the largest priority fee that the review showed": (draft) =>
      draft.instructions.unshift(...buildPriorityFee(10_000_000)),
    "has Lighthouse assertions on both sides": (draft) =>
      (draft.instructions = [createLighthouseInstruction(2), createLighthouseInstruction(6), ...draft.instructions, createLighthouseInstruction(17)]),
  };
  for (const [name, mutate] of Object.entries(acceptedCases)) {
    it(`is sent if it ${name}`, async () => {
      const proposal = await fixture.transfer();
      const { data, error } = await submit(proposal, await fetchAndSign(proposal, mutate));
      assert.equal(data?.status, "confirmed", error ?? data.error);
      assert.equal(net.balance(proposal.to), SOL);
      assert.equal((await fixture.get(proposal)).signature, data.signature);
    });
  }

  const createLookupTable = (addresses) =>
    new AddressLookupTableAccount({ key: otherKeypair.publicKey, state: { addresses } });
  const rejectedCases = {
    "adds a transfer": [(draft) => draft.instructions.push(unreviewedTransfer), /not reviewed, to program 1111/],
    "changes the amount": [(draft) => draft.instructions[1].data[4]++, /not reviewed/],
    "changes the recipient": [
      (draft) => (draft.instructions[1].keys[1].pubkey = otherKeypair.publicKey),
      /not reviewed/,
    ],
    "pays twice": [(draft) => draft.instructions.push(draft.instructions[1]), /not reviewed/],
    "changes the order": [(draft) => draft.instructions.reverse(), /not reviewed/],
    "drops an instruction": [(draft) => draft.instructions.pop(), /lacks an instruction/],
    "has one lamport more of priority fee": [
      (draft) => draft.instructions.unshift(...buildPriorityFee(10_000_001)),
      /priority fee of up to 1000001 lamports/,
    ],
    "sets a price and no limit": [
      (draft) => draft.instructions.push(buildPriorityFee(2n ** 64n - 1n)[1]),
      /priority fee/,
    ],
    "has Lighthouse write memory": [(draft) => draft.instructions.push(createLighthouseInstruction(0)), /not reviewed/],
    "has Lighthouse close memory": [(draft) => draft.instructions.push(createLighthouseInstruction(1)), /not reviewed/],
    "has an unknown Lighthouse call": [(draft) => draft.instructions.push(createLighthouseInstruction(18)), /not reviewed/],
    "makes a new account writable": [
      (draft) => draft.instructions.push(createLighthouseInstruction(2, [{ pubkey: otherKeypair.publicKey, isWritable: true }])),
      /signer or writable flag/,
    ],
    "adds a signer": [
      (draft) => draft.instructions.push(createLighthouseInstruction(2, [{ pubkey: otherKeypair.publicKey, isSigner: true }])),
      /signer or writable flag/,
      [KEYPAIR, otherKeypair],
    ],
    "has another fee payer": [
      (draft) => (draft.payerKey = otherKeypair.publicKey),
      /another fee payer/,
      [KEYPAIR, otherKeypair],
    ],
    "has another blockhash": [
      (draft) => (draft.recentBlockhash = otherKeypair.publicKey.toBase58()),
      /blockhash that was not issued/,
    ],
    "uses a lookup table": [
      (draft) => draft.compileToV0Message([createLookupTable([draft.instructions[1].keys[1].pubkey])]),
      /lookup table/,
    ],
    "is not signed": [undefined, /valid signature/, []],
  };
  for (const [name, [mutate, expectedError, signers]] of Object.entries(rejectedCases)) {
    it(`is rejected, and reaches no node, if it ${name}`, async () => {
      const proposal = await fixture.transfer({ memo: "rent" });
      const signed = await fetchAndSign(proposal, mutate, signers);
      let receivedParams = "";
      net.intercept(({ params }, respond) => ((receivedParams += params[0]), respond()));
      const { status, error } = await submit(proposal, signed);
      assert.equal(status, 400);
      assert.match(error, expectedError);
      assert.ok(!receivedParams.includes(signed));
      assert.equal((await fixture.get(proposal)).status, "pending");
    });
  }

  it("is sent as v1 with a priority fee of 1000000 in its header, and rejected with 1000001", async () => {
    const proposal = await fixture.transfer();
    const unsigned = Buffer.from((await sendRequest(proposal, "transaction", {})).data.transaction, "base64");
    const { header, recentBlockhash, accountKeys, compiledInstructions } =
      VersionedTransaction.deserialize(unsigned).message;
    const [{ programIdIndex, accountKeyIndexes, data }] = compiledInstructions;
    function buildV1(fee) {
      const message = Buffer.concat([
        Buffer.of(0x81, ...Object.values(header), 0b1111, 0, 0, 0),
        new PublicKey(recentBlockhash).toBuffer(),
        Buffer.of(1, accountKeys.length),
        ...accountKeys.map((key) => key.toBuffer()),
        Buffer.from(Uint32Array.of(fee, 0, 10_000, 1 << 20).buffer),
        Buffer.of(programIdIndex, 2, data.length, 0, ...accountKeyIndexes, ...data),
      ]);
      return Buffer.concat([message, PRACTICE.signer.sign(message)]).toString("base64");
    }
    assert.match((await submit(proposal, buildV1(1_000_001))).error, /priority fee/);
    assert.equal((await submit(proposal, buildV1(1_000_000))).data.status, "confirmed");
  });

  it("is rejected if any byte is changed, or if it is truncated", async () => {
    const proposal = await fixture.transfer();
    const bytes = Buffer.from(await fetchAndSign(proposal), "base64");
    for (let i = 0; i < bytes.length; i++) {
      const corrupted = i % 4 ? bytes.with(i, bytes[i] ^ (1 << i % 8)) : bytes.subarray(0, i);
      const { status } = await submit(proposal, Buffer.from(corrupted).toString("base64"));
      assert.equal(status, 400, `byte ${i}`);
    }
    assert.match((await submit(proposal, "not base64")).error, /in base64/);
    assert.equal(net.balance(proposal.to), 0n);
  });

  it("can be signed again if the blockhash expired while the wallet was open", async () => {
    const proposal = await fixture.transfer();
    const expiredTransaction = await fetchAndSign(proposal);
    net.expireBlockhash();
    assert.match((await submit(proposal, expiredTransaction)).error, /nothing was sent; sign again/);
    assert.equal((await submit(proposal, await fetchAndSign(proposal))).data.status, "confirmed");
  });

  it("is rejected once the proposal is cancelled", async () => {
    const proposal = await fixture.transfer();
    const signed = await fetchAndSign(proposal);
    await fixture.solua.data("proposal.cancel", { proposalId: proposal.proposalId });
    assert.match((await submit(proposal, signed)).error, /was rejected/);
    assert.equal(net.balance(proposal.to), 0n);
  });
});

describe("one proposal pays once", () => {
  async function assertPaysOnceConcurrently({ net, transfer }, replica) {
    const proposal = await transfer();
    const signedTransactions = [];
    for (let i = 0; i < 12; i++) {
      net.advance(1);
      signedTransactions.push(await fetchAndSign(proposal));
    }
    const replicaProposals = [proposal, rebaseReviewUrl(replica, proposal)];
    const responses = await Promise.all(signedTransactions.map((transaction, i) => submit(replicaProposals[i % 2], transaction)));
    assert.equal(responses.filter(({ status }) => status === 200).length, 1);
    for (const { error } of responses.filter(({ error }) => error)) assert.match(error, /already/);
    await waitForStatus(proposal, "confirmed");
    assert.equal(net.balance(proposal.to), SOL);
    await replica.stop();
  }

  it("when 12 signed transactions are submitted concurrently to two servers on one SQLite file", async () => {
    await assertPaysOnceConcurrently(fixture, await startSolua(fixture.shared()));
  });

  it("when 12 signed transactions are submitted concurrently to two replicas on Redis", SLOW_TEST, async (t) => {
    const redis = await startRedis();
    const redisFixture = await startFixture({ env: { SOLUA_STORE: redis.url } });
    t.after(() => redisFixture.close().then(redis.kill));
    await assertPaysOnceConcurrently(redisFixture, await startSolua({ env: redisFixture.shared().env }));
  });

  it("when the same transaction is submitted three times, each returning the same signature", async () => {
    const proposal = await fixture.transfer();
    const signed = await fetchAndSign(proposal);
    const responses = await Promise.all([submit(proposal, signed), submit(proposal, signed)]);
    const before = getSendCount();
    responses.push(await submit(proposal, signed));
    assert.equal(new Set(responses.map(({ data }) => data.signature)).size, 1);
    assert.equal(getSendCount(), before);
    assert.equal(net.balance(proposal.to), SOL);
    assert.equal((await sendRequest(proposal, "transaction", {})).data.transaction, undefined);
  });

  it("and one payment never confirms two proposals", async () => {
    const first = await fixture.transfer();
    const duplicate = await fixture.transfer({ to: first.to });
    const signed = await fetchAndSign(first);
    assert.equal(await fetchAndSign(duplicate), signed);
    await submit(first, signed);
    assert.match((await submit(duplicate, signed)).error, /another proposal/);
    assert.equal((await submit(duplicate, await fetchAndSign(duplicate))).data.status, "confirmed");
    assert.equal(net.balance(first.to), 2n * SOL);
  });

  it("when the node's response is lost", async () => {
    const proposal = await fixture.transfer();
    const signed = await fetchAndSign(proposal);
    net.intercept(({ method }, respond) => {
      const response = respond();
      return method === "sendTransaction" ? DROP : response;
    });
    await submit(proposal, signed);
    await waitForStatus(proposal, "confirmed");
    assert.equal(net.balance(proposal.to), SOL);
  });

  for (const lands of [false, true]) {
    it(`after kill -9 just ${lands ? "after" : "before"} the send, with no further request`, async () => {
      const proposal = await fixture.transfer();
      const signed = await fetchAndSign(proposal);
      net.advance(1);
      const otherSigned = await fetchAndSign(proposal);
      net.intercept(async ({ method }, respond) => {
        if (method !== "sendTransaction") return respond();
        if (lands) respond();
        await fixture.solua.kill();
        return DROP;
      });
      await assert.rejects(submit(proposal, signed));
      assert.equal(net.balance(proposal.to), lands ? SOL : 0n);
      const sent = new Set();
      net.intercept(({ method, params }, respond) => {
        if (method === "sendTransaction") sent.add(params[0]);
        return respond();
      });
      fixture.solua = await fixture.solua.restart();
      const rebased = rebaseReviewUrl(fixture.solua, proposal);
      assert.match((await submit(rebased, otherSigned)).error, /already/);
      await waitForStatus(rebased, "confirmed");
      assert.deepEqual([...sent], lands ? [] : [signed]);
      assert.equal(net.balance(proposal.to), SOL);
    });
  }
});

describe("confirmation polling", () => {
  /** An interceptor that accepts a transaction and discards it. */
  const discardSend = ({ method }, respond) => (method === "sendTransaction" ? { result: "" } : respond());

  it("reports expired only when a node at or past the finalized slot has no status for it", async () => {
    const proposal = await fixture.transfer();
    const signed = await fetchAndSign(proposal);
    net.intercept(discardSend);
    assert.equal((await submit(proposal, signed)).data.status, "submitted");
    const { error } = await fixture.solua.call("proposal.cancel", { proposalId: proposal.proposalId });
    assert.match(error, /submitted already/);

    const lagging = { result: { context: { slot: 1 }, value: [null] } };
    net.intercept((call, respond) =>
      call.method === "getSignatureStatuses" ? lagging : discardSend(call, respond),
    );
    net.expireBlockhash();
    assert.equal((await fixture.get(proposal)).status, "submitted");
    net.intercept();
    assert.match((await waitForStatus(proposal, "expired")).error, /never can/);
    assert.equal(net.balance(proposal.to), 0n);
  });

  it("reports a transaction that fails its preflight, and one that fails on chain", async () => {
    const originalAccount = net.account(SIGNER);
    for (const expectedError of [/would not send it, and nothing was paid/, /failed on chain/]) {
      const proposal = await fixture.transfer();
      const signed = await fetchAndSign(proposal);
      net.setAccount(SIGNER, { ...originalAccount, lamports: SOL / 2n });
      net.intercept(({ method, params }, respond) => {
        if (method === "sendTransaction") params[1].skipPreflight = expectedError.test("failed on chain");
        return respond();
      });
      await submit(proposal, signed);
      net.setAccount(SIGNER, originalAccount);
      const { error } = await waitForStatus(proposal, "failed");
      assert.match(error, expectedError);
      assert.match(error, /too little SOL/);
    }
  });

  it("finishes a send in flight before the server stops, and accepts no new one", async () => {
    const [proposal, next] = [await fixture.transfer(), await fixture.transfer()];
    const [signed, signedNext] = [await fetchAndSign(proposal), await fetchAndSign(next)];
    let stopped, rejectedResponse;
    net.intercept(async ({ method }, respond) => {
      if (method === "sendTransaction" && !stopped) {
        stopped = fixture.solua.stop();
        await pollUntil(async () => (await sendRequest(next, "status")).status === 503);
        rejectedResponse = await submit(next, signedNext);
      }
      return respond();
    });
    assert.equal((await submit(proposal, signed)).status, 200);
    await stopped;
    assert.match(rejectedResponse.error, /stopping; nothing was done/);
    assert.deepEqual([net.balance(proposal.to), net.balance(next.to)], [SOL, 0n]);
    fixture.solua = await fixture.solua.restart();
  });
});

describe("a server on another cluster, or read-only", () => {
  it("rejects the proposal, which stays signable on its own cluster", async () => {
    const otherNet = await startLocalnet({ slotMs: 0, vault: false });
    const proposal = await fixture.transfer({ to: PRACTICE.recipient.keypair.address });
    const signed = await fetchAndSign(proposal);
    fixture.solua = await fixture.solua.restart({ env: otherNet.env });
    const rebased = rebaseReviewUrl(fixture.solua, proposal);
    const expectedError = new RegExp(`another cluster.*${net.genesisHash}.*${otherNet.genesisHash}`);
    assert.match((await getDetails(rebased)).obstacle, expectedError);
    assert.equal((await sendRequest(rebased, "transaction", {})).data.transaction, undefined);
    assert.match((await submit(rebased, signed)).error, expectedError);
    await assert.rejects(fixture.get(proposal), expectedError);
    const { proposalId } = proposal;
    await assert.rejects(fixture.solua.data("proposal.cancel", { proposalId }), expectedError);
    assert.deepEqual(await fixture.solua.data("proposal.list"), []);
    assert.equal(otherNet.counts.get("sendTransaction"), undefined);

    fixture.solua = await fixture.solua.restart({ env: net.env, flags: ["--read-only"] });
    assert.match((await submit(rebaseReviewUrl(fixture.solua, proposal), signed)).error, /read-only/);
    fixture.solua = await fixture.solua.restart({ flags: [] });
    assert.equal((await submit(rebaseReviewUrl(fixture.solua, proposal), signed)).data.status, "confirmed");
    await otherNet.close();
  });

  it("accepts a rejection while the node is unavailable", async () => {
    const [cancelled, rejected] = [await fixture.transfer(), await fixture.transfer()];
    net.intercept(() => DROP);
    fixture.solua = await fixture.solua.restart();
    const { proposalId } = cancelled;
    assert.equal((await fixture.solua.data("proposal.cancel", { proposalId })).status, "rejected");
    assert.equal((await sendRequest(rebaseReviewUrl(fixture.solua, rejected), "reject", {})).data.status, "rejected");
  });
});
