// SOL and token transfers, through the platform's stages: simulate, evaluate policies, wait for approval, sign, send.
import { randomUUID } from "node:crypto";
import { stringify } from "lossless-json";
import { z } from "zod";
import { sha256 } from "../chain/keys.js";
import { buildTransaction, createComputeBudgetInstructions } from "../chain/transaction.js";
import { createNotImplementedError, GatewayError, getTimestamp, parseBody } from "./envelope.js";
import { INTENT_TYPES, TransferError } from "./intents.js";

/**
 * @typedef {import("./envelope.js").RouteResult} RouteResult
 * @typedef {object} Transfer
 * @property {import("./intents.js").IntentType} intentType
 * @property {Record<string, any>} record The record that the API returns.
 * @property {{amount: bigint, sign: () => ReturnType<typeof buildTransaction>}} [build]
 * @property {string} [expiresAt] Set when approval is required. As on the platform, only a rejection or a successful approval clears it.
 * @property {unknown} [policyResult]
 * @property {unknown} [simulation]
 */

const APPROVAL_TIMEOUT_MS = 24 * 60 * 60 * 1000;
const FEE_TOLERANCE_LAMPORTS = 10_000n;

const createSchema = z.object({
  walletId: z.guid(),
  agentId: z.guid().optional(),
  idempotencyKey: z.string().min(8).max(128).optional(),
  type: z.string().min(1),
  protocol: z.string().min(1),
  gasless: z.boolean().default(false),
  intent: z.record(z.string(), z.any()).default({}),
  transaction: z.unknown().optional(),
  instructions: z.unknown().optional(),
});

/** @param {unknown} value */
const hashJson = (value) => sha256(stringify(value ?? null) ?? "").toString("hex");

/**
 * @param {Transfer} transfer
 * @param {string} status
 * @param {string} [note]
 */
function setStatus({ record, policyResult, simulation }, status, note) {
  const at = getTimestamp();
  Object.assign(record, { status, updatedAt: at });
  record.stageHistory.push({ status, at, note });
  if (status !== "confirmed" && status !== "failed") return;
  const proof = {
    txId: record.id,
    walletId: record.walletId,
    agentId: record.agentId,
    intentHash: hashJson(record.intent),
    policyHash: hashJson(policyResult),
    simulationHash: hashJson(simulation),
    signature: record.signature,
  };
  record.executionProof = { ...proof, proofHash: hashJson(proof), createdAt: at };
}

/**
 * @param {Transfer} transfer
 * @param {string} error
 */
function markFailed(transfer, error) {
  transfer.record.error = error;
  setStatus(transfer, "failed", error);
}

/**
 * Calls `stages`, and returns the response for the resulting status of `transfer`.
 * @param {Transfer} transfer
 * @param {number} status The HTTP status if the transfer is confirmed.
 * @param {() => void} stages
 * @returns {RouteResult}
 */
function runStages(transfer, status, stages) {
  const { record } = transfer;
  try {
    stages();
  } catch (error) {
    if (!(error instanceof TransferError)) throw error;
    markFailed(transfer, error.message);
  }
  if (record.status === "failed") return { status: 500, data: record, error: record.error };
  if (record.status === "confirmed") return { status, data: record };
  return { status: 202, data: { id: record.id, status: record.status }, awaitingApproval: true };
}

/**
 * Compares the wallet's change in lamports with the expected one, as the platform does after sending.
 * @param {bigint | null} expected Null for a token transfer.
 * @param {bigint} observed
 */
function evaluateDeltaGuard(expected, observed) {
  const deltas = { expectedLamportsDelta: expected, observedLamportsDelta: observed };
  if (expected === null)
    return { ok: true, ...deltas, varianceBps: null, reason: "insufficient delta data" };
  const deviation = observed < expected ? expected - observed : observed - expected;
  const ok = deviation <= FEE_TOLERANCE_LAMPORTS;
  return {
    ok,
    ...deltas,
    varianceBps: ok ? 0 : (deviation * 10_000n) / -expected,
    reason: `${ok ? "within" : "outside"} absolute tolerance (${deviation} ${ok ? "<=" : ">"} ${FEE_TOLERANCE_LAMPORTS} lamports)`,
  };
}

export class Transfers {
  /** @type {Map<string, Transfer>} */
  #byId = new Map();
  /** @type {Map<string | undefined, Transfer>} */
  #byIdempotencyKey = new Map();

  /**
   * @param {import("./wallets.js").Wallets} wallets
   * @param {import("./policies.js").Policies} policies
   * @param {import("./server.js").Settings} settings
   */
  constructor(wallets, policies, settings) {
    this.settings = settings;
    this.chain = wallets.chain;
    this.wallets = wallets;
    this.policies = policies;
  }

  /**
   * @param {unknown} body
   * @returns {RouteResult}
   */
  create(body) {
    const { transaction, instructions, ...request } = parseBody(createSchema, body);
    const existing = this.#byIdempotencyKey.get(request.idempotencyKey);
    if (existing && this.settings.enforcesControls)
      return { status: 200, data: existing.record, idempotentReplay: true };
    const intentType = INTENT_TYPES.get(request.type);
    if (intentType?.protocol !== request.protocol) {
      throw createNotImplementedError(
        "a transaction other than transfer_sol on system-program or transfer_spl on spl-token",
      );
    }
    if (request.gasless) throw createNotImplementedError("a gasless transfer");
    if (transaction !== undefined || instructions !== undefined)
      throw createNotImplementedError("a prebuilt transaction");

    const transfer = {
      intentType,
      record: {
        id: randomUUID(),
        ...request,
        createdAt: getTimestamp(),
        programIds: [],
        stageHistory: [],
      },
    };
    this.#byId.set(transfer.record.id, transfer);
    if (request.idempotencyKey) this.#byIdempotencyKey.set(request.idempotencyKey, transfer);
    setStatus(transfer, "pending");
    const runTransfer = () => runStages(transfer, 201, () => this.#processTransfer(transfer));
    if (!this.settings.queueDelayMs) return runTransfer();
    setTimeout(runTransfer, this.settings.queueDelayMs);
    return { status: 202, data: { id: transfer.record.id, status: "pending" }, queued: true };
  }

  /** @param {string} id */
  get(id) {
    const transfer = this.#byId.get(id);
    if (!transfer) throw new GatewayError(404, "Transaction not found");
    return transfer;
  }

  /** @param {string} walletId */
  list(walletId) {
    return [...this.#byId.values()]
      .map(({ record }) => record)
      .filter((record) => record.walletId === walletId);
  }

  /** @param {string} walletId */
  listPendingApprovals(walletId) {
    return [...this.#byId.values()]
      .filter(
        ({ record, expiresAt = "" }) => record.walletId === walletId && expiresAt > getTimestamp(),
      )
      .map(({ record, expiresAt }) => ({ txId: record.id, expiresAt }));
  }

  /** @param {string} id */
  approve(id) {
    const transfer = this.#getPending(id);
    return runStages(transfer, 200, () => {
      if (transfer.record.status !== "approval_gate") return;
      this.#send(transfer, "Approved by operator");
      transfer.expiresAt = undefined;
    });
  }

  /**
   * Rebuilds and re-evaluates a transfer that awaits approval, and sends it if approval is no longer required.
   * @param {string} id
   */
  retry(id) {
    const transfer = this.get(id);
    return runStages(transfer, 200, () => {
      if (transfer.record.status === "approval_gate") this.#processTransfer(transfer);
    });
  }

  /** @param {string} id */
  reject(id) {
    const transfer = this.#getPending(id);
    transfer.expiresAt = undefined;
    markFailed(transfer, "Rejected by operator");
    return transfer.record;
  }

  /** @param {string} id */
  #getPending(id) {
    const transfer = this.get(id);
    if ((transfer.expiresAt ?? "") <= getTimestamp())
      throw new GatewayError(400, "Transaction is not pending approval");
    return transfer;
  }

  /** @param {Transfer} transfer */
  #processTransfer(transfer) {
    const { record, intentType } = transfer;
    const keypair = this.wallets.byId.get(record.walletId)?.keypair;
    if (!keypair) throw new TransferError("Wallet not found");
    record.preBalanceLamports = this.chain.getBalance(keypair.address);

    setStatus(transfer, "simulating");
    const { destination, amount, instructions } = intentType.build(
      record.intent,
      keypair.address,
      this.chain,
    );
    record.programIds = [intentType.programId];
    transfer.build = { amount, sign: this.#build(transfer, keypair, instructions) };

    setStatus(transfer, "policy_eval");
    const policyResult = this.policies.evaluatePayment(record.walletId, amount, destination);
    transfer.policyResult = policyResult;
    if (policyResult.decision === "deny") throw new TransferError(policyResult.reasons.join("; "));
    if (policyResult.decision === "allow") {
      this.#send(transfer);
    } else {
      transfer.expiresAt = new Date(Date.now() + APPROVAL_TIMEOUT_MS).toISOString();
      setStatus(transfer, "approval_gate", `Awaiting approval until ${transfer.expiresAt}`);
    }
  }

  /**
   * Builds and simulates the transaction on the latest blockhash, and returns a function that signs it.
   * @param {Transfer} transfer
   * @param {import("../chain/keys.js").Keypair} keypair
   * @param {import("../chain/transaction.js").Instruction[]} paymentInstructions
   */
  #build(transfer, keypair, paymentInstructions) {
    const { computeUnitLimit } = transfer.intentType;
    const instructions = [
      ...createComputeBudgetInstructions(computeUnitLimit, this.settings.computeUnitPrice),
      ...paymentInstructions,
    ];
    const parts = { payer: keypair.address, ...this.chain.getLatestBlockhash(), instructions };
    const unsigned = buildTransaction(parts);
    transfer.record.unsignedTransaction = unsigned.serialized.toString("base64");
    const { err, logs } = this.chain.simulate(unsigned);
    transfer.simulation = { err, logs };
    if (err) throw new TransferError(JSON.stringify(err));
    return () => buildTransaction({ ...parts, signers: [keypair] });
  }

  /**
   * As the platform does, signs the bytes of the last build, even if their blockhash has expired.
   * @param {Transfer} transfer
   * @param {string} [note]
   */
  #send(transfer, note) {
    setStatus(transfer, "signing", note);
    const { amount, sign } = /** @type {Required<Transfer>} */ (transfer).build;
    const signed = sign();
    // After an approval, the platform stores the signature only once the transaction is confirmed.
    if (!note) transfer.record.signature = signed.signatures[0];
    transfer.record.signedTransaction = signed.serialized.toString("base64");

    setStatus(transfer, "submitting");
    const { err, effects } = this.chain.submit(signed);
    if (err) throw new TransferError(JSON.stringify(err));
    Object.assign(transfer.record, {
      signature: signed.signatures[0],
      confirmedAt: getTimestamp(),
      postBalanceLamports: effects.postBalances[0],
      deltaGuard: evaluateDeltaGuard(
        transfer.record.type === "transfer_sol" ? -amount : null,
        effects.postBalances[0] - effects.preBalances[0],
      ),
    });
    setStatus(transfer, "confirmed", "Transaction confirmed");
  }
}
