// The Spending view: the journal's totals and entries, with filters and an export.
import { getById, createElement, setChildren } from "../dom.js";
import { readTool } from "./api.js";
import { needsRender, renderKeyedList, showErrors } from "./components.js";
import { buildCsv } from "./csv.js";
import { fetchPage, renderEntry, STATUSES } from "./journal.js";
import { isViewVisible, startPolling } from "./polling.js";
import { renderSpendingCharts } from "./spending-chart.js";
import { formatWallet, loadWallets, setWalletOptions } from "./wallets.js";

/** @typedef {import("./journal.js").Page} Page */

const POLL_MS = 5000;
const UNKNOWN = "outcome_unknown";
const form = /** @type {HTMLFormElement} */ (getById("spending-filters"));

/** @type {Record<string, string>} */
let filters = {};
/** @type {Page} */
let journal = { entries: [] };
/** @type {Page} */
let unknown = { entries: [] };
/** While older pages are shown, polling does not replace the list. */
let hasOlderPages = false;
/** @type {AbortController | undefined} */
let runningExport;

/**
 * @param {string} id
 * @param {import("./journal.js").Entry[]} entries
 */
function showEntries(id, entries) {
  const rows = entries.map((entry) => ({ entry, wallet: formatWallet(entry.walletId) }));
  renderKeyedList(getById(id), rows, ({ entry }) => entry.id, ({ entry }) => renderEntry(entry));
}

function renderLists() {
  const unknownIds = new Set(unknown.entries.map(({ id }) => id));
  const entries = journal.entries.filter(({ id }) => !unknownIds.has(id));
  showEntries("unknown-entries", unknown.entries);
  showEntries("entries", entries);
  getById("unknown").hidden = unknownIds.size === 0;
  getById("more-unknown").hidden = !unknown.nextCursor;
  getById("more-entries").hidden = !journal.nextCursor;
  getById("no-entries").hidden = entries.length > 0;
  getById("no-entries").textContent = journal.nextCursor ? "No recent entry matches." : "No entry matches.";
}

/** @param {import("./spending-chart.js").Summary} summary */
function showSummary(summary) {
  getById("chart-note").hidden = !summary.totals.length || !(filters.walletId || filters.status);
  if (!needsRender(getById("spending-charts"), summary)) return;
  setChildren(getById("spending-charts"), ...renderSpendingCharts(summary));
  const callers = new Set(summary.totals.map(({ caller }) => caller));
  if (!filters.caller) setChildren(getById("callers"), ...[...callers].map((value) => createElement("option", { value })));
}

/** Each part that fails is emptied, so that it cannot show the data of other filters. */
async function pollSpending() {
  if (!isViewVisible("spending")) return;
  const requested = filters;
  const { caller, since, until, status } = requested;
  /** @type {Map<string, unknown>} */
  const errors = new Map();
  /** @param {unknown} error */
  const recordError = (error) => void errors.set(String(error), error);
  const [summary, firstPage, unknownPage] = await Promise.all([
    readTool("journal.summary", { caller, since, until }).catch(recordError),
    hasOlderPages ? undefined : fetchPage(requested).catch(recordError),
    status ? undefined : fetchPage({ ...requested, status: UNKNOWN }).catch(recordError),
  ]);
  if (requested !== filters) return;
  if (!hasOlderPages) journal = firstPage ?? { entries: [] };
  unknown = unknownPage ?? { entries: [] };
  showErrors("spending-errors", ...errors.values());
  showSummary(summary ?? { totals: [] });
  renderLists();
  if (errors.size) getById("no-entries").hidden = true;
}

async function showOlderEntries() {
  const [requested, shown] = [filters, journal];
  hasOlderPages = true;
  try {
    const { entries, nextCursor } = await fetchPage(requested, shown.nextCursor);
    if (requested !== filters || shown !== journal) return;
    journal = { entries: [...shown.entries, ...entries], nextCursor };
    renderLists();
    /** @type {HTMLElement | null} */ (getById("entries").querySelector(`[data-key="${entries[0]?.id}"] summary`))?.focus();
  } catch (error) {
    showErrors("spending-errors", error);
  }
}

async function toggleExport() {
  if (runningExport) return runningExport.abort();
  const [button, status] = [getById("export"), getById("export-status")];
  const { signal } = (runningExport = new AbortController());
  button.textContent = "Cancel export";
  try {
    const file = await buildCsv(filters, signal, (count) => (status.textContent = `${count.toLocaleString("en")} entries`));
    const href = URL.createObjectURL(file);
    createElement("a", { href, download: "solua-journal.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    status.textContent = signal.aborted ? "The export was cancelled." : `The export failed: ${/** @type {Error} */ (error).message}`;
  }
  button.textContent = "Export CSV";
  runningExport = undefined;
}

const refreshSpending = startPolling(pollSpending, POLL_MS);

export async function showSpending() {
  hasOlderPages = false;
  const [wallets] = await Promise.all([loadWallets(), refreshSpending()]);
  setWalletOptions(/** @type {HTMLSelectElement} */ (getById("wallet-filter")), wallets, "All");
  showEntries("unknown-entries", unknown.entries);
  if (journal.entries.length) renderLists();
}

setChildren(getById("wallet-filter"), new Option("All", ""));
setChildren(getById("status-filter"), new Option("All", ""), ...Object.entries(STATUSES).map(([value, [label]]) => new Option(label, value)));
getById("more-entries").onclick = showOlderEntries;
getById("export").onclick = toggleExport;
form.onsubmit = (event) => event.preventDefault();
form.oninput = () => {
  filters = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]).filter(([, value]) => value));
  hasOlderPages = false;
  refreshSpending();
};
