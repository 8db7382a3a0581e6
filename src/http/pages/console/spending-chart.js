// One chart for each asset: the settled outflow of each day, stacked by caller.
import { createElement } from "../dom.js";
import { createSvgElement } from "./chart.js";
import { formatAmount, formatPlainValue } from "./format.js";

/** @typedef {{day: string, caller: string, asset: string, payments: number, outflow: string, decimals?: number}} Total */
/** @typedef {{firstDay: string, lastDay: string, totals: Total[]}} Summary */
/** @typedef {{name: string, totals: Total[], units: bigint}} Series */

const DAY_MS = 86_400_000;
const MAX_SERIES = 6;

/** @param {Total[]} totals */
const sumOutflows = (totals) => totals.reduce((sum, { outflow }) => sum + BigInt(outflow), 0n);

/**
 * Returns a series for each of the largest callers, and one for all the others.
 * @param {Total[]} totals
 * @returns {Series[]}
 */
function groupByCaller(totals) {
  const series = [...Map.groupBy(totals, ({ caller }) => caller)]
    .map(([name, group]) => ({ name, totals: group, units: sumOutflows(group) }))
    .sort((a, b) => Number(b.units - a.units));
  if (series.length <= MAX_SERIES) return series;
  const others = series.splice(MAX_SERIES - 1);
  const otherTotals = others.flatMap((other) => other.totals);
  return [...series, { name: `${others.length} others`, totals: otherTotals, units: sumOutflows(otherTotals) }];
}

/**
 * @param {Summary} summary
 * @param {Series[]} series
 * @param {bigint} peakUnits The largest outflow of one day
 * @param {(units: bigint) => string} format
 */
function renderDailyBars({ firstDay, lastDay }, series, peakUnits, format) {
  /** @param {string} day */
  const getIndex = (day) => (Date.parse(day) - Date.parse(firstDay)) / DAY_MS;
  const viewBox = `0 0 ${getIndex(lastDay) + 1} 1`;
  const svg = createSvgElement("svg", { viewBox, preserveAspectRatio: "none", class: "daily", role: "img", "aria-label": "Outflow by day" });
  const stackHeights = new Map();
  for (const [index, { name, totals }] of series.entries()) {
    for (const [day, group] of Map.groupBy(totals, (total) => total.day)) {
      const height = Number(sumOutflows(group)) / Number(peakUnits || 1n);
      stackHeights.set(day, (stackHeights.get(day) ?? 0) + height);
      const bar = createSvgElement("rect", { x: getIndex(day) + 0.1, y: 1 - stackHeights.get(day), width: 0.8, height, class: `series-${index}` });
      bar.appendChild(createSvgElement("title", {})).textContent = `${day}, ${formatPlainValue(name)}: ${format(sumOutflows(group))}`;
      svg.append(bar);
    }
  }
  return svg;
}

/**
 * @param {Summary} summary
 * @param {string} asset
 * @param {Total[]} totals
 */
function renderAssetChart(summary, asset, totals) {
  const decimals = totals.find((total) => total.decimals != null)?.decimals;
  /** @param {bigint} units */
  const format = (units) => formatAmount({ amount: String(units), asset, decimals });
  const series = groupByCaller(totals);
  const totalUnits = sumOutflows(totals);
  const peakUnits = [...Map.groupBy(totals, ({ day }) => day).values()].map(sumOutflows).reduce((a, b) => (a > b ? a : b));
  const paymentCount = totals.reduce((sum, { payments }) => sum + payments, 0);
  const legend = series.map(({ name, units }, index) =>
    createElement(
      "li",
      { className: `series-${index}` },
      createElement("span", {}, formatPlainValue(name)),
      createElement("span", { className: "muted" }, format(units)),
      createElement("progress", { value: Number(units) / Number(totalUnits || 1n), ariaHidden: "true" }),
    ),
  );
  const caption = `${paymentCount.toLocaleString("en")} ${paymentCount === 1 ? "payment" : "payments"}, with fees and rent`;
  return createElement(
    "figure",
    { className: "card asset-chart" },
    createElement(
      "div",
      {},
      createElement("p", {}, createElement("strong", { title: asset }, format(totalUnits)), " ", createElement("span", { className: "muted small" }, caption)),
      renderDailyBars(summary, series, peakUnits, format),
      createElement(
        "p",
        { className: "row spread muted small" },
        ...[`${summary.firstDay} to ${summary.lastDay}`, `peak ${format(peakUnits)} a day`].map((text) => createElement("span", {}, text)),
      ),
    ),
    createElement("ul", { className: "shares small", ariaLabel: "By caller" }, ...legend),
  );
}

/** @param {Summary} summary */
export const renderSpendingCharts = (summary) =>
  [...Map.groupBy(summary.totals, ({ asset }) => asset)]
    .sort(([a], [b]) => Number(b === "SOL") - Number(a === "SOL"))
    .map(([asset, totals]) => renderAssetChart(summary, asset, totals));
