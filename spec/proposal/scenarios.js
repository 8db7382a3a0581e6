// Proposals that the review page, `solua approve` and the HTTP specs each sign.
import assert from "node:assert/strict";
import * as token from "@solana/spl-token";
import { PublicKey, SystemProgram } from "@solana/web3.js";
import { PRACTICE, randomAddress, transferInstruction } from "../../scripts/localnet/localnet.js";
import { KEYPAIR, SIGNER, SOL, sendRequest, signTransaction, toJson, waitForStatus } from "./fixture.js";

export const LAMPORTS = 1_000_000n;
export const NEW_ACCOUNT = randomAddress();
export const createAddresses = (length) => Array.from({ length }, randomAddress);
export const buildTransfers = (recipients) => recipients.map((to) => transferInstruction(SIGNER, to, LAMPORTS));
export const getTokenAmount = (net, address) => Buffer.from(net.account(String(address)).data).readBigUInt64LE(64);

/** Writes an active lookup table whose entries are all usable, and returns its address. */
export function setLookupTable(net, entries, address = randomAddress()) {
  const header = Buffer.alloc(56);
  header.writeUInt32LE(1);
  header.fill(0xff, 4, 12);
  header[20] = entries.length;
  const data = Buffer.concat([header, ...entries.map((entry) => new PublicKey(entry).toBuffer())]);
  net.setAccount(address, { owner: "AddressLookupTab1e1111111111111111111111111", data });
  return address;
}

/** Returns the instructions that create a mint at NEW_ACCOUNT, which `demo.create_account` replaces. */
export function buildMintInstructions(authority = SIGNER) {
  const mint = new PublicKey(NEW_ACCOUNT);
  const options = { lamports: 1_461_600, space: token.MINT_SIZE, programId: token.TOKEN_PROGRAM_ID };
  return [
    SystemProgram.createAccount({ fromPubkey: KEYPAIR.publicKey, newAccountPubkey: mint, ...options }),
    token.createInitializeMint2Instruction(mint, 6, new PublicKey(authority), null),
  ];
}

export const buildNewAccountArguments = (instructions) => ({
  placeholder: NEW_ACCOUNT,
  instructions: instructions.map(toJson),
});

/** Returns groups that each create a recipient's token account and pay it its index plus 1. */
export function buildTokenPayments(net, count, balance = 10_000n) {
  const mint = new PublicKey(net.setMint({ decimals: 6 }));
  const source = new PublicKey(net.setTokenAccount({ mint: String(mint), owner: SIGNER, amount: balance }));
  const accounts = [];
  const groups = createAddresses(count).map((address, i) => {
    const owner = new PublicKey(address);
    const account = (accounts[i] = token.getAssociatedTokenAddressSync(mint, owner, true));
    return [
      token.createAssociatedTokenAccountIdempotentInstruction(KEYPAIR.publicKey, account, owner, mint),
      token.createTransferCheckedInstruction(source, mint, account, KEYPAIR.publicKey, i + 1, 6),
    ].map(toJson);
  });
  const assertPaidOnce = () =>
    assert.deepEqual(
      accounts.map((account) => getTokenAmount(net, account)),
      accounts.map((_, i) => BigInt(i + 1)),
    );
  return { groups, source, assertPaidOnce };
}

const STAKE_ARGUMENTS = { sol: "2", voteAccount: PRACTICE.voteAccount };
const STAKE_VOTER_OFFSET = 124;

/** Signs each transaction of `proposal` as a wallet does, and returns the body of the submit request. */
export async function fetchAndSignAll(proposal) {
  const { data } = await sendRequest(proposal, "transaction", {});
  assert.ok(data.transaction ?? data.transactions, data.obstacle);
  return data.transactions
    ? { transactions: data.transactions.map(({ transaction }) => signTransaction(transaction)) }
    : { transaction: signTransaction(data.transaction) };
}

/** Signs and submits `proposal`, and returns it once it is confirmed. */
export async function executeProposal(proposal) {
  assert.equal((await sendRequest(proposal, "submit", await fetchAndSignAll(proposal))).error, undefined);
  await waitForStatus(proposal, "confirmed");
  return proposal;
}

/** Each creates a proposal, and returns it with a function that asserts its effect on the chain. */
export const SCENARIOS = {
  async "a v0 transaction with 40 recipients"({ net, propose }) {
    const recipients = createAddresses(40);
    const lookupTables = [setLookupTable(net, recipients.slice(15)), setLookupTable(net, recipients.slice(0, 20))];
    const proposal = await propose(buildTransfers(recipients), { lookupTables });
    return [proposal, () => assert.deepEqual(new Set(recipients.map((to) => net.balance(to))), new Set([LAMPORTS]))];
  },

  async "a new mint with a one-time key"({ net, solua }) {
    const proposal = await solua.data("demo.create_account", buildNewAccountArguments(buildMintInstructions()));
    const readMint = () => token.MintLayout.decode(net.account(proposal.newAccounts[0]).data);
    return [proposal, () => assert.equal(String(readMint().mintAuthority), SIGNER)];
  },

  async "a stake's creation and delegation"({ net, solua }) {
    const proposal = await solua.data("solana.stake", STAKE_ARGUMENTS);
    const assertDelegated = () => {
      const data = Buffer.from(net.account(proposal.stakeAccount).data).subarray(STAKE_VOTER_OFFSET);
      const delegation = [String(new PublicKey(data.subarray(0, 32))), data.readBigUInt64LE(32)];
      assert.deepEqual(delegation, [PRACTICE.voteAccount, 2n * SOL]);
    };
    return [proposal, assertDelegated];
  },

  async "a stake's withdrawal"({ net, solua }) {
    const { stakeAccount } = await executeProposal(await solua.data("solana.stake", STAKE_ARGUMENTS));
    await executeProposal(await solua.data("solana.unstake", { stakeAccount }));
    const proposal = await solua.data("solana.withdraw_stake", { stakeAccount });
    const expectedBalance = net.balance(SIGNER) + net.balance(stakeAccount) - 5000n;
    return [proposal, () => assert.deepEqual([net.account(stakeAccount), net.balance(SIGNER)], [null, expectedBalance])];
  },

  async "a batch of 40 token payments"({ net, solua }) {
    const { groups, assertPaidOnce } = buildTokenPayments(net, 40);
    return [await solua.data("demo.batch", { groups }), assertPaidOnce];
  },
};

/** Lets two sends through, and calls `kill` once the third has landed, before its response. */
export function killAtThirdSend(net, kill) {
  let sendCount = 0;
  return new Promise((resolve) =>
    net.intercept(async ({ method }, respond) => {
      const response = await respond();
      if (method === "sendTransaction" && ++sendCount === 3) resolve(await kill());
      return response;
    }),
  );
}
