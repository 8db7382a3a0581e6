// The Inbox view: approvals and proposals from all wallets, and the decisions on them.
import { getById, createElement } from "../dom.js";
import { callTool, hasErrorKind } from "./api.js";
import {
  confirmAction,
  renderButton,
  renderCollapsible,
  renderError,
  renderJson,
  renderKeyedList,
  renderReviewLink,
  revealElement,
  showErrors,
} from "./components.js";
import { formatPlainValue } from "./format.js";
import { advanceScan, fetchDetails, getErrors, getItems, refreshDetails, refreshList, removeScannedItem, scan } from "./inbox-data.js";
import { formatTitle, renderBadges, renderItemFields } from "./inbox-item.js";
import { startPolling } from "./polling.js";
import { hasTool, isOperator, session } from "./session.js";
import { formatWallet, loadWallets } from "./wallets.js";

/** @typedef {import("./inbox-data.js").Item} Item */
/** @typedef {{text?: string, tone?: string, error?: unknown, isBusy?: boolean, isFinal?: boolean}} Outcome */
/** @typedef {{item: Item, isOpen: boolean, outcome?: Outcome, wallet?: string}} Card */
/** @typedef {{verb: "Approve" | "Reject" | "Withdraw", tool: string, args: object}} Action */

const [POLL_MS, ERROR_POLL_MS] = [2000, 15_000];
const list = getById("inbox-items");

/** @type {Map<string, Card>} In display order. A decided card stays until it is dismissed. */
const cards = new Map();
let hasLoaded = false;

/**
 * @param {Item} item
 * @returns {Action[]}
 */
function getActions({ id, source, status, caller, role }) {
  const isOwn = caller === session.caller && role === session.role;
  const args = { approvalId: id };
  /** @type {Action[]} */
  const actions = [];
  if (source === "proposal") actions.push({ verb: "Withdraw", tool: "proposal.cancel", args: { proposalId: id } });
  else if (!isOwn) actions.push({ verb: "Approve", tool: "approval.approve", args }, { verb: "Reject", tool: "approval.reject", args });
  else {
    // An operator can change the policy that held its own transaction, so it may also release it.
    if (source === "platform") actions.push({ verb: "Approve", tool: "tx.approve", args: { txId: id } });
    actions.push({ verb: "Withdraw", tool: "approval.cancel", args });
  }
  return actions.filter(({ tool }) => status === "pending" && hasTool(tool));
}

/**
 * @param {Action["verb"]} verb
 * @param {any} result
 * @returns {Outcome}
 */
function describeResult(verb, result) {
  if (verb !== "Approve") return { text: `${verb === "Reject" ? "Rejected" : "Withdrawn"}. Nothing was sent.` };
  const record = result.result ?? result;
  if (record?.awaitingApproval) return { tone: "warn", text: "Approved, but it is now held again, as a new item." };
  if (!["succeeded", "confirmed"].includes(result.status) || record?.queued)
    return { tone: "warn", text: "Approved, and still running. Spending will show its outcome." };
  const signature = record?.status === "confirmed" && record.signature;
  return { tone: "good", text: signature ? `Approved and paid. Signature ${formatPlainValue(signature)}` : "Approved, and it ran." };
}

/**
 * Shows `outcome` in the card, and reveals it unless the user has moved elsewhere.
 * @param {Item} item
 * @param {Outcome} [outcome]
 */
function setOutcome(item, outcome) {
  cards.set(item.id, { isOpen: false, ...cards.get(item.id), item, outcome });
  renderInbox();
  const card = list.querySelector(`[data-key="${CSS.escape(item.id)}"]`);
  const notice = /** @type {HTMLElement | null | undefined} */ (card?.querySelector(".outcome"));
  if (notice && (card?.contains(document.activeElement) || document.activeElement === document.body)) revealElement(notice);
}

/**
 * Returns the platform's current record of `item`, or shows the error and returns `undefined`.
 * @param {Item} item
 */
async function reloadItem(item) {
  try {
    const latest = await fetchDetails(item);
    const isPending = latest.status === "pending";
    setOutcome(latest, isPending ? undefined : { isFinal: true, text: `It no longer waits: its status is ${formatPlainValue(latest.status)}.` });
    return isPending ? latest : undefined;
  } catch (error) {
    setOutcome(item, { error });
  }
}

/**
 * @param {Item} listedItem
 * @param {Action} action
 */
async function decideItem(listedItem, { verb, tool, args }) {
  const isApproval = verb === "Approve";
  const item = isApproval && listedItem.source === "platform" && !listedItem.intent ? await reloadItem(listedItem) : listedItem;
  if (!item) return;
  const text = isApproval ? "It runs immediately, and may move funds." : "It will never run.";
  const request = item.arguments ?? item.intent;
  const prompt = { title: `${verb} ${formatTitle(item)}?`, text, action: verb };
  if (!(await confirmAction(prompt, renderItemFields(item), isApproval && request && renderJson(request)))) return;
  setOutcome(item, { isBusy: true, text: "Waiting for the result…" });
  try {
    setOutcome(item, { ...describeResult(verb, await callTool(tool, args)), isFinal: true });
    removeScannedItem(item.id);
  } catch (error) {
    setOutcome(item, { error, isFinal: hasErrorKind(error, "outcome_unknown") });
  }
  refreshApprovals();
  refreshProposals();
}

/** @param {Outcome} outcome */
const renderOutcome = ({ text, tone = "", error }) =>
  createElement(
    "div",
    { className: "outcome", role: "status", tabIndex: -1 },
    error ? renderError(error, true) : createElement("p", { className: `notice ${tone}` }, text),
  );

/** @param {Card} card */
function renderButtons({ item, isOpen, outcome }) {
  if (outcome?.isBusy) return [];
  if (!isOpen || outcome?.isFinal) return [renderButton("Dismiss", () => setOutcome(item), "")];
  const buttons = getActions(item).map((action) =>
    renderButton(`${action.verb}…`, () => decideItem(item, action), action.verb === "Approve" ? "primary" : ""),
  );
  const lacksDetails = item.source === "platform" && !item.intent && hasTool("approval.get");
  return [renderReviewLink(item.reviewUrl), ...buttons, lacksDetails && renderButton("Load details", () => reloadItem(item), "")];
}

/** @param {Card} card */
function renderCard(card) {
  const { item, outcome } = card;
  const request = item.arguments ?? item.intent;
  return createElement(
    "li",
    { className: "card inbox-item" },
    createElement(
      "div",
      { className: "stack" },
      createElement("div", { className: "row" }, createElement("h3", {}, formatTitle(item)), ...renderBadges(item)),
      renderItemFields(item),
      request && renderCollapsible("Arguments", request),
    ),
    createElement("div", { className: "row actions" }, ...renderButtons(card)),
    outcome && renderOutcome(outcome),
  );
}

function formatScanStatus() {
  const { walletIds, index, failureCount, lastFailureCount } = scan;
  if (!isOperator()) return "";
  if (!walletIds.length) return "No wallet has been checked for holds made outside solua.";
  const failures = index < walletIds.length ? Math.max(failureCount, lastFailureCount) : failureCount;
  const status = `Checked ${index} of ${walletIds.length} wallets for holds made outside solua.`;
  return failures ? `${status} ${failures} could not be read.` : status;
}

function renderInbox() {
  const items = new Map(getItems().map((item) => [item.id, item]));
  for (const [id, card] of cards) {
    card.isOpen = items.has(id);
    if (!card.isOpen && !card.outcome) cards.delete(id);
  }
  for (const [id, item] of items) cards.set(id, { ...cards.get(id), item, isOpen: true, wallet: formatWallet(item.walletId) });
  const count = [...items.values()].filter(({ status }) => status === "pending").length;
  Object.assign(getById("inbox-count"), { textContent: count, hidden: !count });
  document.title = `${count ? `(${count}) ` : ""}solua console`;
  if (getById("view-inbox").hidden) return;
  renderKeyedList(list, [...cards.values()], ({ item }) => item.id, renderCard);
  showErrors("inbox-errors", ...getErrors());
  getById("inbox-empty").hidden = cards.size > 0 || getErrors().length > 0;
  if (hasLoaded) getById("inbox-empty").textContent = hasTool("approval.list") ? "Nothing is waiting." : "This token cannot list approvals.";
  getById("inbox-scan").textContent = formatScanStatus();
}

/** @param {() => Promise<number | void>} task */
const startInboxPolling = (task) => startPolling(async () => (session.role ? task().finally(renderInbox) : undefined), POLL_MS);

const refreshApprovals = startInboxPolling(async () => ((await refreshList("approvals")) ? POLL_MS : ERROR_POLL_MS));
const refreshProposals = startInboxPolling(async () => ((await refreshList("proposals")) ? POLL_MS : ERROR_POLL_MS));
const requestDetails = startInboxPolling(refreshDetails);
startInboxPolling(advanceScan);

export async function refreshInbox() {
  await Promise.all([refreshApprovals(), refreshProposals()]);
  hasLoaded = true;
  renderInbox();
  requestDetails();
}

export function showInbox() {
  renderInbox();
  refreshInbox();
  loadWallets().then(renderInbox);
}
