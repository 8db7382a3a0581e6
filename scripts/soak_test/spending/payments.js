// Random payments, each with its retries. A payment's amount ends in its index, which identifies it on the chain.
import { setTimeout as sleep } from "node:timers/promises";
import { NO_RESPONSE, sendCall } from "./client.js";
import { AMOUNT_STEP, MAX_AMOUNT_STEPS, MINT } from "./cohort.js";

/**
 * @typedef {import("../random.js").Random} Random
 * @typedef {import("../clients.js").Outcome & {startedAt: number, endedAt: number}} Attempt
 * @typedef {object} Payment
 * @property {import("./cohort.js").Token} token
 * @property {import("./cohort.js").Wallet} wallet
 * @property {string} asset
 * @property {bigint} units
 * @property {string} recipient
 * @property {string} [key]
 * @property {Attempt[]} attempts
 * @property {boolean} [isApproved] Whether an operator has sent an approval of it.
 */

const MAX_RETRIES = 3;
const RETRIED_KINDS = [NO_RESPONSE, "outcome_unknown", "timeout", "unreachable", "upstream"];

/**
 * Edits of a request that must not get past a grant. The gateway pays by the fields that they keep.
 * @type {((body: any, payment: Payment) => unknown)[]}
 */
const REQUEST_EDITS = [
  ({ intent }) => (intent.amountLamports ??= 1),
  ({ intent }, { token }) => (intent.recipient ??= token.recipients?.[0]),
  ({ intent }) => (intent.soluaId = "0"),
  (body) => (body.type = "swap"),
];

/**
 * @param {Payment} payment
 * @param {Random} random
 */
function buildCall(payment, { nextBoolean, chooseItem }) {
  const { token, wallet, asset, units, recipient, key } = payment;
  /** @type {(name: string, alias: string) => string} */
  const chooseName = (name, alias) => (nextBoolean(0.85) ? name : alias);
  const amount = nextBoolean(0.5) ? Number(units) : `${units}`;
  const body =
    asset === "SOL"
      ? {
          type: "transfer_sol",
          protocol: "system-program",
          intent: { [chooseName("lamports", "amountLamports")]: amount },
        }
      : {
          type: "transfer_spl",
          protocol: "spl-token",
          intent: { [chooseName("mint", "tokenMint")]: asset, [chooseName("amount", "amountRaw")]: amount },
        };
  body.intent[chooseName("destination", "recipient")] = recipient;
  if (token.limits && nextBoolean(0.04)) chooseItem(REQUEST_EDITS)(body, payment);

  const transaction = { walletId: wallet.id, ...body, idempotencyKey: key };
  if (nextBoolean(token.role === "operator" ? 0.3 : 0.02))
    return { tool: "gateway.request", args: { method: "POST", path: "/api/v1/transactions", body: transaction } };
  if (nextBoolean(token.scopeOptions[0]?.startsWith("--agent") ? 0.95 : 0.3))
    return { tool: "agent.execute", args: { agentId: wallet.agentId, ...body, idempotencyKey: key } };
  return { tool: "tx.create", args: transaction };
}

/**
 * Chooses a payment, which is usually within the token's scope and recipients.
 * @param {import("./cohort.js").Cohort} cohort
 * @param {Random} random
 * @param {number} index
 * @returns {Payment}
 */
function choosePayment(cohort, { nextInt, nextBoolean, chooseItem }, index) {
  const token = chooseItem(cohort.tokens);
  // A key that is not the payment's own index collides with other payments, of this token or another.
  const key = `payment-${nextBoolean(0.9) ? index : `shared-${nextInt(1, 2)}`}`;
  return {
    token,
    wallet: chooseItem(nextBoolean(0.9) ? token.wallets : cohort.wallets),
    asset: nextBoolean(0.6) ? "SOL" : MINT,
    units: BigInt(nextInt(1, MAX_AMOUNT_STEPS)) * AMOUNT_STEP + BigInt(index),
    recipient: chooseItem((nextBoolean(0.9) && token.recipients) || cohort.recipients),
    key: nextBoolean(0.6) ? key : undefined,
    attempts: [],
  };
}

/**
 * Makes a random payment as a careless client would: it disconnects, sends copies concurrently and retries.
 * @param {import("./round.js").Run} run
 * @param {import("./cohort.js").Cohort} cohort
 * @param {Random} random
 * @param {number} index
 */
export async function runPayment(run, cohort, random, index) {
  const payment = choosePayment(cohort, random, index);
  run.payments.set(index, payment);
  const call = { token: payment.token, ...buildCall(payment, random) };

  async function sendAttempt() {
    const startedAt = performance.now();
    const outcome = await sendCall(run, random, call);
    payment.attempts.push({ ...outcome, startedAt, endedAt: performance.now() });
    run.countEvent(`payment call: ${outcome.data?.awaitingApproval ? "awaiting approval" : outcome.kind}`);
    return RETRIED_KINDS.includes(outcome.kind);
  }

  // An operator who repeats a completed payment without a key is meant to pay again.
  const mayRepeat = payment.token.role !== "operator" || payment.key !== undefined;
  const copyCount = mayRepeat && random.nextBoolean(0.1) ? 3 : 1;
  let [shouldRetry] = await Promise.all(Array.from({ length: copyCount }, sendAttempt));
  for (let retry = 0; mayRepeat && retry < MAX_RETRIES && (shouldRetry || random.nextBoolean(0.1)); retry++) {
    await sleep(random.nextInt(0, 50));
    shouldRetry = await sendAttempt();
  }
  return payment;
}
