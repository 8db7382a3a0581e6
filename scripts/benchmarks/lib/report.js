// Prints results as Markdown tables, the format of docs/performance.md.

/**
 * @typedef {object} Ratio
 * @property {string} label
 * @property {number} value
 * @property {number} [atLeast]
 * @property {number} [atMost]
 * @property {string} [unit] Defaults to "×".
 */

/** @param {number} value */
const formatNumber = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds >= 1) return `${formatNumber(seconds)} s`;
  return seconds >= 1e-3 ? `${formatNumber(seconds * 1e3)} ms` : `${formatNumber(seconds * 1e6)} µs`;
}

/** @param {number} bytes */
export const formatMegabytes = (bytes) => `${formatNumber(bytes / 1e6)} MB`;

/**
 * @param {string} title
 * @param {Record<string, string | number>[]} rows The keys are the headings.
 */
export function printTable(title, rows) {
  const headings = [...new Set(rows.flatMap(Object.keys))];
  const cells = rows.map((row) =>
    headings.map((key) => (typeof row[key] === "number" ? formatNumber(row[key]) : (row[key] ?? ""))),
  );
  const widths = headings.map((heading, column) => Math.max(heading.length, ...cells.map((row) => row[column].length)));
  const lines = [headings, widths.map((width) => "-".repeat(width)), ...cells].map(
    (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`,
  );
  console.log(`\n${title}\n\n${lines.join("\n")}`);
}

/**
 * Prints each ratio, its target, and whether the target is met.
 * @param {string} title
 * @param {Ratio[]} ratios
 */
export function printRatios(title, ratios) {
  const rows = ratios.map(({ label, value, atLeast, atMost, unit = "×" }) => {
    if (!Number.isFinite(value)) throw new Error(`${label}: expected a finite value, got ${value}`);
    const row = { "": label, Measured: formatNumber(value) + unit };
    if (atLeast !== undefined)
      return { ...row, Target: `≥ ${formatNumber(atLeast)}${unit}`, Met: value >= atLeast ? "yes" : "NO" };
    if (atMost !== undefined)
      return { ...row, Target: `≤ ${formatNumber(atMost)}${unit}`, Met: value <= atMost ? "yes" : "NO" };
    return row;
  });
  printTable(title, rows);
}
