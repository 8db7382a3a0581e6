// The tools that propose payments, mints and stakes, signed and executed on localnet.
import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import * as token from "@solana/spl-token";
import { PublicKey } from "@solana/web3.js";
import { PRACTICE, TOKEN_2022_PROGRAM, randomAddress } from "../../scripts/localnet/localnet.js";
import { SIGNER, SOL, startFixture, toJson } from "../proposal/fixture.js";
import { executeProposal } from "../proposal/scenarios.js";

const { net, solua, close } = await startFixture();
after(close);

const WRAPPED_SOL = String(token.NATIVE_MINT);
const toKey = (address) => new PublicKey(address);
const getTokenAddress = (mint, owner) =>
  String(token.getAssociatedTokenAddressSync(toKey(mint), toKey(owner), true, toKey(net.account(mint).owner)));
const getTokenBalance = (mint, owner) => Buffer.from(net.account(getTokenAddress(mint, owner)).data).readBigUInt64LE(64);
const countProposals = async () => JSON.stringify(await solua.data("proposal.list", { limit: 100 })).split("proposalId").length;

const executeTool = async (tool, args = {}) => executeProposal(await solua.data(`solana.${tool}`, args));

async function assertRejected(tool, args, expectedError) {
  const { status, error, text } = await solua.call(`solana.${tool}`, args);
  assert.ok(status >= 400 && status < 500, text);
  assert.match(error, expectedError);
}

async function createFundedMint(options = {}) {
  const mint = net.setMint({ decimals: 6, supply: 10n ** 12n, ...options });
  await net.setTokenAccount({ mint, owner: SIGNER, amount: 10n ** 12n });
  return mint;
}

describe("solana.transfer_many", () => {
  it("pays 40 recipients their token amounts, proposed in 2 round trips after the node check", async (t) => {
    const mint = await createFundedMint();
    const payments = Array.from({ length: 40 }, (_, index) => ({ to: randomAddress(), amount: `${index + 1}.5` }));
    await net.setTokenAccount({ mint, owner: payments[0].to, amount: 0n });
    // Two account requests, then an account request, five simulations and the recent fees. No request gets a
    // response until its whole round trip has arrived.
    const roundTrips = [2, 9].map((lastOrdinal) => ({ lastOrdinal, ...Promise.withResolvers() }));
    const methods = [];
    t.after(() => net.intercept());
    net.intercept(async ({ method }, respond) => {
      if (["getHealth", "getGenesisHash", "getVersion"].includes(method)) return respond();
      const ordinal = methods.push(method);
      const roundTrip = roundTrips.find(({ lastOrdinal }) => ordinal <= lastOrdinal);
      if (ordinal === roundTrip?.lastOrdinal) roundTrip.resolve();
      await roundTrip?.promise;
      return respond();
    });
    const proposal = await solua.data("solana.transfer_many", { mint, payments });
    assert.equal(methods.length, 9, methods.join());
    const { total } = await executeProposal(proposal);
    assert.deepEqual(total, { amount: "840000000", uiAmount: "840" });
    assert.deepEqual(payments.map(({ to }) => getTokenBalance(mint, to)), payments.map(({ amount }) => BigInt(amount * 1e6)));
  });

  it("pays SOL if there is no mint, and replays its key without paying again", async () => {
    const payments = [{ to: randomAddress(), amount: "0.5", memo: "March" }, { to: randomAddress(), amount: 1 }];
    const args = { payments, idempotencyKey: "payroll" };
    const { proposalId, total } = await executeTool("transfer_many", args);
    assert.deepEqual(total, { lamports: "1500000000", sol: "1.5" });
    assert.partialDeepStrictEqual(await solua.data("solana.transfer_many", args), { proposalId, status: "confirmed", idempotentReplay: true });
    assert.deepEqual(payments.map(({ to }) => net.balance(to)), [SOL / 2n, SOL]);
  });

  it("moves 2500000 base units for amount 10 at multiplier 4", async () => {
    const data = Buffer.alloc(56);
    for (const offset of [32, 48]) data.writeDoubleLE(4, offset);
    const mint = await createFundedMint({ programId: TOKEN_2022_PROGRAM, extensions: [{ type: 25, data }] });
    const to = randomAddress();
    await executeTool("transfer_many", { mint, payments: [{ to, amount: "10" }] });
    assert.equal(getTokenBalance(mint, to), 2_500_000n);
  });

  it("reports the rent once for a new recipient that two transactions pay", async () => {
    const [mint, to] = [await createFundedMint(), randomAddress()];
    const { transactions, simulation } = await executeTool("transfer_many", { mint, payments: Array(40).fill({ to, amount: "1" }) });
    assert.equal(transactions.length, 2);
    assert.equal(simulation.changes.find(({ account }) => account === SIGNER).after, String(net.balance(SIGNER)));
    assert.equal(getTokenBalance(mint, to), 40_000_000n);
  });

  it("names the payment that would leave a new wallet below its rent", async () => {
    const payments = Array.from({ length: 34 }, (_, index) => ({ to: randomAddress(), amount: index === 30 ? "0.0001" : "0.01" }));
    await assertRejected("transfer_many", { payments }, /^payments\[30\] is invalid.*too little SOL for its rent/);
  });

  it("rejects the batch for one invalid payment, names it, and stores nothing", async () => {
    const mint = await createFundedMint();
    const initialCount = await countProposals();
    const offCurve = String(PublicKey.findProgramAddressSync([], toKey(SIGNER))[0]);
    for (const [overrides, expectedError] of [
      [{ to: "nope" }, /^payments\[1\]\.to /],
      [{ to: mint }, /^payments\[1\]\.to is a token's mint/],
      [{ to: getTokenAddress(mint, SIGNER) }, /^payments\[1\]\.to is a token account/],
      [{ to: offCurve }, /^payments\[1\]\.to is off the Ed25519 curve/],
      [{ amount: "0" }, /^payments\[1\]\.amount must be more than 0/],
      [{ amount: "0.0000000001" }, /^payments\[1\]\.amount: /],
      [{ reference: "nope" }, /^payments\[1\]\.reference /],
      [{ amount: "9000000" }, /payments\[1\]/],
    ]) {
      const payments = [{}, overrides, {}].map((fields) => ({ to: randomAddress(), amount: "1", ...fields }));
      await assertRejected("transfer_many", { payments }, expectedError);
      await assertRejected("transfer_many", { mint, payments }, expectedError);
    }
    assert.equal(await countProposals(), initialCount);
  });
});

describe("a Solana Pay reference", () => {
  it("is a read-only account of the transfer, which is last and follows the memo", async () => {
    const mint = await createFundedMint();
    const references = [randomAddress(), randomAddress()];
    for (const [tool, args] of [
      ["transfer", { sol: "1", reference: references[0] }],
      ["transfer_token", { mint, amount: "1", reference: references }],
    ]) {
      const proposal = await executeTool(tool, { to: randomAddress(), memo: "order 7", priorityFee: 1000, ...args });
      const { signature } = await solua.data("proposal.get", { proposalId: proposal.proposalId });
      const { instructions } = await solua.data("solana.transaction", { signature, verbose: true });
      const expected = [args.reference].flat().map((pubkey) => ({ pubkey, isSigner: false, isWritable: false }));
      assert.deepEqual(instructions.at(-1).accounts.slice(-expected.length), expected);
      assert.deepEqual(instructions.at(-2).args, { text: "order 7" });
    }
    assert.equal((await solua.data("solana.signatures", { address: references[0] })).signatures.length, 2);
  });
});

describe("wrapped SOL", () => {
  it("is created by wrap_sol, and returned with its rent by unwrap_sol", async () => {
    if (!net.account(WRAPPED_SOL)) net.setMint({ address: WRAPPED_SOL, decimals: 9 });
    await assertRejected("unwrap_sol", {}, /has no associated token account for wrapped SOL/);
    const initialBalance = net.balance(SIGNER);
    await executeTool("wrap_sol", { sol: "1.5" });
    const { tokenAccount } = await executeTool("wrap_sol", { sol: "0.5" });
    assert.equal(getTokenBalance(WRAPPED_SOL, SIGNER), 2n * SOL);
    const { proposalId } = await executeTool("unwrap_sol", { idempotencyKey: "unwrap" });
    assert.deepEqual([net.account(tokenAccount), net.balance(SIGNER)], [null, initialBalance - 15_000n]);
    assert.equal((await solua.data("solana.unwrap_sol", { idempotencyKey: "unwrap" })).proposalId, proposalId);
  });
});

describe("solana.close_token_accounts", () => {
  it("closes empty accounts of both programs, one with withheld fees, and no others", async () => {
    const funded = getTokenAddress(await createFundedMint(), SIGNER);
    const empty = await net.setTokenAccount({ mint: net.setMint({}), owner: SIGNER, amount: 0n });
    const feeMint = net.setMint({ programId: TOKEN_2022_PROGRAM, supply: 5n, extensions: [{ type: 1, data: Buffer.alloc(108) }] });
    const withFees = getTokenAddress(feeMint, SIGNER);
    const create = token.createAssociatedTokenAccountInstruction(...[SIGNER, withFees, SIGNER, feeMint, TOKEN_2022_PROGRAM].map(toKey));
    net.send([{ ...toJson(create), data: create.data }], [PRACTICE.signer]);
    const account = net.account(withFees);
    const data = Buffer.from(account.data);
    data.writeBigUInt64LE(5n, data.indexOf(Buffer.from("02000800", "hex"), 166) + 4);
    net.setAccount(withFees, { ...account, data });

    const foreign = await net.setTokenAccount({ mint: feeMint, owner: randomAddress(), amount: 0n });
    for (const [address, expectedError] of [
      [funded, /^accounts\[1\] still has 1000000000000 base units/],
      [foreign, /^accounts\[1\] belongs to/],
      [SIGNER, /^accounts\[1\] is not a token account/],
      [empty, /^accounts\[1\] repeats accounts\[0\]/],
    ]) {
      await assertRejected("close_token_accounts", { accounts: [empty, address] }, expectedError);
    }
    const expectedBalance = net.balance(SIGNER) + net.balance(empty) + net.balance(withFees) - 5000n;
    assert.partialDeepStrictEqual(await executeTool("close_token_accounts"), { accountCount: 2, remaining: 0 });
    assert.deepEqual([net.account(empty), net.account(withFees), net.balance(SIGNER)], [null, null, expectedBalance]);
    await assertRejected("close_token_accounts", {}, /has no empty token account/);
  });
});

describe("solana.create_mint and solana.mint_to", () => {
  it("create a Token mint, and mint to the signer and to a new wallet", async () => {
    const args = { decimals: 2, idempotencyKey: "mint" };
    const { mint } = await executeTool("create_mint", args);
    assert.equal((await solua.data("solana.create_mint", args)).mint, mint);
    const to = randomAddress();
    await executeTool("mint_to", { mint, amount: "1.25" });
    assert.deepEqual((await executeTool("mint_to", { mint, to, amount: 3 })).minted, { amount: "300", uiAmount: "3" });
    assert.deepEqual([getTokenBalance(mint, SIGNER), getTokenBalance(mint, to)], [125n, 300n]);
    const { mintAuthority, freezeAuthorityOption, supply } = token.MintLayout.decode(net.account(mint).data);
    assert.deepEqual([String(mintAuthority), freezeAuthorityOption, supply], [SIGNER, 0, 425n]);
  });

  it("create a Token-2022 mint with metadata and exactly its rent", async () => {
    const { mint } = await executeTool("create_mint", { name: "Café", symbol: "CAF", uri: "https://example.com/a", freezable: true });
    await executeTool("mint_to", { mint, amount: "1" });
    const { lamports, data } = net.account(mint);
    assert.equal(lamports, net.chain.getRentExemptMinimum(data.length));
    assert.partialDeepStrictEqual(await solua.data("solana.mint", { mint }), { name: "Café", symbol: "CAF", freezeAuthority: SIGNER });
    assert.equal(getTokenBalance(mint, SIGNER), SOL);
  });

  it("reject a name without a symbol, another authority's mint and a mint as the recipient", async () => {
    await assertRejected("create_mint", { name: "A" }, /name and symbol are both required/);
    await assertRejected("mint_to", { mint: net.setMint({ authority: randomAddress() }), amount: "1" }, /^The mint authority of mint is/);
    const mint = net.setMint({ authority: SIGNER });
    await assertRejected("mint_to", { mint, to: mint, amount: "1" }, /^to is a token's mint/);
  });
});

describe("staking", () => {
  const { voteAccount } = PRACTICE;
  const listStakes = async () => (await solua.data("solana.stake_accounts", { owner: SIGNER })).accounts;
  const advanceEpoch = () => net.advance(Number(net.svm.getEpochSchedule().slotsPerEpoch));

  it("creates, delegates, deactivates and withdraws a stake, for only the fees", async () => {
    const initialBalance = net.balance(SIGNER);
    const { stakeAccount } = await executeTool("stake", { sol: "2", voteAccount });
    const expected = { address: stakeAccount, staker: SIGNER, withdrawer: SIGNER, voteAccount, delegatedSol: "2" };
    assert.partialDeepStrictEqual(await listStakes(), [{ ...expected, status: "activating" }]);
    advanceEpoch();
    assert.deepEqual((await listStakes()).map(({ status }) => status), ["active"]);
    await assertRejected("withdraw_stake", { stakeAccount }, /is active; call solana.unstake first/);
    await assertRejected("unstake", { stakeAccount, signer: randomAddress() }, /^The staker of stakeAccount is/);

    await executeTool("unstake", { stakeAccount });
    await assertRejected("unstake", { stakeAccount }, /already deactivating/);
    await assertRejected("withdraw_stake", { stakeAccount }, /wait for the next epoch/);
    advanceEpoch();
    await assertRejected("withdraw_stake", { stakeAccount, sol: "3" }, /^sol exceeds/);
    await executeTool("withdraw_stake", { stakeAccount, sol: "0.5" });
    assert.partialDeepStrictEqual(await listStakes(), [{ status: "inactive", lamports: String((3n * SOL) / 2n + net.chain.getRentExemptMinimum(200)) }]);
    await executeTool("withdraw_stake", { stakeAccount });
    assert.deepEqual([await listStakes(), net.balance(SIGNER)], [[], initialBalance - 25_000n]);
  });

  it("explains the failure of a stake of 0.001 SOL", async () => {
    const { simulation } = await solua.data("solana.stake", { sol: "0.001", voteAccount });
    assert.match(simulation.error, /below the cluster's minimum delegation/);
  });

  it("rejects a wallet as the vote account or the stake account, and an amount that overflows", async () => {
    await assertRejected("stake", { sol: "2", voteAccount: SIGNER }, /is not a vote account/);
    await assertRejected("stake", { sol: "18446744073.709551615", voteAccount }, /^sol is too large/);
    await assertRejected("unstake", { stakeAccount: SIGNER }, /is not a stake account/);
  });
});
