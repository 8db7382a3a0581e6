// Displayed amounts, recipients and statements about mints, against the real Token-2022 program.
import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import * as token from "@solana/spl-token";
import { PublicKey } from "@solana/web3.js";
import { TOKEN_2022_PROGRAM, randomAddress } from "../../scripts/localnet/localnet.js";
import { SIGNER, fetchAndSign, startFixture, submit, toJson } from "../proposal/fixture.js";

const { net, solua, close } = await startFixture();
after(close);

const AUTHORITY = new PublicKey(SIGNER).toBuffer();
const SECONDS_PER_YEAR = 31_556_736;
const getChainTime = () => Number(net.svm.getClock().unixTimestamp);

function buildScaledExtension(multiplier, newMultiplier = multiplier, effectiveTime = 0) {
  const data = Buffer.alloc(56);
  data.writeDoubleLE(multiplier, 32);
  data.writeBigInt64LE(BigInt(effectiveTime), 40);
  data.writeDoubleLE(newMultiplier, 48);
  return { type: 25, data };
}

/** `averageRate` applied for one year, until `updateTime`; `currentRate` applies since. */
function buildInterestExtension(averageRate, currentRate = 0, updateTime = 1_700_000_000) {
  const data = Buffer.alloc(52);
  data.writeBigInt64LE(BigInt(updateTime - SECONDS_PER_YEAR), 32);
  data.writeInt16LE(averageRate, 40);
  data.writeBigInt64LE(BigInt(updateTime), 42);
  data.writeInt16LE(currentRate, 50);
  return { type: 10, data };
}

/** Each fee is [epoch, maximumFee, basisPoints]. */
function buildFeeExtension(olderFee, newerFee = olderFee) {
  const data = Buffer.alloc(108);
  [olderFee, newerFee].forEach(([epoch, maximumFee, basisPoints], index) => {
    data.writeBigUInt64LE(BigInt(epoch), 72 + 18 * index);
    data.writeBigUInt64LE(BigInt(maximumFee), 80 + 18 * index);
    data.writeUInt16LE(basisPoints, 88 + 18 * index);
  });
  return { type: 1, data };
}

async function createMintWithBalance(extensions, amount = 25_000_000n, decimals = 6) {
  const mint = net.setMint({ programId: TOKEN_2022_PROGRAM, decimals, supply: amount, extensions });
  await net.setTokenAccount({ mint, owner: SIGNER, amount });
  return mint;
}

/** Runs the program's own AmountToUiAmount instruction. */
async function getProgramUiAmount(mint, amount) {
  const programId = new PublicKey(TOKEN_2022_PROGRAM);
  const instruction = token.createAmountToUiAmountInstruction(new PublicKey(mint), amount, programId);
  const { logs } = await solua.data("solana.simulate", { instructions: [toJson(instruction)] });
  return atob(logs.find((line) => line.startsWith("Program return:")).split(" ").at(-1));
}

async function assertRejected(tool, args, pattern) {
  const response = await solua.call(tool, args);
  assert.equal(response.status, 400, response.text);
  assert.match(response.error, pattern);
}

describe("a scaled or interest-bearing mint", () => {
  it("has the balance and supply that Token-2022's AmountToUiAmount returns", async () => {
    const extensions = [
      buildScaledExtension(4),
      buildScaledExtension(0.99),
      buildScaledExtension(2, 1.003270125, 1),
      buildScaledExtension(2, 10, getChainTime() + 86_400),
      buildInterestExtension(500),
      buildInterestExtension(-500, 1200),
    ];
    for (const extension of extensions) {
      for (const [amount, decimals] of [[101n, 0], [25_000_001n, 6], [123_456_789_012n, 9]]) {
        const mint = await createMintWithBalance([extension], amount, decimals);
        const expected = await getProgramUiAmount(mint, amount);
        const balance = await solua.data("solana.token_balance", { owner: SIGNER, mint });
        const { tokens } = await solua.data("solana.tokens", { owner: SIGNER });
        const { uiSupply, unscaledUiSupply } = await solua.data("solana.mint", { mint });
        const listed = tokens.find((account) => account.mint === mint);
        assert.deepEqual([balance.uiAmount, balance.accounts[0].uiAmount, listed.uiAmount, uiSupply], Array(4).fill(expected));
        assert.deepEqual([balance.unscaledUiAmount, unscaledUiSupply], Array(2).fill(`${Number(amount) / 10 ** decimals}`));
      }
    }
  });

  it("moves 2500000 base units for amount 10 at multiplier 4, and returns both figures", async () => {
    const [mint, to] = [await createMintWithBalance([buildScaledExtension(4)]), randomAddress()];
    const proposal = await solua.data("solana.transfer_token", { to, mint, amount: "10" });
    const { amount, uiAmount, unscaledUiAmount } = proposal.transfer;
    assert.deepEqual([amount, uiAmount, unscaledUiAmount], ["2500000", "10", "2.5"]);
    assert.equal((await submit(proposal, await fetchAndSign(proposal))).status, 200);
    const balance = await solua.data("solana.token_balance", { owner: to, mint });
    assert.deepEqual([balance.amount, balance.uiAmount], ["2500000", "10"]);
  });

  it("rounds the base units of a transfer down", async () => {
    for (const [extension, amount, expected] of [
      [buildScaledExtension(3), "2", 666_666n],
      [buildScaledExtension(1.1), "11", 10_000_000n],
      [buildScaledExtension(1, 10, 1), "5", 500_000n],
      [buildScaledExtension(0.5), "5", 10_000_000n],
      [buildInterestExtension(500), "1", 951_229n],
    ]) {
      const mint = await createMintWithBalance([extension]);
      const { instructions } = await solua.data("solana.transfer_token", { to: randomAddress(), mint, amount });
      assert.equal(Buffer.from(instructions.at(-1).data, "base64").readBigUInt64LE(1), expected);
      assert(Number(await getProgramUiAmount(mint, expected)) <= Number(amount));
    }
  });

  it("expires a proposal when a scheduled multiplier takes effect", async () => {
    const mint = await createMintWithBalance([buildScaledExtension(1, 10, getChainTime() + 600)]);
    const proposal = await solua.data("solana.transfer_token", { to: randomAddress(), mint, amount: "5" });
    assert.equal(proposal.transfer.amount, "5000000");
    assert(Date.parse(proposal.expiresAt) <= Date.now() + 600_000, proposal.expiresAt);
  });

  it("rejects an amount under one base unit or over a u64, and an invalid multiplier", async () => {
    for (const [multiplier, amount, pattern] of [
      [4, "0.000003", /less than one base unit/],
      [1e-15, "1", /too large/],
      [0, "1", /multiplier is invalid/],
      [NaN, "1", /multiplier is invalid/],
    ]) {
      const mint = await createMintWithBalance([buildScaledExtension(multiplier)]);
      await assertRejected("solana.transfer_token", { to: randomAddress(), mint, amount }, pattern);
    }
  });
});

describe("a transfer's recipient", () => {
  it("is rejected off the curve, whether or not it exists, unless allowOffCurve is true", async () => {
    const mint = await createMintWithBalance([]);
    const to = `${token.getAssociatedTokenAddressSync(new PublicKey(mint), new PublicKey(randomAddress()))}`;
    for (const lamports of [0n, 1_000_000_000n]) {
      if (lamports) net.airdrop(to, lamports);
      for (const [tool, args] of [["solana.transfer", { to, sol: "1" }], ["solana.transfer_token", { to, mint, amount: "1" }]]) {
        await assertRejected(tool, args, /^to is off the Ed25519 curve/);
        assert.equal((await solua.data(tool, { ...args, allowOffCurve: true })).simulation.ok, true);
      }
    }
  });

  it("is rejected if it is a reserved address, even with allowOffCurve", async () => {
    for (const to of [
      "1nc1nerator11111111111111111111111111111111",
      "So11111111111111111111111111111111111111111",
      "SysvarC1ock11111111111111111111111111111111",
    ]) {
      await assertRejected("solana.transfer", { to, sol: "1", allowOffCurve: true }, /^to is a reserved address/);
    }
  });
});

describe("transferEffects", () => {
  const getEffects = async (...extensions) =>
    (await solua.data("solana.mint", { mint: await createMintWithBalance(extensions) })).transferEffects;

  it("is empty for each extension whose current values have no effect", async () => {
    for (const extension of [
      buildFeeExtension([0, 5_000_000, 0]),
      buildFeeExtension([0, 0, 250]),
      buildFeeExtension([0, 5_000_000, 250], [0, 0, 0]),
      buildScaledExtension(1),
      buildScaledExtension(4, 1, 1),
      buildInterestExtension(0),
      { type: 6, data: Buffer.of(1) },
      { type: 12, data: Buffer.alloc(32) },
      { type: 12, data: new PublicKey("1nc1nerator11111111111111111111111111111111").toBuffer() },
      { type: 14, data: Buffer.concat([AUTHORITY, Buffer.alloc(32)]) },
      { type: 26, data: Buffer.alloc(33) },
    ]) {
      assert.deepEqual(await getEffects(extension), [], `extension type ${extension.type}`);
    }
  });

  it("distinguishes the current fee or multiplier from a scheduled one", async () => {
    assert.deepEqual(await getEffects(buildFeeExtension([0, 0, 0], [9000, 5_000_000, 250])), [
      "Transfers are free until epoch 9000, and then pay 2.5% (at most 5)",
    ]);
    assert.deepEqual(await getEffects(buildFeeExtension([0, 5_000_000, 250], [9000, 0, 0])), [
      "Less arrives than is sent: each transfer pays a fee of 2.5% (at most 5), and from epoch 9000 of 0%",
    ]);
    assert.deepEqual(await getEffects(buildScaledExtension(1, 10, 4_102_444_800)), [
      "From 2100-01-01T00:00:00Z, wallets display amounts multiplied by 10",
    ]);
  });

  it("accounts for the mint's other extensions and authorities", async () => {
    assert.match((await getEffects(buildFeeExtension([0, 5_000_000, 250]), buildScaledExtension(4)))[0], /\(at most 20\)$/);
    assert.deepEqual(await getEffects({ type: 9, data: Buffer.of() }, { type: 12, data: AUTHORITY }), [
      "It cannot be transferred",
      `${SIGNER} can burn anyone's tokens`,
    ]);
    assert.deepEqual(await getEffects({ type: 6, data: Buffer.of(2) }), ["A new token account is frozen permanently"]);
  });
});
