// Nodes that lack an account index or history, and what the runtime does to a message.
import assert from "node:assert/strict";
import { after, afterEach, it } from "node:test";
import * as web3 from "@solana/web3.js";
import { PRACTICE, buildTransaction, randomAddress, startLocalnet } from "../../scripts/localnet/localnet.js";
import { startSolua } from "../support/solua.js";
import { encodeBase58 } from "./random.js";

const MEMO_PROGRAM = "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr";
const UNKNOWN_SIGNATURE = encodeBase58(Buffer.alloc(64, 7));

const net = await startLocalnet({ slotMs: 0, vault: false });
const solua = await startSolua({ env: net.env });
after(() => solua.stop().finally(net.close));
afterEach(() => net.intercept((_, respond) => respond()));

const failRequests = (isMatch, code) =>
  net.intercept((call, respond) => (isMatch(call) ? { error: { code, message: "No" } } : respond()));

for (const code of [-32601, -32010])
  it(`counts only the associated account, and cannot list tokens, after error ${code}`, async () => {
    const [mint, owner] = [net.setMint(), randomAddress()];
    await net.setTokenAccount({ mint, owner, amount: 5_000_000n });
    await net.setTokenAccount({ mint, owner, amount: 1n, address: randomAddress() });
    failRequests(({ method }) => method === "getTokenAccountsByOwner", code);
    const { amount, note } = await solua.data("solana.token_balance", { owner, mint });
    assert.equal(amount, "5000000");
    assert.match(note, /only the associated token account/);
    assert.equal((await solua.data("solana.token_balance", { owner: randomAddress(), mint })).amount, "0");
    assert.match((await solua.call("solana.tokens", { owner })).error, /no account index; .* SOLANA_RPC_URL/);
  });

it("finds a recent transaction on a node with no history", async () => {
  failRequests(({ params }) => params[1]?.searchTransactionHistory, -32011);
  const { signature, status } = await solua.data("solana.airdrop", { address: randomAddress(), sol: "1" });
  assert.equal(status, "finalized");
  assert.equal((await solua.data("solana.status", { signature })).status, "finalized");
});

it("rejects an unknown before or until with a 400 that names it", async () => {
  for (const name of ["before", "until"]) {
    const { status, error } = await solua.call("solana.signatures", { address: randomAddress(), [name]: UNKNOWN_SIGNATURE });
    assert.match(`${status} ${error}`, new RegExp(`^400 ${name} is not a transaction`));
  }
});

it("lists each memo of a signature, even one that contains the separator", async () => {
  const memos = ["a; [1] b", "é"];
  net.send(memos.map((text) => ({ programId: MEMO_PROGRAM, accounts: [], data: Buffer.from(text) })), [PRACTICE.signer]);
  const { signatures } = await solua.data("solana.signatures", { address: PRACTICE.signer.address, limit: 1 });
  assert.deepEqual(signatures[0].memos, memos);
});

it("decodes a v1 transaction with 96 accounts", async () => {
  const keys = Array.from({ length: 96 }, (_, index) => Buffer.alloc(32, index + 1));
  const header = Buffer.concat([Buffer.of(0x81, 1, 0, 1, 0, 0, 0, 0), Buffer.alloc(32), Buffer.of(1, 96)]);
  const bytes = Buffer.concat([header, ...keys, Buffer.of(95, 1, 0, 0, 94), Buffer.alloc(64)]);
  const { instructions } = await solua.data("solana.decode_transaction", { transaction: bytes.toString("base64") });
  assert.equal(instructions[0].accounts[0].pubkey, encodeBase58(keys[94]));
});

it("shows a sysvar as read-only although the message marks it writable", async () => {
  const accounts = [`${web3.SYSVAR_RENT_PUBKEY}`, randomAddress()].map((pubkey) => ({ pubkey, isSigner: false, isWritable: true }));
  const { serialized } = buildTransaction({
    payer: PRACTICE.signer.address,
    ...net.chain.getLatestBlockhash(),
    instructions: [{ programId: MEMO_PROGRAM, accounts, data: Buffer.alloc(0) }],
    signers: [PRACTICE.signer],
  });
  const { instructions } = await solua.data("solana.decode_transaction", { transaction: serialized.toString("base64") });
  assert.deepEqual(instructions[0].accounts.map(({ isWritable }) => isWritable), [false, true]);
});
