import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import * as kit from "@solana/kit";
import * as token from "@solana/spl-token";
import * as web3 from "@solana/web3.js";
import { parseJson } from "../../../scripts/localnet/http.js";
import {
  DROP,
  TOKEN_2022_PROGRAM,
  TOKEN_PROGRAM,
  randomAddress,
  startLocalnet,
} from "../../../scripts/localnet/localnet.js";

const SOL = 1_000_000_000n;
const BASE64 = { encoding: "base64" };
const genesisHash = randomAddress();
const net = await startLocalnet({ slotMs: 0, vault: false, genesisHash });
const connection = new web3.Connection(net.rpcUrl, "confirmed");
after(net.close);

async function post(body) {
  const response = await fetch(net.rpcUrl, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  return parseJson(Buffer.from(await response.arrayBuffer()));
}
const call = (method, ...params) => post(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
const getValue = async (...request) => (await call(...request)).result.value;
const getErrorCode = async (...request) => (await call(...request)).error?.code;
const createPublicKey = () => new web3.PublicKey(randomAddress());
const serializeBase64 = (transaction) => Buffer.from(transaction.serialize()).toString("base64");
const buildTransfer = (from, toPubkey, lamports) =>
  web3.SystemProgram.transfer({ fromPubkey: from.publicKey, toPubkey, lamports });

function createFundedKeypair() {
  const payer = web3.Keypair.generate();
  net.airdrop(`${payer.publicKey}`, 10n * SOL);
  return payer;
}

function buildSignedTransaction(payer, instructions, tables) {
  const { blockhash } = net.chain.getLatestBlockhash();
  const message = new web3.TransactionMessage({
    payerKey: payer.publicKey,
    recentBlockhash: blockhash,
    instructions,
  });
  const transaction = new web3.VersionedTransaction(
    tables ? message.compileToV0Message(tables) : message.compileToLegacyMessage(),
  );
  transaction.sign([payer]);
  return transaction;
}

describe("the protocol", () => {
  it("responds to a batch in order, failures included", async () => {
    const requests = ["getGenesisHash", "getNothing", "getHealth"].map((method, id) => ({
      jsonrpc: "2.0",
      id,
      method,
    }));
    const responses = await post(JSON.stringify([...requests, 7]));
    assert.deepEqual(
      responses.map(({ result, error }) => result ?? error.code),
      [genesisHash, -32601, "ok", -32600],
    );
    assert.equal((await post("{")).error.code, -32700);
  });

  it("preserves a u64 in requests and responses", async () => {
    const key = randomAddress();
    await post(
      `{"jsonrpc":"2.0","id":1,"method":"requestAirdrop","params":["${key}",9007199254740993]}`,
    );
    const { lamports, rentEpoch } = await getValue("getAccountInfo", key, BASE64);
    assert.deepEqual([lamports, rentEpoch], [9007199254740993n, 18446744073709551615n]);
  });

  it("rejects 101 accounts, an invalid key and a future minContextSlot", async () => {
    const keys = (length) => Array.from({ length }, randomAddress);
    assert.deepEqual(await getValue("getMultipleAccounts", keys(100)), Array(100).fill(null));
    assert.equal(await getErrorCode("getMultipleAccounts", keys(101)), -32602);
    assert.equal(await getErrorCode("getBalance", "not-a-key"), -32602);
    assert.equal(await getErrorCode("getSlot", { minContextSlot: net.chain.slot }), undefined);
    assert.equal(await getErrorCode("getSlot", { minContextSlot: net.chain.slot + 1 }), -32016);
  });

  it("describes the cluster as web3.js expects", async () => {
    const { absoluteSlot, blockHeight } = await connection.getEpochInfo();
    assert.deepEqual(
      [absoluteSlot, blockHeight],
      [await connection.getSlot(), await connection.getBlockHeight()],
    );
    assert.equal((await connection.getRecentPrioritizationFees()).length, 150);
    assert.equal(await connection.getMinimumBalanceForRentExemption(0), 650240);
    assert.match((await connection.getVersion())["solana-core"], /^\d+\.\d+\.\d+$/);
  });

  it("counts requests, and can drop a request or its response", async (t) => {
    t.after(() => net.intercept());
    const key = randomAddress();
    net.counts.clear();
    net.intercept(() => DROP);
    await assert.rejects(call("requestAirdrop", key, 1e9));
    assert.equal(net.balance(key), 0n);
    net.intercept((_call, respond) => respond() && DROP);
    await assert.rejects(call("requestAirdrop", key, 1e9));
    assert.equal(net.balance(key), SOL);
    assert.deepEqual([...net.counts], [["requestAirdrop", 2]]);
  });
});

describe("accounts", () => {
  it("filters and slices a program's accounts", async () => {
    const owner = randomAddress();
    for (const text of ["abcd", "abxy", "abcde"])
      net.setAccount(randomAddress(), { owner, data: Buffer.from(text) });
    const filters = [
      { dataSize: 4 },
      { memcmp: { offset: 2, bytes: btoa("cd"), encoding: "base64" } },
    ];
    const accounts = await getValue("getProgramAccounts", owner, {
      ...BASE64,
      filters,
      withContext: true,
      dataSlice: { offset: 1, length: 2 },
    });
    assert.deepEqual(
      accounts.map(({ account }) => [atob(account.data[0]), account.space]),
      [["bc", 4]],
    );
    assert.equal(
      await getErrorCode("getProgramAccounts", owner, { filters: Array(5).fill(filters[0]) }),
      -32602,
    );
  });

  it("lists 10,000 token accounts, by program or by mint", async () => {
    const owner = randomAddress();
    const [common, rare] = [net.setMint(), net.setMint()];
    for (let i = 0; i < 9999; i++)
      await net.setTokenAccount({ mint: common, owner, amount: 1n, address: randomAddress() });
    const address = await net.setTokenAccount({ mint: rare, owner, amount: 1n });
    const list = (by) => getValue("getTokenAccountsByOwner", owner, by, BASE64);
    assert.equal((await list({ programId: TOKEN_PROGRAM })).length, 10_000);
    assert.deepEqual(await list({ programId: TOKEN_2022_PROGRAM }), []);
    assert.deepEqual(
      (await list({ mint: rare })).map(({ pubkey }) => pubkey),
      [address],
    );
    assert.equal(await getErrorCode("getTokenAccountsByOwner", owner, { mint: randomAddress() }), -32602);
  });
});

describe("transactions", () => {
  it("processes the same bytes once, at the fee that it quoted", async () => {
    const [payer, to] = [createFundedKeypair(), createPublicKey()];
    const price = web3.ComputeBudgetProgram.setComputeUnitPrice({ microLamports: 1_234_567 });
    const transaction = buildSignedTransaction(payer, [price, buildTransfer(payer, to, SOL)]);
    const { value: fee } = await connection.getFeeForMessage(transaction.message);
    const signature = await connection.sendTransaction(transaction);
    assert.equal(
      (await call("sendTransaction", serializeBase64(transaction), BASE64)).error.data.err,
      "AlreadyProcessed",
    );
    assert.equal(await connection.sendTransaction(transaction, { skipPreflight: true }), signature);
    assert.deepEqual(
      [net.balance(`${to}`), net.balance(`${payer.publicKey}`)],
      [SOL, 9n * SOL - BigInt(fee)],
    );
    assert.equal(
      (await connection.getSignatureStatus(signature)).value.confirmationStatus,
      "finalized",
    );
    const { meta } = await connection.getTransaction(signature);
    assert.deepEqual([meta.fee, meta.preBalances[1], meta.postBalances[1]], [fee, 0, 1e9]);
  });

  it("accepts a blockhash up to its last valid height, and no later", async () => {
    const payer = createFundedKeypair();
    const { blockhash, lastValidBlockHeight } = await connection.getLatestBlockhash();
    const [validTransaction, expiredTransaction] = [1, 2].map(() => buildSignedTransaction(payer, [buildTransfer(payer, createPublicKey(), SOL)]));
    net.advance(lastValidBlockHeight - (await connection.getBlockHeight()));
    await connection.sendTransaction(validTransaction);
    net.advance();
    assert.equal(await getValue("isBlockhashValid", blockhash), false);
    assert.equal(
      (await call("sendTransaction", serializeBase64(expiredTransaction), BASE64)).error.data.err,
      "BlockhashNotFound",
    );
    const dropped = await connection.sendTransaction(expiredTransaction, { skipPreflight: true });
    assert.deepEqual(await getValue("getSignatureStatuses", [dropped]), [null]);
  });

  it("rejects a failing transaction in preflight; without preflight it lands and pays its fee", async () => {
    const payer = createFundedKeypair();
    const transaction = buildSignedTransaction(payer, [buildTransfer(payer, createPublicKey(), 11n * SOL)]);
    const { error } = await call("sendTransaction", serializeBase64(transaction), BASE64);
    assert.deepEqual(
      [error.code, error.data.err],
      [-32002, { InstructionError: [0, { Custom: 1 }] }],
    );
    assert.equal(net.balance(`${payer.publicKey}`), 10n * SOL);
    const { meta } = await connection.getTransaction(
      await connection.sendTransaction(transaction, { skipPreflight: true }),
    );
    assert.deepEqual(
      [meta.err, BigInt(meta.postBalances[0])],
      [error.data.err, net.balance(`${payer.publicKey}`)],
    );
    assert.equal(meta.preBalances[0] - meta.postBalances[0], 5000);
    const dust = await getValue(
      "simulateTransaction",
      serializeBase64(buildSignedTransaction(payer, [buildTransfer(payer, createPublicKey(), 1)])),
      BASE64,
    );
    assert.deepEqual(dust.err, { InsufficientFundsForRent: { account_index: 1 } });
  });

  it("lands nothing with any one byte changed, or truncated at any offset", async () => {
    const payer = createFundedKeypair();
    const bytes = Buffer.from(buildSignedTransaction(payer, [buildTransfer(payer, createPublicKey(), SOL)]).serialize());
    const corrupted = [...bytes].flatMap((byte, offset) => [
      bytes.with(offset, byte ^ (1 << (offset % 8))),
      bytes.subarray(0, offset),
    ]);
    for (const [i, variant] of corrupted.entries()) {
      const { error } = await call("sendTransaction", Buffer.from(variant).toString("base64"), {
        ...BASE64,
        skipPreflight: i % 4 === 0,
      });
      assert.ok(
        error ? [-32602, -32003].includes(error.code) : i % 4 === 0,
        `${i}: ${error?.message}`,
      );
    }
    assert.equal(net.balance(`${payer.publicKey}`), 10n * SOL);
  });

  it("simulates an unsigned Token-2022 transfer, and changes no account", async () => {
    const [payer, to] = [createFundedKeypair(), createPublicKey()];
    const program = token.TOKEN_2022_PROGRAM_ID;
    const closable = { type: 3, data: payer.publicKey.toBytes() };
    const mint = new web3.PublicKey(
      net.setMint({ programId: `${program}`, decimals: 2, extensions: [closable] }),
    );
    await net.setTokenAccount({
      mint: `${mint}`,
      owner: `${payer.publicKey}`,
      amount: 2n ** 60n + 1n,
    });
    const [source, target] = [payer.publicKey, to].map((owner) =>
      token.getAssociatedTokenAddressSync(mint, owner, true, program),
    );
    const transaction = buildSignedTransaction(payer, [
      token.createAssociatedTokenAccountInstruction(payer.publicKey, target, to, mint, program),
      token.createTransferCheckedInstruction(
        source,
        mint,
        target,
        payer.publicKey,
        1000,
        2,
        [],
        program,
      ),
    ]);
    transaction.signatures[0].fill(0);
    net.expireBlockhash();
    const simulate = (options) =>
      call("simulateTransaction", serializeBase64(transaction), { ...BASE64, ...options });
    assert.equal((await simulate()).result.value.err, "BlockhashNotFound");
    assert.equal((await simulate({ sigVerify: true })).error.code, -32003);
    const { result } = await simulate({
      replaceRecentBlockhash: true,
      innerInstructions: true,
      accounts: { addresses: [target] },
    });
    const { err, fee, accounts, innerInstructions, preTokenBalances, postTokenBalances } =
      result.value;
    const amounts = (balances) =>
      balances.map(({ uiTokenAmount }) => uiTokenAmount.uiAmountString).sort();
    assert.deepEqual(
      [err, fee, accounts[0].owner, innerInstructions[0].index],
      [null, 5000, `${program}`, 0],
    );
    assert.deepEqual(amounts(preTokenBalances), ["11529215046068469.77"]);
    assert.deepEqual(amounts(postTokenBalances), ["10", "11529215046068459.77"]);
    assert.equal(net.account(`${target}`), null);
  });

  it("runs v0 through a lookup table, and shows it only to clients that support v0", async () => {
    const [payer, to] = [createFundedKeypair(), createPublicKey()];
    const roles = { authority: payer.publicKey, payer: payer.publicKey };
    const [create, lookupTable] = web3.AddressLookupTableProgram.createLookupTable({
      ...roles,
      recentSlot: await connection.getSlot(),
    });
    await connection.sendTransaction(
      buildSignedTransaction(payer, [
        create,
        web3.AddressLookupTableProgram.extendLookupTable({
          ...roles,
          lookupTable,
          addresses: [to],
        }),
      ]),
    );
    const { value: table } = await connection.getAddressLookupTable(lookupTable);
    const signature = await connection.sendTransaction(
      buildSignedTransaction(payer, [buildTransfer(payer, to, SOL)], [table]),
    );
    assert.equal(await getErrorCode("getTransaction", signature), -32015);
    const { version, meta } = await connection.getTransaction(signature, {
      maxSupportedTransactionVersion: 0,
    });
    assert.deepEqual(
      [version, `${meta.loadedAddresses.writable}`, meta.postBalances.at(-1)],
      [0, `${to}`, 1e9],
    );
  });

  it("runs v1, and shows it only to clients that support v1", async () => {
    const payer = await kit.generateKeyPairSigner();
    net.airdrop(payer.address, SOL);
    const transaction = await kit.signTransactionMessageWithSigners({
      version: 1,
      feePayer: payer,
      lifetimeConstraint: net.chain.getLatestBlockhash(),
      instructions: [
        {
          programAddress: "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr",
          data: Buffer.alloc(1500, "a"),
        },
      ],
      config: {
        priorityFeeLamports: 77n,
        computeUnitLimit: 1_000_000,
        loadedAccountsDataSizeLimit: 1_000_000,
      },
    });
    const text = kit.getBase64EncodedWireTransaction(transaction);
    const { result: signature } = await call("sendTransaction", text, BASE64);
    assert.equal(
      await getErrorCode("getTransaction", signature, { ...BASE64, maxSupportedTransactionVersion: 0 }),
      -32015,
    );
    const { result } = await call("getTransaction", signature, {
      ...BASE64,
      maxSupportedTransactionVersion: 1,
    });
    assert.deepEqual([result.version, result.transaction[0], result.meta.fee], [1, text, 5077]);
    assert.equal(net.balance(payer.address), SOL - 5077n);
  });

  it("pages through an address's signatures, newest first", async () => {
    const key = createPublicKey();
    const [first, second, third] = [1, 2, 3].map(() => net.airdrop(`${key}`, SOL));
    const page = async (options) =>
      (await connection.getSignaturesForAddress(key, options)).map(({ signature }) => signature);
    assert.deepEqual(await page({ limit: 2 }), [third, second]);
    assert.deepEqual(await page({ before: second }), [first]);
    assert.deepEqual(await page({ until: second }), [third]);
  });
});

describe("blocks", () => {
  it("lists consecutive slots whose heights and hashes match the chain's", async () => {
    net.advance(3);
    const { absoluteSlot: slot, blockHeight } = await connection.getEpochInfo();
    assert.deepEqual(await connection.getBlocks(slot - 2, slot + 5), [slot - 2, slot - 1, slot]);
    const { result: block } = await call("getBlock", slot, { transactionDetails: "none" });
    const { blockhash } = await connection.getLatestBlockhash();
    assert.deepEqual([block.blockHeight, block.blockhash], [blockHeight, blockhash]);
  });

  it("has no block before minimumLedgerSlot", async () => {
    const slot = await connection.getMinimumLedgerSlot();
    assert.deepEqual(await connection.getBlocks(slot - 5, slot), [slot]);
    assert.equal(await getErrorCode("getBlock", slot - 1, { transactionDetails: "none" }), -32004);
  });
});
