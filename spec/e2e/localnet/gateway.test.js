import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { afterEach, beforeEach, describe, it } from "node:test";
import { PRACTICE, randomAddress, startLocalnet } from "../../../scripts/localnet/localnet.js";

const walletId = PRACTICE.wallet.id;
const destination = PRACTICE.recipient.keypair.address;
let net;
beforeEach(async () => (net = await startLocalnet({ slotMs: 0, vault: false })));
afterEach(() => net.close());

async function request(method, path, body, key = "dev-api-key") {
  const headers = { "x-api-key": key };
  const response = await fetch(net.gatewayUrl + path, {
    method,
    headers,
    body: body ? JSON.stringify(body) : undefined,
  });
  return { code: response.status, body: await response.json() };
}
const post = (path, body) => request("POST", `/api/v1/${path}`, body);
const createPolicy = (...rules) => post("policies", { walletId, name: "limits", rules });
const createTransfer = (lamports, overrides) =>
  post("transactions", {
    walletId,
    type: "transfer_sol",
    protocol: "system-program",
    intent: { destination, lamports },
    ...overrides,
  });

/** Names and types at every depth, and the values that a client acts on. A list becomes its distinct shapes. */
function getShape(value, name) {
  if (["status", "stage", "errorCode", "failedAt", "decision"].includes(name) || value === null)
    return value;
  if (Array.isArray(value))
    return [...new Set(value.map((item) => JSON.stringify(getShape(item))))].sort();
  if (typeof value !== "object") return typeof value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, getShape(value[key], key)]),
  );
}

describe("localnet's gateway", () => {
  // These cases depend on the platform's other services, on its faults, or on a route not served here.
  const NOT_COMPARABLE =
    /^injected|chaos|queued|down|tenant|unknown route|^id with \/|^gateway PUT|policy versions|^list filter|^two amount|^agent list|^agent get while running|^manifest denies|without the scope/;

  it("responds with the shapes recorded from the platform", async () => {
    const recordings = readFileSync(new URL("../../fixtures/recorded.jsonl", import.meta.url), "utf8")
      .trim()
      .split("\n");
    const localIds = new Map();
    const translateIds = (text) => text.replace(/[\w-]{36,44}/g, (name) => localIds.get(name) ?? name);
    let comparedCount = 0;
    let owner;
    for (const { case: name, request: sent, response } of recordings.map((line) =>
      JSON.parse(line),
    )) {
      if (!sent || !response || NOT_COMPARABLE.test(name)) continue;
      if (name === "wallet balance") net.airdrop(owner, 5_000_000_000n);
      if (name === "wallet tokens") {
        const mint = net.setMint({ address: JSON.parse(response.body).data.tokens[0].mint });
        net.setTokenAccount({ mint, owner, amount: 2_500_000_000n });
      }
      delete sent.body?.autonomy;
      const key = response.status === 401 ? "wrong" : undefined;
      const { code, body } = await request(
        sent.method,
        translateIds(sent.path),
        JSON.parse(translateIds(JSON.stringify(sent.body))),
        key,
      );
      if (code === 501) continue;

      const recorded = JSON.parse(response.body);
      delete recorded.data?.autonomy;
      assert.deepEqual(
        { name, code, body: getShape(body) },
        { name, code: response.status, body: getShape(recorded) },
      );
      for (const field of ["id", "publicKey"])
        if (recorded.data?.[field]) localIds.set(recorded.data[field], body.data[field]);
      owner ??= body.data.publicKey;
      comparedCount++;
    }
    assert.equal(comparedCount, 80);
  });

  it("pays again for the same request, unless it has the same idempotency key", async () => {
    await Promise.all([createTransfer(1e6), createTransfer(1e6)]);
    assert.equal(net.balance(destination), 2_000_000n);
    const responses = await Promise.all(
      [1, 2].map(() => createTransfer(1e6, { idempotencyKey: "invoice-1" })),
    );
    assert.deepEqual(responses.map(({ code }) => code).sort(), [200, 201]);
    assert.equal(net.balance(destination), 3_000_000n);
  });

  it("charges a token transfer's sender the fee, and the rent of a new token account once", async () => {
    const owner = PRACTICE.wallet.keypair.address;
    const intent = { destination, mint: PRACTICE.mint.address, amount: "2500000", note: { n: [1] } };
    const execute = () =>
      post(`agents/${PRACTICE.agent.id}/execute`, { type: "transfer_spl", protocol: "spl-token", intent });
    const { code, body } = await execute();
    assert.deepEqual([code, body.data.intent, body.data.agentId], [201, intent, PRACTICE.agent.id]);
    await execute();
    assert.equal(PRACTICE.lamports - net.balance(owner), net.chain.getRentExemptMinimum(165) + 2n * 5390n);
    const { body: balances } = await request("GET", `/api/v1/wallets/${PRACTICE.recipient.id}/tokens`);
    assert.deepEqual(balances.data.tokens, [{ mint: intent.mint, amount: "5000000", decimals: 6, uiAmount: 5 }]);
  });

  it("rejects an agent's transfer over its budget or while it is paused, unless enforcesControls is false", async () => {
    const { id } = (await post("agents", { name: "payer", walletId, budgetLamports: 2e6 })).body.data;
    const execute = async (lamports) => {
      const body = { type: "transfer_sol", protocol: "system-program", intent: { destination, lamports } };
      return (await post(`agents/${id}/execute`, body)).code;
    };
    await post(`agents/${id}/pause`);
    assert.equal(await execute(1e6), 409);
    await post(`agents/${id}/resume`);
    assert.deepEqual([await execute(2e6 + 1), await execute(2e6), await execute(1)], [403, 201, 403]);
    net.gateway.settings.enforcesControls = false;
    assert.equal(await execute(1), 201);
    assert.equal(net.balance(destination), 2_000_001n);
  });

  it("allows an amount equal to a spending limit, and rejects one lamport more", async () => {
    await createPolicy({ type: "spending_limit", maxLamportsPerTx: 2e6, maxLamportsPerDay: 3e6 });
    assert.match((await createTransfer(2e6 + 1)).body.error, /exceeds maxLamportsPerTx/);
    await createTransfer(2e6);
    assert.match((await createTransfer(1e6 + 1)).body.error, /exceeds maxLamportsPerDay/);
    await createTransfer(1e6);
    assert.equal(net.balance(destination), 3_000_000n);
  });

  it("enforces an allowlist until its policy is disabled", async () => {
    const { body: policy } = await createPolicy({
      type: "address_allowlist",
      addresses: [randomAddress()],
    });
    assert.equal((await createTransfer(1e6)).code, 500);
    assert.equal(
      (await request("PUT", `/api/v1/policies/${policy.data.id}`, { active: false })).body.data
        .version,
      2,
    );
    assert.equal((await createTransfer(1e6)).code, 201);
  });

  it("pays once on approval, and never after a rejection", async () => {
    await createPolicy({ type: "spending_limit", requireApprovalAboveLamports: 1e6 });
    const [approvedId, rejectedId] = (await Promise.all([createTransfer(1e6), createTransfer(2e6)])).map(
      ({ body }) => body.data.id,
    );
    assert.equal(net.balance(destination), 0n);
    await post(`transactions/${rejectedId}/reject`);
    const responses = await Promise.all(
      [approvedId, approvedId, rejectedId].map((id) => post(`transactions/${id}/approve`)),
    );
    assert.deepEqual(responses.map(({ code }) => code).sort(), [200, 400, 400]);
    assert.equal(net.balance(destination), 1_000_000n);
  });

  it("fails an approval after the blockhash expired, unless a retry rebuilt the transfer", async () => {
    await createPolicy({ type: "spending_limit", requireApprovalAboveLamports: 1e6 });
    const [expiredId, rebuiltId] = (await Promise.all([createTransfer(1e6), createTransfer(2e6)])).map(({ body }) => body.data.id);
    net.expireBlockhash();
    assert.equal((await post(`transactions/${expiredId}/approve`)).body.data.status, "failed");
    assert.equal((await post(`transactions/${rebuiltId}/retry`)).code, 202);
    assert.equal((await post(`transactions/${rebuiltId}/approve`)).code, 200);
    assert.equal(net.balance(destination), 2_000_000n);
  });

  it("fails a transfer whose amount is not a positive u64", async () => {
    for (const amount of [0, -1, 1.5, "1e9", [1e6], null, "18446744073709551616"]) {
      assert.match((await createTransfer(amount)).body.error, /requires lamports/);
    }
  });

  it("returns 501 for a feature that needs the real platform, and stores nothing", async () => {
    const unsupported = [
      post("defi/quote", {}),
      createTransfer(1e6, { type: "swap" }),
      createTransfer(1e6, { gasless: true }),
      createPolicy({ type: "rate_limit", maxTx: 1, windowSeconds: 1 }),
    ];
    for (const { code, body } of await Promise.all(unsupported)) {
      assert.deepEqual([code, body.status, body.data], [501, "failure", undefined]);
      assert.match(body.error, /needs the real Agentic Wallet platform/);
    }
    for (const list of ["policies", "transactions"]) {
      assert.deepEqual((await request("GET", `/api/v1/wallets/${walletId}/${list}`)).body.data, []);
    }
  });
});
