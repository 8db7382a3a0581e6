// Limits, idempotency and reconciliation through solua and localnet. Amounts are read from the chain.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, afterEach, before, beforeEach, describe, it } from "node:test";
import { DROP, randomAddress, startLocalnet } from "../../../scripts/localnet/localnet.js";
import { startSolua } from "../../support/solua.js";
import { waitUntil } from "../../support/wait.js";

const SOL = 1_000_000_000;
const MAX_SOL_FEE = 125_000;
const CREATE = "POST /api/v1/transactions";
const TOOLS = {
  "my/entries.lua": `local journal = require "journal"
    return { description = "Lists entries.", effect = "read", run = function()
      return journal.list({ limit = 200 }).entries end }`,
  "my/limits.lua": `local spending = require "spending"
    return { description = "Lists limits.", effect = "read", run = function()
      return spending.get_limits() end }`,
  "my/direct.lua": `local gateway, s = require "gateway", require "schema"
    return { description = "Pays with no reservation.", input = s.object({}, { open = true }),
      run = gateway.route "POST /transactions" }`,
  "my/stall.lua": `local spending = require "spending"
    return { description = "Reserves and waits.", timeout = 2, run = function(_, ctx)
      spending.reserve({ asset = "SOL", amount = 1000, maxFee = 5 }, ctx)
      ctx.sleep(1.9) end }`,
};
let net, solua, operator, walletId, address, destination;

async function addToken(name, ...flags) {
  const { code, stdout, stderr } = await solua.run(["token", "add", name, ...flags]);
  assert.equal(code, 0, stderr);
  const headers = { authorization: `Bearer ${stdout.trim().split(/\s/)[0]}` };
  await waitUntil(async () => (await solua.call("my.limits", {}, headers)).status === 200);
  return headers;
}

async function createCaller(...flags) {
  const name = `bot-${randomUUID().slice(0, 8)}`;
  const scope = flags.includes("--agent") ? [] : ["--wallet", walletId];
  const headers = await addToken(name, "--role", "agent", ...scope, ...flags);
  const listEntries = () => solua.data("my.entries", {}, headers);
  return {
    name,
    call: (tool, args) => solua.call(tool, args, headers),
    pay: (lamports, extra) => solua.call("tx.create", { ...buildTransfer(lamports), ...extra }, headers),
    listPayments: async () => (await listEntries()).filter((entry) => entry.asset),
    getUsedLamports: async () => Math.round((await solua.data("my.limits", {}, headers))[0].used * SOL),
  };
}

const buildTransfer = (lamports) => ({
  walletId,
  type: "transfer_sol",
  protocol: "system-program",
  intent: { destination, lamports },
});
const callAsOperator = (tool, args) => solua.call(tool, args, operator);
const getLoss = () => 5 * SOL - Number(net.balance(address));
const getPaid = () => Number(net.balance(destination));

async function waitForSettlement(caller) {
  await waitUntil(async () => (await caller.listPayments())[0]?.outflow, { seconds: 45, intervalMs: 100 });
  return (await caller.listPayments())[0];
}

/** Applies `hook` to the next request to `route`. */
function interceptOnce(route, hook) {
  net.intercept(({ method }, respond) => (method === route ? (net.intercept(), hook(respond)) : respond()));
}
const dropResponse = (respond) => (respond(), DROP);

before(async () => {
  net = await startLocalnet({ slotMs: 0, vault: false, apiKey: "private-test-key" });
  const env = { ...net.env, API_KEY: "private-test-key", SOLUA_RECONCILE_TIMEOUT: "2" };
  solua = await startSolua({ env, tools: TOOLS });
  operator = await addToken("ana", "--role", "operator");
});
after(async () => (await solua.stop(), await net.close()));
beforeEach(async () => {
  ({ walletId, publicKey: address } = await solua.data("wallet.create", { autoFund: true, fundLamports: 5 * SOL }, operator));
  destination = randomAddress();
  net.counts.clear();
});
afterEach(() => net.intercept());

describe("a limited token", () => {
  it("counts the amount and the real fee, with one gateway request and no RPC request", async () => {
    const caller = await createCaller("--limit", "SOL=2/day");
    net.counts.clear();
    const { data } = await caller.pay(SOL);
    assert.deepEqual([...net.counts], [[CREATE, 1]]);
    const [entry] = await caller.listPayments();
    assert.deepEqual(
      [entry.status, entry.walletId, entry.amount, entry.recipient, entry.txId, entry.signature, entry.id],
      ["succeeded", walletId, `${SOL}`, destination, data.id, data.signature, data.intent.soluaId],
    );
    assert.deepEqual([entry.outflow, await caller.getUsedLamports()], [{ SOL: `${getLoss()}` }, getLoss()]);
    assert.equal(data.unsignedTransaction, undefined);
  });

  it("pays at the limit less the maximum fee, and rejects one lamport more", async () => {
    const caller = await createCaller("--limit", "SOL=1/day");
    const rejected = await caller.pay(SOL - MAX_SOL_FEE + 1);
    assert.deepEqual([rejected.status, rejected.details.data.remaining, getLoss()], [403, "1", 0]);
    assert.equal((await caller.pay(SOL - MAX_SOL_FEE)).status, 200);
  });

  it("stays within its limit under 20 concurrent payments", async () => {
    const caller = await createCaller("--limit", "SOL=1/day");
    const responses = await Promise.all(Array.from({ length: 20 }, (_, index) => caller.pay(0.3 * SOL + index)));
    assert.equal(responses.filter(({ status }) => status === 200).length, 3);
    assert.equal(await caller.getUsedLamports(), getLoss());
  });

  it("counts the whole fee when the platform's price is above the configured maximum", async () => {
    const caller = await createCaller("--limit", "SOL=1/day");
    net.gateway.settings.computeUnitPrice = 5_000_000n;
    await caller.pay(0.1 * SOL).finally(() => (net.gateway.settings.computeUnitPrice = 2000n));
    assert.deepEqual([await caller.getUsedLamports(), getLoss()], [100_605_000, 100_605_000]);
  });

  it("counts the rent of a new token account, and none for an existing one", async () => {
    const mint = net.setMint({ decimals: 6 });
    net.setTokenAccount({ mint, owner: address, amount: 10_000_000n });
    const caller = await createCaller("--limit", "SOL=0.005/day", "--limit", `${mint}=2/day`);
    const payToken = (amount, recipient) =>
      caller.pay(0, { type: "transfer_spl", protocol: "spl-token", intent: { destination: recipient, mint, amount } });
    assert.equal((await payToken(1_000_000, destination)).status, 200);
    assert.equal((await payToken(1_000_001, destination)).details.data.asset, mint);
    assert.equal((await payToken(2, destination)).status, 200);
    assert.equal((await payToken(1, randomAddress())).status, 200);
    assert.equal((await payToken(1, randomAddress())).details.data.asset, "SOL");
    assert.equal(await caller.getUsedLamports(), getLoss());
  });

  it("rejects a mint that the platform does not list for the wallet", async () => {
    const mint = net.setMint({ decimals: 6 });
    const caller = await createCaller("--limit", "SOL=1/day", "--limit", `${mint}=2/day`);
    const intent = { destination, mint, amount: 1 };
    const { error } = await caller.pay(0, { type: "transfer_spl", protocol: "spl-token", intent });
    assert.match(error, /its decimals are unknown/);
  });

  it("rejects another recipient, another wallet, a stake, a soluaId and a tool with no reservation", async () => {
    const caller = await createCaller("--limit", "SOL=1/day", "--recipient", destination);
    for (const [extra, message] of [
      [{ intent: { recipient: randomAddress(), lamports: 1e7 } }, /--recipient/],
      [{ walletId: randomUUID() }, /scope/],
      [{ type: "stake", protocol: "marinade", intent: { amount: 1 } }, /cannot bound the outflow/],
      [{ intent: { destination, lamports: 1e7, soluaId: "1" } }, /soluaId is set by solua/],
    ])
      assert.match((await caller.pay(1e7, extra)).error, message);
    assert.match((await caller.call("my.direct", buildTransfer(1e7))).error, /spending\.reserve/);
    assert.equal(net.counts.get(CREATE), undefined);
  });

  it("releases the reservation of a payment that fails in simulation", async () => {
    const caller = await createCaller("--limit", "SOL=9/day");
    assert.equal((await caller.pay(6 * SOL)).details.kind, "upstream");
    assert.deepEqual([(await caller.listPayments())[0].status, await caller.getUsedLamports()], ["failed", 0]);
  });
});

describe("--approve-above", () => {
  it("pays at the threshold, holds one lamport more, and replays its key after the approval", async () => {
    const caller = await createCaller("--limit", "SOL=2/day", "--approve-above", "SOL=0.5");
    const keyed = { idempotencyKey: "invoice-0003" };
    assert.equal((await caller.pay(5e8)).data.status, "confirmed");
    const { approvalId } = (await caller.pay(5e8 + 1, keyed)).data;
    assert.equal((await caller.pay(5e8 + 1, keyed)).data.approvalId, approvalId);
    assert.equal((await caller.pay(2 * SOL)).status, 403);
    assert.equal(getPaid(), 5e8);

    await solua.data("approval.approve", { approvalId }, operator);
    assert.equal((await caller.pay(5e8 + 1, keyed)).data.idempotentReplay, true);
    assert.deepEqual([getPaid(), await caller.getUsedLamports()], [SOL + 1, getLoss()]);
    assert.equal((await caller.listPayments()).length, 2);
  });
});

describe("idempotencyKey", () => {
  const keyed = { idempotencyKey: "invoice-0001" };

  it("pays once for concurrent calls, and rejects other arguments", async () => {
    const caller = await createCaller("--limit", "SOL=2/day");
    const responses = await Promise.all([1, 2, 3, 4].map(() => caller.pay(1e8, keyed)));
    assert.equal(new Set(responses.map(({ data }) => data.id)).size, 1);
    assert.equal(responses.filter(({ data }) => data.idempotentReplay).length, 3);
    assert.equal((await caller.pay(2e8, keyed)).status, 400);
    assert.deepEqual([getPaid(), (await caller.listPayments()).length], [1e8, 1]);
  });

  it("pays for each of two callers with the same key", async () => {
    for (let count = 0; count < 2; count++) await (await createCaller("--limit", "SOL=2/day")).pay(1e8, keyed);
    assert.equal(getPaid(), 2e8);
  });

  it("replays a key that the platform has from outside the journal, and counts nothing", async () => {
    const legacy = { idempotencyKey: "payroll-2027-01" };
    const { data: first } = net.gateway.transfers.create({ ...buildTransfer(1e8), ...legacy });
    const caller = await createCaller("--limit", "SOL=2/day");
    const { data } = await caller.pay(1e8, legacy);
    assert.deepEqual([data.id, data.idempotentReplay, getPaid()], [first.id, true, 1e8]);
    assert.equal((await caller.pay(1e8, legacy)).data.id, first.id);
    assert.equal((await caller.pay(2e8, legacy)).status, 400);
    assert.deepEqual([await caller.listPayments(), await caller.getUsedLamports()], [[], 0]);
  });

  it("returns the first payment of agent.execute after its response was lost", async () => {
    const { id: agentId } = await solua.data("agent.create", { name: "payer", walletId }, operator);
    const caller = await createCaller("--agent", agentId, "--limit", "SOL=2/day");
    const args = { ...buildTransfer(1e8), walletId: undefined, agentId, ...keyed };
    interceptOnce("POST /api/v1/agents/:id/execute", dropResponse);
    assert.equal((await caller.call("agent.execute", args)).details.kind, "outcome_unknown");
    const { data } = await caller.call("agent.execute", args);
    assert.deepEqual([data.status, data.idempotentReplay, getPaid()], ["confirmed", true, 1e8]);
    assert.equal(await caller.getUsedLamports(), getLoss());
  });

  it("is needed to repeat a payment in any spelling", async () => {
    const caller = await createCaller("--limit", "SOL=2/day");
    await caller.pay(1e8);
    const repeat = await caller.pay(0, { intent: { recipient: destination, amountLamports: "0100000000" } });
    assert.deepEqual([repeat.status, repeat.details.kind, getPaid()], [409, "duplicate", 1e8]);
    await caller.pay(1e8, keyed);
    assert.equal(getPaid(), 2e8);
  });
});

describe("a payment that the platform holds", () => {
  let caller, txId;
  beforeEach(async () => {
    const rules = [{ type: "spending_limit", requireApprovalAboveLamports: 5e8 }];
    await solua.data("policy.create", { walletId, name: "threshold", rules }, operator);
    caller = await createCaller("--limit", "SOL=1/day");
    txId = (await caller.pay(9e8)).data.id;
  });
  const listPaymentsOfWallet = async () =>
    (await solua.data("my.entries", {}, operator)).filter((entry) => entry.recipient === destination);

  it("stays reserved, and tx.approve settles its one entry", async () => {
    assert.equal((await caller.pay(2e8)).status, 403);
    net.expireBlockhash();
    assert.equal((await callAsOperator("tx.approve", { txId })).status, 200);
    assert.deepEqual(
      (await listPaymentsOfWallet()).map((entry) => [entry.caller, entry.status, entry.outflow.SOL]),
      [[caller.name, "succeeded", `${getLoss()}`]],
    );
  });

  it("is released by tx.reject", async () => {
    await callAsOperator("tx.reject", { txId });
    assert.deepEqual([(await caller.listPayments())[0].status, await caller.getUsedLamports()], ["failed", 0]);
  });

  it("is not sent while its requester is frozen or revoked", async () => {
    const path = `/api/v1/transactions/${txId}/approve`;
    await solua.run(["freeze", caller.name]);
    assert.match((await callAsOperator("tx.approve", { txId, override: true })).error, /still held: .*frozen/);
    assert.equal((await callAsOperator("tx.retry", { txId })).status, 403);
    await solua.run(["unfreeze", caller.name]);
    await solua.run(["token", "revoke", caller.name]);
    assert.match((await callAsOperator("gateway.request", { method: "POST", path })).error, /is revoked/);
    assert.equal(getPaid(), 0);
  });

  it("is not sent while a narrowed limit denies it, and is sent once the limit fits exactly", async () => {
    await solua.run(["token", "update", caller.name, "--limit", "SOL=0.9/day"]);
    assert.match((await callAsOperator("tx.approve", { txId, override: true })).error, /still held: Spending limit/);
    assert.equal(getPaid(), 0);
    await solua.run(["token", "update", caller.name, "--limit", `SOL=${(9e8 + MAX_SOL_FEE) / SOL}/day`]);
    assert.equal((await callAsOperator("tx.approve", { txId })).status, 200);
    assert.equal(getPaid(), 9e8);
  });

  it("is checked in whole tokens after an unlimited token gets a limit for its mint", async () => {
    const mint = net.setMint({ decimals: 6 });
    net.setTokenAccount({ mint, owner: address, amount: 600_000_000n });
    const { name, pay } = await createCaller("--unlimited");
    const intent = { destination, mint, amount: 6e8 };
    const held = { txId: (await pay(0, { type: "transfer_spl", protocol: "spl-token", intent })).data.id };
    await solua.run(["token", "update", name, "--limit", "SOL=1/day", "--limit", `${mint}=599/day`]);
    assert.match((await callAsOperator("tx.approve", held)).error, /still held: .* up to 600 /);
    await solua.run(["token", "update", name, "--limit", `${mint}=600/day`]);
    assert.equal((await callAsOperator("tx.approve", held)).data.status, "confirmed");
  });

  it("is not sent after its recipient or its wallet leaves the grant", async () => {
    await solua.run(["token", "update", caller.name, "--recipient", randomAddress()]);
    assert.match((await callAsOperator("tx.approve", { txId })).error, /still held: .* may not pay/);
    const other = await solua.data("wallet.create", {}, operator);
    await solua.run(["token", "update", caller.name, "--recipient", destination, "--wallet", other.walletId]);
    assert.match((await callAsOperator("tx.retry", { txId })).error, /still held: .* may no longer pay from/);
    assert.equal(getPaid(), 0);
  });

  it("is settled in the background after another client approves it", async () => {
    net.gateway.transfers.approve(txId);
    const entry = await waitForSettlement(caller);
    assert.deepEqual([entry.status, entry.outflow.SOL], ["succeeded", `${getLoss()}`]);
  });

  it("is released in the background after the approval period", async () => {
    const { record } = net.gateway.transfers.get(txId);
    record.updatedAt = new Date(Date.now() - 25 * 3_600_000).toISOString();
    const entry = await waitForSettlement(caller);
    assert.deepEqual([entry.status, entry.reason, entry.outflow], ["failed", "The approval expired", {}]);
    const path = `/api/v1/transactions/${txId}/approve`;
    assert.match((await callAsOperator("gateway.request", { method: "POST", path })).error, /no limit covers it/);
  });

  it("gets its entry from tx.approve if another client created it", async () => {
    destination = randomAddress();
    await callAsOperator("tx.approve", { txId: net.gateway.transfers.create(buildTransfer(6e8)).data.id });
    assert.deepEqual(
      (await listPaymentsOfWallet()).map((entry) => [entry.tool, entry.status, entry.outflow.SOL]),
      [["tx.approve", "succeeded", `${getLoss()}`]],
    );
  });
});

describe("reconciliation", () => {
  let caller;
  beforeEach(async () => (caller = await createCaller("--limit", "SOL=2/day")));

  it("finds a payment whose response was lost by its soluaId", async () => {
    interceptOnce(CREATE, dropResponse);
    await caller.pay(1e8);
    const entry = await waitForSettlement(caller);
    assert.deepEqual([entry.status, entry.outflow.SOL], ["succeeded", `${getLoss()}`]);
    assert.equal((await caller.pay(1e8)).status, 409);
  });

  it("keeps the reservation of a request that arrives late", async () => {
    let send;
    interceptOnce(CREATE, (respond) => ((send = respond), DROP));
    await caller.pay(1e8);
    await waitUntil(async () => (await caller.listPayments())[0].checkCount);
    assert.equal(await caller.getUsedLamports(), 1e8 + MAX_SOL_FEE);
    send();
    assert.equal((await waitForSettlement(caller)).status, "succeeded");
  });

  it("releases a request that neither the platform nor the chain has, and frees its key", async () => {
    await caller.pay(2e8);
    interceptOnce(CREATE, () => DROP);
    const keyed = { idempotencyKey: "invoice-0002" };
    await caller.pay(1e8, keyed);
    assert.equal((await caller.pay(1e8, keyed)).details.kind, "outcome_unknown");
    assert.deepEqual([(await waitForSettlement(caller)).status, await caller.getUsedLamports()], ["failed", getLoss()]);
    await caller.pay(1e8, keyed);
    assert.equal(getPaid(), 3e8);
  });

  it("settles at the upper bound when the platform lost the record of a transaction on chain", async () => {
    await caller.pay(2e8);
    interceptOnce(CREATE, (respond) => {
      net.gateway.transfers.get(respond().body.data.id).record.walletId = randomUUID();
      return DROP;
    });
    await caller.pay(1e8);
    const entry = await waitForSettlement(caller);
    assert.deepEqual([entry.status, entry.outflow.SOL], ["outcome_unknown", `${1e8 + MAX_SOL_FEE}`]);
  });

  it("ends the entry of a user's tool as outcome_unknown after kill -9", async () => {
    const pending = caller.call("my.stall", {}).catch(() => {});
    await waitUntil(async () => (await caller.listPayments()).length);
    await solua.kill();
    await pending;
    solua = await solua.restart();
    const entry = await waitForSettlement(caller);
    assert.deepEqual([entry.status, entry.outflow], ["outcome_unknown", { SOL: "1005" }]);
  });
});
