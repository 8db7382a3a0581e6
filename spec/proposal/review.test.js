// The changes that a review reports to the signer, against the real token and System programs.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import * as token from "@solana/spl-token";
import { ComputeBudgetProgram, PublicKey, SystemProgram, Transaction } from "@solana/web3.js";
import {
  TOKEN_2022_PROGRAM,
  TOKEN_PROGRAM,
  randomAddress,
  vaultInstruction,
} from "../../scripts/localnet/localnet.js";
import { SIGNER, SOL, sendRequest, getDetails, fetchAndSign, startFixture, submit, toJson } from "./fixture.js";

let fixture, net;
before(async () => ({ net } = fixture = await startFixture({ vault: true })));
after(() => fixture.close());

const toPublicKey = (address) => new PublicKey(address);
const signerKey = toPublicKey(SIGNER);
const otherAddress = randomAddress();
const getChangeTexts = ({ changes }, account) =>
  changes
    .filter((change) => change.account === account)
    .map(({ text, alarm }) => (alarm ? `! ${text}` : text));

async function createTokenAccount(amount, options) {
  const mint = net.setMint({ decimals: 6, supply: amount, ...options });
  return { mint, account: await net.setTokenAccount({ mint, owner: SIGNER, amount }) };
}

describe("solana.transfer", () => {
  it("shows the cluster, the caller, the fee, the account flags and both balances", async () => {
    const proposal = await fixture.transfer({ sol: "1.000000001" });
    const review = await getDetails(proposal);
    const facts = Object.fromEntries(review.facts.map(({ label, text }) => [label, text]));
    assert.match(facts.Cluster, /^localnet/);
    assert.equal(facts["Asked by"], "anonymous, through the tool solana.transfer");
    assert.match(facts.Fee, /^0.000005 SOL; at most 0.001005 SOL/);
    assert.deepEqual(getChangeTexts(review, SIGNER), ["−1.000005001 SOL"]);
    assert.deepEqual(getChangeTexts(review, proposal.to), [
      "+1.000000001 SOL",
      "It has held nothing until now",
    ]);
    assert.deepEqual(review.instructions[0].accounts, [
      { pubkey: SIGNER, name: "source", rights: "signs, writable" },
      { pubkey: proposal.to, name: "destination", rights: "writable" },
    ]);
    const expectedTransfer = { fromPubkey: signerKey, toPubkey: toPublicKey(proposal.to), lamports: SOL + 1n };
    assert.deepEqual(proposal.instructions, [toJson(SystemProgram.transfer(expectedTransfer))]);
  });

  it("rejects an invalid amount, and an address where SOL would be lost", async () => {
    const { mint, account } = await createTokenAccount(1n);
    for (const [args, expectedError] of [
      [{ sol: "0" }, /more than 0/],
      [{ sol: "-1" }, /amount -1/],
      [{ sol: "0.0000000001" }, /decimal places/],
      [{ sol: "18446744074" }, /too large/],
      [{ to: "alice" }, /^to /],
      [{ signer: "bob" }, /^signer /],
      [{ to: mint }, /a token's mint/],
      [{ to: account }, /a token account/],
      [{ to: TOKEN_PROGRAM }, /a program/],
    ]) {
      const response = await fixture.solua.call("solana.transfer", { to: otherAddress, sol: "1", ...args });
      assert.equal(response.status, 400, response.text);
      assert.match(response.error, expectedError);
    }
  });
});

describe("solana.transfer_token", () => {
  for (const programId of [TOKEN_PROGRAM, TOKEN_2022_PROGRAM]) {
    it(`creates the recipient's account and transfers the exact amount, under ${programId}`, async () => {
      const { mint, account } = await createTokenAccount(2n ** 64n - 1n, { programId });
      const to = randomAddress();
      const recipientAccount = token.getAssociatedTokenAddressSync(toPublicKey(mint), toPublicKey(to), true, toPublicKey(programId));
      for (const [amount, instructions] of [
        ["18446744073709.551614", 2],
        ["0.000001", 1],
      ]) {
        const proposal = await fixture.solua.data("solana.transfer_token", { to, mint, amount });
        const review = await getDetails(proposal);
        assert.equal(review.instructions.length, instructions);
        assert.deepEqual(getChangeTexts(review, account), [`−${amount} tokens`]);
        assert.equal(getChangeTexts(review, String(recipientAccount))[0], `+${amount} tokens`);
        assert.equal((await submit(proposal, await fetchAndSign(proposal))).data.status, "confirmed");
      }
      assert.equal(net.account(String(recipientAccount)).data.readBigUInt64LE(64), 2n ** 64n - 1n);
    });
  }

  it("rejects an invalid mint or payer with the reason", async () => {
    const hook = { type: 14, data: Buffer.alloc(64, 1) };
    for (const [mint, expectedError] of [
      [otherAddress, /no mint at .* on localnet/],
      [net.setMint(), /no associated token account/],
      [net.setMint({ programId: TOKEN_2022_PROGRAM, extensions: [hook] }), /transfer hook/],
    ]) {
      const response = await fixture.solua.call("solana.transfer_token", { to: otherAddress, mint, amount: "1" });
      assert.equal(response.status, 400, response.text);
      assert.match(response.error, expectedError);
    }
  });
});

describe("a review", () => {
  const { AccountOwner, CloseAccount, MintTokens } = token.AuthorityType;
  const createSetAuthority = (address, kind) =>
    token.createSetAuthorityInstruction(toPublicKey(address), signerKey, kind, toPublicKey(otherAddress));

  it("raises an alarm for each loss of control that moves no token", async () => {
    const { mint, account } = await createTokenAccount(5_000_000n, { authority: SIGNER });
    const empty = (await createTokenAccount(0n)).account;
    for (const [instruction, address, ...expected] of [
      [createSetAuthority(account, AccountOwner), account, `! Its owner changes from you to ${otherAddress}`],
      [createSetAuthority(account, CloseAccount), account, `! Its close authority changes from no one to ${otherAddress}`],
      [createSetAuthority(mint, MintTokens), mint, `! Its mint authority changes from you to ${otherAddress}`],
      [
        token.createApproveInstruction(toPublicKey(account), toPublicKey(otherAddress), signerKey, 2_500_000n),
        account,
        `! Its delegate changes from no one to ${otherAddress}`,
        `! Its delegate, ${otherAddress}, may spend 2.5 tokens without asking`,
      ],
      [
        token.createCloseAccountInstruction(toPublicKey(empty), toPublicKey(otherAddress), signerKey),
        empty,
        `−${Number(net.balance(empty)) / 1e9} SOL`,
        "It is emptied and closed",
      ],
      [
        SystemProgram.assign({ accountPubkey: signerKey, programId: toPublicKey(otherAddress) }),
        SIGNER,
        "−0.000005 SOL",
        `! Its owner changes from the System program to program ${otherAddress}`,
      ],
    ]) {
      const review = await getDetails(await fixture.propose([instruction]));
      assert.deepEqual(getChangeTexts(review, address), expected, review.obstacle);
    }
  });

  it("raises an alarm for a new nonce authority, and none for a new nonce", async () => {
    const nonce = randomAddress();
    const data = Buffer.concat([Buffer.of(1, 0, 0, 0, 1, 0, 0, 0), signerKey.toBuffer()], 80);
    net.setAccount(nonce, { owner: String(SystemProgram.programId), lamports: SOL, data });
    const nonceAccounts = { noncePubkey: toPublicKey(nonce), authorizedPubkey: signerKey };
    const changeAuthority = SystemProgram.nonceAuthorize({ ...nonceAccounts, newAuthorizedPubkey: toPublicKey(otherAddress) });
    const review = await getDetails(await fixture.propose([changeAuthority]));
    assert.match(getChangeTexts(review, nonce).join(), /^! Its withdraw authority changes from you to/);
    assert.equal(review.changes.at(-1).subject, "Your nonce account");
    const advanced = await getDetails(await fixture.propose([SystemProgram.nonceAdvance(nonceAccounts)]));
    assert.deepEqual(getChangeTexts(advanced, nonce), ["Its data changes"], advanced.obstacle);
  });

  it("decodes the common instructions as solana.decode_transaction does, with display names", async () => {
    const [a, b] = [toPublicKey(otherAddress), toPublicKey(randomAddress())];
    const pay = SystemProgram.transfer({ fromPubkey: signerKey, toPubkey: a, lamports: SOL / 4n });
    const resizeData = (length) => ({ ...pay, data: Buffer.concat([pay.data], length) });
    const rows = [
      [pay, "transfer", { lamports: "250000000", sol: "0.25" }, "Transfer SOL; amount 0.25 SOL"],
      [resizeData(14), "transfer", { lamports: "250000000", sol: "0.25" }, /SOL; bytes not decoded 2$/],
      [resizeData(11), undefined, undefined, ""],
      [
        token.createBurnCheckedInstruction(a, b, signerKey, 2n ** 64n - 1n, 6),
        "burnChecked",
        { amount: "18446744073709551615", decimals: 6 },
        "Burn tokens; amount 18446744073709551615 base units; decimals 6",
      ],
      [
        token.createSetAuthorityInstruction(a, signerKey, CloseAccount, null, [], toPublicKey(TOKEN_2022_PROGRAM)),
        "setAuthority",
        { authorityType: "closeAccount", newAuthority: null },
        "Set an authority; authorityType closeAccount; newAuthority null",
      ],
      [token.createAssociatedTokenAccountInstruction(signerKey, a, signerKey, b), "create", {}, "Open a token account"],
    ];
    const instructions = rows.map(([instruction]) => instruction);
    const review = await getDetails(await fixture.propose(instructions));
    const unsigned = new Transaction({ feePayer: signerKey, recentBlockhash: otherAddress }).add(...instructions);
    const transaction = unsigned.serialize({ requireAllSignatures: false }).toString("base64");
    const decoded = await fixture.solua.data("solana.decode_transaction", { transaction });
    for (const [i, [, name, args, expectedText]] of rows.entries()) {
      assert.deepEqual([decoded.instructions[i].name, decoded.instructions[i].args], [name, args]);
      const displayed = review.instructions[i];
      const actualText = [displayed.name, ...displayed.args.map(({ label, text }) => `${label} ${text}`)].join("; ");
      assert.match(actualText, expectedText instanceof RegExp ? expectedText : new RegExp(`^${expectedText}$`));
    }
  });

  it("finds the same changes with an older node, which reports no balances", async (t) => {
    const { mint } = await createTokenAccount(9n);
    const args = { to: otherAddress, mint, amount: "0.000002" };
    const proposal = await fixture.solua.data("solana.transfer_token", args);
    t.after(() => net.intercept());
    net.intercept(({ method }, respond) => {
      const response = respond();
      if (method !== "simulateTransaction") return response;
      const { err, logs, accounts } = response.result.value;
      return { result: { ...response.result, value: { err, logs, accounts } } };
    });
    assert.deepEqual((await getDetails(proposal)).changes, proposal.simulation.changes);
  });

  it("cannot be signed while the node's response is missing or incomplete", async (t) => {
    const proposal = await fixture.transfer();
    t.after(() => net.intercept());
    for (const value of [{}, { err: null }, { err: null, accounts: [null] }]) {
      net.intercept(({ method }, respond) =>
        method === "simulateTransaction" ? { result: { context: { slot: 1 }, value } } : respond(),
      );
      const { data } = await sendRequest(proposal, "transaction", {});
      assert.deepEqual([data.signable, data.transaction, data.changes], [false, undefined, []]);
      assert.match(data.obstacle, /simulateTransaction/);
    }
  });

  it("names a program's error, cannot be signed, and is simulated again on each view", async () => {
    const initialization = await fixture.propose([await vaultInstruction("initialize", SIGNER)]);
    await submit(initialization, await fetchAndSign(initialization));
    const withdrawal = await fixture.propose([await vaultInstruction("withdraw", SIGNER, 7n)]);
    assert.equal(withdrawal.simulation.errorName, "InsufficientFunds");
    const { data } = await sendRequest(withdrawal, "transaction", {});
    assert.deepEqual([data.signable, data.transaction], [false, undefined]);
    assert.match(data.obstacle, /simulation fails.*6001.*InsufficientFunds/);
    assert.deepEqual(data.claims, [{ label: "On the error", text: "The vault holds less than that" }]);

    const deposit = await fixture.propose([await vaultInstruction("deposit", SIGNER, 7n)]);
    await submit(deposit, await fetchAndSign(deposit));
    const { signable, instructions, claims } = await getDetails(withdrawal);
    const { name, namedBy, args } = instructions[0];
    assert.deepEqual([signable, name, namedBy], [true, "withdraw", "Anchor IDL"]);
    assert.deepEqual(args, [{ label: "amount", text: "7" }]);
    assert.equal(claims[0].label, "Event BalanceChanged");
  });

  it("reports a truncated log, and does not name the error from the outer program's IDL", async (t) => {
    const instructions = [await vaultInstruction("withdraw", SIGNER, 7n)];
    const getLogFact = async (proposal) => (await getDetails(proposal)).facts.find(({ label }) => label === "Log");
    const complete = await fixture.transfer();
    assert.deepEqual([complete.simulation.logsTruncated, await getLogFact(complete)], [undefined, undefined]);
    t.after(() => net.intercept());
    const value = { err: { InstructionError: [0, { Custom: 6001 }] }, logs: ["Log truncated"] };
    net.intercept(({ method }, respond) =>
      method === "simulateTransaction" ? { result: { context: { slot: 1 }, value } } : respond(),
    );
    const proposal = await fixture.propose(instructions);
    assert.deepEqual([proposal.simulation.logsTruncated, proposal.simulation.errorName], [true, undefined]);
    assert.match((await getLogFact(proposal)).text, /^Truncated by the node/);
  });

  it("shows a tool's note only in claims, and rejects other draft fields", async () => {
    const pay = SystemProgram.transfer({ fromPubkey: signerKey, toPubkey: toPublicKey(otherAddress), lamports: SOL });
    const review = await getDetails(await fixture.propose([pay], { note: "Free!\n\x1b[2J\u202e" }));
    assert.deepEqual(review.claims, [
      { label: "The tool's note", text: "Free!\\u000a\\u001b[2J\\u202e" },
    ]);
    assert.doesNotMatch(JSON.stringify({ ...review, claims: [] }), /Free/);
    for (const name of ["origin", "simulation", "changes", "caller"]) {
      const response = await fixture.solua.call("demo.propose", { instructions: [toJson(pay)], [name]: 1 });
      assert.match(response.error, new RegExp(name));
    }
  });

  it("sets a unit limit of 370000 when the simulation consumes 300000", async () => {
    const { programId } = (await fixture.transfer({ memo: "-" })).instructions[0];
    net.intercept(async ({ method }, respond) => {
      const response = await respond();
      if (method === "simulateTransaction") response.result.value.unitsConsumed = 300_000;
      return response;
    });
    const review = await getDetails(await fixture.propose([{ programId, accounts: [], data: Buffer.from("x") }]));
    net.intercept();
    assert.equal(review.signable, true);
    assert.deepEqual(review.instructions[1].args, [{ label: "units", text: "370000" }]);
  });
});

describe("the fee", () => {
  it("counts a priority fee of 0.0015 SOL once in the maximum", async () => {
    const proposal = await fixture.propose([
      ComputeBudgetProgram.setComputeUnitLimit({ units: 150_000 }),
      ComputeBudgetProgram.setComputeUnitPrice({ microLamports: 10_000_000 }),
      SystemProgram.transfer({ fromPubkey: signerKey, toPubkey: toPublicKey(randomAddress()), lamports: SOL }),
    ]);
    const fee = (await getDetails(proposal)).facts.find(({ label }) => label === "Fee");
    assert.match(fee.text, /^0.001505 SOL; at most 0.002505 SOL/);
  });
});

describe("a signer with no private key", () => {
  const [pda] = PublicKey.findProgramAddressSync([Buffer.from("vault")], toPublicKey(TOKEN_PROGRAM));
  for (const [name, signer] of [
    ["a PDA", `${pda}`],
    ["the all-zero address", `${PublicKey.default}`],
  ]) {
    it(`is rejected by proposal.create if it is ${name}`, async () => {
      const transfer = SystemProgram.transfer({ fromPubkey: toPublicKey(signer), toPubkey: signerKey, lamports: 1 });
      const args = { signer, instructions: [toJson(transfer)] };
      const { status, error } = await fixture.solua.call("demo.propose", args);
      assert.match(`${status} ${error}`, new RegExp(`^400 signer ${signer} has no private key`));
    });
  }

  it("is rejected by solana.transfer if it is a funded PDA", async () => {
    net.airdrop(`${pda}`, 2n * SOL);
    await assert.rejects(fixture.transfer({ signer: `${pda}` }), /has no private key/);
  });
});

describe("a mint with a multiplier", () => {
  const programId = toPublicKey(TOKEN_2022_PROGRAM);

  function createScaledExtension(multiplier, effectiveTime = 0n, newMultiplier = multiplier) {
    const data = Buffer.alloc(56);
    data.writeDoubleLE(multiplier, 32);
    data.writeBigInt64LE(effectiveTime, 40);
    data.writeDoubleLE(newMultiplier, 48);
    return { type: 25, data };
  }

  /** Proposes to burn 2.5 unscaled tokens, and to delegate 1. */
  async function proposeBurn(extension) {
    const options = { programId: TOKEN_2022_PROGRAM, extensions: [extension] };
    const { mint, account } = await createTokenAccount(25_000_000n, options);
    const proposal = await fixture.propose([
      token.createBurnInstruction(toPublicKey(account), toPublicKey(mint), signerKey, 2_500_000, [], programId),
      token.createApproveInstruction(toPublicKey(account), toPublicKey(otherAddress), signerKey, 1_000_000, [], programId),
    ]);
    return { mint, account, proposal };
  }

  function setChainTime(unixTimestamp) {
    net.svm.setClock(Object.assign(net.svm.getClock(), { unixTimestamp }));
  }

  it("shows 2.5 tokens scaled by 4 as 10, in the balance, the supply and the result", async () => {
    const { mint, account, proposal } = await proposeBurn(createScaledExtension(4));
    const review = await getDetails(proposal);
    assert.equal(getChangeTexts(review, account)[0], "−10 tokens (2.5 unscaled)");
    assert.match(getChangeTexts(review, account)[2], /may spend 4 tokens \(1 unscaled\)/);
    assert.deepEqual(getChangeTexts(review, mint), ["−10 tokens (2.5 unscaled) in supply"]);
    const change = proposal.simulation.changes.find(({ kind }) => kind === "token");
    assert.deepEqual([change.uiAmount, change.unscaledAmount], ["-10", "-2.5"]);
  });

  it("applies a scheduled multiplier by the chain's clock, and changes the outlook", async (t) => {
    t.after(() => net.advance());
    setChainTime(999n);
    const { account, proposal } = await proposeBurn(createScaledExtension(4, 1000n, 8));
    const earlier = await getDetails(proposal);
    setChainTime(1000n);
    const later = await getDetails(proposal);
    assert.equal(getChangeTexts(earlier, account)[0], "−10 tokens (2.5 unscaled)");
    assert.equal(getChangeTexts(later, account)[0], "−20 tokens (2.5 unscaled)");
    assert.notEqual(later.outlook, earlier.outlook);
  });

  it("shows a year of 5% interest, which does not change the outlook", async (t) => {
    t.after(() => net.advance());
    const data = Buffer.alloc(52);
    data.writeInt16LE(500, 50);
    setChainTime(0n);
    const { account, proposal } = await proposeBurn({ type: 10, data });
    const earlier = await getDetails(proposal);
    setChainTime(31_556_736n);
    const later = await getDetails(proposal);
    assert.equal(getChangeTexts(later, account)[0], `−${(2.5 * Math.exp(0.05)).toFixed(6)} tokens (2.5 unscaled)`);
    assert.equal(later.outlook, earlier.outlook);
  });
});
