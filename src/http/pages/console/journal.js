// Reads and renders journal entries.
import { createElement } from "../dom.js";
import { readTool } from "./api.js";
import { renderBadge, renderCode, renderFields } from "./components.js";
import { abbreviateId, formatAmount, formatDateTime, formatPlainValue } from "./format.js";
import { formatWallet } from "./wallets.js";

/** @typedef {{id: string, time: string, status: string, amount?: string} & Record<string, any>} Entry */
/** @typedef {{entries: Entry[], nextCursor?: string}} Page */

/** @type {Record<string, [label: string, tone: "" | "good" | "warn" | "bad"]>} */
export const STATUSES = {
  outcome_unknown: ["Outcome unknown", "bad"],
  awaiting_approval: ["Awaiting approval", "warn"],
  pending: ["Pending", ""],
  succeeded: ["Succeeded", "good"],
  failed: ["Failed", "bad"],
};

const PAGE_SIZE = 50;
const MAX_REQUESTS_PER_PAGE = 10;

/**
 * Reads about one page. A filter that no index covers can return empty pages, so it reads several.
 * @param {object} filters
 * @param {string} [cursor]
 * @returns {Promise<Page>}
 */
export async function fetchPage(filters, cursor) {
  const entries = [];
  for (let requestCount = 0; requestCount < MAX_REQUESTS_PER_PAGE && entries.length < PAGE_SIZE; requestCount++) {
    const page = await readTool("journal.list", { ...filters, cursor, limit: PAGE_SIZE });
    entries.push(...page.entries);
    cursor = page.nextCursor;
    if (!cursor) break;
  }
  return { entries, nextCursor: cursor };
}

/** @param {string} status */
export const renderStatus = (status) => renderBadge(...(STATUSES[status] ?? [status]));

/**
 * @param {Entry} entry
 * @param {Record<string, string>} [unitsByAsset]
 */
const formatAssets = (entry, unitsByAsset = {}) =>
  Object.entries(unitsByAsset)
    .map(([asset, amount]) => formatAmount({ amount, asset, decimals: asset === entry.asset ? entry.decimals : undefined }))
    .join(" + ");

/** @param {Entry} entry */
function renderDetails(entry) {
  return renderFields({
    Tool: renderCode(entry.tool),
    Type: entry.intentType,
    Wallet: renderCode(entry.walletId),
    Recipient: renderCode(entry.recipient),
    Mint: entry.asset !== "SOL" && renderCode(entry.asset),
    "Outflow, with fees": entry.outflow && (formatAssets(entry, entry.outflow) || "Nothing"),
    Reserved: !entry.outflow && formatAssets(entry, entry.reserved),
    Transaction: renderCode(entry.txId),
    Signature: renderCode(entry.signature),
    Proposal: renderCode(entry.proposalId),
    "Decided by": entry.decidedBy,
    Time: entry.time,
    "Trace id": renderCode(entry.traceId),
  });
}

/** @param {Entry} entry */
export function renderEntry(entry) {
  const route = [formatWallet(entry.walletId), entry.recipient && abbreviateId(entry.recipient)].filter(Boolean).join(" → ");
  const summary = createElement(
    "summary",
    {},
    entry.amount ? createElement("strong", {}, formatAmount(entry)) : renderCode(entry.intentType ?? entry.tool),
    createElement("span", {}, formatPlainValue(entry.caller)),
    createElement("span", { className: "muted" }, route),
    createElement("span", { className: "muted" }, formatDateTime(entry.time)),
    createElement("span", {}, renderStatus(entry.status)),
    entry.reason && createElement("span", { className: "entry-reason muted" }, formatPlainValue(entry.reason)),
  );
  return createElement("li", {}, createElement("details", {}, summary, renderDetails(entry)));
}
