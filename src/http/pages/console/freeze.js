// The Freeze button, and the banner of every freeze that applies.
import { getById, createElement, setChildren } from "../dom.js";
import { sendRequest } from "./api.js";
import { confirmAction, needsRender, renderButton, renderError } from "./components.js";
import { escapeControlCharacters, formatDateTime } from "./format.js";
import { isOperator } from "./session.js";

const ALL = "*";
const alerts = getById("alerts");

/** @type {Record<string, string>} The start of each freeze, by caller. */
let freezes = {};
/** @type {unknown} */
let lastError;

/** @param {string} name */
export const hasOwnFreeze = (name) => Object.hasOwn(freezes, name);

/**
 * Starts or ends a freeze, after confirmation.
 * @param {boolean} isFrozen
 * @param {string} [name] Omitted for every caller below operator
 */
export async function changeFreeze(isFrozen, name) {
  const action = isFrozen ? "Freeze" : "Unfreeze";
  const text = isFrozen
    ? "Writes and payments stop at once, on every replica. Reads, operators and the platform's own scheduler are unaffected."
    : "Writes and payments are allowed again, unless another freeze applies.";
  if (!(await confirmAction({ title: `${action} ${name ?? "every caller below operator"}?`, text, action }))) return;
  lastError = undefined;
  showFreezes(await sendRequest(`admin/${action.toLowerCase()}`, { name }).catch((error) => void (lastError = error)));
  if (document.activeElement === document.body || !document.activeElement?.checkVisibility())
    (isFrozen || lastError ? alerts : getById("freeze")).focus();
}

function renderBanner() {
  const names = Object.keys(freezes);
  if (!names.length) return undefined;
  const name = hasOwnFreeze(ALL) ? ALL : names[0];
  const isSingle = name === ALL || names.length === 1;
  const subject = name === ALL ? "No caller below operator can" : `${names.slice(0, 3).join(", ")}${names.length > 3 ? ` and ${names.length - 3} more` : ""} cannot`;
  const text = ` ${escapeControlCharacters(subject)} write or pay${isSingle ? `, since ${formatDateTime(freezes[name])}` : ""}.`;
  const target = name === ALL ? undefined : name;
  return createElement(
    "div",
    { className: "banner row spread" },
    createElement("p", {}, createElement("strong", {}, "Frozen."), text),
    isOperator() && renderButton(isSingle ? "Unfreeze…" : `Unfreeze ${escapeControlCharacters(name)}…`, () => changeFreeze(false, target)),
  );
}

function renderLastError() {
  const dismiss = () => {
    lastError = undefined;
    showFreezes();
    getById("freeze").focus();
  };
  return createElement("div", { className: "card stack" }, renderError(lastError, true), createElement("div", {}, renderButton("Dismiss", dismiss)));
}

/** @param {Record<string, string>} [latest] If absent, the last known freezes remain. */
export function showFreezes(latest = freezes) {
  freezes = latest;
  getById("freeze").hidden = !isOperator() || hasOwnFreeze(ALL);
  if (needsRender(alerts, [freezes, String(lastError), isOperator()])) setChildren(alerts, renderBanner(), Boolean(lastError) && renderLastError());
}

getById("freeze").onclick = () => changeFreeze(true);
