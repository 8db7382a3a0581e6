// Mints and token accounts of both token programs.
import { findAddress, fromBase58, randomAddress, toBase58 } from "./keys.js";
import { SYSTEM_PROGRAM } from "./transaction.js";

/**
 * @typedef {import("./chain.js").Account} Account
 * @typedef {import("./chain.js").Chain} Chain
 */

export const TOKEN_PROGRAM = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA";
export const TOKEN_2022_PROGRAM = "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb";
export const TOKEN_PROGRAMS = [TOKEN_PROGRAM, TOKEN_2022_PROGRAM];
const ASSOCIATED_TOKEN_PROGRAM = "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL";

const MINT_LAYOUT = { size: 82, supply: 36, decimals: 44, initialized: 45 };
const ACCOUNT_LAYOUT = { size: 165, mint: 0, owner: 32, amount: 64, state: 108 };
/** Token-2022 with extensions: the byte at offset `ACCOUNT_LAYOUT.size` distinguishes mints from accounts. */
const ACCOUNT_TYPE = { mint: 1, account: 2 };

const CREATE_IDEMPOTENT = 1;
const TRANSFER = 3;

/**
 * @param {string} owner
 * @param {string} mint
 */
function findAssociatedTokenAddress(owner, mint, programId = TOKEN_PROGRAM) {
  return findAddress(ASSOCIATED_TOKEN_PROGRAM, [owner, programId, mint].map(fromBase58));
}

/**
 * Returns the instructions that create the associated token account of `destination` if it is missing,
 * with `owner` paying its rent, and transfer `amount` to it. `mint` must belong to the Token program.
 * @param {{mint: string, owner: string, destination: string, amount: bigint}} transfer
 * @returns {import("./transaction.js").Instruction[]}
 */
export function createTokenTransferInstructions({ mint, owner, destination, amount }) {
  const [source, target] = [owner, destination].map((wallet) => ({
    pubkey: findAssociatedTokenAddress(wallet, mint),
    isSigner: false,
    isWritable: true,
  }));
  const signer = { pubkey: owner, isSigner: true, isWritable: true };
  const readonlyAccounts = [destination, mint, SYSTEM_PROGRAM, TOKEN_PROGRAM].map((pubkey) => ({
    pubkey,
    isSigner: false,
    isWritable: false,
  }));
  const data = Buffer.alloc(9, TRANSFER);
  data.writeBigUInt64LE(amount, 1);
  return [
    {
      programId: ASSOCIATED_TOKEN_PROGRAM,
      accounts: [signer, target, ...readonlyAccounts],
      data: Buffer.of(CREATE_IDEMPOTENT),
    },
    { programId: TOKEN_PROGRAM, accounts: [source, target, signer], data },
  ];
}

/** @param {Buffer} data */
function isTokenAccount(data) {
  return (
    (data.length === ACCOUNT_LAYOUT.size || data[ACCOUNT_LAYOUT.size] === ACCOUNT_TYPE.account) &&
    data[ACCOUNT_LAYOUT.state] !== 0
  );
}

/**
 * @param {Chain} chain
 * @param {string} programId
 * @param {string} owner
 * @param {string} [mint]
 */
export function findTokenAccounts(chain, programId, owner, mint) {
  const ownerBytes = fromBase58(owner);
  const mintBytes = mint ? fromBase58(mint) : undefined;
  return chain.findProgramAccounts(
    programId,
    (data) =>
      isTokenAccount(data) &&
      ownerBytes.compare(data, ACCOUNT_LAYOUT.owner, ACCOUNT_LAYOUT.owner + 32) === 0 &&
      !mintBytes?.compare(data, ACCOUNT_LAYOUT.mint, ACCOUNT_LAYOUT.mint + 32),
  );
}

/**
 * Returns the balance of `account`, or null if it is not a token account or its mint is missing.
 * @param {Account | null} account
 * @param {(address: string) => Account | null} getAccount Returns the mint's account.
 */
export function getTokenBalance(account, getAccount) {
  if (!account || !TOKEN_PROGRAMS.includes(account.owner) || !isTokenAccount(account.data))
    return null;
  const mint = toBase58(account.data.subarray(ACCOUNT_LAYOUT.mint, ACCOUNT_LAYOUT.mint + 32));
  const decimals = getAccount(mint)?.data[MINT_LAYOUT.decimals];
  if (decimals === undefined) return null;
  const amount = account.data.readBigUInt64LE(ACCOUNT_LAYOUT.amount).toString();
  const digits = amount.padStart(decimals + 1, "0");
  const decimalPointIndex = digits.length - decimals;
  const uiAmountString =
    `${digits.slice(0, decimalPointIndex)}.${digits.slice(decimalPointIndex)}`.replace(
      /\.?0*$/,
      "",
    );
  return {
    mint,
    owner: toBase58(account.data.subarray(ACCOUNT_LAYOUT.owner, ACCOUNT_LAYOUT.owner + 32)),
    programId: account.owner,
    uiTokenAmount: { amount, decimals, uiAmount: Number(uiAmountString) || null, uiAmountString },
  };
}

/**
 * Writes a mint account directly, and returns its address.
 * @param {Chain} chain
 * @param {{address?: string, programId?: string, decimals?: number, supply?: bigint, authority?: string,
 *   extensions?: {type: number, data: Uint8Array}[]}} [mint]
 */
export function setMint(chain, mint = {}) {
  const { address = randomAddress(), programId = TOKEN_PROGRAM, extensions = [] } = mint;
  const fields = Buffer.alloc(extensions.length > 0 ? ACCOUNT_LAYOUT.size + 1 : MINT_LAYOUT.size);
  if (mint.authority) fields.set([1, 0, 0, 0, ...fromBase58(mint.authority)]);
  fields.writeBigUInt64LE(mint.supply ?? 0n, MINT_LAYOUT.supply);
  fields[MINT_LAYOUT.decimals] = mint.decimals ?? 6;
  fields[MINT_LAYOUT.initialized] = 1;
  if (extensions.length > 0) fields[ACCOUNT_LAYOUT.size] = ACCOUNT_TYPE.mint;
  const entries = extensions.flatMap(({ type, data }) => [
    Buffer.from(Uint16Array.of(type, data.length).buffer),
    data,
  ]);
  chain.setAccount(address, { owner: programId, data: Buffer.concat([fields, ...entries]) });
  return address;
}

/**
 * Writes a token account, by default the associated one, and returns its address.
 * @param {Chain} chain
 * @param {{mint: string, owner: string, amount: bigint, address?: string}} account
 */
export function setTokenAccount(chain, { mint, owner, amount, address }) {
  const programId = chain.getAccount(mint)?.owner;
  if (!programId) throw new Error(`cannot create the token account: mint ${mint} does not exist`);
  const data = Buffer.alloc(ACCOUNT_LAYOUT.size);
  data.set(fromBase58(mint), ACCOUNT_LAYOUT.mint);
  data.set(fromBase58(owner), ACCOUNT_LAYOUT.owner);
  data.writeBigUInt64LE(amount, ACCOUNT_LAYOUT.amount);
  data[ACCOUNT_LAYOUT.state] = 1;
  const accountAddress = address ?? findAssociatedTokenAddress(owner, mint, programId);
  chain.setAccount(accountAddress, { owner: programId, data });
  return accountAddress;
}
