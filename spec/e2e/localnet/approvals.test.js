// Held payments through solua and localnet's gateway. Amounts are read from the chain.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, afterEach, before, beforeEach, describe, it } from "node:test";
import { randomAddress, startLocalnet } from "../../../scripts/localnet/localnet.js";
import { startSolua } from "../../support/solua.js";

const THRESHOLD = { type: "spending_limit", requireApprovalAboveLamports: 5e8 };
let net, solua, walletId, destination;

before(async () => {
  net = await startLocalnet({ slotMs: 0, vault: false });
  solua = await startSolua({ env: net.env });
});
after(async () => (await solua.stop(), await net.close()));
beforeEach(async () => {
  ({ walletId } = await solua.data("wallet.create", { autoFund: true, fundLamports: 5e9 }));
  destination = randomAddress();
  net.counts.clear();
});
afterEach(() => net.intercept());

const createPolicy = (...rules) => solua.data("policy.create", { walletId, name: "limits", rules });
const listPending = () => solua.data("tx.pending_approvals", { walletId });
const countPosts = (action) => net.counts.get(`POST /api/v1/transactions/:id/${action}`) ?? 0;

async function createTransfer(lamports) {
  const intent = { destination, lamports };
  const args = { walletId, type: "transfer_sol", protocol: "system-program", intent, idempotencyKey: randomUUID() };
  return (await solua.data("tx.create", args)).id;
}

describe("tx.approve", () => {
  it("pays once with a valid blockhash, without a retry", async () => {
    await createPolicy(THRESHOLD);
    const txId = await createTransfer(5e8);
    assert.equal((await solua.data("tx.approve", { txId })).status, "confirmed");
    assert.equal((await solua.call("tx.approve", { txId })).status, 400);
    assert.deepEqual([net.balance(destination), countPosts("retry")], [500_000_000n, 0]);
  });

  it("pays once for concurrent calls after the blockhash expired", async () => {
    await createPolicy(THRESHOLD);
    const txId = await createTransfer(5e8);
    net.expireBlockhash();
    const responses = await Promise.all([1, 2, 3].map(() => solua.call("tx.approve", { txId })));
    assert.deepEqual(responses.map(({ status }) => status).sort(), [200, 400, 400]);
    assert.equal(net.balance(destination), 500_000_000n);
    assert.deepEqual(await listPending(), []);
  });

  it("pays once when the retry sends it, and tx.reject then leaves the record confirmed", async () => {
    const { id: policyId } = await createPolicy(THRESHOLD);
    const txId = await createTransfer(5e8);
    await solua.data("policy.update", { policyId, active: false });
    net.expireBlockhash();
    assert.equal((await solua.data("tx.approve", { txId })).status, "confirmed");
    assert.deepEqual([net.balance(destination), countPosts("approve")], [500_000_000n, 0]);

    assert.deepEqual(await listPending(), []);
    assert.deepEqual((await solua.data("wallet.overview", { walletId })).pendingApprovals, []);
    assert.match((await solua.call("tx.reject", { txId })).error, /it is paid or may be/);
    assert.equal((await solua.data("tx.get", { txId })).status, "confirmed");
  });

  it("keeps a transfer held while its destination is blocklisted, and pays it afterwards", async () => {
    await createPolicy(THRESHOLD);
    const txId = await createTransfer(5e8);
    const { id: policyId } = await createPolicy({ type: "address_blocklist", addresses: [destination] });
    assert.match((await solua.call("tx.approve", { txId })).error, /still held: destination \w+ is blocklisted/);
    net.expireBlockhash();
    assert.match((await solua.call("tx.approve", { txId, override: true })).error, /would deny the rebuild/);
    assert.equal(net.balance(destination), 0n);

    await solua.data("policy.update", { policyId, active: false });
    await solua.data("tx.approve", { txId });
    assert.equal(net.balance(destination), 500_000_000n);
  });

  it("stops concurrent approvals at the daily limit, and exceeds it only with override", async () => {
    await createPolicy({ ...THRESHOLD, maxLamportsPerDay: 1e9 });
    const txIds = [await createTransfer(9e8), await createTransfer(9e8)];
    const responses = await Promise.all(txIds.map((txId) => solua.call("tx.approve", { txId })));
    assert.deepEqual(responses.map(({ status }) => status).sort(), [200, 403]);
    assert.equal(net.balance(destination), 900_000_000n);

    const [{ txId }] = await listPending();
    net.expireBlockhash();
    await solua.data("tx.approve", { txId, override: true });
    assert.equal(net.balance(destination), 1_800_000_000n);
    assert.equal(net.counts.get("POST /api/v1/evaluate"), undefined);
  });
});

describe("tx.reject", () => {
  it("fails while an approval is in flight, and the payment is confirmed", async () => {
    await createPolicy(THRESHOLD);
    const txId = await createTransfer(5e8);
    let rejection;
    net.intercept(async ({ method }, respond) => {
      if (method.endsWith("/approve")) rejection = await solua.call("tx.reject", { txId });
      return respond();
    });
    assert.equal((await solua.data("tx.approve", { txId })).status, "confirmed");
    assert.match(rejection.error, /Another call is approving/);
    assert.equal(countPosts("reject"), 0);
  });

  it("ends a held transfer, which tx.approve then does not pay", async () => {
    await createPolicy(THRESHOLD);
    const txId = await createTransfer(5e8);
    assert.equal((await solua.data("tx.reject", { txId })).status, "failed");
    assert.equal((await solua.call("tx.approve", { txId })).status, 400);
    assert.equal(net.balance(destination), 0n);
  });
});
