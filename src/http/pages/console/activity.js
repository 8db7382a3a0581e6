// The Activity view: the charts, the upstreams and the latest calls.
import { getById, createElement, setChildren } from "../dom.js";
import { readTool, sendRequest } from "./api.js";
import { renderCharts } from "./chart.js";
import { renderBadge, renderError, needsRender } from "./components.js";
import { formatAmount, formatDuration, formatTime, escapeControlCharacters } from "./format.js";
import { renderStatus } from "./journal.js";
import { hasTool } from "./session.js";

/**
 * @typedef {object} Call
 * @property {string} time
 * @property {string} what A tool, or the route of a request that reached none
 * @property {string} [caller]
 * @property {string} [role]
 * @property {string} outcome
 * @property {string} [reason]
 * @property {number} us
 * @property {string} traceId
 * @property {boolean} [nested]
 * @property {import("./journal.js").Entry} [entry] Added by this module
 */

/**
 * The response of /console/state. The optional members are for operators.
 * @typedef {object} State
 * @property {string} caller
 * @property {string} role
 * @property {number} generation
 * @property {Call[]} calls
 * @property {Record<string, string>} [freezes] The start of each, by caller; absent if the store is down
 * @property {number} [inFlight]
 * @property {string[]} [loadErrors]
 * @property {import("./chart.js").History} [history]
 */

const UPSTREAM_POLL_MS = 6000;
const MAX_END_TIME_SKEW_MS = 1000;
const onlyFailures = /** @type {HTMLInputElement} */ (getById("only-failures"));
const paused = /** @type {HTMLInputElement} */ (getById("paused"));

/** @type {Call[]} */
let calls = [];
/** @type {import("./journal.js").Entry[]} */
let entries = [];
let upstreamsDueAt = 0;

/**
 * Returns the journal entry of a write, which has its payment, its reason and whether it was held.
 * @param {Call} call
 */
function findEntry({ what, caller, traceId, time }) {
  const matches = entries.filter(
    (entry) =>
      entry.traceId === traceId &&
      entry.tool === what &&
      entry.caller === caller &&
      Math.abs(Date.parse(entry.endedAt) - Date.parse(time)) < MAX_END_TIME_SKEW_MS,
  );
  return matches.length === 1 ? matches[0] : undefined; // A caller can repeat a trace id.
}

/**
 * Renders the outcome, with its reason truncated to one line until it has focus.
 * @param {Call} call
 */
function renderOutcome({ outcome, entry, reason = entry?.reason }) {
  const isUnsettled = outcome === "ok" && entry && entry.status !== "succeeded";
  const badge = isUnsettled ? renderStatus(entry.status) : renderBadge(outcome, outcome === "ok" ? "good" : "bad");
  const text = reason ?? (entry?.amount && formatAmount(entry));
  if (!text) return badge;
  return createElement("div", { className: "reason muted small", tabIndex: 0 }, badge, " ", escapeControlCharacters(text));
}

/** @param {Call} call */
function renderCallRow(call) {
  const { time, what, caller, role, us, traceId, nested } = call;
  const small = { className: "muted small" };
  return createElement(
    "tr",
    {},
    createElement("td", { className: "muted", title: time }, formatTime(time)),
    createElement("td", {}, createElement("code", {}, what), nested && createElement("span", small, " from a tool")),
    createElement("td", {}, escapeControlCharacters(caller ?? "–"), " ", createElement("span", small, role)),
    createElement("td", {}, renderOutcome(call)),
    createElement("td", {}, formatDuration(us)),
    createElement("td", {}, createElement("code", { className: "muted" }, escapeControlCharacters(traceId))),
  );
}

function renderCalls() {
  const filteredCalls = calls
    .filter(({ outcome }) => !onlyFailures.checked || outcome !== "ok")
    .map((call) => ({ ...call, entry: findEntry(call) }));
  if (needsRender(getById("call-rows"), filteredCalls)) setChildren(getById("call-rows"), ...filteredCalls.map(renderCallRow));
  getById("calls").hidden = filteredCalls.length === 0;
  getById("no-calls").hidden = filteredCalls.length > 0;
}

/** @param {{name: string, state: string, detail?: string}} upstream */
const renderUpstream = ({ name, state, detail }) =>
  createElement(
    "li",
    {},
    renderBadge(state, state === "up" ? "good" : "bad"),
    ` ${escapeControlCharacters(name.replace(/^the (.)/, (_, initial) => initial.toUpperCase()))} `,
    detail && createElement(state === "up" ? "span" : "p", { className: "muted small" }, escapeControlCharacters(detail)),
  );

async function renderUpstreams() {
  upstreamsDueAt = Infinity;
  const items = await sendRequest("console/upstreams")
    .then((upstreams) => upstreams.map(renderUpstream))
    .catch((error) => [createElement("li", {}, renderError(error))]);
  setChildren(getById("upstreams"), ...items);
  upstreamsDueAt = Date.now() + UPSTREAM_POLL_MS;
}

async function refreshEntries() {
  const status = onlyFailures.checked ? "failed" : undefined;
  // Without the journal, each row still has its outcome.
  entries = (await readTool("journal.list", { status, limit: 200 }).catch(() => ({ entries }))).entries;
  renderCalls();
}

/** Returns the query that selects the calls in /console/state. */
export const getCallsQuery = () => (onlyFailures.checked ? "?failures=true" : "");

/** @param {State} state */
export function showActivity(state) {
  getById("calls-title").textContent = state.history ? "Recent calls" : "Your recent calls";
  if (state.history) setChildren(getById("charts"), ...renderCharts(state.history, state.inFlight ?? 0));
  if (!paused.checked) calls = state.calls;
  renderCalls();
  if (needsRender(getById("calls"), calls) && hasTool("journal.list")) refreshEntries();
  if (Date.now() >= upstreamsDueAt) renderUpstreams();
}

onlyFailures.onchange = renderCalls;
