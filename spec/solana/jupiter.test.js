// jupiter.quote and jupiter.swap against a mock of Jupiter's API, whose swaps run on localnet.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, beforeEach, it } from "node:test";
import * as token from "@solana/spl-token";
import { PublicKey, SystemProgram } from "@solana/web3.js";
import { randomAddress } from "../../scripts/localnet/localnet.js";
import { SIGNER, fetchAndSign, startFixture, submit, toJson } from "../proposal/fixture.js";
import { waitUntil } from "../support/wait.js";
import { setMetaplexMetadata } from "./metadata.js";

const API_KEY = "jupiter-test-key";
let respond, lastRequest;
const api = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
  lastRequest = { path: pathname, key: request.headers["x-api-key"], ...Object.fromEntries(searchParams) };
  const { status = 200, ...body } = respond(lastRequest);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
await once(api.listen(0, "127.0.0.1"), "listening");
const fixture = await startFixture({ env: { JUPITER_API_KEY: API_KEY, JUPITER_API_URL: `http://127.0.0.1:${api.address().port}/swap/v2` } });
const { net, solua } = fixture;
after(() => fixture.close().finally(() => api.close().closeAllConnections()));

const toKey = (address) => new PublicKey(address);
const signer = toKey(SIGNER);
const [inputMint, otherMint, outputMint] = [net.setMint(), net.setMint(), net.setMint()];
setMetaplexMetadata(net, outputMint, "Coin", "USDC");
const pool = randomAddress();
const getAccount = (mint, owner = SIGNER) => token.getAssociatedTokenAddressSync(toKey(mint), toKey(owner), true);
for (const mint of [inputMint, otherMint]) for (const owner of [SIGNER, pool]) await net.setTokenAccount({ mint, owner, amount: 100_000_000n });
// A multisig of the signer owns the output's reserve, so that a swap needs no program and no second signature.
const multisig = randomAddress();
net.setAccount(multisig, { owner: `${token.TOKEN_PROGRAM_ID}`, data: Buffer.concat([Buffer.of(1, 1, 1), signer.toBuffer()], token.MULTISIG_SIZE) });
const reserve = toKey(await net.setTokenAccount({ mint: outputMint, owner: multisig, amount: 100_000_000n }));
const payPool = (mint, units) => toJson(token.createTransferInstruction(getAccount(mint), getAccount(mint, pool), signer, BigInt(units)));
const paySol = (lamports) => toJson(SystemProgram.transfer({ fromPubkey: signer, toPubkey: toKey(pool), lamports: BigInt(lamports) }));

/** Quotes 2 output tokens. */
const buildResponse = (query, { received = 2_000_000n, extra = [], ...overrides } = {}) => ({
  inputMint: query.inputMint,
  outputMint: query.outputMint,
  inAmount: query.amount,
  outAmount: "2000000",
  otherAmountThreshold: "1",
  priceImpactPct: "0.0025",
  setupInstructions: [
    toJson(token.createAssociatedTokenAccountIdempotentInstruction(signer, getAccount(outputMint), signer, toKey(outputMint))),
    query.inputMint === inputMint ? payPool(inputMint, query.amount) : paySol(query.amount),
  ],
  swapInstruction: toJson(token.createTransferInstruction(reserve, getAccount(outputMint), toKey(multisig), received, [signer])),
  cleanupInstruction: null,
  otherInstructions: extra,
  addressesByLookupTableAddress: null,
  ...overrides,
});
beforeEach(() => void (respond = buildResponse));

const ARGS = { inputMint, outputMint, amount: "1.5" };
const countProposals = async () => (await solua.call("proposal.list")).text.split('"proposalId"').length;

it("is not listed, and is no load error, without JUPITER_API_KEY", async () => {
  const { code, stdout } = await solua.run(["list"], { env: { JUPITER_API_KEY: undefined } });
  assert.equal(code, 0);
  assert.match(stdout, /solana\.balance/);
  assert.doesNotMatch(stdout, /jupiter/);
});

it("quotes in base units with the API key, and flags an imitation", async () => {
  const { input, output, minOutput, priceImpactPercent } = await solua.data("jupiter.quote", ARGS);
  assert.deepEqual([lastRequest.path, lastRequest.key, lastRequest.amount, lastRequest.slippageBps], ["/swap/v2/order", API_KEY, "1500000", "50"]);
  assert.deepEqual([input.uiAmount, output.uiAmount, output.imitates, minOutput.uiAmount, priceImpactPercent], ["1.5", "2", "USDC", "1.99", 0.25]);
});

it("proposes a swap of a token or of SOL, which lands once it is signed", async () => {
  for (const args of [ARGS, { ...ARGS, inputMint: "SOL", minOutput: "1.99" }]) {
    respond = (query) => buildResponse(query, { received: 1_990_000n });
    const proposal = await solua.data("jupiter.swap", args);
    assert.deepEqual([lastRequest.path, lastRequest.taker, proposal.quote.minOutput.amount], ["/swap/v2/build", SIGNER, "1990000"]);
    await submit(proposal, await fetchAndSign(proposal));
    await waitUntil(async () => (await fixture.get(proposal)).status === "confirmed");
  }
  assert.equal((await solua.data("solana.token_balance", { owner: SIGNER, mint: outputMint })).uiAmount, "3.98");
});

it("builds v0 from the lookup table on the chain, whatever Jupiter says it holds", async () => {
  const table = randomAddress();
  const header = Buffer.concat([Buffer.of(1, 0, 0, 0), Buffer.alloc(8, 0xff), Buffer.alloc(44)]);
  net.setAccount(table, { owner: "AddressLookupTab1e1111111111111111111111111", data: Buffer.concat([header, getAccount(inputMint, pool).toBuffer()]) });
  respond = (query) => buildResponse(query, { addressesByLookupTableAddress: { [table]: [randomAddress()] } });
  const { lookupTables, simulation } = await solua.data("jupiter.swap", { ...ARGS, amount: "3" });
  assert.deepEqual([lookupTables, simulation.ok], [[table], true]);
});

it("returns the first proposal for a repeated idempotencyKey, even while the API is down", async () => {
  const args = { ...ARGS, amount: "4", idempotencyKey: "swap-1" };
  const first = await solua.data("jupiter.swap", args);
  respond = () => ({ status: 503 });
  const second = await solua.data("jupiter.swap", args);
  assert.deepEqual([second.proposalId, second.quote], [first.proposalId, undefined]);
});

it("rejects a swap whose simulation breaks its quote, and stores nothing", async () => {
  const countBefore = await countProposals();
  const cases = [
    [{ received: 1_989_999n }, `${outputMint} changes by +1989999`],
    [{ extra: [payPool(inputMint, 1)] }, `${inputMint} changes by -5000001`],
    [{ extra: [payPool(otherMint, 1)] }, `${otherMint} changes by -1 `],
    [{ extra: [paySol(1_000_000)] }, "SOL changes by -1000000"],
    [{ extra: [toJson(token.createApproveInstruction(getAccount(otherMint), toKey(pool), signer, 1n))] }, "delegate changes"],
  ];
  for (const [overrides, expectedText] of cases) {
    respond = (query) => buildResponse(query, overrides);
    const { status, error, text } = await solua.call("jupiter.swap", { ...ARGS, amount: "5" });
    assert.equal(status, 400, text);
    assert(error.includes(expectedText), error);
  }
  assert.equal(await countProposals(), countBefore);
});

it("names the cause of a bad argument or response", async () => {
  const cases = [
    [{ minOutput: "1.990001" }, {}, /^400 The minimum output after slippage is 1.99/],
    [{ amount: "0" }, {}, /^400 amount must be more than 0/],
    [{ outputMint: inputMint }, {}, /^400 inputMint and outputMint must differ/],
    [{ outputMint: randomAddress() }, {}, /^400 outputMint does not exist on localnet/],
    [{}, { status: 400, error: "No routes found" }, /^400 .*No routes found/],
    [{}, { status: 401, error: `Bad key ${API_KEY}` }, /^500 .*HTTP 401: "Bad key \[secret\]"/],
    [{}, { inAmount: "1500001" }, /^500 .*another amount/],
    [{}, { outAmount: "9".repeat(20) }, /^500 .*outAmount exceeds/],
    [{}, { swapInstruction: undefined }, /^500 .*malformed: swapInstruction/],
  ];
  for (const [args, overrides, pattern] of cases) {
    respond = (query) => buildResponse(query, overrides);
    const { status, error } = await solua.call("jupiter.swap", { ...ARGS, ...args });
    assert.match(`${status} ${error}`, pattern);
  }
});
