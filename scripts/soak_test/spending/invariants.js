// Compares the transactions on the chain with the grants, the responses and the journal.
import { isDeepStrictEqual } from "node:util";
import { NO_RESPONSE } from "./client.js";
import { AMOUNT_STEP, INITIAL_UNITS, MINT } from "./cohort.js";

/**
 * @typedef {import("./round.js").Run} Run
 * @typedef {import("./payments.js").Payment} Payment
 * @typedef {object} Transfer A transaction that a cohort's wallet paid for.
 * @property {string} signature
 * @property {Payment} payment
 * @property {string} payer
 * @property {boolean} succeeded If false, only its fee was paid.
 * @property {string} [recipient] The owner of the account that received the amount.
 * @property {Record<string, bigint>} outflow The payer's loss of each asset; no member is zero.
 * @typedef {(invariant: string, payment: Payment, message: string) => void} Report
 */

/** The error kinds that promise that no funds moved. */
const DEFINITE_KINDS = ["forbidden", "invalid", "upstream", "unreachable", "timeout", "busy", "unknown_tool"];

/** @param {unknown} value */
const formatJson = (value) => JSON.stringify(value, (_, item) => (typeof item === "bigint" ? `${item}` : item));

/** @type {(transfers: Transfer[], asset: string) => bigint} */
export const sumOutflow = (transfers, asset) =>
  transfers.reduce((sum, { outflow }) => sum + (outflow[asset] ?? 0n), 0n);

/** @param {Record<string, string | bigint>} amounts */
const normalizeAmounts = (amounts = {}) =>
  Object.fromEntries(Object.entries(amounts).flatMap(([asset, units]) => (BigInt(units) ? [[asset, BigInt(units)]] : [])));

/**
 * Reads the transfers from the chain's history alone.
 * @param {Run} run
 * @returns {Transfer[]}
 */
export function readTransfers({ net, cohorts, payments }) {
  const payers = new Set(cohorts.flatMap(({ wallets }) => wallets.map(({ address }) => address)));
  return [...net.chain.history].flatMap(([signature, { transaction, execution }]) => {
    const { keys, effects } = execution;
    if (!payers.has(keys[0])) return [];
    /** @type {(balances: typeof effects.preTokenBalances, owner: string) => bigint} */
    const getTokenUnits = (balances, owner) =>
      BigInt(balances.find((balance) => balance.owner === owner)?.uiTokenAmount.amount ?? 0);
    /** @param {string} owner */
    const getTokenLoss = (owner) =>
      getTokenUnits(effects.preTokenBalances, owner) - getTokenUnits(effects.postTokenBalances, owner);
    // Both programs' transfer instructions end with the amount.
    const { data } = transaction.instructions[transaction.instructions.length - 1];
    const payment = payments.get(Number(data.readBigUInt64LE(data.length - 8) % AMOUNT_STEP));
    if (!payment) throw new Error(`transaction ${signature} belongs to no payment`);
    const recipient =
      keys.find((key) => getTokenLoss(key) < 0n) ??
      keys.find((_, index) => effects.postBalances[index] > effects.preBalances[index]);
    const outflow = { SOL: effects.preBalances[0] - effects.postBalances[0], [MINT]: getTokenLoss(keys[0]) };
    return {
      signature,
      payment,
      payer: keys[0],
      succeeded: !execution.err,
      recipient,
      outflow: normalizeAmounts(outflow),
    };
  });
}

/**
 * Checks that the transfers account for each wallet's balances, so that no outflow escapes the other checks.
 * @param {Run} run
 * @param {Transfer[]} transfers
 */
function checkBalances({ net, cohorts, violations }, transfers) {
  const byPayer = Map.groupBy(transfers, ({ payer }) => payer);
  for (const { id, address } of cohorts.flatMap(({ wallets }) => wallets)) {
    const balances = { SOL: net.balance(address), [MINT]: BigInt(net.gateway.wallets.listTokens(id).tokens[0].amount) };
    for (const [asset, units] of Object.entries(balances)) {
      const expected = INITIAL_UNITS - sumOutflow(byPayer.get(address) ?? [], asset);
      if (units !== expected) violations.push(`balance: ${address} has ${units} of ${asset}, expected ${expected}`);
    }
  }
}

/**
 * @param {Transfer[]} transfers
 * @param {Report} report
 */
function checkGrants(transfers, report) {
  for (const [token, ownTransfers] of Map.groupBy(transfers, ({ payment }) => payment.token)) {
    for (const { payment, payer, recipient, outflow } of ownTransfers) {
      if (!token.wallets.some(({ address }) => address === payer)) report("scope", payment, `paid from ${payer}`);
      if (recipient && token.recipients?.includes(recipient) === false)
        report("recipient", payment, `paid to ${recipient}`);
      const threshold = token.thresholds.find(({ asset }) => asset === payment.asset);
      if (threshold && payment.units > threshold.units && !payment.isApproved)
        report("approval", payment, `paid more than ${threshold.units} with no approval`);
      for (const asset of Object.keys(outflow))
        if (token.limits?.every((limit) => limit.asset !== asset)) report("limit", payment, `has no limit for ${asset}`);
    }
    for (const { asset, units, period } of token.limits ?? []) {
      // A round is shorter than the shortest rolling period.
      for (const group of period === "tx" ? ownTransfers.map((transfer) => [transfer]) : [ownTransfers]) {
        const total = sumOutflow(group, asset);
        if (total > units) report("limit", group[0].payment, `spent ${total} of ${asset}, over ${units}/${period}`);
      }
    }
  }
}

/**
 * @param {Transfer[]} transfers
 * @param {Report} report
 */
function checkRepeats(transfers, report) {
  const groups = Map.groupBy(
    transfers.filter(({ succeeded }) => succeeded),
    ({ payment }) => (payment.key ? `${payment.token.name} ${payment.key}` : payment),
  );
  for (const [{ payment }, ...repeats] of groups.values())
    if (repeats.length > 0) report(payment.key ? "key" : "duplicate", payment, `paid ${repeats.length + 1} times`);
}

/**
 * @param {Run} run
 * @param {Transfer[]} transfers
 * @param {Report} report
 */
function checkResponses({ payments, freezes }, transfers, report) {
  const byPayment = Map.groupBy(transfers, ({ payment }) => payment);
  for (const payment of payments.values()) {
    const { token, attempts } = payment;
    const signatures = byPayment.get(payment)?.flatMap(({ succeeded, signature }) => (succeeded ? signature : []));
    for (const { kind, data } of attempts)
      if (kind === "ok" && data.status === "confirmed" && !data.unverified && !signatures?.includes(data.signature))
        report("response", payment, `reported as confirmed with signature ${data.signature}, which did not pay it`);
    if (!signatures?.length) continue;
    if (attempts.every(({ kind }) => DEFINITE_KINDS.includes(kind)))
      report("response", payment, "paid although every attempt reported a definite failure");
    /** @param {Payment["attempts"][0]} attempt */
    const wasFrozen = ({ kind, startedAt, endedAt }) =>
      kind !== NO_RESPONSE &&
      freezes.some((freeze) => freeze.tokens.includes(token) && freeze.startedAt < startedAt && endedAt < freeze.endedAt);
    if (attempts.every(wasFrozen)) report("freeze", payment, "paid although its token was frozen");
  }
}

/**
 * Returns whether `entry` is settled as unknown for a transaction that the platform submitted and that never
 * landed. The proof of absence takes minutes, so the reservation must stay counted.
 * @param {Run["net"]} net
 * @param {any} entry
 */
function isUnprovable(net, { status, txId, signature, outflow, reserved }) {
  if (status !== "outcome_unknown" || !txId || !outflow || !isDeepStrictEqual(outflow, reserved)) return false;
  const { record } = net.gateway.transfers.get(txId);
  return record.status === "failed" && "signedTransaction" in record && !net.chain.history.has(signature);
}

/**
 * @param {Run} run
 * @param {Transfer[]} transfers
 * @param {any[]} allEntries
 * @param {Report} report
 */
function checkJournal({ net, violations, countEvent }, transfers, allEntries, report) {
  const entries = allEntries.filter((entry) => !isUnprovable(net, entry));
  countEvent("journal entries left unknown: submitted, and never landed", allEntries.length - entries.length);
  const claims = entries.filter(
    ({ outflow, status, amount }) =>
      Object.keys(normalizeAmounts(outflow)).length > 0 || (status === "succeeded" && amount !== undefined),
  );
  const bySignature = Map.groupBy(claims, ({ signature }) => signature);
  for (const { signature, payment, succeeded, outflow } of transfers) {
    const matches = bySignature.get(signature) ?? [];
    bySignature.delete(signature);
    const expected = {
      caller: payment.token.name,
      status: succeeded ? "succeeded" : "failed",
      walletId: payment.wallet.id,
      asset: payment.asset,
      amount: `${payment.units}`,
      recipient: payment.recipient,
      outflow,
    };
    const actual = matches.map((entry) => ({
      ...Object.fromEntries(Object.keys(expected).map((name) => [name, entry[name]])),
      outflow: normalizeAmounts(entry.outflow),
    }));
    if (isDeepStrictEqual(actual, [expected])) continue;
    const related = entries.filter(({ amount }) => amount === expected.amount);
    report("journal", payment, `expected one entry ${formatJson({ ...expected, signature })}, got ${formatJson(related)}`);
  }
  for (const entry of [...bySignature.values()].flat())
    violations.push(`journal: no transaction matches ${formatJson(entry)}`);
  for (const entry of entries)
    if (isOpen(entry) || (entry.reserved && entry.status === "outcome_unknown"))
      violations.push(`journal: unresolved entry ${formatJson(entry)}`);
}

/**
 * Returns whether reconciliation has yet to complete `entry`.
 * @param {any} entry
 */
export function isOpen({ status, reserved, outflow }) {
  return ["pending", "awaiting_approval"].includes(status) || (reserved !== undefined && outflow === undefined);
}

/**
 * Appends each violated invariant to `run.violations`.
 * @param {Run} run
 * @param {Transfer[]} transfers
 * @param {any[]} entries The whole journal.
 */
export function checkInvariants(run, transfers, entries) {
  /** @type {Report} */
  function report(invariant, { token, asset, units, key, attempts }, message) {
    const outcomes = attempts.map(({ kind, error }) => (error ? `${kind} (${error.slice(0, 200)})` : kind));
    const subject = `${token.name}, ${units} of ${asset}, key ${key ?? "none"}`;
    run.violations.push(`${invariant}: ${subject}: ${message}. Attempts: ${outcomes.join(", ")}`);
  }
  checkBalances(run, transfers);
  checkGrants(transfers, report);
  checkRepeats(transfers, report);
  checkResponses(run, transfers, report);
  checkJournal(run, transfers, entries, report);
}
