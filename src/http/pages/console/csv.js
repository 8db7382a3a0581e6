// Exports journal entries as CSV (RFC 4180).
import { readTool } from "./api.js";
import { formatPlainValue } from "./format.js";
import { getWalletLabel } from "./wallets.js";

/** @type {Record<string, (entry: import("./journal.js").Entry) => unknown>} */
const COMPUTED_COLUMNS = {
  walletLabel: ({ walletId }) => getWalletLabel(walletId),
  amount: ({ uiAmount }) => uiAmount,
  amountBaseUnits: ({ amount }) => amount,
  solOutflow: ({ uiOutflow }) => uiOutflow?.SOL,
  outflowBaseUnits: ({ outflow }) => outflow,
};
const COLUMNS = [
  ...["time", "caller", "tool", "status", "reason", "walletId", "walletLabel", "asset", "amount", "amountBaseUnits"],
  ...["solOutflow", "outflowBaseUnits", "recipient", "txId", "signature", "traceId", "id"],
];

// A spreadsheet runs a cell that starts with one of these. Some locales also start a cell at ";".
const FORMULA_START = /(^|[;\t\n])(?=[\s"]*[=+\-@＝＋－＠])/g;

/** @param {unknown} value */
const formatCell = (value) =>
  value == null ? "" : `"${formatPlainValue(value).replace(FORMULA_START, "$1'").replaceAll('"', '""')}"`;

/** @param {import("./journal.js").Entry} entry */
const formatRow = (entry) =>
  `${COLUMNS.map((name) => formatCell(name in COMPUTED_COLUMNS ? COMPUTED_COLUMNS[name](entry) : entry[name])).join(",")}\r\n`;

/**
 * Returns every entry that matches `filters`, newest first.
 * @param {object} filters
 * @param {AbortSignal} signal
 * @param {(rowCount: number) => void} onProgress
 */
export async function buildCsv(filters, signal, onProgress) {
  // Without the byte order mark, Excel does not read the file as UTF-8.
  const parts = [new Blob([`\ufeff${COLUMNS.join(",")}\r\n`])];
  let cursor;
  let rowCount = 0;
  do {
    /** @type {import("./journal.js").Page} */
    const page = await readTool("journal.list", { ...filters, cursor, limit: 200 });
    signal.throwIfAborted();
    parts.push(new Blob([page.entries.map(formatRow).join("")]));
    onProgress((rowCount += page.entries.length));
    cursor = page.nextCursor;
  } while (cursor);
  return new Blob(parts, { type: "text/csv" });
}
