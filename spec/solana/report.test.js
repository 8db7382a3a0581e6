// What solana.transaction and solana.simulate say about inner instructions, authorities, tokens and memos.
import assert from "node:assert/strict";
import { after, afterEach, it } from "node:test";
import * as token from "@solana/spl-token";
import * as web3 from "@solana/web3.js";
import { PRACTICE, TOKEN_PROGRAM, randomAddress, startLocalnet, transferInstruction } from "../../scripts/localnet/localnet.js";
import { MAINNET } from "../support/mock_rpc.js";
import { startSolua } from "../support/solua.js";
import { setMetaplexMetadata } from "./metadata.js";
import { encodeBase58 } from "./random.js";

const SIGNER = PRACTICE.signer.address;
const STAKE_PROGRAM = `${web3.StakeProgram.programId}`;
const MAX_U64 = 2n ** 64n - 1n;

const net = await startLocalnet({ slotMs: 0, vault: false, genesisHash: MAINNET });
const env = { ...net.env, SOLUA_SIGNER: SIGNER };
const solua = await startSolua({ env });
after(() => solua.stop().finally(net.close));
afterEach(() => net.intercept((_, respond) => respond()));

const toKey = (address) => new web3.PublicKey(address);
const fromWeb3 = ({ programId, keys, data }) => ({
  programId: `${programId}`,
  accounts: keys.map((meta) => ({ ...meta, pubkey: `${meta.pubkey}` })),
  data,
});
const simulate = (instructions) =>
  solua.data("solana.simulate", { instructions: instructions.map((item) => ({ ...item, data: Buffer.from(item.data).toString("base64") })) });
const explain = (instructions) => solua.data("solana.transaction", { signature: net.send(instructions, [PRACTICE.signer]) });
const createPayment = () => transferInstruction(SIGNER, randomAddress(), 1_000_000n);

function rewriteResults(rewrittenMethod, rewrite) {
  net.intercept(({ method }, respond) => {
    const response = respond();
    if (method === rewrittenMethod) rewrite(response.result);
    return response;
  });
}

async function createTokenTransfer(mint) {
  const source = toKey(await net.setTokenAccount({ mint, owner: SIGNER, amount: 9_000_000n }));
  const recipient = toKey(randomAddress());
  const destination = token.getAssociatedTokenAddressSync(toKey(mint), recipient, true);
  return [
    token.createAssociatedTokenAccountInstruction(toKey(SIGNER), destination, recipient, toKey(mint)),
    token.createTransferInstruction(source, destination, toKey(SIGNER), 2_000_000n),
  ].map(fromWeb3);
}

it("decodes inner instructions, and shows memos and an imitation's symbol", async () => {
  const mint = net.setMint();
  setMetaplexMetadata(net, mint, "Coin", "USDС");
  const memo = { programId: "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr", accounts: [], data: Buffer.from("invoice 7") };
  const instructions = [...(await createTokenTransfer(mint)), memo];
  for (const report of [await simulate(instructions), await explain(instructions)]) {
    assert.deepEqual(
      report.instructions[0].innerInstructions.map(({ program, name, stackHeight }) => `${stackHeight} ${program} ${name}`),
      ["2 Token getAccountDataSize", "2 System createAccount", "2 Token initializeImmutableOwner", "2 Token initializeAccount3"],
    );
    assert.deepEqual(report.tokenChanges.map(({ symbol, identity, imitates }) => `${symbol} ${identity} ${imitates}`), Array(2).fill("USDС issuer_claim USDC"));
    assert.deepEqual([report.memos, report.authorityChanges, report.note], [["invoice 7"], undefined, undefined]);
  }
});

it("lists changes of a token account's and a stake account's authorities, unless it fails", async () => {
  const [other, stake] = [randomAddress(), randomAddress()];
  const account = await net.setTokenAccount({ mint: net.setMint(), owner: SIGNER, amount: 1n });
  const data = Buffer.alloc(200);
  data.set([1, ...Buffer.alloc(11), ...toKey(SIGNER).toBuffer(), ...toKey(SIGNER).toBuffer()]);
  net.setAccount(stake, { owner: STAKE_PROGRAM, data });
  const lockupData = Buffer.from([6, 0, 0, 0, 0, 1, 9, 0, 0, 0, 0, 0, 0, 0, 0]);
  const stakeAccounts = [{ pubkey: stake, isSigner: false, isWritable: true }, { pubkey: SIGNER, isSigner: true, isWritable: false }];
  const instructions = [
    ...[
      token.createApproveInstruction(toKey(account), toKey(other), toKey(SIGNER), MAX_U64),
      token.createRevokeInstruction(toKey(account), toKey(SIGNER)),
      token.createSetAuthorityInstruction(toKey(account), toKey(SIGNER), token.AuthorityType.AccountOwner, toKey(other)),
      ...web3.StakeProgram.authorize({ stakePubkey: toKey(stake), authorizedPubkey: toKey(SIGNER), newAuthorizedPubkey: toKey(other), stakeAuthorizationType: web3.StakeAuthorizationLayout.Staker }).instructions,
    ].map(fromWeb3),
    { programId: STAKE_PROGRAM, accounts: stakeAccounts, data: lockupData },
  ];
  const failed = await simulate([...instructions, transferInstruction(SIGNER, other, MAX_U64)]);
  assert.deepEqual([failed.wouldSucceed, failed.authorityChanges], [false, undefined]);
  for (const report of [await simulate(instructions), await explain(instructions)])
    assert.deepEqual(report.authorityChanges, [
      { instruction: 0, account, authority: "delegate", newAuthority: other, allowance: `${MAX_U64}` },
      { instruction: 1, account, authority: "delegate", newAuthority: null },
      { instruction: 2, account, authority: "accountOwner", newAuthority: other },
      { instruction: 3, account: stake, authority: "staker", newAuthority: other },
      { instruction: 4, account: stake, authority: "lockup", lockup: { epoch: "9" } },
    ]);
});

it("finds an approval in a raw, a batched and a jsonParsed inner instruction", async () => {
  const [source, delegate] = [randomAddress(), randomAddress()];
  const approve = [4, ...Buffer.alloc(8, 0xff)];
  const instructions = [
    { programId: TOKEN_PROGRAM, accounts: [source, delegate, SIGNER], data: encodeBase58(Buffer.from(approve)) },
    { programId: TOKEN_PROGRAM, accounts: [SIGNER, source, delegate, SIGNER], data: encodeBase58(Buffer.of(255, 1, 1, 17, 3, 9, ...approve)) },
    { programId: TOKEN_PROGRAM, parsed: { type: "approveChecked", info: { source, mint: randomAddress(), delegate, owner: SIGNER, tokenAmount: { amount: `${MAX_U64}`, decimals: 6 } } } },
  ];
  rewriteResults("simulateTransaction", ({ value }) => (value.innerInstructions = [{ index: 0, instructions }]));
  const expected = { instruction: 0, account: source, authority: "delegate", newAuthority: delegate, allowance: `${MAX_U64}` };
  assert.deepEqual((await simulate([createPayment()])).authorityChanges, [expected, expected, expected]);
});

it("notes missing or malformed inner instructions", async () => {
  for (const innerInstructions of [null, [{ index: 0, instructions: [{ programIdIndex: 99, accounts: [], data: "" }] }]]) {
    rewriteResults("getTransaction", ({ meta }) => (meta.innerInstructions = innerInstructions));
    assert.match((await explain([createPayment()])).note, /did not return all instructions/);
  }
});

it("lists the instructions with status unknown if meta is null", async () => {
  rewriteResults("getTransaction", (result) => (result.meta = null));
  const { status, instructions, note } = await explain([createPayment()]);
  assert.deepEqual([status, instructions[0].name], ["unknown", "transfer"]);
  assert.match(note, /kept no outcome/);
});

it("keeps the token changes if their metadata cannot be fetched", async () => {
  const instructions = await createTokenTransfer(net.setMint());
  net.intercept(({ method }, respond) => (method === "getMultipleAccounts" ? { error: { code: -32052, message: "No" } } : respond()));
  const { tokenChanges, note } = await explain(instructions);
  assert.equal(tokenChanges.length, 2);
  assert.match(note, /metadata could not be fetched/);
});

it("sends one node check and two reads from a new process, for IDLs and USDC's symbol", async () => {
  const mint = net.setMint({ address: "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v" });
  const signature = net.send(await createTokenTransfer(mint), [PRACTICE.signer]);
  rewriteResults("getTransaction", ({ meta }) => meta.innerInstructions[0].instructions.push({ programId: randomAddress(), accounts: [], data: "" }));
  net.counts.clear();
  const { stdout } = await solua.run(["call", "solana.transaction", JSON.stringify({ signature })]);
  assert.equal(JSON.parse(stdout).tokenChanges[0].symbol, "USDC");
  const methods = [...net.counts.keys()];
  assert.deepEqual(methods.slice(0, 3).sort(), ["getGenesisHash", "getHealth", "getVersion"]);
  assert.deepEqual([...net.counts].slice(3), [["getTransaction", 1], ["getMultipleAccounts", 1]]);
});
