// Describes one item of the inbox: who asked, how much, to whom, and why it is held.
import { createElement } from "../dom.js";
import { renderBadge, renderCode, renderFields } from "./components.js";
import { formatAmount, formatDateTime, formatPlainValue } from "./format.js";
import { formatWallet } from "./wallets.js";

/** @typedef {import("./inbox-data.js").Item} Item */
/** @typedef {import("../review-view.js").Row} Row */
/** @typedef {import("../review-view.js").Warning} Warning */

const SOURCE_LABELS = { solua: "Held by solua", platform: "Held by the platform", proposal: "Proposal" };

/**
 * Returns the rows of one kind from a proposal's summary.
 * @param {Item} item
 * @param {string} kind
 * @returns {Row[]}
 */
const getRows = ({ simulation }, kind) => (simulation?.summary ?? []).filter((/** @type {Row} */ row) => row.kind === kind);

/** @type {(item: Item) => Warning[]} */
const getWarnings = ({ simulation }) => simulation?.warnings ?? [];

/** @param {Item} item */
export function formatTitle(item) {
  if (item.amount != null) return formatAmount({ amount: item.amount, asset: item.asset, decimals: item.decimals });
  const amounts = [...getRows(item, "sent").map(({ text }) => `−${text}`), ...getRows(item, "received").map(({ text }) => `+${text}`)];
  return formatPlainValue(amounts.join(", ") || (item.type ?? item.tool ?? "A transaction"));
}

/** @param {Item} item */
export function renderBadges({ source, status, cluster, simulation }) {
  return [
    renderBadge(SOURCE_LABELS[source]),
    cluster && renderBadge(formatPlainValue(cluster), cluster === "mainnet" ? "warn" : ""),
    status === "running" && renderBadge("Approved, and running", "warn"),
    simulation?.ok === false && renderBadge("Its simulation fails", "bad"),
    simulation?.warnings?.length > 0 && renderBadge("Has a warning", "bad"),
  ];
}

/** @param {Item} item */
function renderRecipients(item) {
  const rows = getRows(item, "recipient").map(({ address, text }) =>
    createElement("div", {}, address && renderCode(address), ` ${formatPlainValue(text)}`),
  );
  if (rows.length) return createElement("div", {}, ...rows);
  return item.source === "proposal" ? "See its review page" : renderCode(item.recipient);
}

/** @param {Item} item */
function formatRequester({ caller, agentId, tool, via }) {
  if (caller) return tool ? `${caller}, with ${via ? `${via} → ` : ""}${tool}` : caller;
  return agentId ? `The platform agent ${agentId}, outside solua` : "Another client of the platform, outside solua";
}

/** @param {Item} item */
export function renderItemFields(item) {
  const defaultReason = item.source === "proposal" ? "It needs the signer's own wallet" : "The platform's policy or risk settings require approval";
  const warnings = [...new Set(getWarnings(item).map(({ title }) => title))];
  return renderFields({
    Warning: warnings.length > 0 && createElement("strong", { className: "bad" }, `${warnings.join(". ")}.`),
    To: renderRecipients(item),
    From: item.signer ? renderCode(item.signer) : formatWallet(item.walletId),
    Mint: item.asset !== "SOL" && renderCode(item.asset),
    "Asked by": formatRequester(item),
    "Held because": item.reason ?? defaultReason,
    Time: [item.createdAt && `Asked ${formatDateTime(item.createdAt)}`, item.expiresAt && `Expires ${formatDateTime(item.expiresAt)}`]
      .filter(Boolean)
      .join(" · "),
  });
}
