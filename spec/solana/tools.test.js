// Every solana.* tool, on a real Solana VM.
import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import * as kit from "@solana/kit";
import * as token from "@solana/spl-token";
import * as web3 from "@solana/web3.js";
import {
  PRACTICE,
  TOKEN_2022_PROGRAM,
  TOKEN_PROGRAM,
  buildTransaction,
  createKeypair,
  randomAddress,
  startLocalnet,
  transferInstruction,
} from "../../scripts/localnet/localnet.js";
import { startSolua } from "../support/solua.js";
import { encodeBase58 } from "./random.js";

const SOL = 1_000_000_000n;
const LARGE_AMOUNT = 2n ** 63n + 1n;
const SYSTEM_PROGRAM = "11111111111111111111111111111111";

const net = await startLocalnet({ slotMs: 0, vault: false });
const solua = await startSolua({ env: { ...net.env, SOLUA_SIGNER: PRACTICE.signer.address } });
after(() => solua.stop().finally(net.close));

const callTool = (name, args) => solua.data(`solana.${name}`, args);
const toPublicKey = (address) => new web3.PublicKey(address);
const toBase64 = (bytes) => Buffer.from(bytes).toString("base64");
const fromWeb3 = ({ programId, keys, data }) => ({
  programId: `${programId}`,
  accounts: keys.map((meta) => ({ ...meta, pubkey: `${meta.pubkey}` })),
  data,
});
const toJson = (instruction) => ({ ...instruction, data: toBase64(instruction.data) });
const pickFields = (object, ...names) => Object.fromEntries(names.map((name) => [name, object[name]]));

function createFundedKeypair() {
  const keypair = createKeypair();
  net.airdrop(keypair.address, 10n * SOL);
  return keypair;
}

const buildSigned = (instructions, payer, signers = [payer]) =>
  buildTransaction({ payer: payer.address, ...net.chain.getLatestBlockhash(), instructions, signers });

/** Sends a transaction without preflight, so that it lands even if it fails. */
async function sendAndConfirm(serialized) {
  const connection = new web3.Connection(net.rpcUrl);
  return connection.sendRawTransaction(serialized, { skipPreflight: true });
}

/** Creates a Token-2022 mint with a 2.5% transfer fee and two token accounts, using the real program. */
function createFeeToken() {
  const [holder, mint, other] = [createFundedKeypair(), createKeypair(), randomAddress()];
  const [holderKey, mintKey, program] = [holder.address, mint.address, TOKEN_2022_PROGRAM].map(toPublicKey);
  const space = token.getMintLen([token.ExtensionType.TransferFeeConfig]);
  const [from, to] = [holderKey, toPublicKey(other)].map((owner) =>
    token.getAssociatedTokenAddressSync(mintKey, owner, true, program),
  );
  const create = { fromPubkey: holderKey, newAccountPubkey: mintKey, lamports: 1e8, space, programId: program };
  const instructions = [
    web3.SystemProgram.createAccount(create),
    token.createInitializeTransferFeeConfigInstruction(mintKey, holderKey, holderKey, 250, 5_000_000n, program),
    token.createInitializeMint2Instruction(mintKey, 6, holderKey, holderKey, program),
    token.createAssociatedTokenAccountInstruction(holderKey, from, holderKey, mintKey, program),
    token.createAssociatedTokenAccountInstruction(holderKey, to, toPublicKey(other), mintKey, program),
    token.createMintToInstruction(mintKey, from, holderKey, LARGE_AMOUNT, [], program),
  ];
  net.send(instructions.map(fromWeb3), [holder, mint]);
  const transfer = (amount) =>
    fromWeb3(token.createTransferCheckedInstruction(from, mintKey, to, holderKey, amount, 6, [], program));
  return { holder, other, mint: mint.address, from: `${from}`, to: `${to}`, transfer };
}

describe("addresses", () => {
  it("solana.pda accepts every type of seed", async () => {
    const [programId, owner] = [randomAddress(), randomAddress()];
    const seeds = [
      ["utf8", "café", Buffer.from("café")],
      ["utf8", "", Buffer.of()],
      ["pubkey", owner, toPublicKey(owner).toBuffer()],
      ["hex", "00Ff", Buffer.of(0, 255)],
      ["u8", 255, Buffer.of(255)],
      ["u16", "258", Buffer.of(2, 1)],
      ["u32", 1, Buffer.of(1, 0, 0, 0)],
      ["u64", "18446744073709551615", Buffer.alloc(8, 255)],
    ];
    const [address, bump] = web3.PublicKey.findProgramAddressSync(
      seeds.map((seed) => seed[2]),
      toPublicKey(programId),
    );
    assert.deepEqual(
      await callTool("pda", { programId, seeds: seeds.map(([type, value]) => ({ type, value })) }),
      { address: `${address}`, bump },
    );
  });

  it("solana.token_address uses the program that owns the mint", async () => {
    const { holder, mint, from } = createFeeToken();
    const expected = { address: from, programId: TOKEN_2022_PROGRAM };
    assert.deepEqual(await callTool("token_address", { owner: holder.address, mint }), expected);
    const explicitArgs = { owner: holder.address, mint, programId: TOKEN_PROGRAM };
    const legacy = token.getAssociatedTokenAddressSync(toPublicKey(mint), toPublicKey(holder.address));
    assert.equal((await callTool("token_address", explicitArgs)).address, `${legacy}`);
  });

  it("solana.verify_signature accepts base58 and base64, and is invalid for another message", async () => {
    const { address, sign } = createKeypair();
    const signature = sign(Buffer.from("héllo"));
    const isValid = async (args) => (await callTool("verify_signature", { address, ...args })).valid;
    assert.equal(await isValid({ message: "héllo", signature: encodeBase58(signature) }), true);
    const encoded = { message: toBase64("héllo"), encoding: "base64" };
    assert.equal(await isValid({ ...encoded, signature: toBase64(signature) }), true);
    assert.equal(await isValid({ message: "héllo ", signature: encodeBase58(signature) }), false);
  });
});

describe("accounts", () => {
  it("solana.balance returns 2^63 + 1 lamports exactly, and the cluster for a missing account", async () => {
    const address = randomAddress();
    assert.deepEqual(await callTool("balance", { address }), {
      address,
      exists: false,
      cluster: "localnet",
      lamports: "0",
      sol: "0",
    });
    net.setAccount(address, { lamports: LARGE_AMOUNT });
    assert.deepEqual(await callTool("balance", { address }), {
      address,
      exists: true,
      lamports: "9223372036854775809",
      sol: "9223372036.854775809",
    });
  });

  it("solana.account paginates 3000 bytes of data by offset", async () => {
    const [address, owner] = [randomAddress(), randomAddress()];
    const data = Buffer.from(Array.from({ length: 3000 }, (_, i) => i % 251));
    net.setAccount(address, { owner, data, lamports: SOL });
    const common = { address, exists: true, owner, executable: false, size: 3000 };
    assert.deepEqual(await callTool("account", { address }), {
      ...common,
      lamports: "1000000000",
      sol: "1",
      data: toBase64(data.subarray(0, 1024)),
      nextOffset: 1024,
    });
    assert.deepEqual(pickFields(await callTool("account", { address, offset: 2000 }), "data", "nextOffset"), {
      data: toBase64(data.subarray(2000)),
      nextOffset: undefined,
    });
  });

  it("solana.accounts reads 250 addresses in 3 requests, preserves their order and decodes tokens", async () => {
    const { mint, from } = createFeeToken();
    const addresses = [...Array.from({ length: 248 }, randomAddress), mint, from];
    net.setAccount(addresses[100], { lamports: SOL });
    net.counts.clear();
    const { accounts } = await callTool("accounts", { addresses });
    assert.equal(net.counts.get("getMultipleAccounts"), 3);
    assert.deepEqual(
      accounts.map(({ address, exists }) => [address, exists]),
      addresses.map((address, i) => [address, i === 100 || i >= 248]),
    );
    assert.equal(accounts[248].mint.supply, `${LARGE_AMOUNT}`);
    assert.equal(accounts[249].ownerName, "Token-2022");
    assert.deepEqual(accounts[249].tokenAccount.extensions.immutableOwner, {});
  });
});

describe("tokens", () => {
  it("solana.tokens paginates the accounts of both programs, and omits empty ones by default", async () => {
    const { holder, mint, from } = createFeeToken();
    const owner = holder.address;
    const [plain, empty] = [net.setMint({ decimals: 0 }), net.setMint()];
    await net.setTokenAccount({ mint: plain, owner, amount: 7n });
    await net.setTokenAccount({ mint: empty, owner, amount: 0n });
    const { total, tokens } = await callTool("tokens", { owner });
    assert.equal(total, 2);
    assert.deepEqual(
      tokens.find((account) => account.mint === mint),
      {
        address: from,
        mint,
        programId: TOKEN_2022_PROGRAM,
        amount: "9223372036854775809",
        decimals: 6,
        uiAmount: "9223372036854.775809",
      },
    );
    assert.equal(tokens.find((account) => account.mint === plain).uiAmount, "7");

    const first = await callTool("tokens", { owner, includeEmpty: true, limit: 2 });
    const second = await callTool("tokens", { owner, includeEmpty: true, offset: first.nextOffset });
    assert.deepEqual(
      [...first.tokens, ...second.tokens].map((account) => account.mint).sort(),
      [mint, plain, empty].sort(),
    );
    assert.equal(second.nextOffset, undefined);
    assert.deepEqual((await callTool("tokens", { owner: randomAddress() })).tokens, []);
  });

  it("solana.tokens returns each account with its mint's decimals", async () => {
    const owner = randomAddress();
    const mints = [0, 1, 2].map((decimals) => net.setMint({ decimals }));
    for (const mint of [...mints, ...mints])
      await net.setTokenAccount({ mint, owner, amount: 1n, address: randomAddress() });
    const { tokens } = await callTool("tokens", { owner });
    assert.equal(tokens.length, 6);
    for (const { mint, decimals } of tokens) assert.equal(decimals, mints.indexOf(mint));
  });

  it("solana.token_balance sums all accounts, and returns 0 for none", async () => {
    const [owner, mint] = [randomAddress(), net.setMint({ decimals: 2 })];
    const getBalance = async () =>
      pickFields(await callTool("token_balance", { owner, mint }), "amount", "uiAmount", "accountCount");
    assert.deepEqual(await getBalance(), { amount: "0", uiAmount: "0", accountCount: 0 });
    await net.setTokenAccount({ mint, owner, amount: 2n ** 53n });
    await net.setTokenAccount({ mint, owner, amount: 1n, address: randomAddress() });
    assert.deepEqual(await getBalance(), {
      amount: "9007199254740993",
      uiAmount: "90071992547409.93",
      accountCount: 2,
    });
    const absent = await callTool("token_balance", { owner, mint: randomAddress() });
    assert.deepEqual(pickFields(absent, "mintExists", "cluster", "amount"), {
      mintExists: false,
      cluster: "localnet",
      amount: undefined,
    });
  });

  it("solana.mint lists transferEffects for a mint with extensions", async () => {
    const { holder, mint } = createFeeToken();
    assert.deepEqual(pickFields(await callTool("mint", { mint }), "uiSupply", "transferEffects"), {
      uiSupply: "9223372036854.775809",
      transferEffects: [
        "Less arrives than is sent: each transfer pays a fee of 2.5% (at most 5)",
        `${holder.address} can freeze any token account`,
      ],
    });
    const [holderKey, program] = [toPublicKey(holder.address), toPublicKey(TOKEN_2022_PROGRAM)];
    const raise = token.createSetTransferFeeInstruction(toPublicKey(mint), holderKey, [], 300, 1n, program);
    net.send([fromWeb3(raise)], [holder]);
    assert.match(
      (await callTool("mint", { mint })).transferEffects[0],
      /of 2\.5% \(at most 5\), and from epoch \d+ of 3% \(at most 0\.000001\)$/,
    );

    const bytes = holderKey.toBuffer();
    const extensions = [
      { type: 9, data: Buffer.of() },
      { type: 26, data: Buffer.of(...bytes, 1) },
      { type: 6, data: Buffer.of(2) },
      { type: 12, data: bytes },
      { type: 14, data: Buffer.of(...bytes, ...bytes) },
      { type: 25, data: Buffer.alloc(56) },
    ];
    const extendedMint = net.setMint({ programId: TOKEN_2022_PROGRAM, extensions });
    const effects = (await callTool("mint", { mint: extendedMint })).transferEffects;
    [/cannot be/, /paused/, /frozen/, /can burn/, /calls the program/, /is invalid/].forEach(
      (pattern, i) => assert.match(effects[i], pattern),
    );
    assert.deepEqual((await callTool("mint", { mint: net.setMint() })).transferEffects, []);
    const getMintWithExtension = (type) => {
      const extensions = [{ type, data: bytes }];
      return callTool("mint", { mint: net.setMint({ programId: TOKEN_2022_PROGRAM, extensions }) });
    };
    assert.deepEqual(pickFields(await getMintWithExtension(28), "extensions", "transferEffects"), {
      extensions: { permissionedBurnConfig: { authority: holder.address } },
      transferEffects: [],
    });
    assert.match((await getMintWithExtension(900)).transferEffects[0], /too new/);
    assert.equal((await callTool("mint", { mint: randomAddress() })).exists, false);
  });
});

describe("history", () => {
  it("solana.transaction returns the fee and the balance changes", async () => {
    const { holder, other, mint, from, to, transfer } = createFeeToken();
    const pay = transferInstruction(holder.address, other, SOL / 2n);
    const signature = net.send([pay, transfer(2_000_000n)], [holder]);
    const report = await callTool("transaction", { signature });
    assert.deepEqual(pickFields(report, "status", "fee", "feePayer", "solChanges"), {
      status: "succeeded",
      fee: { lamports: "5000", sol: "0.000005" },
      feePayer: holder.address,
      solChanges: [
        { address: holder.address, lamports: "-500005000", sol: "-0.500005" },
        { address: other, lamports: "500000000", sol: "0.5" },
      ],
    });
    assert.deepEqual(
      report.tokenChanges.toSorted((a, b) => a.amount - b.amount),
      [
        { address: from, owner: holder.address, mint, amount: "-2000000", uiAmount: "-2" },
        { address: to, owner: other, mint, amount: "1950000", uiAmount: "1.95" },
      ],
    );
    assert.deepEqual(
      report.instructions.map(({ program, name, args }) => [program, name, args]),
      [
        ["System", "transfer", { lamports: "500000000", sol: "0.5" }],
        ["Token-2022", "transferChecked", { amount: "2000000", decimals: 6 }],
      ],
    );
    assert.match(report.time, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
    assert.equal((await callTool("status", { signature })).status, "finalized");
  });

  it("formats a failed transaction's error, and paginates signatures", async () => {
    const payer = createFundedKeypair();
    const overdraft = transferInstruction(payer.address, randomAddress(), 11n * SOL);
    const signature = await sendAndConfirm(buildSigned([overdraft], payer).serialized);
    const report = await callTool("transaction", { signature });
    assert.equal(report.status, "failed");
    assert.deepEqual(report.error, {
      message:
        "Instruction 0 failed in the System program: the account has too little SOL (error 1)",
      instruction: 0,
      programId: SYSTEM_PROGRAM,
      code: 1,
    });
    assert.deepEqual(pickFields(await callTool("status", { signature }), "status", "error"), {
      status: "failed",
      error: "Instruction 0 failed: error 1",
    });

    const newest = await callTool("signatures", { address: payer.address, limit: 1 });
    assert.deepEqual([newest.signatures[0].status, newest.nextBefore], ["failed", signature]);
    const nextPage = await callTool("signatures", { address: payer.address, before: signature });
    assert.deepEqual([nextPage.signatures.length, nextPage.nextBefore], [1, undefined]);
  });

  it("returns not_found and the cluster for an unknown signature", async () => {
    for (const tool of ["status", "transaction"]) {
      const result = await callTool(tool, { signature: encodeBase58(Buffer.alloc(64, 7)) });
      assert.deepEqual([result.status, result.cluster], ["not_found", "localnet"]);
    }
  });
});

describe("decoding and simulation", () => {
  /** Decodes, simulates and sends the transaction, and asserts that the three results are consistent. */
  async function assertConsistentReports(serialized) {
    const transaction = toBase64(serialized);
    const decoded = await callTool("decode_transaction", { transaction });
    const simulated = await callTool("simulate", { transaction });
    const landed = await callTool("transaction", { signature: await sendAndConfirm(serialized) });
    assert.deepEqual([simulated.wouldSucceed, landed.status], [true, "succeeded"]);
    assert.deepEqual(landed.instructions, decoded.instructions);
    assert.deepEqual(pickFields(landed, "fee", "solChanges"), pickFields(simulated, "fee", "solChanges"));
    return { ...decoded, ...landed };
  }

  it("resolves the lookup table of a v0 transaction", async () => {
    const [payer, to] = [createFundedKeypair(), randomAddress()];
    const roles = { authority: toPublicKey(payer.address), payer: toPublicKey(payer.address) };
    const tables = web3.AddressLookupTableProgram;
    const [create, lookupTable] = tables.createLookupTable({ ...roles, recentSlot: net.chain.slot });
    const addresses = [toPublicKey(randomAddress()), toPublicKey(to)];
    const extend = tables.extendLookupTable({ ...roles, lookupTable, addresses });
    net.send([create, extend].map(fromWeb3), [payer]);
    const buildWithTable = (table) => {
      const pay = { fromPubkey: roles.payer, toPubkey: toPublicKey(to), lamports: 1e9 };
      const message = new web3.TransactionMessage({
        payerKey: roles.payer,
        recentBlockhash: net.chain.getLatestBlockhash().blockhash,
        instructions: [web3.SystemProgram.transfer(pay)],
      }).compileToV0Message([{ key: table, state: { addresses } }]);
      return new web3.VersionedTransaction(message, [payer.sign(message.serialize())]).serialize();
    };
    const report = await assertConsistentReports(buildWithTable(lookupTable));
    assert.deepEqual(report.lookups, [{ table: `${lookupTable}`, writable: [1], readonly: [] }]);
    assert.deepEqual(report.solChanges[1], { address: to, lamports: "1000000000", sol: "1" });

    const transaction = toBase64(buildWithTable(toPublicKey(randomAddress())));
    const rejected = await solua.call("solana.decode_transaction", { transaction });
    assert.match(`${rejected.status} ${rejected.error}`, /^400 .*lookup table .* not on this cluster/);
  });

  it("decodes a v1 transaction of over 1232 bytes", async () => {
    const feePayer = await kit.generateKeyPairSigner();
    net.airdrop(feePayer.address, SOL);
    const limits = { computeUnitLimit: 1_000_000, loadedAccountsDataSizeLimit: 1_000_000 };
    const memo = "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr";
    const signed = await kit.signTransactionMessageWithSigners({
      version: 1,
      feePayer,
      lifetimeConstraint: net.chain.getLatestBlockhash(),
      instructions: [{ programAddress: memo, data: Buffer.alloc(1500, "a") }],
      config: { ...limits, priorityFeeLamports: 77n },
    });
    const report = await assertConsistentReports(kit.getTransactionEncoder().encode(signed));
    assert.deepEqual(report.config, { ...limits, priorityFeeLamports: "77" });
    assert.deepEqual([report.fee.lamports, report.signers[0].status], ["5077", "valid"]);
    assert.equal(report.instructions[0].args.text, "a".repeat(1500));
  });

  it("solana.decode_transaction distinguishes a missing signature from an invalid one", async () => {
    const [payer, second] = [createFundedKeypair(), createKeypair()];
    const { serialized: serialized } = buildSigned([transferInstruction(second.address, payer.address, 1n)], payer);
    const getSignerStatuses = async () =>
      (await callTool("decode_transaction", { transaction: toBase64(serialized) })).signers.map((s) => s.status);
    assert.deepEqual(await getSignerStatuses(), ["valid", "missing"]);
    serialized[serialized.length - 1] ^= 1;
    assert.deepEqual(await getSignerStatuses(), ["invalid", "missing"]);
  });

  it("solana.simulate accepts instructions, changes no balance, and reports a failure's cause", async () => {
    const to = randomAddress();
    const instructions = [toJson(transferInstruction(PRACTICE.signer.address, to, SOL))];
    assert.equal((await callTool("simulate", { instructions })).solChanges[1].sol, "1");
    assert.equal(net.balance(to), 0n);

    const { holder, transfer } = createFeeToken();
    const failed = await callTool("simulate", {
      signer: holder.address,
      instructions: [toJson(transfer(LARGE_AMOUNT + 1n))],
    });
    assert.equal(failed.wouldSucceed, false);
    assert.match(failed.error.message, /Token-2022 program: the account has too few tokens/);
    assert.match(
      (await callTool("simulate", { signer: to, instructions })).error.message,
      /the fee payer has no SOL/,
    );
  });
});

describe("Token-2022 errors", () => {
  async function getSimulationError(signer, ...instructions) {
    const args = { signer: signer.address, instructions: instructions.map(fromWeb3).map(toJson) };
    return (await callTool("simulate", args)).error.message;
  }
  const program = toPublicKey(TOKEN_2022_PROGRAM);

  it("are formatted for a fee, a memo and a frozen account", async () => {
    const { holder, ...addresses } = createFeeToken();
    const [holderKey, mintKey, sourceKey, destinationKey] = [holder.address, addresses.mint, addresses.from, addresses.to].map(toPublicKey);
    const checked = (to) => token.createTransferCheckedInstruction(sourceKey, mintKey, to, holderKey, 1, 6, [], program);
    const unchecked = token.createTransferInstruction(sourceKey, destinationKey, holderKey, 1, [], program);
    assert.match(await getSimulationError(holder, unchecked), /needs a checked transfer/);
    const noFee = token.createTransferCheckedWithFeeInstruction(sourceKey, mintKey, destinationKey, holderKey, 99n, 6, 0n, [], program);
    assert.match(await getSimulationError(holder, noFee), /stated fee/);
    const freeze = token.createFreezeAccountInstruction(destinationKey, mintKey, holderKey, [], program);
    assert.match(await getSimulationError(holder, freeze, checked(destinationKey)), /^Instruction 1 .* is frozen/);

    const other = createKeypair();
    const otherKey = toPublicKey(other.address);
    const memoRequiredAccount = token.getAssociatedTokenAddressSync(mintKey, otherKey, true, program);
    const memo = [token.ExtensionType.MemoTransfer];
    const instructions = [
      token.createAssociatedTokenAccountInstruction(holderKey, memoRequiredAccount, otherKey, mintKey, program),
      token.createReallocateInstruction(memoRequiredAccount, holderKey, memo, otherKey, [], program),
      token.createEnableRequiredMemoTransfersInstruction(memoRequiredAccount, otherKey, [], program),
    ];
    net.send(instructions.map(fromWeb3), [holder, other]);
    assert.match(await getSimulationError(holder, checked(memoRequiredAccount)), /requires a memo/);
  });

  it("are formatted for a mint that is paused or cannot be transferred", async () => {
    const holder = createFundedKeypair();
    const holderKey = toPublicKey(holder.address);
    for (const [extension, pattern] of [
      [{ type: 26, data: Buffer.alloc(33, 1) }, /the mint is paused/],
      [{ type: 9, data: Buffer.of() }, /cannot be transferred/],
    ]) {
      const mintKey = toPublicKey(net.setMint({ programId: TOKEN_2022_PROGRAM, extensions: [extension] }));
      const tokenAccount = token.getAssociatedTokenAddressSync(mintKey, holderKey, true, program);
      const create = token.createAssociatedTokenAccountInstruction(holderKey, tokenAccount, holderKey, mintKey, program);
      const transferToSelf = token.createTransferCheckedInstruction(tokenAccount, mintKey, tokenAccount, holderKey, 0, 6, [], program);
      assert.match(await getSimulationError(holder, create, transferToSelf), pattern);
    }
  });
});

describe("the cluster", () => {
  it("solana.cluster, solana.rent and solana.fees return the node's values", async () => {
    assert.deepEqual(pickFields(await callTool("cluster"), "cluster", "genesisHash", "slot", "signer"), {
      cluster: "localnet",
      genesisHash: net.genesisHash,
      slot: net.chain.slot,
      signer: PRACTICE.signer.address,
    });
    assert.equal((await callTool("rent", { size: 165 })).lamports, `${net.chain.getRentExemptMinimum(165)}`);
    const price = web3.ComputeBudgetProgram.setComputeUnitPrice({ microLamports: 1234 });
    const payer = createFundedKeypair();
    net.advance();
    net.send([fromWeb3(price)], [payer]);
    assert.deepEqual(await callTool("fees", { accounts: [payer.address] }), {
      perSignature: { lamports: "5000", sol: "0.000005" },
      priorityMicroLamports: { min: "0", median: "0", p75: "0", p90: "0", max: "1234" },
      slots: 150,
    });
  });

  it("solana.airdrop accepts a small number that JSON writes with an exponent", async () => {
    const { address } = createFundedKeypair();
    assert.equal((await callTool("airdrop", { address, sol: 1.25e-7 })).lamports, "125");
    assert.equal(net.balance(address), 10n * SOL + 125n);
  });

  it("solana.airdrop credits exactly 4.1 SOL for a string or a number", async () => {
    for (const sol of ["4.1", 4.1]) {
      const address = randomAddress();
      assert.equal((await callTool("airdrop", { address, sol })).status, "finalized");
      assert.equal(net.balance(address), 4_100_000_000n);
    }
  });
});

describe("bad input is a 400 that names the argument", () => {
  const { holder, mint, from } = createFeeToken();
  const wallet = holder.address;
  const buildPdaArgs = (...list) => ({
    programId: SYSTEM_PROGRAM,
    seeds: list.map(([type, value]) => ({ type, value })),
  });
  const { serialized: serialized } = buildSigned([transferInstruction(wallet, mint, 1n)], holder);
  const transaction = toBase64(serialized);
  const oversized = { programId: SYSTEM_PROGRAM, accounts: [], data: toBase64(Buffer.alloc(1200)) };
  const cases = [
    ["balance", { address: encodeBase58(Buffer.alloc(31, 9)) }, /^address must be .* 32 bytes/],
    ["balance", { address: encodeBase58(Buffer.alloc(33, 9)) }, /^address must be/],
    ["balance", { address: `0${wallet.slice(1)}` }, /^address must be/],
    ["balance", { address: "z".repeat(1e6) }, /^address must be/],
    ["balance", { address: mint }, /^address is a token's mint, not a wallet/],
    ["account", { address: "x" }, /^address must be/],
    ["accounts", { addresses: [wallet, "x"] }, /^addresses\[1\] must be/],
    ["fees", { accounts: ["x"] }, /^accounts\[0\] must be/],
    ["tokens", { owner: "x" }, /^owner must be/],
    ["tokens", { owner: mint }, /^owner is a token's mint/],
    ["tokens", { owner: from }, new RegExp(`^owner is a token account.* ${wallet}$`)],
    ["token_balance", { owner: mint, mint: wallet }, /^owner is a token's mint/],
    ["token_balance", { owner: wallet, mint: wallet }, /^mint is not a token's mint/],
    ["token_address", { owner: mint, mint }, /^owner is a token's mint/],
    ["token_address", { owner: wallet, mint: randomAddress() }, /^mint is not on localnet/],
    ["token_address", { owner: wallet, mint, programId: SYSTEM_PROGRAM }, /^programId must be the Token/],
    ["mint", { mint: from }, new RegExp(`^mint is a token account.* ${mint}$`)],
    ["pda", { programId: "x", seeds: [] }, /^programId must be/],
    ["pda", buildPdaArgs(["u8", 1], ["utf8", "é".repeat(17)]), /^seeds\[1\] has 34 bytes/],
    ["pda", buildPdaArgs(...Array(16).fill(["u8", 1])), /^seeds.* 15/],
    ["pda", buildPdaArgs(["u8", 256]), /^seeds\[0\]\.value is too large for a u8/],
    ["pda", buildPdaArgs(["u64", -1]), /^seeds\[0\]\.value must be an integer in the range of u64/],
    ["pda", buildPdaArgs(["hex", "abc"]), /^seeds\[0\]\.value must be hex/],
    ["pda", buildPdaArgs(["pubkey", 5]), /^seeds\[0\]\.value must be a string/],
    ["status", { signature: wallet }, /^signature must be a signature/],
    ["transaction", { signature: "!" }, /^signature must be a signature/],
    ["signatures", { address: wallet, until: "x" }, /^until must be a signature/],
    ["verify_signature", { address: wallet, message: "m", signature: "x" }, /^signature must be/],
    ["decode_transaction", { transaction: "not base64" }, /^transaction must be base64/],
    ["decode_transaction", { transaction: transaction.slice(0, 200) }, /^transaction is truncated/],
    ["simulate", { transaction: transaction.slice(0, 200) }, /^transaction is truncated/],
    ["simulate", {}, /either transaction or instructions/],
    ["simulate", { transaction, signer: wallet }, /^signer goes only with instructions/],
    ["simulate", { instructions: [{ ...oversized, data: "?" }] }, /^instructions\[0\]\.data must be/],
    ["simulate", { instructions: [oversized] }, /instructions exceeds the limit of 1232 bytes/],
    ["airdrop", { address: wallet, sol: "0.0000000001" }, /^sol.* too many decimal places/],
    ["airdrop", { address: wallet, sol: 1e-10 }, /^sol.* too many decimal places/],
    ["airdrop", { address: wallet, sol: 0 }, /^sol must be more than 0/],
    ["airdrop", { address: mint, sol: "1" }, /^address is a token's mint/],
  ];
  for (const [index, [tool, args, message]] of cases.entries()) {
    it(`solana.${tool} fails with ${message.source.replace(/[1-9A-Za-z]{43,44}/, "<address>")} (case ${index})`, async () => {
      const { status, error } = await solua.call(`solana.${tool}`, args);
      assert.match(error, message);
      assert.equal(status, 400);
    });
  }
});
