// Lookup tables, prebuilt transactions, one-time keys, priority fees, bounds and batches.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import * as token from "@solana/spl-token";
import {
  AddressLookupTableAccount,
  ComputeBudgetProgram as Budget,
  Keypair,
  PublicKey,
  SystemProgram,
  TransactionMessage,
  VersionedTransaction,
} from "@solana/web3.js";
import { createKeypair, randomAddress, transferInstruction } from "../../scripts/localnet/localnet.js";
import {
  KEYPAIR,
  SIGNER,
  SOL,
  fetchAndSign,
  getDetails,
  sendRequest,
  signTransaction,
  startFixture,
  submit,
  toJson,
  pollUntil,
  waitForStatus,
} from "./fixture.js";
import {
  LAMPORTS,
  NEW_ACCOUNT,
  buildMintInstructions,
  buildNewAccountArguments,
  buildTokenPayments,
  buildTransfers,
  createAddresses,
  setLookupTable,
} from "./scenarios.js";

const SYSTEM_IDL = {
  address: String(SystemProgram.programId),
  metadata: { name: "system", version: "0.1.0", spec: "0.1.0" },
  instructions: [
    {
      name: "create_account",
      discriminator: [0, 0, 0, 0],
      accounts: ["payer", "state"].map((name) => ({ name, writable: true, signer: true })),
      args: Object.entries({ lamports: "u64", space: "u64", owner: "pubkey" }).map(([name, type]) => ({ name, type })),
    },
  ],
};
const tools = { [`_idl/${SYSTEM_IDL.address}.json`]: JSON.stringify(SYSTEM_IDL) };

let fixture, net, solua;
before(async () => ({ net, solua } = fixture = await startFixture({ tools, env: { SOLUA_MAX_PROPOSALS: "100" } })));
afterEach(() => net.intercept());
after(() => fixture.close());

const countProposals = async () => (await solua.data("proposal.list", { limit: 256 })).length;
const buildTransfer = (to, lamports = LAMPORTS, fromPubkey = KEYPAIR.publicKey) =>
  SystemProgram.transfer({ fromPubkey, toPubkey: new PublicKey(to), lamports });
const decompile = (encoded) =>
  TransactionMessage.decompile(VersionedTransaction.deserialize(Buffer.from(encoded, "base64")).message);

async function assertRejected(tool, args, expectedError) {
  const initialCount = await countProposals();
  const { status, error } = await solua.call(tool, args);
  assert.equal(status, 400, error);
  assert.match(error, expectedError);
  assert.equal(await countProposals(), initialCount);
}

async function assertConfirmed(proposal, mutate) {
  const { data, error } = await submit(proposal, await fetchAndSign(proposal, mutate));
  assert.equal(data?.status, "confirmed", error ?? data.error);
}

async function signBatch(proposal) {
  const { data } = await sendRequest(proposal, "transaction", {});
  assert.ok(data.signable, data.obstacle);
  return data.transactions.map(({ transaction }) => signTransaction(transaction));
}

async function submitBatch(proposal) {
  await sendRequest(proposal, "submit", { transactions: await signBatch(proposal) });
  return waitForStatus(proposal, "confirmed");
}

describe("lookup tables", () => {
  it("are needed for 40 recipients, and the error has the size and the remedy", async () => {
    const instructions = buildTransfers(createAddresses(40)).map(toJson);
    await assertRejected("demo.propose", { instructions }, /1232 bytes: its size is 2126\. Pass lookupTables/);
    await assertRejected("demo.propose", { instructions, lookupTables: [SIGNER] }, /lookup table .* is not on this/);
    await assertRejected("demo.propose", { instructions, lookupTables: ["x"] }, /lookupTables\[0\]/);
  });

  it("that change after the review block the signed transaction, and a new one pays the reviewed addresses", async () => {
    const recipients = createAddresses(3);
    const table = setLookupTable(net, recipients);
    const proposal = await fixture.propose(buildTransfers(recipients), { lookupTables: [table] });
    const { instructions } = await getDetails(proposal);
    assert.deepEqual(instructions.map(({ accounts }) => accounts[1].pubkey), recipients);
    const signed = await fetchAndSign(proposal);
    const other = randomAddress();
    setLookupTable(net, recipients.with(1, other), table);
    assert.match((await submit(proposal, signed)).error, /not reviewed.*lookup tables may have changed/);
    setLookupTable(net, recipients.slice(0, 2), table);
    assert.match((await submit(proposal, signed)).error, /fewer entries/);
    await assertConfirmed(proposal);
    assert.deepEqual([...recipients, other].map((to) => net.balance(to)), [LAMPORTS, LAMPORTS, LAMPORTS, 0n]);
  });
});

describe("solana.propose", () => {
  function buildArguments(instructions, { tables = [], payerKey = KEYPAIR.publicKey } = {}) {
    const message = new TransactionMessage({ payerKey, recentBlockhash: randomAddress(), instructions });
    const bytes = new VersionedTransaction(message.compileToV0Message(tables)).serialize();
    return { transaction: Buffer.from(bytes).toString("base64") };
  }

  it("pays a v0 transaction from web3.js, with its own Compute Budget instruction and a new blockhash", async () => {
    const recipients = createAddresses(40);
    const key = new PublicKey(setLookupTable(net, recipients));
    const state = { addresses: recipients.map((address) => new PublicKey(address)) };
    const args = buildArguments([Budget.setComputeUnitLimit({ units: 9000 }), ...recipients.map((to) => buildTransfer(to))], {
      tables: [new AddressLookupTableAccount({ key, state })],
    });
    await assertRejected("solana.propose", { ...args, priorityFee: 1 }, /cannot be combined with priorityFee/);
    const proposal = await solua.data("solana.propose", args);
    assert.deepEqual([proposal.instructions.length, proposal.lookupTables], [41, [String(key)]]);
    await assertConfirmed(proposal);
    assert.equal(net.balance(recipients[39]), LAMPORTS);
  });

  it("rejects a signed transaction, whose signature is then in no response, log or file", async () => {
    const transaction = signTransaction(buildArguments([buildTransfer(randomAddress())]).transaction);
    const response = await solua.call("solana.propose", { transaction });
    assert.match(response.error, /already signed.*Nothing was stored/);
    const files = globSync(join(solua.state, "store.db*")).map((path) => readFileSync(path));
    assert.ok(files.length);
    const output = Buffer.concat([...files, Buffer.from(JSON.stringify([response, solua.log()]))]);
    for (const signature of [transaction.slice(4, 84), Buffer.from(transaction, "base64").subarray(1, 65)]) {
      assert.ok(!output.includes(signature));
    }
  });

  it("rejects an unknown signer or fee payer, and malformed or oversized bytes", async () => {
    const { publicKey } = Keypair.generate();
    const expectedError = new RegExp(`unknown signer ${publicKey}`);
    await assertRejected("solana.propose", buildArguments([buildTransfer(SIGNER, 1n, publicKey)]), expectedError);
    await assertRejected("solana.propose", buildArguments([buildTransfer(SIGNER)], { payerKey: publicKey }), expectedError);
    await assertRejected("solana.propose", { transaction: "?" }, /not base64/);
    await assertRejected("solana.propose", { transaction: "AQID" }, /truncated/);
    await assertRejected("solana.propose", { transaction: "AAAA".repeat(411) }, /its size is 1233.*lookup tables/);
  });
});

describe("a one-time key", () => {
  it("is in no response, is replayed by idempotencyKey, and is erased once signed", async () => {
    const args = buildNewAccountArguments(buildMintInstructions());
    const proposal = await solua.data("demo.create_account", { ...args, idempotencyKey: "mint" });
    const replay = await solua.data("demo.create_account", { ...args, idempotencyKey: "mint" });
    assert.deepEqual(replay.newAccounts, proposal.newAccounts);
    const { data: review } = await sendRequest(proposal, "transaction", {});
    const { signatures } = VersionedTransaction.deserialize(Buffer.from(review.transaction, "base64"));
    assert.deepEqual(signatures, [new Uint8Array(64), new Uint8Array(64)]);
    const [seed] = Object.values(fixture.readRecord(proposal).newAccountSeeds);
    assert.ok(!JSON.stringify([proposal, review, solua.log()]).includes(seed));
    await assertConfirmed(proposal, (draft) => draft.instructions.unshift(Budget.setComputeUnitPrice({ microLamports: 1 })));
    assert.ok(!JSON.stringify(fixture.readRecord(proposal)).includes(seed));
  });

  it("is rejected if it would be an authority or a wallet, or if its account is not created", async () => {
    for (const [instructions, expectedError] of [
      [buildMintInstructions(NEW_ACCOUNT), /would control account/],
      [buildMintInstructions().slice(0, 1), /would control account/],
      [[buildTransfer(NEW_ACCOUNT)], /would control account/],
      [[buildTransfer(randomAddress())], /must create the account/],
    ]) {
      await assertRejected("demo.create_account", buildNewAccountArguments(instructions), expectedError);
    }
    const instructions = buildMintInstructions().map(toJson);
    await assertRejected("demo.propose", { instructions }, /needs a second.*use newAccounts/);
    await assertRejected("demo.propose", { instructions, newAccounts: [NEW_ACCOUNT] }, /from proposal.new_account/);
  });
});

describe("the priority fee", () => {
  const setRecentFees = (response) =>
    net.intercept(({ method }, respond) => (method === "getRecentPrioritizationFees" ? response : respond()));
  const setRecentPrice = (prioritizationFee) => setRecentFees({ result: [{ slot: 1, prioritizationFee }] });

  for (const [recentPrice, expectedFee] of [[50_000, 518n], [1e12, 5180n]]) {
    it(`is ${expectedFee} lamports at a recent price of ${recentPrice}, as the result shows`, async () => {
      setRecentPrice(recentPrice);
      const proposal = await fixture.transfer();
      const { before, after } = proposal.simulation.changes[0];
      assert.equal(BigInt(before) - BigInt(after), SOL + 5000n + BigInt(proposal.simulation.priorityFee));
      assert.ok([0n, 1n].includes(BigInt(proposal.simulation.priorityFee) - expectedFee));
      const { instructions } = decompile(await fetchAndSign(proposal));
      assert.deepEqual(instructions.map(({ data }) => data[0]).slice(1), [2, 3]);
      await assertConfirmed(proposal);
      assert.equal(net.balance(SIGNER), BigInt(after));
    });
  }

  it("is priorityFee if that is set, and 0 if the node has no recent fees or the signer sends everything", async () => {
    const explicit = await fixture.propose(buildTransfers(createAddresses(1)), { priorityFee: 1234 });
    assert.equal(explicit.simulation.fee, "6234");
    setRecentFees({ error: { code: -32601, message: "Method not found" } });
    assert.equal((await fixture.transfer()).simulation.fee, "5000");
    setRecentPrice(50_000);
    const { address } = createKeypair();
    net.airdrop(address, SOL);
    const { simulation } = await fixture.propose([transferInstruction(address, SIGNER, SOL - 5000n)], { signer: address });
    assert.deepEqual([simulation.ok, simulation.fee], [true, "5000"]);
  });

  it("comes before a transfer with a Solana Pay reference", async () => {
    const transfer = buildTransfer(randomAddress());
    transfer.keys.push({ pubkey: new PublicKey(randomAddress()), isSigner: false, isWritable: false });
    const proposal = await fixture.propose([transfer], { priorityFee: 100 });
    assert.deepEqual(proposal.instructions[2], toJson(transfer));
    const { instructions } = await getDetails(proposal);
    assert.deepEqual(instructions.map(({ programName }) => programName), ["Compute Budget", "Compute Budget", "System"]);
    assert.deepEqual(decompile(await fetchAndSign(proposal)).instructions[2].data, transfer.data);
    await assertConfirmed(proposal);
  });

  it("may be a wallet's price of 3000000 with no limit, which costs 18000 lamports", async () => {
    const proposal = await fixture.transfer();
    await assertConfirmed(proposal, (draft) => draft.instructions.unshift(Budget.setComputeUnitPrice({ microLamports: 3e6 })));
  });
});

describe("bounds", () => {
  function createHolding(amount) {
    const mint = net.setMint({ decimals: 0, authority: SIGNER });
    return { mint, account: new PublicKey(net.setTokenAccount({ mint, owner: SIGNER, amount })) };
  }
  const buildArguments = (instructions, ...bounds) => ({ instructions: instructions.map(toJson), bounds });

  it("accept the exact input, and reject 1 more, a missing output, another loss or a delegate", async () => {
    const pay = buildTransfer(randomAddress());
    const input = { asset: "So11111111111111111111111111111111111111112", maxDecrease: String(LAMPORTS) };
    const { mint, account } = createHolding(10n);
    const other = new PublicKey(net.setTokenAccount({ mint, owner: randomAddress(), amount: 0n }));
    const spend = token.createTransferInstruction(account, other, KEYPAIR.publicKey, 1);
    const approve = token.createApproveInstruction(account, other, KEYPAIR.publicKey, 1);
    const mintTo = token.createMintToInstruction(new PublicKey(mint), other, KEYPAIR.publicKey, 1);
    const fee = [Budget.setComputeUnitLimit({ units: 1000 }), Budget.setComputeUnitPrice({ microLamports: 2e9 })];
    for (const [args, expectedError] of [
      [buildArguments([pay], { asset: "SOL", maxDecrease: "999999" }), /SOL changes by -1000000.*minimum is -999999/],
      [buildArguments([pay], input, { asset: mint, minIncrease: "1" }), /changes by \+0.*minimum is \+1/],
      [buildArguments([pay, spend], input), new RegExp(`${mint} changes by -1 `)],
      [buildArguments([pay, approve], input), /Its delegate changes/],
      [buildArguments([pay, mintTo], input), /whose data names the signer/],
      [buildArguments([...fee, pay], input), /SOL changes by -2000000/],
      [buildArguments([buildTransfer(SIGNER, 1000n * SOL)], input), /simulation fails/],
      [buildArguments([pay], { asset: "SOL", maxDecrease: 1 }), /bounds\[0\] must have/],
    ]) {
      await assertRejected("demo.propose", args, expectedError);
    }
    await assertConfirmed(await solua.data("demo.propose", buildArguments([pay], input)));
  });

  it("block signing once the simulation exceeds them", async () => {
    const { account } = createHolding(0n);
    const rent = net.balance(String(account));
    const close = token.createCloseAccountInstruction(account, new PublicKey(randomAddress()), KEYPAIR.publicKey);
    const proposal = await solua.data("demo.propose", buildArguments([close], { asset: "SOL", maxDecrease: String(rent) }));
    assert.equal((await getDetails(proposal)).signable, true);
    net.setAccount(String(account), { ...net.account(String(account)), lamports: rent + 1n });
    const { data } = await sendRequest(proposal, "transaction", {});
    assert.deepEqual([data.signable, data.transaction], [false, undefined]);
    assert.match(data.obstacle, /violates the proposal's bounds/);
  });
});

describe("a batch", () => {
  it("of 40 token payments takes one round of requests, and has the signer's totals", async () => {
    const { groups, source, assertPaidOnce } = buildTokenPayments(net, 40);
    // No request gets a response until all have arrived, so a second round would never start.
    const { promise, resolve } = Promise.withResolvers();
    const methods = [];
    net.intercept(async ({ method }, respond) => {
      if (["getHealth", "getGenesisHash", "getVersion"].includes(method)) return respond();
      if (methods.push(method) === 7) resolve();
      await promise;
      return respond();
    });
    const proposal = await solua.data("demo.batch", { groups, idempotencyKey: "payroll" });
    net.intercept();
    assert.equal(methods.length, 7, methods.join());
    assert.deepEqual(proposal.transactions.map(({ groupCount }) => groupCount), [9, 9, 9, 9, 4]);
    const tokenChanges = proposal.simulation.changes.filter(({ kind }) => kind === "token");
    assert.deepEqual(tokenChanges.map(({ account, after }) => [account, after]), [[String(source), "9180"]]);

    const transactions = await signBatch(proposal);
    assert.match((await sendRequest(proposal, "submit", { transactions: transactions.slice(1) })).error, /has 5 transactions, but 4/);
    assert.match((await sendRequest(proposal, "submit", { transactions: transactions.toReversed() })).error, /not reviewed/);
    const responses = await Promise.all([1, 2].map(() => sendRequest(proposal, "submit", { transactions })));
    assert.deepEqual(responses.map(({ status }) => status), [200, 200]);
    const result = await solua.data("proposal.wait", { proposalId: proposal.proposalId });
    assert.deepEqual(Object.keys(result).sort(), ["proposalId", "status", "transactions"]);
    assert.equal((await solua.data("demo.batch", { groups, idempotencyKey: "payroll" })).status, "confirmed");
    assertPaidOnce();
  });

  it("may leave the wallet with the cluster's rent-exempt minimum, but not 1 lamport less", async () => {
    const createArguments = (remainder) => {
      const { address } = createKeypair();
      net.airdrop(address, 30n * LAMPORTS + 2n * 5000n + remainder);
      return { signer: address, groups: createAddresses(30).map((to) => [toJson(transferInstruction(address, to, LAMPORTS))]) };
    };
    const minimum = net.chain.getRentExemptMinimum(0);
    assert.equal((await solua.data("demo.batch", createArguments(minimum))).transactions.length, 2);
    await assertRejected("demo.batch", createArguments(minimum - 1n), /too few for the whole batch/);
  });

  it("is rejected whole for one bad group, or a total above the balance", async () => {
    const { groups } = buildTokenPayments(net, 20, 200n);
    const large = buildTransfers(createAddresses(30)).map(toJson);
    const failing = [toJson(buildTransfer(randomAddress(), 1000n * SOL))];
    await assertRejected("demo.batch", { groups }, /has 200 base units of its token, too few for the whole batch/);
    await assertRejected("demo.batch", { groups: groups.with(12, failing) }, /^groups\[12\] is invalid.*too little SOL/);
    await assertRejected("demo.batch", { groups: groups.with(3, large), groupName: "rows" }, /^rows\[3\].*its size is/);
    await assertRejected("demo.batch", { groups: groups.with(5, [{}]) }, /^groups\[5\]\[0\]\.programId/);
    await assertRejected("demo.batch", { groups: [] }, /at least one item/);
    await assertRejected("demo.batch", { groups: Array(33).fill(buildTransfers(Array(40).fill(SIGNER)).map(toJson)) }, /at most 32 transactions/);
  });

  it("is repacked if its groups exceed the limit on inner instructions", async () => {
    const { groups } = buildTokenPayments(net, 14);
    const entries = new Set(groups.flat().flatMap(({ accounts }) => accounts.map(({ pubkey }) => pubkey)));
    const proposal = await solua.data("demo.batch", { groups, lookupTables: [setLookupTable(net, [...entries])] });
    assert.deepEqual(proposal.transactions.map(({ groupCount }) => groupCount), [10, 4]);
    await submitBatch(proposal);
  });

  it("pays identical transactions once each, and is partial if one of them fails", async () => {
    const to = randomAddress();
    const proposal = await solua.data("demo.batch", { groups: Array(3).fill(buildTransfers(Array(40).fill(to)).map(toJson)) });
    const transactions = await signBatch(proposal);
    const error = { code: -32002, message: "Simulation failed", data: { err: "InsufficientFundsForFee", logs: [] } };
    net.intercept(({ params }, respond) => (params?.[0] === transactions[1] ? { error } : respond()));
    await sendRequest(proposal, "submit", { transactions });
    await pollUntil(() => net.balance(to) === 80n * LAMPORTS);
    // If the poller sent it before its preflight, it ends only by expiring.
    const data = await pollUntil(async () => {
      const current = await fixture.get(proposal);
      return current.status === "submitted" ? void net.expireBlockhash() : current;
    });
    const statuses = [data.status, ...data.transactions.map(({ status }) => status)];
    assert.match(statuses.join(), /^partial,confirmed,(failed|expired),confirmed$/);
    assert.match(data.error, /2 of its 3 transactions were confirmed/);
    assert.equal(net.balance(to), 80n * LAMPORTS);
    assert.equal((await solua.data("proposal.list", { status: "partial" }))[0].proposalId, proposal.proposalId);
  });

  it("times out in proposal.wait while pending, and cannot be submitted once cancelled", async () => {
    const proposal = await solua.data("demo.batch", { groups: [buildTransfers(createAddresses(1)).map(toJson)] });
    const { proposalId } = proposal;
    const transactions = await signBatch(proposal);
    assert.equal((await solua.data("proposal.wait", { proposalId, timeoutSeconds: 0 })).timedOut, true);
    assert.equal((await solua.data("proposal.cancel", { proposalId })).transactions[0].status, "rejected");
    assert.match((await sendRequest(proposal, "submit", { transactions })).error, /was rejected/);
  });
});

describe("anchor.prepare", () => {
  const programId = String(SystemProgram.programId);
  const args = { lamports: "1000000", space: "8", owner: randomAddress() };
  const call = { programId, instruction: "create_account", args, accounts: { payer: SIGNER }, newAccounts: ["state"] };

  it("creates an account with a one-time key, as v0 with a priority fee", async () => {
    const lookupTables = [setLookupTable(net, createAddresses(2))];
    const proposal = await solua.data("anchor.prepare", { ...call, lookupTables, priorityFee: 7 });
    assert.equal(proposal.simulation.fee, "10007");
    await assertConfirmed(proposal);
    assert.equal(net.account(proposal.newAccounts[0]).owner, args.owner);
    await assertRejected("anchor.prepare", { ...call, newAccounts: ["payer"] }, /names that accounts omits/);
  });

  it("creates an account for each item of a batch, from its own and the shared args, and names an invalid item", async () => {
    await assertRejected("anchor.prepare", { ...call, batch: [{}, { args: { space: "x" } }] }, /^batch\[1\]: /);
    const batch = Array(9).fill({ args: { lamports: String(2n * LAMPORTS) }, accounts: {} });
    const proposal = await solua.data("anchor.prepare", { ...call, batch });
    assert.equal((await submitBatch(proposal)).transactions.length, 2);
    assert.deepEqual(proposal.newAccounts.map((address) => net.balance(address)), Array(9).fill(2n * LAMPORTS));
  });
});

describe("a proposal stored by solua 0.1.0", () => {
  it("opens and pays", async () => {
    const proposal = await fixture.transfer();
    fixture.writeRecord(proposal, { ...fixture.readRecord(proposal), priorityFee: undefined });
    await assertConfirmed(proposal);
    assert.equal(net.balance(proposal.to), SOL);
  });
});
