// The review page: shows a proposal, requests a wallet's signature, and polls until a final status.
import { getById, createElement, setChildren } from "./dom.js";
import { formatCount, renderBadges, renderCollapsible, renderDifferences, renderReviewCards, renderStatusNotice } from "./review-view.js";
import { WalletError, connect, sign, watchWallets } from "./wallets.js";

/**
 * @typedef {import("./review-view.js").Review} Review
 * @typedef {import("./wallets.js").Wallet} Wallet
 */

const POLL_MS = { pending: 3000, submitted: 700 };
/**
 * A busy account differs in every simulation. For this long after a changed review is shown, only a
 * difference in the warnings prompts again.
 */
const GRACE_PERIOD_MS = 20_000;

/** @type {Review | undefined} */
let review;
/** @type {Wallet[]} */
let wallets = [];
/** @type {AbortController | undefined} Of the action in progress. */
let runningAction;
let graceDeadline = 0;
/** The `alarmDigest` of the warnings that the user has accepted. */
let acceptedDigest = "";
/**
 * Signed transactions that the server may or may not have. Only these bytes are resubmitted.
 * @type {string[] | undefined}
 */
let unacknowledgedTransactions;

/** The server rejected the request, and changed nothing. */
class RejectionError extends Error {}

/**
 * @param {string} action
 * @param {object} [body] If present, the method is POST.
 */
async function sendRequest(action, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`${location.pathname}/${action}`, options).catch(() => undefined);
  const result = (await response?.json().catch(() => undefined)) ?? { error: "The server did not respond." };
  if (result.data) return result.data;
  throw new (result.details?.kind === "invalid" || response?.status === 404 ? RejectionError : Error)(result.error);
}

/** @type {(tone?: string, ...children: import("./dom.js").Child[]) => void} */
function showMessage(tone = "", ...children) {
  Object.assign(setChildren(getById("message"), ...children), { hidden: !children.length, className: `notice ${tone}` });
}

/** @param {string} text */
const showProgress = (text) => showMessage("", text, createElement("progress", { ariaLabel: "Progress" }));

/** @param {Error} error */
function showError(error) {
  if (error instanceof RejectionError) return showMessage("bad", error.message);
  const details = error instanceof WalletError ? error.details : error.message;
  const advice = unacknowledgedTransactions ? "Sending it again is safe: it can pay only once." : "Try again shortly.";
  const text = error instanceof WalletError ? error.message : `The server or its Solana node is unavailable. ${advice}`;
  showMessage("bad", text, details && renderCollapsible("Technical details", "", details));
}

/**
 * @param {string} label
 * @param {(signal: AbortSignal) => Promise<void>} action
 * @param {Partial<HTMLButtonElement>} [properties]
 * @param {Node | false} [icon]
 */
function renderButton(label, action, properties = {}, icon = false) {
  const onclick = () => runAction(action);
  return createElement("button", { name: label, className: "primary", disabled: !!runningAction, onclick, ...properties }, icon, label);
}

/** @param {Review} review */
const isAccepted = ({ warnings, alarmDigest }) => warnings.length === 0 || acceptedDigest === alarmDigest;

/** @param {Wallet} wallet */
function renderWalletButton(wallet) {
  const icon = /^data:image\//.test(wallet.icon ?? "") && createElement("img", { src: wallet.icon, alt: "" });
  const disabled = !!runningAction || !review || !isAccepted(review);
  return renderButton(`Sign with ${wallet.name}`, (signal) => signWithWallet(wallet, signal), { disabled }, icon);
}

function renderActionButtons() {
  if (!review) return runningAction ? [] : [renderButton("Try again", loadReview)];
  if (review.status !== "pending") return [];
  // The store decides between a rejection and a submission, so Reject is safe at any time.
  const reject = renderButton("Reject", rejectProposal, { className: "", disabled: false });
  if (unacknowledgedTransactions) return [renderButton("Send it again", submitTransaction), reject];
  return [...(review.signable ? wallets.map(renderWalletButton) : [renderButton("Check again", loadReview)]), reject];
}

/** @param {Review} review */
function renderAcknowledgement(review) {
  const { warnings, alarmDigest } = review;
  const checkbox = createElement("input", { type: "checkbox", name: "accept", checked: isAccepted(review), disabled: !!runningAction });
  checkbox.onchange = () => {
    acceptedDigest = checkbox.checked ? alarmDigest : "";
    showActions();
  };
  const others = warnings.length > 1 ? `, and ${formatCount(warnings.length - 1, "other warning")}` : "";
  const title = createElement("strong", {}, `Warning: ${warnings[0].title}${others}.`);
  return createElement("label", { className: "notice bad acknowledgement" }, checkbox, createElement("span", {}, title, " I accept the risk."));
}

/** @param {Review} review */
const renderTerminalHint = ({ command }) =>
  createElement(
    "p",
    { className: "notice" },
    "No Solana wallet was found. Open this link in a wallet's browser, or run this on the server:",
    createElement("code", { className: "command" }, command),
  );

/** Renders the actions, and keeps the focus on the same control or else on the message or status. */
function showActions() {
  const focused = /** @type {HTMLButtonElement} */ (document.activeElement);
  const hadFocus = getById("bar").contains(focused);
  const signable = review?.status === "pending" && review.signable && !unacknowledgedTransactions && review;
  const buttons = renderActionButtons();
  const actions = setChildren(
    getById("actions"),
    signable && (wallets.length ? signable.warnings.length > 0 && renderAcknowledgement(signable) : renderTerminalHint(signable)),
    buttons.length > 0 && createElement("div", { className: "row" }, ...buttons),
  );
  if (!hadFocus) return;
  const controls = /** @type {HTMLButtonElement[]} */ ([...actions.querySelectorAll(":enabled")]);
  const fallback = getById(getById("message").hidden ? "state" : "message");
  (controls.find(({ name }) => name === focused.name) ?? fallback).focus({ preventScroll: true });
}

/** @param {Review} next */
function showReview(next) {
  const isNewStatus = review && next.status !== review.status;
  review = next;
  setChildren(getById("badges"), ...renderBadges(next));
  setChildren(getById("state"), renderStatusNotice(next));
  setChildren(getById("review"), ...renderReviewCards(next));
  if (isNewStatus) {
    getById("state").focus();
    scrollTo(0, 0);
    runningAction?.abort();
    showMessage();
  }
  showActions();
}

/** @param {Review} review */
const isOpen = ({ status }) => status in POLL_MS;

/** @param {Pick<Review, "status" | "error" | "transactions">} latest */
async function updateStatus(latest) {
  // An out-of-order response must not restore an earlier status.
  if (!review || latest.status === "pending") return;
  if (isOpen(review) && latest.status !== review.status) {
    showReview({ ...review, ...latest, outcome: undefined, summary: [], warnings: [], changes: [] });
  } else if (review.outcome && latest.error === review.error && JSON.stringify(latest.transactions) === JSON.stringify(review.transactions)) {
    return;
  }
  /** @type {Review | undefined} A failure is retried by the next poll. */
  const details = await sendRequest("details").catch(() => undefined);
  if (details && (isOpen(review) || !isOpen(details))) showReview(details);
}

/** @param {(signal: AbortSignal) => Promise<void>} action Supersedes the action in progress. */
async function runAction(action) {
  runningAction?.abort();
  const controller = (runningAction = new AbortController());
  const result = action(controller.signal);
  showActions();
  await result.catch(async (error) => {
    if (controller.signal.aborted) return;
    showError(error);
    await refreshStatus();
  });
  if (runningAction === controller) runningAction = undefined;
  showActions();
}

/** @param {AbortSignal} signal */
async function loadReview(signal) {
  showProgress("Simulating the transaction…");
  const details = await sendRequest("details");
  signal.throwIfAborted();
  showMessage();
  showReview(details);
}

async function rejectProposal() {
  showProgress("Rejecting…");
  await updateStatus(await sendRequest("reject", {}));
}

async function submitTransaction() {
  showProgress("Verifying and sending the signed transaction…");
  const latest = await sendRequest("submit", { transactions: unacknowledgedTransactions }).catch((error) => {
    if (error instanceof RejectionError) unacknowledgedTransactions = undefined;
    throw error;
  });
  unacknowledgedTransactions = undefined;
  await updateStatus(latest);
}

/**
 * @param {Wallet} wallet
 * @param {AbortSignal} signal
 */
async function signWithWallet(wallet, signal) {
  const previous = /** @type {Review} */ (review);
  showProgress(`Connecting to ${wallet.name}…`);
  const account = await connect(wallet, previous.signer);
  signal.throwIfAborted();
  showProgress("Simulating the transaction again…");
  const digest = Date.now() > graceDeadline ? "outlook" : "alarmDigest";
  // Fetched for every attempt, so that the wallet gets the blockhash's full lifetime.
  /** @type {Review} */
  const latest = await sendRequest("transaction", {});
  signal.throwIfAborted();
  showReview(latest);
  const isChanged = latest.signable && latest[digest] !== previous[digest];
  graceDeadline = isChanged ? Date.now() + GRACE_PERIOD_MS : 0;
  if (isChanged || !latest.signable) {
    scrollTo(0, 0);
    const title = createElement("strong", {}, "The result has changed since you opened it. Review it, then sign.");
    return isChanged ? showMessage("warn", title, ...renderDifferences(previous, latest)) : showMessage();
  }
  showProgress(`Confirm the transaction in ${wallet.name}.`);
  const unsigned = (latest.transactions ?? [latest]).flatMap(({ transaction }) => transaction ?? []);
  const signed = await sign(wallet, account, latest.cluster, unsigned);
  signal.throwIfAborted();
  unacknowledgedTransactions = signed;
  await submitTransaction();
}

/** Ignores errors, because the next poll retries. */
const refreshStatus = () => sendRequest("status").then(updateStatus, () => {});

async function pollStatus() {
  let lastPollTime = Date.now();
  while (!review?.outcome || isOpen(review)) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS.submitted));
    if (!review || (review.status === "pending" && Date.now() - lastPollTime < POLL_MS.pending)) continue;
    lastPollTime = Date.now();
    await refreshStatus();
  }
}

runAction(loadReview);
pollStatus();
watchWallets((availableWallets) => {
  wallets = availableWallets;
  showActions();
});
