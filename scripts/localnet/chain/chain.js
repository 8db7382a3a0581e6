// A single-node chain. LiteSVM executes transactions; this adds blocks, blockhash expiry and history.
import { address as toAddress, lamports as toLamports } from "@solana/kit";
import { FailedTransactionMetadata, LiteSVM } from "litesvm";
import { createKeypair, fromBase58, randomAddress, sha256, toBase58 } from "./keys.js";
import { createRejectedResult, formatError, toExecutionResult } from "./result.js";
import { getTokenBalance } from "./tokens.js";
import {
  buildTransaction,
  computeFee,
  SYSTEM_PROGRAM,
  transferInstruction,
} from "./transaction.js";

/**
 * @typedef {import("./transaction.js").Transaction} Transaction
 * @typedef {{lamports: bigint, owner: string, data: Buffer, executable: boolean}} Account
 * @typedef {ReturnType<Chain["simulate"]>} Execution
 * @typedef {{transaction: Transaction, execution: Execution, slot: number, blockTime: number}} Landed
 */

export const BLOCKHASH_LIFETIME = 150;
/** Slot minus block height. Nonzero as on a public cluster, so that a client that confuses them fails. */
const SKIPPED_SLOTS = 20_000_000;
const MAX_SLOT_HASHES = 512;
const LOOKUP_TABLE_HEADER_BYTES = 56;
const FAUCET_RESERVE_LAMPORTS = 1_000_000_000n;

/** Thrown before execution for a malformed transaction, or one that uses a missing lookup table. */
export class InvalidTransactionError extends Error {}

/**
 * @param {import("litesvm").Account} account
 * @param {string} [owner]
 * @returns {Account}
 */
function convertNativeAccount(account, owner = toBase58(account.owner())) {
  return {
    lamports: account.lamports(),
    owner,
    data: Buffer.from(account.data()),
    executable: account.executable(),
  };
}

export class Chain {
  // LiteSVM has a single blockhash and no expiry, so this class checks blockhashes and signatures.
  svm = new LiteSVM()
    .withNativeMints()
    .withSigverify(false)
    .withBlockhashCheck(false)
    .withTransactionHistory(0n);
  /**
   * The native binding of `svm`. Accepts serialized transactions, and scans accounts without encoding keys.
   * @type {import("litesvm/dist/internal.js").LiteSvm}
   */
  #native = this.svm["inner"];
  #faucet = createKeypair();
  /** @type {{slot: bigint, hash: string}[]} Newest first. */
  #blocks = [];
  /** @type {Map<string, Landed>} By signature, oldest first. */
  history = new Map();
  slot = Number(this.svm.getClock().slot);
  firstSlot = this.slot;

  constructor(genesisHash = randomAddress()) {
    this.genesisHash = genesisHash;
    this.advance();
  }

  get blockHeight() {
    return this.slot - SKIPPED_SLOTS;
  }

  /**
   * Returns the block height at `slot`, or undefined if `slot` is before `firstSlot` or in the future.
   * @param {number} slot
   */
  getBlockHeight(slot) {
    return slot >= this.firstSlot && slot <= this.slot ? slot - SKIPPED_SLOTS : undefined;
  }

  /** @param {number | bigint} slot */
  getBlockhash(slot) {
    return toBase58(sha256(this.#faucet.address, `${slot}`));
  }

  getLatestBlockhash() {
    return {
      blockhash: this.#blocks[0].hash,
      lastValidBlockHeight: this.blockHeight + BLOCKHASH_LIFETIME,
    };
  }

  /** @param {string} blockhash */
  isBlockhashValid(blockhash) {
    return this.#blocks.slice(0, BLOCKHASH_LIFETIME + 1).some(({ hash }) => hash === blockhash);
  }

  advance(blocks = 1) {
    this.slot += blocks;
    for (let age = Math.min(blocks, MAX_SLOT_HASHES) - 1; age >= 0; age--) {
      const slot = BigInt(this.slot - age);
      this.#blocks.unshift({ slot, hash: this.getBlockhash(slot) });
    }
    this.#blocks.splice(MAX_SLOT_HASHES);
    this.svm.setSlotHashes(this.#blocks);
    const clock = this.svm.getClock();
    clock.slot = BigInt(this.slot);
    clock.epoch = clock.slot / this.svm.getEpochSchedule().slotsPerEpoch;
    clock.unixTimestamp = BigInt(Math.floor(Date.now() / 1000));
    this.svm.setClock(clock);
  }

  /** @param {string} address */
  getAccount(address) {
    const account = this.#native.getAccount(fromBase58(address));
    return account?.lamports() ? convertNativeAccount(account) : null;
  }

  /** @param {string} address */
  getBalance(address) {
    return this.#native.getBalance(fromBase58(address)) ?? 0n;
  }

  /** @param {number | bigint} size */
  getRentExemptMinimum(size) {
    return this.svm.minimumBalanceForRentExemption(BigInt(size));
  }

  /**
   * Overwrites an account. `lamports` defaults to the rent-exempt minimum; 0n deletes the account.
   * @param {string} address
   * @param {{lamports?: bigint, owner?: string, data?: Uint8Array, executable?: boolean}} account
   */
  setAccount(
    address,
    { owner = SYSTEM_PROGRAM, data = new Uint8Array(), executable = false, lamports },
  ) {
    this.svm.setAccount({
      address: toAddress(address),
      programAddress: toAddress(owner),
      lamports: toLamports(lamports ?? this.getRentExemptMinimum(data.length)),
      space: BigInt(data.length),
      data,
      executable,
    });
  }

  /**
   * @param {string} programId
   * @param {(data: Buffer) => boolean} matches
   */
  findProgramAccounts(programId, matches) {
    return this.#native.getProgramAccounts(fromBase58(programId)).flatMap((entry) => {
      const account = convertNativeAccount(entry.account(), programId);
      return account.lamports > 0n && matches(account.data)
        ? [{ pubkey: toBase58(entry.address), account }]
        : [];
    });
  }

  /**
   * Executes `transaction` without committing its effects or verifying its signatures.
   * @param {Transaction} transaction
   */
  simulate(transaction, { skipBlockhashCheck = false } = {}) {
    const loadedAddresses = this.#loadAddresses(transaction);
    const keys = [...transaction.keys, ...loadedAddresses.writable, ...loadedAddresses.readonly];
    const before = new Map(keys.map((key) => [key, this.getAccount(key)]));
    const after = new Map(before);
    const fee = computeFee(transaction);

    const result = this.#native.simulateVersionedTransaction(transaction.serialized);
    const failed = result instanceof FailedTransactionMetadata;
    let execution = toExecutionResult(failed ? result : result.meta());
    if (execution.err === "SanitizeFailure")
      throw new InvalidTransactionError(formatError(execution.err));
    if (!skipBlockhashCheck && !this.isBlockhashValid(transaction.blockhash)) {
      execution = createRejectedResult("BlockhashNotFound");
    } else if (!skipBlockhashCheck && this.history.has(transaction.signatures[0])) {
      execution = createRejectedResult("AlreadyProcessed");
    } else if (!failed) {
      for (const entry of result.postAccounts()) {
        const account = convertNativeAccount(entry.account());
        after.set(toBase58(entry.address), account.lamports > 0n ? account : null);
      }
    }

    // A transaction that fails during execution still lands and pays its fee.
    const lands = execution.err === null || execution.logs.length > 0;
    const payer = before.get(keys[0]);
    if (execution.err && lands && payer)
      after.set(keys[0], { ...payer, lamports: payer.lamports - fee });
    const [pre, post] = [before, after].map((accounts) => this.#getBalances(keys, accounts));
    const effects = {
      fee,
      preBalances: pre.balances,
      postBalances: post.balances,
      preTokenBalances: pre.tokenBalances,
      postTokenBalances: post.tokenBalances,
      loadedAddresses,
    };
    return { ...execution, lands, keys, effects, getPostAccount: post.getAccount };
  }

  /**
   * Commits `transaction` if it is signed, unexpired, not a duplicate and able to pay its fee.
   * @param {Transaction} transaction
   */
  submit(transaction) {
    const execution = this.simulate(transaction);
    if (!execution.lands || !transaction.verify()) return execution;
    this.#native.sendVersionedTransaction(transaction.serialized);
    const blockTime = Number(this.svm.getClock().unixTimestamp);
    this.history.set(transaction.signatures[0], {
      transaction,
      execution,
      slot: this.slot,
      blockTime,
    });
    // Advance, so that a client that saw the confirmation gets a new blockhash for its next transaction.
    if (transaction.blockhash === this.getLatestBlockhash().blockhash) this.advance();
    return execution;
  }

  /**
   * Signs and submits `instructions`, and returns the signature. Throws without paying a fee on failure.
   * @param {import("./transaction.js").Instruction[]} instructions
   * @param {import("./keys.js").Keypair[]} signers The first pays the fee.
   */
  send(instructions, signers) {
    const transaction = buildTransaction({
      payer: signers[0].address,
      ...this.getLatestBlockhash(),
      instructions,
      signers,
    });
    if (!transaction.verify())
      throw new Error("cannot send the transaction: `signers` omits a required signer");
    const { err, logs } = this.simulate(transaction);
    if (err) throw new Error(formatError(err), { cause: { err, logs } });
    this.submit(transaction);
    return transaction.signatures[0];
  }

  /**
   * @param {string} address
   * @param {bigint} lamports
   */
  airdrop(address, lamports) {
    this.setAccount(this.#faucet.address, { lamports: lamports + FAUCET_RESERVE_LAMPORTS });
    return this.send(
      [transferInstruction(this.#faucet.address, address, lamports)],
      [this.#faucet],
    );
  }

  /** @param {Transaction} transaction */
  #loadAddresses({ lookups }) {
    /** @param {"writableIndexes" | "readonlyIndexes"} kind */
    const loadKeys = (kind) =>
      lookups.flatMap((lookup) => {
        const table = this.getAccount(lookup.lookupTableAddress)?.data.subarray(
          LOOKUP_TABLE_HEADER_BYTES,
        );
        if (!table)
          throw new InvalidTransactionError(
            "Transaction loads an address table account that doesn't exist",
          );
        return lookup[kind].map((index) => {
          const key = table.subarray(index * 32, index * 32 + 32);
          if (key.length < 32)
            throw new InvalidTransactionError(
              "Transaction address table lookup uses an invalid index",
            );
          return toBase58(key);
        });
      });
    return { writable: loadKeys("writableIndexes"), readonly: loadKeys("readonlyIndexes") };
  }

  /**
   * Returns the SOL and token balances of `keys`. Entries of `accounts` override the chain's state.
   * @param {string[]} keys
   * @param {Map<string, Account | null>} accounts
   */
  #getBalances(keys, accounts) {
    /** @param {string} address */
    const getAccount = (address) =>
      accounts.has(address) ? (accounts.get(address) ?? null) : this.getAccount(address);
    return {
      getAccount,
      balances: keys.map((key) => getAccount(key)?.lamports ?? 0n),
      tokenBalances: keys.flatMap((key, accountIndex) => {
        const balance = getTokenBalance(getAccount(key), getAccount);
        return balance ? [{ accountIndex, ...balance }] : [];
      }),
    };
  }
}
