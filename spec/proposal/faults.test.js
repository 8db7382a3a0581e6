// Proposals on nodes that lag, lose history, change during a simulation, or are forks.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { describe, it } from "node:test";
import { createBurnInstruction } from "@solana/spl-token";
import { PublicKey } from "@solana/web3.js";
import { DROP, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { MAINNET } from "../support/mock_rpc.js";
import {
  KEYPAIR,
  SIGNER,
  SOL,
  rebaseReviewUrl,
  getDetails,
  fetchAndSign,
  waitForStatus,
  startFixture,
  submit,
  pollUntil,
} from "./fixture.js";

const createError = (code, message, data) => ({ error: { code, message, data } });
const BEHIND = createError(-32005, "Node is behind by 140 slots", { numSlotsBehind: 140 });
const BLOCKHASH_NOT_FOUND = createError(-32002, "Blockhash not found", { err: "BlockhashNotFound" });
/** The node accepts the transaction and never forwards it. */
const DISCARDED = { result: "1".repeat(64) };

async function startTestFixture(t) {
  const fixture = await startFixture();
  t.after(() => fixture.close());
  return fixture;
}

/** Each override is a response, or a function of the real handler and the request's params. */
function overrideMethods(net, overrides) {
  net.intercept(({ method, params }, respond) => {
    const override = overrides[method];
    return typeof override === "function" ? override(respond, params) : (override ?? respond());
  });
}

/** Lists a second node of the same chain before localnet. It responds with `overrides[method]`. */
async function prependNode(t, fixture, overrides) {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const override = overrides[JSON.parse(body).method];
    if (override === DROP) return response.destroy();
    if (override) return response.end(JSON.stringify(override));
    const headers = { "content-type": "application/json" };
    const forwarded = fetch(fixture.net.rpcUrl, { method: "POST", headers, body });
    response.end(await forwarded.then((result) => result.text()).catch(() => ""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const SOLANA_RPC_URL = `http://127.0.0.1:${server.address().port},${fixture.net.rpcUrl}`;
  fixture.solua = await fixture.solua.restart({ env: { ...fixture.shared().env, SOLANA_RPC_URL } });
}

describe("a submitted proposal with a null status", { concurrency: true }, () => {
  /** Submits a transfer that lands or not, and hides its status until `blockCount` blocks later. */
  async function submitUnobserved(t, { lands, blockCount, overrides = {} }) {
    const fixture = await startTestFixture(t);
    const { net } = fixture;
    const proposal = await fixture.transfer();
    const signed = await fetchAndSign(proposal);
    const getSignatureStatuses = () => ({
      result: { context: { slot: net.chain.slot }, value: [null] },
    });
    const sendTransaction = lands ? undefined : DISCARDED;
    overrideMethods(net, { getSignatureStatuses, sendTransaction, ...overrides });
    assert.equal((await submit(proposal, signed)).data.status, "submitted");
    net.advance(blockCount);
    assert.equal(net.balance(proposal.to), lands ? SOL : 0n);
    return { ...fixture, proposal };
  }

  it("is confirmed if it left the status cache and the signer's history lists it", async (t) => {
    const { get, proposal } = await submitUnobserved(t, { lands: true, blockCount: 1000 });
    const { status, error } = await get(proposal);
    assert.deepEqual([status, error], ["confirmed", undefined]);
  });

  it("is confirmed if the second page of the signer's history lists it", async (t) => {
    const getSignaturesForAddress = (respond, [, { before }]) => {
      const { result } = respond();
      return { result: before ? firstPage : ((firstPage = result), [{ ...result[0], ...newer }]) };
    };
    let firstPage;
    const newer = { signature: "1".repeat(64) };
    const overrides = { getSignaturesForAddress };
    const { proposal } = await submitUnobserved(t, { lands: true, blockCount: 1000, overrides });
    await waitForStatus(proposal, "confirmed");
  });

  const getSignaturesForAddress = { result: [] };
  const incompleteHistories = {
    "long-term storage fails": {
      getFirstAvailableBlock: { result: 0 },
      getSignaturesForAddress: createError(-32019, "Failed to query long-term storage"),
    },
    "the ledger has a gap": {
      getSignaturesForAddress,
      getBlocks: (respond) => ({ result: respond().result.toSpliced(1, 20) }),
    },
    "the ledger starts after the send": {
      getSignaturesForAddress,
      minimumLedgerSlot: (respond) => ({ result: respond().result + 500 }),
    },
    "the first blocks of the window are missing": {
      getSignaturesForAddress,
      getBlocks: (respond) => ({ result: respond().result.slice(100) }),
    },
    "the last blocks of the window are missing": {
      getSignaturesForAddress,
      getBlocks: (respond) => ({ result: respond().result.slice(0, 100) }),
    },
    "the node does not serve getBlocks": {
      getSignaturesForAddress,
      getBlocks: createError(-32601, "Method not found"),
    },
  };
  for (const [name, overrides] of Object.entries(incompleteHistories)) {
    it(`stays submitted after 1000 blocks if it landed and ${name}`, async (t) => {
      const options = { lands: true, blockCount: 1000, overrides };
      const { get, proposal } = await submitUnobserved(t, options);
      const { status, error } = await get(proposal);
      assert.equal(status, "submitted");
      assert.match(error, /Check the signer's wallet/);
    });
  }

  const noHistory = { getSignaturesForAddress: createError(-32011, "No transaction history") };
  for (const [blockCount, overrides, expected] of [
    [299, noHistory, "expired"],
    [300, noHistory, "submitted"],
    [5000, {}, "expired"],
  ]) {
    const history = overrides === noHistory ? "no history" : "a complete ledger";
    it(`is ${expected} after ${blockCount} blocks if it did not land, with ${history}`, async (t) => {
      const { get, proposal } = await submitUnobserved(t, { lands: false, blockCount, overrides });
      assert.equal((await get(proposal)).status, expected);
    });
  }
});

describe("a node that lags", { concurrency: true }, () => {
  for (const [name, overrides] of Object.entries({
    "is behind for getHealth and sendTransaction": { getHealth: BEHIND, sendTransaction: BEHIND },
    "is behind for sendTransaction only": { sendTransaction: BEHIND },
    "does not know the blockhash": { sendTransaction: BLOCKHASH_NOT_FOUND },
    "drops every send": { sendTransaction: DROP },
  })) {
    it(`is failed over, and the transfer is paid once, if it ${name}`, async (t) => {
      const fixture = await startTestFixture(t);
      await prependNode(t, fixture, overrides);
      const proposal = await fixture.transfer();
      await submit(proposal, await fetchAndSign(proposal));
      assert.equal((await waitForStatus(proposal, "confirmed")).error, undefined);
      assert.equal(fixture.net.balance(proposal.to), SOL);
    });
  }

  it("serves no stale balance after its next health check, and /ready lists it as down", async (t) => {
    const fixture = await startTestFixture(t);
    const overrides = {};
    await prependNode(t, fixture, overrides);
    const address = randomAddress();
    const getLamports = async () => (await fixture.solua.data("solana.balance", { address })).lamports;
    assert.equal(await getLamports(), "0");
    overrides.getMultipleAccounts = { result: { context: { slot: 1 }, value: [null] } };
    overrides.getHealth = BEHIND;
    fixture.net.airdrop(address, 5n * SOL);
    await pollUntil(async () => (await getLamports()) === "5000000000");
    const headers = { "x-api-key": "dev-api-key" };
    const { upstreams } = await (await fetch(`${fixture.solua.url}/ready`, { headers })).json();
    const states = Object.fromEntries(upstreams.map(({ name, state }) => [name, state]));
    assert.deepEqual([states["the Solana RPC"], states["Solana RPC node 1"]], ["up", "down"]);
  });

  it("fails reads after its next health check if it is the only node, until it recovers", async (t) => {
    const { net, solua } = await startTestFixture(t);
    const getBalance = () => solua.call("solana.balance", { address: SIGNER });
    assert.equal((await getBalance()).status, 200);
    overrideMethods(net, { getHealth: BEHIND });
    assert.match(await pollUntil(async () => (await getBalance()).error), /behind by 140 slots/);
    net.intercept();
    assert.equal((await getBalance()).status, 200);
  });

  it("leaves the proposal pending if it is the only node", async (t) => {
    const { net, transfer, get } = await startTestFixture(t);
    const proposal = await transfer();
    const signed = await fetchAndSign(proposal);
    overrideMethods(net, { getHealth: BEHIND });
    assert.match((await submit(proposal, signed)).error, /behind by 140 slots/);
    net.intercept();
    assert.equal((await get(proposal)).status, "pending");
  });

  it("has its rejection of a send reported on the proposal, before and after expiry", async (t) => {
    const { net, transfer } = await startTestFixture(t);
    const proposal = await transfer();
    overrideMethods(net, { sendTransaction: BEHIND });
    const { data } = await submit(proposal, await fetchAndSign(proposal));
    assert.equal(data.status, "submitted");
    assert.match(data.error, /behind by 140 slots/);
    net.expireBlockhash();
    assert.match((await waitForStatus(proposal, "expired")).error, /never can.*behind by 140 slots/);
  });
});

describe("the signing window", { concurrency: true }, () => {
  it("rejects a blockhash with 9 blocks left and stays pending, and accepts one with 10", async (t) => {
    const { net, transfer, get } = await startTestFixture(t);
    const proposal = await transfer();
    const expiring = await fetchAndSign(proposal);
    net.advance(141);
    const { status, error } = await submit(proposal, expiring);
    assert.match(`${status} ${error}`, /^400 .*sign again/);
    assert.equal((await get(proposal)).status, "pending");
    const signed = await fetchAndSign(proposal);
    net.advance(140);
    assert.equal((await submit(proposal, signed)).data.status, "confirmed");
  });

  it("resends without preflight when the preflight rejects the blockhash", async (t) => {
    const { net, transfer } = await startTestFixture(t);
    const proposal = await transfer();
    overrideMethods(net, {
      sendTransaction: (respond, [, options]) =>
        options.skipPreflight ? respond() : BLOCKHASH_NOT_FOUND,
    });
    await submit(proposal, await fetchAndSign(proposal));
    await waitForStatus(proposal, "confirmed");
  });
});

describe("a burn of 1 token, when the account read is from an earlier slot", { concurrency: true }, () => {
  /** Another transaction mints `amount` between the read and the simulation, `count` times. */
  async function proposeBurn(t, { amount, count }) {
    const { net, propose } = await startTestFixture(t);
    let supply = 1_000_000_000n;
    const mint = net.setMint({ decimals: 6, supply });
    const source = await net.setTokenAccount({ mint, owner: SIGNER, amount: 10_000_000n });
    let read = Promise.withResolvers();
    overrideMethods(net, {
      getMultipleAccounts(respond, [addresses, { minContextSlot }]) {
        if (addresses.includes(SIGNER) && !minContextSlot) read.resolve();
        return respond();
      },
      async simulateTransaction(respond) {
        await read.promise;
        read = Promise.withResolvers();
        if (count-- > 0) {
          net.setMint({ address: mint, decimals: 6, supply: (supply += amount) });
          net.advance(1);
        }
        return respond();
      },
    });
    const keys = [source, mint].map((address) => new PublicKey(address));
    const { simulation } = await propose([createBurnInstruction(...keys, KEYPAIR.publicKey, 1e6)]);
    return Object.fromEntries(simulation.changes.map((change) => [change.kind, change]));
  }

  it("shows −1 in supply if a retry reads the same slot", async (t) => {
    const { supply } = await proposeBurn(t, { amount: 500_000_000n, count: 2 });
    assert.equal(supply.text, "−1 tokens in supply");
  });

  it("shows −1 in supply if the slots always differ but the mint does not change", async (t) => {
    const { supply } = await proposeBurn(t, { amount: 0n, count: Infinity });
    assert.equal(supply.text, "−1 tokens in supply");
  });

  it("labels only the supply as inexact if the mint changes every time", async (t) => {
    const { supply, token, sol } = await proposeBurn(t, { amount: 500_000_000n, count: Infinity });
    assert.match(supply.text, /in supply \(compares two slots/);
    assert.deepEqual([supply.inexact, token.text, sol.text], [true, "−1 tokens", "−0.000005 SOL"]);
  });
});

describe("a surfpool fork of mainnet", { concurrency: true }, () => {
  const FORK = {
    getGenesisHash: { result: MAINNET },
    getVersion: { result: { "surfnet-version": "1.12.0", "solana-core": "4.5.2" } },
  };

  it("is localnet, allows airdrops, and its proposal cannot be signed on mainnet", async (t) => {
    const fixture = await startTestFixture(t);
    overrideMethods(fixture.net, FORK);
    fixture.solua = await fixture.solua.restart();
    const { cluster, genesisHash } = await fixture.solua.data("solana.cluster");
    assert.deepEqual([cluster, genesisHash], ["localnet", MAINNET]);
    const address = randomAddress();
    await fixture.solua.data("solana.airdrop", { address, sol: "1" });
    assert.equal(fixture.net.balance(address), SOL);
    const proposal = await fixture.transfer();
    assert.equal((await getDetails(proposal)).signable, true);

    const mainnet = await startLocalnet({ slotMs: 0, vault: false, genesisHash: MAINNET });
    t.after(mainnet.close);
    fixture.solua = await fixture.solua.restart({ env: mainnet.env });
    const { signable, obstacle } = await getDetails(rebaseReviewUrl(fixture.solua, proposal));
    assert.equal(signable, false);
    assert.match(obstacle, /another cluster/);
  });

  it("is not reported as mainnet while getVersion fails", async (t) => {
    const fixture = await startTestFixture(t);
    overrideMethods(fixture.net, { ...FORK, getVersion: DROP });
    fixture.solua = await fixture.solua.restart();
    const { status, data } = await fixture.solua.call("solana.balance", { address: randomAddress() });
    assert.deepEqual([status, data], [500, undefined]);
  });
});
