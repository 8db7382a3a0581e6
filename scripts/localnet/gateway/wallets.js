// The test gateway's wallets. Keys are stored in memory only.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { createKeypair } from "../chain/keys.js";
import { findTokenAccounts, getTokenBalance, TOKEN_PROGRAMS } from "../chain/tokens.js";
import { GatewayError, getTimestamp, parseBody } from "./envelope.js";

const createSchema = z.object({
  label: z.string().min(1).max(128).optional(),
  autoFund: z.boolean().optional(),
  fundLamports: z.int().min(1).max(10_000_000_000).default(2_000_000),
});

export class Wallets {
  /** @type {Map<string, {record: {id: string, publicKey: string}, keypair: import("../chain/keys.js").Keypair}>} */
  byId = new Map();

  /** @param {import("../chain/chain.js").Chain} chain */
  constructor(chain) {
    this.chain = chain;
  }

  /** @param {{id?: string, label?: string, keypair?: import("../chain/keys.js").Keypair}} wallet */
  add({ id = randomUUID(), label, keypair = createKeypair() }) {
    const record = {
      id,
      publicKey: keypair.address,
      provider: "practice",
      keyProvenance: { backend: "memory", custody: "local", deterministicAddressing: false },
      createdAt: getTimestamp(),
      status: "active",
      label,
    };
    this.byId.set(id, { record, keypair });
    return record;
  }

  /** @param {unknown} body */
  create(body) {
    const { label, autoFund, fundLamports: lamports } = parseBody(createSchema, body);
    const record = this.add({ label });
    if (!autoFund) return record;
    try {
      const signature = this.chain.airdrop(record.publicKey, BigInt(lamports));
      return { ...record, autoFunding: { requested: true, funded: true, lamports, signature } };
    } catch (cause) {
      const error = /** @type {Error} */ (cause).message;
      return { ...record, autoFunding: { requested: true, funded: false, lamports, error } };
    }
  }

  /** @param {string | null} publicKey */
  list(publicKey) {
    return [...this.byId.values()]
      .map(({ record }) => record)
      .filter((record) => !publicKey || record.publicKey === publicKey);
  }

  /** @param {string} id */
  get(id) {
    if (!z.guid().safeParse(id).success) throw new GatewayError(400, "Invalid walletId");
    const wallet = this.byId.get(id);
    if (!wallet) throw new GatewayError(404, "Wallet not found");
    return wallet.record;
  }

  /** @param {string} walletId */
  getBalance(walletId) {
    const { publicKey } = this.get(walletId);
    const lamports = this.chain.getBalance(publicKey);
    return { walletId, publicKey, lamports, sol: Number(lamports) / 1e9 };
  }

  /** @param {string} walletId */
  listTokens(walletId) {
    const { publicKey } = this.get(walletId);
    const tokens = TOKEN_PROGRAMS.flatMap((programId) =>
      findTokenAccounts(this.chain, programId, publicKey),
    )
      .flatMap(
        ({ account }) => getTokenBalance(account, (mint) => this.chain.getAccount(mint)) ?? [],
      )
      .map(({ mint, uiTokenAmount: { amount, decimals, uiAmount } }) => ({
        mint,
        amount,
        decimals,
        uiAmount: uiAmount ?? 0,
      }));
    return { walletId, tokens };
  }
}
