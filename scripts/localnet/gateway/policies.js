// Spending limits and address lists. Rule types that localnet cannot enforce are rejected.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { createNotImplementedError, GatewayError, getTimestamp, parseBody } from "./envelope.js";
import { INTENT_TYPES } from "./intents.js";

const UNENFORCED_RULES = /** @type {const} */ ([
  "program_allowlist",
  "token_allowlist",
  "protocol_allowlist",
  "rate_limit",
  "time_window",
  "max_slippage",
  "protocol_risk",
  "portfolio_risk",
]);

const lamports = z.int().min(0).optional();
const enforcedRule = z.union([
  z.object({
    type: z.literal("spending_limit"),
    maxLamportsPerTx: lamports,
    maxLamportsPerDay: lamports,
    requireApprovalAboveLamports: lamports,
  }),
  z.object({
    type: z.enum(["address_allowlist", "address_blocklist"]),
    addresses: z.array(z.string().min(32)).min(1),
  }),
]);
const unenforcedRule = z.object({ type: z.enum(UNENFORCED_RULES) });

const name = z.string().min(1).max(128);
const createSchema = z.object({
  walletId: z.guid(),
  name,
  rules: z.array(enforcedRule).default([]),
  active: z.boolean().default(true),
});
const updateSchema = z
  .object({ name, rules: z.array(enforcedRule), active: z.boolean() })
  .partial();
const evaluateSchema = z.object({
  walletId: z.guid(),
  type: z.string().min(1),
  protocol: z.string().min(1),
  destination: z.string().optional(),
  amountLamports: lamports,
});

/** @typedef {z.output<typeof createSchema> & {id: string, version: number, createdAt: string, updatedAt: string}} Policy */

/** @param {any} body */
function rejectUnenforcedRules(body) {
  for (const rule of Array.isArray(body.rules) ? body.rules : []) {
    if (unenforcedRule.safeParse(rule).success)
      throw createNotImplementedError(`enforcing a ${rule.type} rule`);
  }
}

/**
 * Returns the reason that `rule` denies `payment`, or undefined if it does not.
 * @param {z.output<typeof enforcedRule>} rule
 * @param {{amount: bigint, projectedDailySpend: bigint, destination?: string}} payment
 */
function getDenialReason(rule, { amount, projectedDailySpend, destination }) {
  if (rule.type === "spending_limit") {
    const { maxLamportsPerTx = Infinity, maxLamportsPerDay = Infinity } = rule;
    const requiresApproval = amount >= (rule.requireApprovalAboveLamports ?? Infinity);
    if (amount > maxLamportsPerTx)
      return `Amount ${amount} exceeds maxLamportsPerTx ${maxLamportsPerTx}`;
    if (!requiresApproval && projectedDailySpend > maxLamportsPerDay)
      return `Projected daily spend ${projectedDailySpend} exceeds maxLamportsPerDay ${maxLamportsPerDay}`;
  } else if (destination !== undefined) {
    const isListed = rule.addresses.includes(destination);
    if (rule.type === "address_blocklist" && isListed)
      return `Destination ${destination} is blocklisted`;
    if (rule.type === "address_allowlist" && !isListed)
      return `Destination ${destination} is not in allowlist`;
  }
  return undefined;
}

export class Policies {
  /** @type {Map<string, Policy[]>} Each policy's versions, oldest first. */
  #byId = new Map();
  /** @type {Map<string, bigint>} By wallet and UTC day. */
  #dailySpend = new Map();

  /** @param {unknown} body */
  create(body) {
    rejectUnenforcedRules(body);
    const policy = {
      id: randomUUID(),
      ...parseBody(createSchema, body),
      version: 1,
      createdAt: getTimestamp(),
      updatedAt: getTimestamp(),
    };
    this.#byId.set(policy.id, [policy]);
    return policy;
  }

  /**
   * @param {string} id
   * @param {unknown} body
   */
  update(id, body) {
    const versions = this.listVersions(id);
    rejectUnenforcedRules(body);
    const policy = {
      ...versions[versions.length - 1],
      ...parseBody(updateSchema, body),
      version: versions.length + 1,
      updatedAt: getTimestamp(),
    };
    versions.push(policy);
    return policy;
  }

  /** @param {string} id */
  listVersions(id) {
    const versions = this.#byId.get(id);
    if (!versions) throw new GatewayError(404, "Policy not found");
    return versions;
  }

  /** @param {string} walletId */
  list(walletId) {
    return [...this.#byId.values()]
      .map((versions) => versions[versions.length - 1])
      .filter((policy) => policy.walletId === walletId);
  }

  /** @param {unknown} body */
  evaluate(body) {
    const { walletId, type, amountLamports = 0, destination } = parseBody(evaluateSchema, body);
    if (!INTENT_TYPES.has(type))
      throw createNotImplementedError("evaluating a type other than transfer_sol or transfer_spl");
    return this.evaluatePayment(walletId, BigInt(amountLamports), destination);
  }

  /**
   * As on the platform, a payment counts toward the daily limit when it is allowed, not when it is sent.
   * A payment that requires approval is neither checked against that limit nor counted.
   * @param {string} walletId
   * @param {bigint} amount
   * @param {string} [destination]
   */
  evaluatePayment(walletId, amount, destination) {
    const rules = this.list(walletId).flatMap((policy) => (policy.active ? policy.rules : []));
    const dailySpendKey = `${walletId} ${getTimestamp().slice(0, 10)}`;
    const projectedDailySpend = (this.#dailySpend.get(dailySpendKey) ?? 0n) + amount;
    const denials = rules.flatMap(
      (rule) => getDenialReason(rule, { amount, projectedDailySpend, destination }) ?? [],
    );
    if (denials.length > 0) return { decision: "deny", reasons: denials, riskTier: "low" };

    const reasons = rules
      .flatMap((rule) =>
        rule.type === "spending_limit" ? (rule.requireApprovalAboveLamports ?? []) : [],
      )
      .filter((threshold) => amount >= threshold)
      .map((threshold) => `Amount ${amount} is above approval threshold ${threshold}`);
    if (reasons.length === 0) this.#dailySpend.set(dailySpendKey, projectedDailySpend);
    return {
      decision: reasons.length > 0 ? "require_approval" : "allow",
      reasons,
      riskTier: "low",
    };
  }
}
