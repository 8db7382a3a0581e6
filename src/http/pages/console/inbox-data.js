// Collects the inbox's items. Holds made through solua and proposals come from its store. Only the
// details of a platform hold, and the scan for holds made outside solua, send gateway requests.
import { ApiError, callTool, hasErrorKind, readTool } from "./api.js";
import { hasTool, isOperator } from "./session.js";
import { loadWallets } from "./wallets.js";

/**
 * An item of approval.list, or of proposal.list with the source "proposal".
 * @typedef {{id: string, source: "solua" | "platform" | "proposal", status: string} & Record<string, any>} Item
 */

const MAX_PROPOSALS = 256;
const DETAILS_PER_POLL = 20;
const WALLET_LIST_MAX_AGE_MS = 120_000;
const [SCAN_PAUSE_MS, SCAN_BACKOFF_MS] = [20_000, 10_000];
const FINAL_STATUSES = ["succeeded", "failed", "rejected"];

/** @type {Record<"approvals" | "proposals", {items: Item[], errors: unknown[]}>} */
const lists = { approvals: { items: [], errors: [] }, proposals: { items: [], errors: [] } };
/** @type {Map<string, Item>} The holds that only the scan knows. */
const scannedItems = new Map();
/** @type {Map<string, Record<string, any>>} */
const detailsById = new Map();
let detailsDueAt = 0;

export const scan = { walletIds: /** @type {string[]} */ ([]), index: 0, failureCount: 0, lastFailureCount: 0 };

/** Returns the open items, the oldest approval first and then the proposals. */
export const getItems = () =>
  [...lists.approvals.items, ...scannedItems.values(), ...lists.proposals.items]
    .filter(({ id }) => !FINAL_STATUSES.includes(detailsById.get(id)?.status))
    .map((item) => /** @type {Item} */ ({ ...item, ...detailsById.get(item.id), status: item.status }));

export const getErrors = () => [...lists.approvals.errors, ...lists.proposals.errors];

/** @param {string} id An item that has been decided */
export const removeScannedItem = (id) => scannedItems.delete(id);

async function fetchApprovals() {
  /** @type {{approvals: any[], errors: {kind: string, message: string}[]}} */
  const { approvals, errors } = await readTool("approval.list");
  return {
    items: approvals.map((approval) => ({ ...approval, id: approval.approvalId })),
    errors: errors.map(({ kind, message }) => new ApiError({ error: message, details: { kind } })),
  };
}

async function fetchProposals() {
  /** @type {any[]} */
  const proposals = await readTool("proposal.list", { status: "pending", limit: MAX_PROPOSALS });
  return { items: proposals.reverse().map((item) => ({ ...item, id: item.proposalId, source: "proposal" })), errors: [] };
}

/**
 * Reads one list. If that fails, its previous items remain.
 * @param {keyof typeof lists} name
 */
export async function refreshList(name) {
  const [tool, fetchList] = name === "approvals" ? ["approval.list", fetchApprovals] : ["proposal.list", fetchProposals];
  if (hasTool(tool)) lists[name] = await fetchList().catch((error) => ({ items: lists[name].items, errors: [error] }));
  for (const { id } of lists[name].items) scannedItems.delete(id);
  return lists[name].errors.length === 0;
}

/**
 * Reads a platform hold as it is now, at the user's request, and returns it.
 * @param {Item} item
 * @returns {Promise<Item>}
 */
export async function fetchDetails(item) {
  detailsById.set(item.id, await callTool("approval.get", { approvalId: item.id }));
  return { ...item, ...detailsById.get(item.id) };
}

/** Reads some of the missing details. The server limits the rate of those from the gateway. */
export async function refreshDetails() {
  const items = getItems().filter(({ id }) => !detailsById.has(id));
  for (const { id } of items.filter(({ source }) => source === "proposal").slice(0, DETAILS_PER_POLL)) {
    const proposal = await readTool("proposal.get", { proposalId: id }).catch(() => undefined);
    if (proposal) detailsById.set(id, { simulation: proposal.simulation });
  }
  if (!isOperator() || !hasTool("approval.get") || document.hidden) return;
  for (const { id } of items.filter(({ source }) => source === "platform").slice(0, DETAILS_PER_POLL)) {
    if (performance.now() < detailsDueAt) return;
    try {
      detailsById.set(id, await readTool("approval.get", { approvalId: id }));
    } catch (error) {
      if (hasErrorKind(error, "rate_limited")) detailsDueAt = performance.now() + SCAN_BACKOFF_MS;
      else detailsById.set(id, {}); // The item's own button can try again.
    }
  }
}

/** @param {string} walletId */
async function scanWallet(walletId) {
  /** @type {{txId: string, expiresAt: string}[]} */
  const holds = await readTool("tx.pending_approvals", { walletId });
  for (const [id, item] of scannedItems)
    if (item.walletId === walletId && !holds.some(({ txId }) => txId === id)) scannedItems.delete(id);
  for (const { txId, expiresAt } of holds)
    if (!lists.approvals.items.some(({ id }) => id === txId))
      scannedItems.set(txId, { id: txId, txId, source: "platform", status: "pending", walletId, expiresAt });
}

/** Scans the next wallet for holds made outside solua, and returns the delay before the next. */
export async function advanceScan() {
  if (!isOperator() || !hasTool("tx.pending_approvals") || document.hidden) return SCAN_BACKOFF_MS;
  if (scan.index >= scan.walletIds.length) {
    const walletIds = (await loadWallets(WALLET_LIST_MAX_AGE_MS)).map(({ id }) => id);
    Object.assign(scan, { walletIds, index: 0, failureCount: 0, lastFailureCount: scan.failureCount });
    if (!walletIds.length) return SCAN_PAUSE_MS;
  }
  try {
    await scanWallet(scan.walletIds[scan.index]);
  } catch (error) {
    if (hasErrorKind(error, "rate_limited")) return SCAN_BACKOFF_MS;
    scan.failureCount++;
  }
  return ++scan.index < scan.walletIds.length ? 0 : SCAN_PAUSE_MS;
}
