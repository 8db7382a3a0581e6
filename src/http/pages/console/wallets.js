// The platform's wallets, cached, so that views and forms can name them by label.
import { readTool } from "./api.js";
import { abbreviateId, formatPlainValue } from "./format.js";
import { hasTool } from "./session.js";

/** @typedef {{id: string, label?: string}} Wallet */

/** @type {Map<unknown, Wallet>} */
let walletsById = new Map();
let latestLoad = Promise.resolve();
let loadedAt = -Infinity;

/**
 * Returns the wallets by label. If they cannot be read, returns the last list, which may be empty.
 * @param {number} [maxAgeMs]
 */
export async function loadWallets(maxAgeMs = 60_000) {
  if (performance.now() - loadedAt >= maxAgeMs && hasTool("wallet.list")) {
    loadedAt = performance.now();
    latestLoad = readTool("wallet.list").then(
      (/** @type {Wallet[]} */ wallets) => {
        wallets.sort((a, b) => (a.label ?? a.id).localeCompare(b.label ?? b.id));
        walletsById = new Map(wallets.map((wallet) => [wallet.id, wallet]));
      },
      () => void (loadedAt = -Infinity),
    );
  }
  await latestLoad;
  return [...walletsById.values()];
}

/** @param {unknown} id */
export const getWalletLabel = (id) => walletsById.get(id)?.label;

/**
 * Returns the wallet's label with part of its id, because labels are not unique.
 * @param {unknown} id
 */
export function formatWallet(id) {
  if (id == null) return undefined;
  const label = getWalletLabel(id);
  return label ? `${formatPlainValue(label)} (${abbreviateId(id)})` : formatPlainValue(id);
}

/**
 * Replaces the options of `select` with the wallets, and keeps its selection.
 * @param {HTMLSelectElement} select
 * @param {Wallet[]} wallets
 * @param {string} emptyLabel
 */
export function setWalletOptions(select, wallets, emptyLabel) {
  const selectedId = select.value;
  select.replaceChildren(new Option(emptyLabel, ""), ...wallets.map(({ id }) => new Option(formatWallet(id), id)));
  select.value = selectedId;
}
