// Rate, errors and latency over the last minutes, as three small bar charts.
import { createElement } from "../dom.js";
import { formatDuration, formatNumber } from "./format.js";

/** @typedef {{calls: number, errors: number, totalUs: number}} Step */
/** @typedef {{stepSeconds: number, steps: Step[]}} History */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function createSvgElement(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/**
 * @param {number[]} values
 * @param {string} tone
 */
function renderBars(values, tone) {
  const maxValue = Math.max(...values);
  const viewBox = `0 0 ${values.length} 1`;
  const svg = createSvgElement("svg", { viewBox, preserveAspectRatio: "none", class: tone, "aria-hidden": "true" });
  for (const [x, value] of values.entries()) {
    const height = Math.max(value / maxValue, 0.04);
    if (value) svg.append(createSvgElement("rect", { x, y: 1 - height, width: 0.75, height }));
  }
  return svg;
}

/**
 * @param {History} history
 * @param {number} inFlight
 */
export function renderCharts({ stepSeconds, steps }, inFlight) {
  /** @param {keyof Step} name */
  const sumSteps = (name) => steps.reduce((total, step) => total + step[name], 0);
  const calls = sumSteps("calls");
  /** @param {number} rate */
  const formatRate = (rate) => `${formatNumber(rate)}/s`;
  const metrics = [
    {
      title: "Calls",
      total: calls.toLocaleString("en"),
      hint: `${inFlight} in flight`,
      values: steps.map((step) => step.calls / stepSeconds),
      format: formatRate,
    },
    {
      title: "Errors",
      total: sumSteps("errors").toLocaleString("en"),
      hint: calls ? `${formatNumber((100 * sumSteps("errors")) / calls)}% of calls` : "",
      values: steps.map((step) => step.errors / stepSeconds),
      format: formatRate,
      tone: "bad",
    },
    {
      title: "Latency",
      total: calls ? formatDuration(sumSteps("totalUs") / calls) : "–",
      hint: "mean",
      values: steps.map((step) => (step.calls ? step.totalUs / step.calls : 0)),
      format: formatDuration,
    },
  ];
  const period = `Last ${(stepSeconds * steps.length) / 60} minutes`;
  return metrics.map(({ title, total, hint, values, format, tone = "" }) =>
    createElement(
      "figure",
      { className: "card" },
      createElement("h2", { className: "muted small" }, title),
      createElement("p", {}, createElement("strong", {}, total), " ", createElement("span", { className: "muted small" }, hint)),
      renderBars(values, tone),
      createElement(
        "figcaption",
        { className: "row spread muted small" },
        createElement("span", {}, period),
        createElement("span", {}, `peak ${format(Math.max(...values))}`),
      ),
    ),
  );
}
