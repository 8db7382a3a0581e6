// Renders a review. The server decides and formats its content; see src/proposal/review.h.
import { createElement } from "./dom.js";

/**
 * @typedef {import("./dom.js").Child} Child
 * @typedef {{label: string, text: string, untrusted?: boolean}} Line
 * @typedef {{kind: string, label: string, text: string, address?: string, mint?: string}} Row
 * @typedef {{kind: string, account: string, title: string, text: string}} Warning
 * @typedef {{kind: string, account: string, subject: string, text: string, mint?: string,
 *   yours: boolean, alarm: boolean}} Change
 * @typedef {{program: string, programName?: string, name?: string, namedBy?: string, args: Line[],
 *   data: string, accounts: {pubkey: string, name?: string, rights: string}[],
 *   index: number, transaction?: number, fails?: boolean}} Instruction
 * @typedef {object} Review
 * @property {"pending" | "submitted" | "confirmed" | "failed" | "rejected" | "expired" | "partial"} status
 * @property {string} cluster
 * @property {string} signer
 * @property {string} caller
 * @property {string} expiresAt
 * @property {string} command The `solua approve` command that signs it.
 * @property {string} [signature]
 * @property {string} [error]
 * @property {boolean} signable
 * @property {string} [obstacle]
 * @property {boolean} [unavailable]
 * @property {{title: string, payment: string, nextStep: string}} [outcome]
 * @property {string} outlook
 * @property {string} alarmDigest
 * @property {Row[]} summary
 * @property {Warning[]} warnings
 * @property {Line[]} facts
 * @property {Change[]} changes
 * @property {Instruction[]} instructions
 * @property {Line[]} claims
 * @property {string[]} logs
 * @property {string} [transaction]
 * @property {{status: string, signature?: string, transaction?: string}[]} [transactions] Those of a batch.
 */

const STATUS_TONES = { pending: "", submitted: "warn", confirmed: "good", failed: "bad", rejected: "", expired: "", partial: "bad" };
const MAX_EXPANDED_RECIPIENTS = 3;
const MAX_LISTED_DIFFERENCES = 4;

/** @type {(text: string) => HTMLElement} */
const renderCode = (text) => createElement("code", {}, text);
/** @param {string} text Addresses in `text` are rendered as `<code>`. */
const renderMessage = (text) => text.split(/(\w{32,})/).map((part, i) => (i % 2 ? renderCode(part) : part));
/** @type {(...children: Child[]) => HTMLElement} */
const renderHint = (...children) => createElement("p", { className: "muted small" }, ...children);
/** @type {(title: string, className: string, ...children: Child[]) => HTMLElement} */
export const renderCollapsible = (title, className, ...children) =>
  createElement("details", { className }, createElement("summary", {}, title), createElement("div", { className: "stack" }, ...children));
/** @type {(count: number, noun: string) => string} */
export const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {Line[]} lines
 * @param {string} [labelClass]
 */
const renderFields = (lines, labelClass = "") =>
  createElement(
    "dl",
    { className: "facts small" },
    ...lines.flatMap(({ label, text, untrusted }) => [
      createElement("dt", { className: labelClass }, untrusted ? `${label} (untrusted text)` : label),
      createElement("dd", { className: untrusted ? "untrusted" : "" }, ...renderMessage(text)),
    ]),
  );

/** @param {Warning} warning */
const renderWarning = ({ title, text, account }) =>
  createElement(
    "div",
    { className: "notice bad" },
    createElement("h2", {}, `Warning: ${title}`),
    createElement("p", { className: "small" }, ...renderMessage(text)),
    renderCollapsible(`Address ${account.slice(0, 6)}…`, "small", renderCode(account)),
  );

/** @param {Row} row */
const renderAmount = ({ kind, label, text, mint }) =>
  createElement(
    "div",
    {},
    renderHint(label),
    createElement("p", { className: `amount ${kind === "received" ? "good" : ""}` }, `${kind === "received" ? "+" : "−"}${text}`),
    mint && renderHint("Mint ", renderCode(mint)),
  );

/** @type {(label: string, text: string) => HTMLElement} */
const renderLine = (label, text) =>
  createElement("p", { className: "line small" }, createElement("span", { className: "muted" }, label), createElement("span", {}, text));

/** @param {Row} row The whole address is shown, because an imitation matches its ends. */
const renderRecipient = ({ label, text, address = "" }) =>
  createElement("div", { className: "recipient" }, renderLine(label, text), createElement("code", { className: "address" }, address));

/** @param {Review} review */
function formatSummaryTitle({ status, transactions }) {
  const title = status === "pending" ? "If you sign" : status === "submitted" ? "Expected" : "What happened on chain";
  return transactions ? `${title}: totals of ${formatCount(transactions.length, "transaction")}` : title;
}

/** @param {Review} review */
function renderSummary(review) {
  /** @param {...string} kinds */
  const getRows = (...kinds) => review.summary.filter(({ kind }) => kinds.includes(kind));
  const amounts = getRows("sent", "received").map(renderAmount);
  const recipients = getRows("recipient").map(renderRecipient);
  const isCollapsed = recipients.length > MAX_EXPANDED_RECIPIENTS;
  return createElement(
    "section",
    { id: "summary", className: "card stack" },
    createElement("h2", {}, formatSummaryTitle(review)),
    ...(amounts.length ? amounts : [renderHint("No balance of yours changes, except by the costs below.")]),
    ...(isCollapsed ? [renderCollapsible(`To ${formatCount(recipients.length, "recipient")}`, "", ...recipients)] : recipients),
    ...getRows("change").map(({ label, text }) =>
      createElement("div", { className: "small" }, renderHint(label), createElement("p", {}, ...renderMessage(text))),
    ),
    createElement("div", { className: "costs" }, ...getRows("cost").map(({ label, text }) => renderLine(label, text))),
  );
}

/** @param {Change[]} changes The changes to one account. */
const renderAccountChanges = (changes) =>
  createElement(
    "li",
    { className: "small" },
    createElement("strong", {}, ...renderMessage(changes[0].subject)),
    renderHint(renderCode(changes[0].account)),
    ...[...new Set(changes.map(({ mint }) => mint))].map((mint) => mint && renderHint("Mint ", renderCode(mint))),
    ...changes.map(({ text, alarm }) => createElement("p", { className: alarm ? "bad" : "" }, ...renderMessage(text))),
  );

/** @param {Change[]} changes */
function renderChanges(changes) {
  const groups = [...new Set(changes.map(({ account }) => account))].map((key) => changes.filter(({ account }) => account === key));
  groups.sort((a, b) => Number(b[0].yours) - Number(a[0].yours));
  return renderCollapsible(
    `Changes to ${formatCount(groups.length, "account")}`,
    "card",
    renderHint("From a simulation just now, with the fee included."),
    createElement("ul", { id: "changes", className: "list" }, ...groups.map(renderAccountChanges)),
  );
}

/** @param {Instruction} instruction */
function renderInstruction({ program, programName, name, namedBy, args, accounts, data, index, transaction, fails }) {
  const label = transaction === undefined ? "Instruction" : `Transaction ${transaction + 1}, instruction`;
  const className = namedBy ? "unverified" : "";
  const rows = accounts.map((account) =>
    createElement(
      "li",
      {},
      createElement("span", { className: `muted ${className}` }, `${account.name ?? "account"} `),
      createElement("span", { className: account.rights === "read" ? "badge" : "badge warn" }, account.rights),
      renderCode(account.pubkey),
    ),
  );
  return createElement(
    "li",
    { className: "stack" },
    createElement(
      "div",
      {},
      createElement("h2", {}, `${label} ${index + 1}: `, createElement("span", { className }, name ?? "not decoded")),
      fails && createElement("p", { className: "bad small" }, `This is the one that fails: the error gives its index, ${index}.`),
      renderHint(programName ? `${programName} program ` : "Program ", renderCode(program)),
      namedBy && renderHint(`Names in italics are the publisher's, from its ${namedBy}.`),
    ),
    args.length > 0 && renderFields(args, className),
    rows.length > 0 && createElement("ul", { className: "accounts small" }, ...rows),
    data && renderCollapsible("Data, in hex", "small", createElement("pre", {}, data)),
  );
}

/** @param {Review} review */
const renderUntrustedCard = ({ claims, logs }) =>
  createElement(
    "section",
    { id: "untrusted", className: "card stack untrusted" },
    createElement(
      "div",
      {},
      createElement("h2", { className: "warn" }, "Untrusted text"),
      renderHint("From the tool, the program or its publisher. solua cannot verify it."),
    ),
    claims.length > 0 && renderFields(claims),
    logs.length > 0 && renderCollapsible("The programs' log", "small", createElement("pre", {}, logs.join("\n"))),
  );

/** @param {Review} review */
function renderRequest({ caller, expiresAt, status }) {
  const expiry = new Date(expiresAt).toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  return renderHint(`Asked by ${caller}.`, status === "pending" && ` Expires ${expiry}, your time.`);
}

/** @param {Review} review */
export const renderReviewCards = (review) => [
  review.warnings.length > 0 && createElement("section", { id: "warnings", className: "stack" }, ...review.warnings.map(renderWarning)),
  review.summary.length > 0 && renderSummary(review),
  renderRequest(review),
  review.changes.length > 0 && renderChanges(review.changes),
  renderCollapsible(
    formatCount(review.instructions.length, "instruction"),
    "card",
    createElement("ol", { id: "instructions", className: "list" }, ...review.instructions.map(renderInstruction)),
  ),
  renderCollapsible("Signer and cluster", "card", renderFields(review.facts)),
  review.claims.length + review.logs.length > 0 && renderUntrustedCard(review),
];

/** @param {Review} review */
export const renderBadges = ({ cluster, status }) => [
  createElement("span", { className: cluster === "mainnet" ? "badge warn" : "badge" }, cluster),
  createElement("span", { id: "status", className: `badge ${STATUS_TONES[status]}` }, status),
];

/** @type {(tone: string, title: string, ...children: Child[]) => HTMLElement} */
const renderNotice = (tone, title, ...children) =>
  createElement("div", { className: `notice stack ${tone}` }, createElement("h2", {}, title), ...children);

/** @param {Review} review */
function renderObstacle({ obstacle = "", unavailable }) {
  const reason = createElement("p", { className: "small" }, ...renderMessage(obstacle));
  if (!unavailable) return renderNotice("bad", "This cannot be signed", reason, renderHint("Nothing was paid. Check again, or reject it."));
  const advice = createElement("p", {}, "The Solana node or the store is unavailable. Nothing was paid; check again shortly.");
  return renderNotice("warn", "This cannot be checked now", advice, renderCollapsible("Technical details", "small", reason));
}

/**
 * Returns the status notice, or null for a pending proposal that can be signed.
 * @param {Review} review
 */
export function renderStatusNotice(review) {
  const { status, outcome, error, signature, transactions = [] } = review;
  if (status === "pending") return review.obstacle ? renderObstacle(review) : null;
  const progress = createElement("progress", { ariaLabel: "Progress" });
  if (!outcome) return renderNotice("", "Reading the outcome…", progress);
  const signatures = transactions.map(
    (part, i) => part.signature && renderHint(`Transaction ${i + 1}, ${part.status}: `, renderCode(part.signature)),
  );
  const confirmedCount = transactions.filter((part) => part.status === "confirmed").length;
  return renderNotice(
    STATUS_TONES[status],
    outcome.title,
    status === "submitted" && progress,
    createElement("p", {}, createElement("strong", {}, outcome.payment), ` ${outcome.nextStep}`),
    error && renderHint(...renderMessage(error)),
    signature && renderCollapsible("Signature", "small", renderCode(signature)),
    signatures.some(Boolean) && renderCollapsible(`${confirmedCount} of ${transactions.length} confirmed`, "small", ...signatures),
  );
}

/** @param {Review} review */
const listStatements = ({ warnings, changes }) => [
  ...warnings.map(({ title }) => `Warning: ${title}`),
  ...changes.map(({ subject, account, text }) => `${subject} (${account.slice(0, 6)}…): ${text}`),
];

/**
 * Lists what differs between two reviews of one proposal.
 * @param {Review} previous
 * @param {Review} latest
 */
export function renderDifferences(previous, latest) {
  const [before, after] = [previous, latest].map(listStatements);
  const lines = [
    ...after.filter((text) => !before.includes(text)).map((text) => `Now: ${text}`),
    ...before.filter((text) => !after.includes(text)).map((text) => `No longer: ${text}`),
  ];
  const omittedCount = lines.splice(MAX_LISTED_DIFFERENCES).length;
  return [...lines, ...(omittedCount ? [`And ${omittedCount} more.`] : [])].map((text) => createElement("p", {}, ...renderMessage(text)));
}
