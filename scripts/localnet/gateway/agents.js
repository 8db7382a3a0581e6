// Agents: a wallet, the permitted intent types, a status and an optional daily budget.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { createNotImplementedError, GatewayError, getTimestamp, parseBody } from "./envelope.js";

/** @typedef {import("./envelope.js").RouteResult} RouteResult */

const executionMode = z.enum(["autonomous", "supervised"]);
const allowedIntents = z.array(z.string().min(1));
const budgetLamports = z.int().min(0).optional();
const createSchema = z.object({
  name: z.string().min(1).max(128),
  walletId: z.guid().optional(),
  executionMode: executionMode.default("autonomous"),
  allowedIntents: allowedIntents.default(["transfer_sol", "transfer_spl", "query_balance"]),
  budgetLamports,
});
const capabilitiesSchema = z.object({
  allowedIntents,
  executionMode: executionMode.optional(),
  budgetLamports,
});
const executeSchema = z.object({
  type: z.string().min(1),
  protocol: z.string().min(1),
  gasless: z.boolean().optional(),
  intent: z.record(z.string(), z.any()).default({}),
});

/**
 * @typedef {z.output<typeof createSchema> & {id: string, walletId: string, status: string,
 *   pausedReason?: string, createdAt: string, updatedAt: string}} Agent
 */

/** @param {any} body */
function rejectAutonomy(body) {
  if (body.autonomy !== undefined) throw createNotImplementedError("an agent's autonomy");
}

export class Agents {
  /** @type {Map<string, Agent>} */
  #byId = new Map();
  /** @type {Map<string, number>} By agent and UTC day. */
  #dailySpend = new Map();

  /**
   * @param {import("./wallets.js").Wallets} wallets
   * @param {import("./transfers.js").Transfers} transfers
   * @param {import("./server.js").Settings} settings
   */
  constructor(wallets, transfers, settings) {
    this.wallets = wallets;
    this.transfers = transfers;
    this.settings = settings;
  }

  /** @param {unknown} body */
  create(body, id = /** @type {string} */ (randomUUID())) {
    rejectAutonomy(body);
    const request = parseBody(createSchema, body);
    const agent = {
      id,
      ...request,
      walletId: request.walletId ?? this.wallets.add({}).id,
      status: "stopped",
      createdAt: getTimestamp(),
      updatedAt: getTimestamp(),
    };
    this.#byId.set(id, agent);
    return agent;
  }

  list() {
    return [...this.#byId.values()];
  }

  /** @param {string} id */
  get(id) {
    const agent = this.#byId.get(id);
    if (!agent) throw new GatewayError(404, "Agent not found");
    return agent;
  }

  /**
   * @param {string} id
   * @param {Partial<Agent>} fields
   */
  update(id, fields) {
    return Object.assign(this.get(id), fields, { updatedAt: getTimestamp() });
  }

  /**
   * @param {string} id
   * @param {unknown} body
   */
  updateCapabilities(id, body) {
    this.get(id);
    rejectAutonomy(body);
    return this.update(id, parseBody(capabilitiesSchema, body));
  }

  /**
   * @param {string} id
   * @param {any} body
   */
  pause(id, { reason }) {
    const pausedReason = typeof reason === "string" ? reason : "paused by operator";
    return this.update(id, { status: "paused", pausedReason });
  }

  /**
   * Returns null if the agent is unknown or has no budget.
   * @param {string} agentId
   */
  getBudget(agentId) {
    const agent = this.#byId.get(agentId);
    if (agent?.budgetLamports === undefined) return null;
    const { walletId, budgetLamports, updatedAt } = agent;
    const spentLamportsToday = this.#dailySpend.get(this.#getDailySpendKey(agentId)) ?? 0;
    return { agentId, walletId, budgetLamports, spentLamportsToday, updatedAt };
  }

  /**
   * @param {string} agentId
   * @param {unknown} body
   * @returns {RouteResult}
   */
  execute(agentId, body) {
    const agent = this.get(agentId);
    const request = parseBody(executeSchema, body);
    const rejection = this.settings.enforcesControls && this.#authorizeIntent(agent, request);
    if (rejection) return rejection;
    if (request.intent.paperOnly === true) throw createNotImplementedError("a paper trade");
    return this.transfers.create({ walletId: agent.walletId, agentId, ...request });
  }

  /** @param {string} agentId */
  #getDailySpendKey(agentId) {
    return `${agentId} ${getTimestamp().slice(0, 10)}`;
  }

  /**
   * Charges the budget and returns undefined, or returns the rejection. As on the platform, the charge is
   * the intent's amount in any asset, excludes fees and rent, and is not refunded if the transfer fails.
   * @param {Agent} agent
   * @param {z.output<typeof executeSchema>} request
   * @returns {RouteResult | undefined}
   */
  #authorizeIntent(agent, { type, intent }) {
    if (agent.status === "paused")
      return { status: 409, error: `Agent is paused: ${agent.pausedReason}` };
    if (!agent.allowedIntents.includes(type))
      return { status: 403, error: `Intent ${type} not permitted for this agent` };
    const budget = this.getBudget(agent.id);
    if (!budget) return undefined;
    const amount = Number(intent.lamports ?? intent.amountLamports ?? intent.amount) || 0;
    const spent = budget.spentLamportsToday + Math.max(0, amount);
    if (spent > budget.budgetLamports) {
      const error = `Agent budget exceeded (${spent}/${budget.budgetLamports} lamports today)`;
      return { status: 403, error, data: budget };
    }
    this.#dailySpend.set(this.#getDailySpendKey(agent.id), spent);
    return undefined;
  }
}
